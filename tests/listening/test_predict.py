import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

from edgesmith.commands.predict import predict
from tests.support.cli import edgesmith
from tests.support.listening import PITCHES, hiss, save_pitch_bundle, silence, through_microphone, voice

LOW, HIGH = PITCHES


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return save_pitch_bundle(tmp_path_factory.mktemp("pitch") / "bundle").folder


@pytest.fixture
def wav(tmp_path):
    def write(name, *parts):
        soundfile.write(tmp_path / name, np.concatenate(parts), 16000, "PCM_24")
        return tmp_path / name

    return write


@pytest.mark.parametrize("format", ["int8", "float32"])
def test_json_has_a_line_for_each_recording(bundle, wav, format):
    files = [
        wav("low.wav", silence(2), voice(3, -20)),
        wav("far.wav", through_microphone(voice(3, -20, 210))),
        wav("word.wav", voice(0.3, -30, 210)),
        wav("noise.wav", hiss(2, -20)),
        wav("silence.wav", hiss(2, -87)),
    ]
    status, out, _ = edgesmith("predict", bundle, *files, "--json", "--format", format)
    low, _, word, noise, quiet = records = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [record["file"] for record in records] == list(map(str, files))
    assert [record["label"] for record in records] == [LOW, HIGH, HIGH, "unknown", None]
    assert 2 <= low["windows"][0]["start"] < 2.2
    assert {(window["label"], window["best"], window["steady"]["label"]) for window in low["windows"]} == {(LOW,) * 3}
    assert len(word["windows"]) == 1
    assert noise["score"] < 0.8 <= low["score"] <= 1
    assert all(window["label"] == "unknown" and window["best"] in PITCHES for window in noise["windows"])
    assert (quiet["score"], quiet["windows"]) == (None, [])


def test_a_recording_does_not_depend_on_the_one_before(bundle, wav):
    loud, quiet = wav("loud.wav", voice(2.3, -10)), wav("quiet.wav", voice(2, -60, 210))
    assert predict(bundle, [loud, quiet]).records()[1] == predict(bundle, quiet).records()[0]


def test_the_table_covers_a_folder_and_names_a_second_speaker(bundle, wav, tmp_path):
    wav("both.WAV", voice(6, -20), silence(2), voice(3, -20, 210))
    wav("none.wav", silence(1))
    (tmp_path / "._both.WAV").write_bytes(b"\0\5\26\7")
    both, none = predict(bundle, tmp_path).__rich__().texts()
    assert both[1] == LOW
    assert both[-1].startswith(HIGH)
    assert none[1:] == ["(silence)", "-", "0", ""]


def test_a_bad_file_gives_a_message_and_no_results(bundle, wav, tmp_path):
    (tmp_path / "bad.mp3").write_bytes(b"not audio" * 99)
    status, out, err = edgesmith("predict", bundle, wav("good.wav", voice(2, -20)), tmp_path / "bad.mp3", "--json")
    assert (status != 0, out) == (True, "")
    assert "bad.mp3 is damaged" in " ".join(err.split())


def test_memory_does_not_hold_the_recording(bundle, wav):
    path = wav("long.wav", np.tile(voice(1, -20), 300))
    predict(bundle, wav("short.wav", voice(1, -20)))
    tracemalloc.start()
    (heard,) = predict(bundle, path).recordings
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(heard.decisions) > 400
    assert peak < path.stat().st_size / 4


def test_nothing_heavy_is_imported(bundle, wav):
    script = "import sys, edgesmith; edgesmith.predict(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, bundle, wav("a.wav", voice(2, -20))]
    modules = set(subprocess.check_output(command, text=True).split())
    assert "av" in modules
    assert not modules & {"tensorflow", "keras", "librosa", "scipy", "pandas", "matplotlib", "sklearn"}


def test_integers_saved_as_floats_are_heard_as_the_same_sound(bundle, tmp_path):
    for scale in (1, 32768):
        soundfile.write(tmp_path / f"{scale}.wav", scale * voice(2, -20), 16000, "FLOAT")
    clean, loud = (record["windows"] for record in predict(bundle, tmp_path).records())
    assert [window["best"] for window in loud] == [window["best"] for window in clean] != []
    assert [window["score"] for window in loud] == pytest.approx([window["score"] for window in clean], abs=0.03)
