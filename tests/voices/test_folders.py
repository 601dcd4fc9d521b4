import tracemalloc

import numpy as np
import pytest

from edgesmith.base.files import replace_folder
from edgesmith.data.folders import class_files
from edgesmith.training.audio.recipes import COMPACT
from edgesmith.training.audio.speech import mostly_short, read_speech
from tests.support.cli import refusal
from tests.support.voices import hum, write


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.fixture
def voices(tmp_path):
    for label, pitch in [("ada", 210), ("bob", 120)]:
        write(tmp_path / "voices" / label / "1.wav", hum(pitch, 12))
    return tmp_path / "voices"


def test_files_as_people_have_them(tmp_path, capsys):
    touch(tmp_path, "Zoe\u0301 B/day 1/deep/a.WAV", "Zoe\u0301 B/b.m4a", "Unknown/c.ogg", "out/bundle.json")
    touch(
        tmp_path, ".DS_Store", "notes.txt", "Unknown/._c.ogg", "Unknown/Thumbs.db", "__MACOSX/x/._a.wav", ".git/a.wav"
    )
    found = class_files(tmp_path, skip=[tmp_path / "out"])
    assert [(file.label, file.session, file.path.name) for file in found] == [
        ("unknown", "", "c.ogg"),
        ("Zoé B", "", "b.m4a"),
        ("Zoé B", "day 1", "a.WAV"),
    ]
    assert not capsys.readouterr().err


@pytest.mark.parametrize("output", [".", "sketch", "ada/sketch"])
def test_what_edgesmith_wrote_among_the_recordings_is_no_data(voices, output, capsys):
    before = class_files(voices)
    replace_folder(voices / output, "sketch", {"a.ino": "", "src/deep/model.c": ""})
    assert class_files(voices) == before
    assert not capsys.readouterr().err


def test_recordings_beside_an_output_are_still_data(voices):
    before = class_files(voices)
    replace_folder(voices, "sketch", {"ada/model.c": ""})
    replace_folder(voices / "bob", "bundle", {"model.tflite": ""})
    assert class_files(voices) == before


def test_one_recording_is_refused_with_the_layout(voices, tmp_path):
    assert "Give each class a folder" in refusal("train", voices / "ada/1.wav", "-o", tmp_path / "out")


def test_what_is_left_out_is_named(tmp_path, capsys):
    touch(tmp_path, "loose.wav", "ada/take.raw", "ada/memo")
    write(tmp_path / "ada" / "mute.wav", np.zeros(32_000))
    (tmp_path / "ada" / "loop").symlink_to(tmp_path / "ada")
    assert read_speech(class_files(tmp_path), COMPACT.front_end()) == []
    said = capsys.readouterr().err
    assert all(said.count(name) == 1 for name in ("loose.wav", "take.raw", "memo", "mute.wav"))


def test_short_clips_fill_a_window(tmp_path):
    write(tmp_path / "yes" / "1.wav", hum(150, 0.3))
    speech = read_speech(class_files(tmp_path), COMPACT.front_end())
    assert speech[0].windows.shape == (1, 32)
    assert mostly_short(speech)


def test_memory_holds_features_and_not_audio(tmp_path):
    samples = np.tile(hum(150, 10), 30)
    write(tmp_path / "ada" / "long.wav", samples)
    front_end = COMPACT.front_end()
    tracemalloc.start()
    speech = read_speech(class_files(tmp_path), front_end)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(speech[0].windows) > 400
    assert peak < 2 * len(samples)


def test_every_bad_recording_is_named(voices, tmp_path):
    (voices / "ada" / "empty.wav").touch()
    (voices / "bob" / "broken.mp3").write_bytes(b"not audio" * 99)
    message = refusal("train", voices, "-o", tmp_path / "b")
    assert "empty.wav is empty" in message
    assert "broken.mp3 is damaged" in message
    assert not (tmp_path / "b").exists()


def test_too_little_audio_says_how_much_is_needed(voices, tmp_path):
    write(voices / "cy" / "1.wav", hum(150, 2))
    write(voices / "dee" / "1.wav", np.zeros(160_000))
    message = refusal("train", voices, "-o", tmp_path / "b")
    assert "'cy' has 1." in message
    assert "'dee' has 0.0 s" in message
    assert "at least 5 seconds" in message
    assert "ada" not in message


def test_mistaken_folders(voices, tmp_path):
    output = ["-o", tmp_path / "b"]
    assert "no class folders" in refusal("train", voices / "ada", *output)
    assert "compact or mfcc-cnn" in refusal("train", voices, "--model", "resnet", *output)
    assert "nowhere" in refusal("train", voices, "--background", tmp_path / "nowhere", *output)
    write(tmp_path / "test" / "cy" / "1.wav", hum(150, 2))
    assert "lacks: cy" in refusal("train", voices, "--test", tmp_path / "test", *output)
    (tmp_path / "test" / "cy").rename(tmp_path / "test" / "unknown")
    assert "no class but unknown" in refusal("train", tmp_path / "test", *output)
    (voices / "dee").mkdir()
    assert "dee holds no recordings" in refusal("train", voices, *output)
