import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import typer

from edgesmith.bundle import INT8, REPORT, Bundle
from edgesmith.data.audio import read_audio
from edgesmith.training.audio import recipes
from pipelines import librispeech_cnn
from pipelines.sketches import BUNDLES
from tests.support.cli import edgesmith
from tests.support.disks import contents, room_for
from tests.support.voices import hum, write

pytestmark = pytest.mark.slow


def predictions(bundle, paths):
    return [json.loads(line) for line in edgesmith("predict", bundle, *paths, "--json")[1].splitlines()]


@pytest.fixture(scope="module")
def digits(shared_data, tmp_path_factory):
    """The ten spoken digits as classes of short sounds. One take of each is kept from `train` altogether."""
    root = tmp_path_factory.mktemp("digits")
    for path in shared_data.glob("spoken_digits/*/*.wav"):
        folder = root / ("unheard" if path.stem.endswith("_0") else "data") / path.name[0]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    status, printed, said = edgesmith("train", root / "data", "-o", root / "bundle", "--task", "classification")
    assert status == 0, said
    return root, " ".join(printed.split())


def test_short_sounds_are_named(digits):
    root, printed = digits
    bundle = Bundle.load(root / "bundle")
    assert "held out as whole files" in printed
    assert bundle.metrics["accuracy_int8"] >= 96
    assert bundle.source.front_end.gate.pause_frames < 16
    assert len(bundle.read(INT8)) <= 35_153 // 2
    clips = sorted(root.glob("unheard/*/*.wav"))
    named = [
        record["label"] == path.parent.name
        for record, path in zip(predictions(bundle.folder, clips), clips, strict=True)
    ]
    assert np.mean(named) >= 0.95


def test_noise_and_silence_get_no_name(digits, shared_data, tmp_path):
    clips = [read_audio(path) for path in sorted(shared_data.glob("noise/*/*.ogg"))]
    paths = [write(tmp_path / f"{number}.wav", 0.03 * clip / clip.std()) for number, clip in enumerate(clips)]
    silence, *noises = predictions(digits[0] / "bundle", [write(tmp_path / "silence.wav", np.zeros(48_000)), *paths])
    assert silence["label"] is None
    assert np.mean([window["label"] != "unknown" for record in noises for window in record["windows"]]) < 0.05


def test_one_voice_against_a_background(tmp_path, monkeypatch):
    monkeypatch.setitem(recipes.RECIPES, "compact", replace(recipes.COMPACT, step_range=(300, 300)))
    label = 'Zoé "100%" <b>'
    write(tmp_path / "data" / label / "long take.WAV", hum(150, 40))
    for pitch in (90, 110, 200, 240, 280):
        write(tmp_path / "data" / "others" / f"{pitch}.wav", hum(pitch, 6))
    status, printed, said = edgesmith(
        "train", tmp_path / "data", "-o", tmp_path / "b", "--background", tmp_path / "data/others"
    )
    assert status == 0, said
    assert "a separate stretch" in " ".join(printed.split())
    assert Bundle.load(tmp_path / "b").labels == (label,)
    assert "<b>" not in (tmp_path / "b" / REPORT).read_text()
    heard = predictions(
        tmp_path / "b", [write(tmp_path / f"{pitch}.wav", hum(pitch, 5, seed=1)) for pitch in (150, 220)]
    )
    assert [record["label"] for record in heard] == [label, "unknown"]


def test_a_threshold_that_refuses_known_voices_gets_a_warning(tmp_path, monkeypatch):
    monkeypatch.setitem(
        recipes.RECIPES, "compact", replace(recipes.COMPACT, step_range=(100, 100), least_threshold=0.98)
    )
    for label, pitch in [("ada", 210), ("bob", 120)]:
        write(tmp_path / "data" / label / "1.wav", hum(pitch, 30))
    printed = edgesmith("train", tmp_path / "data", "-o", tmp_path / "b")[1]
    assert "The threshold turned away" in " ".join(printed.split())


def test_the_pipeline(librispeech, tflm, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(recipes.RECIPES, "mfcc-cnn", replace(recipes.MFCC_CNN, step_range=(400, 400)))
    librispeech_cnn.main(librispeech, model=["mfcc-cnn"], split=["utterance"], output=tmp_path, jobs=1)
    rows = list(csv.DictReader((tmp_path / "accuracy.csv").read_text().splitlines()))
    assert [(row["model"], row["format"], row["split"]) for row in rows] == [
        ("mfcc-cnn", format, "utterance") for format in ("float32", "int8")
    ]
    assert all(float(row["accuracy"]) > 92 for row in rows)
    assert len(Bundle.load(tmp_path / "mfcc-cnn").read(INT8)) <= 35_153
    for name in ("loss.png", "mfcc.png", "confusion_mfcc-cnn_utterance_int8.png", REPORT, "speaker/speaker.ino"):
        assert (tmp_path / name).stat().st_size > 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "98.58" in printed
    assert "equals TFLite Micro byte for byte" in printed


@pytest.mark.parametrize("full_disk", [False, True])
def test_a_pipeline_that_stops_leaves_its_last_output(librispeech, tmp_path, monkeypatch, capsys, full_disk):
    def save(name):
        bundle = Bundle.load(BUNDLES / name)
        bundle.save(tmp_path / "mfcc-cnn", {INT8: bundle.read(INT8)})

    def run(*_):
        save("vowels")
        if not full_disk:
            raise KeyboardInterrupt
        with room_for(200):
            save("keywords")

    save("speaker")
    before = contents(tmp_path)
    monkeypatch.setattr(librispeech_cnn, "read_speech", lambda *_: [])
    monkeypatch.setattr(librispeech_cnn, "run", run)
    with pytest.raises((typer.Exit, SystemExit)):
        librispeech_cnn.main(librispeech, output=tmp_path, jobs=1)
    assert ("no room" if full_disk else "Interrupted") in capsys.readouterr().err
    assert contents(tmp_path) == before
