import shutil

import av
import numpy as np
import pytest
import soundfile

from edgesmith.base.errors import UserError
from edgesmith.data import audio
from edgesmith.data.audio import SUFFIXES, read_audio, stream_audio, to_pcm
from tests.support.listening import tone


def sine(rate, seconds=1, channels=1):
    wave = 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate * seconds) / rate)
    return np.repeat(wave[:, None], channels, axis=1).astype(np.float32)


def encode(path, codec, rate, seconds=1, layout="stereo", **tags):
    with av.open(str(path), "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, rate=rate, layout=layout)
        samples = sine(rate, seconds, av.AudioLayout(layout).nb_channels)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def assert_is_the_sine(samples, seconds=1):
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(16000 * seconds, abs=1500)
    assert np.abs(np.fft.rfft(samples[:15000], 16000)).argmax() == 440
    assert samples[2000:14000].std() == pytest.approx(0.5 / np.sqrt(2), rel=0.06)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.mp3", "mp3", 44100), ("a.webm", "libopus", 48000), ("a.m4a", "aac", 32000), ("a.flac", "flac", 96000)],
)
def test_compressed_formats(tmp_path, name, codec, rate):
    assert_is_the_sine(read_audio(encode(tmp_path / name, codec, rate)))


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 8000, 1), ("a.wav", 11025, 2), ("a.wav", 192000, 3), ("a.wav", 16000, 11), ("a.ogg", 44100, 8)],
)
def test_any_rate_and_channel_count_keeps_pitch_and_level(tmp_path, name, rate, channels):
    soundfile.write(tmp_path / name, sine(rate, channels=channels), rate)
    assert_is_the_sine(read_audio(tmp_path / name))


def test_files_as_people_have_them(shared_data, capsys):
    paths = [path for path in (shared_data / "audio_formats").rglob("*") if path.suffix in SUFFIXES]
    assert len(paths) >= 21
    for path in paths:
        samples = read_audio(path)
        assert 1 <= len(samples) / 16000 < 16, path
        assert 0.001 < samples.std() < 0.8, path
    assert not capsys.readouterr().err


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "mp3"), ("a.webm", "libopus")])
def test_a_recording_that_was_cut_short_is_named(tmp_path, capsys, name, codec):
    path = encode(tmp_path / name, codec, 48000, seconds=2)
    read_audio(path)
    assert not capsys.readouterr().err
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert len(read_audio(path)) == pytest.approx(16000, abs=1500)
    assert f"{name} is damaged" in capsys.readouterr().err


def test_16_khz_samples_come_through_untouched_in_bounded_blocks(tmp_path):
    pcm = np.random.default_rng(0).integers(-(2**23), 2**23, 16000 * 30 + 7, np.int32) << 8
    soundfile.write(tmp_path / "a.wav", pcm, 16000, "PCM_24")
    blocks = list(stream_audio(tmp_path / "a.wav"))
    assert max(map(len, blocks)) <= 16000 * 5
    np.testing.assert_array_equal(to_pcm(np.concatenate(blocks)), pcm)


def test_samples_past_full_scale_clip_rather_than_wrap():
    assert to_pcm(np.array([1, 3, -3], np.float32)).tolist() == [2**31 - 256, 2**31 - 256, -(2**31)]


@pytest.mark.parametrize("name", ["Zoë's take 100%.WAV", "really an mp3.wav", "take%02d.mp3"])
def test_the_name_does_not_matter(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.move(encode(tmp_path / "a.mp3", "mp3", 44100), name)
    assert_is_the_sine(read_audio((tmp_path / name).relative_to(tmp_path)))


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "mp3"), ("a.m4a", "aac")])
def test_tags_need_not_be_utf_8(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, 16000, title="Zoe's memo")
    data = path.read_bytes()
    assert b"Zoe's" in data
    path.write_bytes(data.replace(b"Zoe's", "Zoë's".encode("latin-1")))
    assert_is_the_sine(read_audio(path))


def test_joined_files_may_change_format(tmp_path):
    parts = encode(tmp_path / "a.aac", "aac", 32000), encode(tmp_path / "b.aac", "aac", 32000, layout="mono")
    (tmp_path / "both.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    np.testing.assert_allclose(len(read_audio(tmp_path / "both.aac")), 32000, atol=2500)


def test_bad_files_are_named(tmp_path):
    (tmp_path / "nothing.wav").touch()
    (tmp_path / "folder.wav").mkdir()
    (tmp_path / "text.wav").write_text("This is not a recording. " * 50)
    soundfile.write(tmp_path / "header.wav", np.zeros(0), 16000)
    soundfile.write(tmp_path / "nan.wav", np.full(100, np.nan), 16000, "FLOAT")
    whole = encode(tmp_path / "cut.m4a", "aac", 32000).read_bytes()
    (tmp_path / "cut.m4a").write_bytes(whole[: len(whole) // 2])
    causes = {
        "nothing.wav": "is empty",
        "header.wav": "is empty",
        "text.wav": "is damaged",
        "nan.wav": "is damaged",
        "cut.m4a": "is damaged",
        "missing.wav": "Cannot read",
        "folder.wav": "Cannot read",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause) as error:
            read_audio(tmp_path / name)
        assert name in str(error.value)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "mp3")])
def test_damaged_files_decode_or_get_a_message(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, 22050)
    whole, random, refused = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), 0
    for _ in range(40):
        data = whole[: random.integers(1, len(whole))].copy()
        data[random.integers(min(len(data), 60), size=2)] = random.integers(256, size=2)
        path.write_bytes(data.tobytes())
        try:
            assert np.isfinite(read_audio(path)).all()
        except UserError as error:
            refused += name in str(error)
    assert refused


def test_an_overlong_recording_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_RECORDING_HOURS", 1 / 3600)
    soundfile.write(tmp_path / "long.flac", tone(3, -20), 16000)
    with pytest.raises(UserError, match=r"long\.flac is longer than"):
        read_audio(tmp_path / "long.flac")


@pytest.mark.parametrize("gains", [(1, -1), (1.5, -0.5), (1, 1, -1, -1)])
def test_channels_in_opposite_phase_do_not_cancel(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", sine(48_000) * gains, 48_000)
    assert_is_the_sine(read_audio(tmp_path / "a.wav"))


@pytest.mark.parametrize("scale", [1, 32768])
@pytest.mark.parametrize("spike", [1e3, 1e9])
def test_a_spike_does_not_turn_the_rest_down(tmp_path, scale, spike):
    samples = 2 * scale * sine(16_000)
    samples[100] = spike * scale
    soundfile.write(tmp_path / "a.wav", samples, 16_000, "FLOAT")
    assert_is_the_sine(read_audio(tmp_path / "a.wav") / 2)
