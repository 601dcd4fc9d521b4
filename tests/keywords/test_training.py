import numpy as np
import pytest

from edgesmith import predict
from edgesmith.bundle import REPORT, Bundle
from edgesmith.data.librispeech import background
from edgesmith.training.audio.babble import babble
from edgesmith.training.keywords import learner, network
from tests.support.cli import edgesmith
from tools.keywords import is_unheard

pytestmark = pytest.mark.slow


def test_one_word_from_forty_clips_and_no_background(shared_data, librispeech, tmp_path, monkeypatch):
    monkeypatch.setattr(learner, "MOST_STEPS", 1000)
    monkeypatch.setattr(learner, "BABBLE_HOURS", 0.5)
    clips = sorted(shared_data.glob("keywords/words/happy/*"))
    (tmp_path / "data" / "happy").mkdir(parents=True)
    for path in [path for path in clips if not is_unheard(path)][::19][:40]:
        (tmp_path / "data" / "happy" / path.name).symlink_to(path)
    status, printed, said = edgesmith("train", tmp_path / "data", "-o", tmp_path / "b")
    assert status == 0, said
    printed = " ".join(printed.split())
    assert "The task is keywords" in said
    assert "hours of synthetic speech" in printed
    assert "False triggers an hour, synthetic" in printed
    assert "held out as whole files" in printed  # No two of these clips share a speaker.
    assert "rest on only 8 separate words" in printed
    assert "ccuracy" not in printed
    assert Bundle.load(tmp_path / "b").metrics["hits_quiet_int8"] > 50
    report = (tmp_path / "b" / REPORT).read_text()
    assert "Hits against false triggers" in report and "Words scored" in report

    records = predict(tmp_path / "b", [*filter(is_unheard, clips)]).records()
    assert np.mean([len(record["events"]) == 1 for record in records]) > 0.65
    minutes = [file.path for file in background(librispeech, ["happy"]) if file.session == "1272"]  # Eight of them.
    assert sum(len(record["events"]) for record in predict(tmp_path / "b", minutes).records()) <= 6


def test_the_folded_network_computes_what_its_twin_does():
    random, twin = np.random.default_rng(0), network.twin((30, 80), 2)
    twin.set_weights([weight + random.uniform(-0.1, 0.1, weight.shape) for weight in twin.get_weights()])
    inputs = random.normal(size=(4, 30, 80)).astype(np.float32)
    np.testing.assert_allclose(network.fold(twin)(inputs), twin(inputs), atol=1e-4)


def test_babble_swells_and_fades_as_speech_does():
    voices = babble(learner.front_end(), 40, 200, np.random.default_rng(0))
    levels = 10 * np.log10(voices.sum(axis=2))
    assert 7 < levels.std(axis=1).mean() < 20
    assert np.corrcoef(levels[:, 1:].ravel(), levels[:, :-1].ravel())[0, 1] > 0.7
