"""From the user's folders to words, speakers, a background and a task."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from edgesmith.data import librispeech as corpus
from edgesmith.data.folders import AudioFile, class_files
from edgesmith.tasks.threshold import exceeded
from edgesmith.training.audio.background import background_files, by_source
from edgesmith.training.audio.reading import Reader
from edgesmith.training.keywords.clips import clips_of, with_speakers
from edgesmith.training.keywords.learner import front_end
from edgesmith.training.keywords.telling import are_keywords
from tests.support.cli import refusal
from tests.support.listening import hiss, silence, voice
from tests.support.voices import write


@pytest.mark.parametrize(
    ("names", "speakers"),
    [
        ("0a7c2a8d_nohash_0 0a7c2a8d_nohash_1 1b88bf70_nohash_0", ["0a7c2a8d", "0a7c2a8d", "1b88bf70"]),
        ("yes_ada_1 yes_ada_2 yes_bob_1", ["ada", "ada", "bob"]),
        ("take-001 take-002 take-003", ["", "", ""]),
        ("2024-01-05_1 2024-01-05_2 2024-01-06_1", ["", "", ""]),
    ],
)
def test_names_may_tell_the_speaker(names, speakers):
    files = [AudioFile(Path(f"{name}.wav"), "yes", "") for name in names.split()]
    assert [file.session for file in with_speakers(files)] == speakers


def test_a_long_recording_is_cut_into_its_words(tmp_path):
    samples = np.concatenate([part for pitch in range(110, 200, 10) for part in (voice(0.5, -30, pitch), silence(0.7))])
    write(tmp_path / "yes" / "all.wav", samples + hiss(len(samples) / 16_000, -65))
    clips = Reader(front_end(), clips_of).read(class_files(tmp_path))
    assert [len(clip.word) for clip in clips] == pytest.approx([16] * 9, abs=2)


@pytest.mark.slow
def test_the_task_is_inferred(shared_data, librispeech):
    by_speaker = class_files(shared_data / "spoken_digits")
    by_digit = [replace(file, label=file.path.name[0]) for file in by_speaker]
    words = class_files(shared_data / "keywords" / "words")
    assert are_keywords(words)
    assert are_keywords([file for file in words if file.label == "on"])
    assert are_keywords(by_digit)
    assert are_keywords([file for file in by_digit if "theo" in file.path.name and file.label in "59"])
    assert not are_keywords(by_speaker)
    assert not are_keywords(corpus.utterances(librispeech, ["174", "251"]))


def test_librispeech_as_background_is_fetched_and_says_no_keyword(tmp_path, monkeypatch):
    def download(folder, sentences):
        for reader in ("84", "174"):
            chapter = folder / "LibriSpeech" / "dev-clean" / reader / "1"
            chapter.mkdir(parents=True)
            lines = [f"{reader}-1-{at} {sentence}" for at, sentence in enumerate(sentences)]
            (chapter / f"{reader}-1.trans.txt").write_text("\n".join(lines))
            for line in lines:
                (chapter / f"{line.split()[0]}.flac").touch()
        return folder / "LibriSpeech"

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LIBRISPEECH", raising=False)
    monkeypatch.setenv("EDGESMITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(corpus, "download", partial(download, sentences=["TURN LIGHTS ON", "LIGHTS ONLY", "A CAT"]))
    files = background_files(Path("librispeech"), ["lights_on", "Cat", "174"])
    assert [(file.path.name, file.label, file.session) for file in files] == [("84-1-1.flac", "unknown", "84")]
    assert files[0].path.is_relative_to(tmp_path / "cache")


@pytest.mark.parametrize(("folders", "sessions"), [(2, 1), (20, 20)])
def test_a_backgrounds_few_sub_folders_are_not_held_out_whole(folders, sessions):
    files = [AudioFile(Path(str(at), "a.wav"), "unknown", str(at)) for at in range(folders)]
    assert len({file.session for file in by_source(files)}) == sessions


@pytest.mark.parametrize("count", [0.5, 3, 40, 400])
def test_a_threshold_follows_the_tail_and_not_its_outliers(count):
    random = np.random.default_rng(0)
    samples = [np.append(random.exponential(1.4, 5000), 99) for _ in range(200)]
    found = [exceeded(peaks, count, 1.4) for peaks in samples]
    fresh = random.exponential(1.4, 5_000_000)
    assert (fresh > np.mean(found)).sum() / 1000 == pytest.approx(count, rel=0.15)
    assert np.std(found) < 0.2


def test_mistakes(tmp_path):
    for take in range(3):
        write(tmp_path / "words" / "yes" / f"{take}.wav", voice(0.5, -30, 100 + 20 * take))
    train = ["train", tmp_path / "words", "-o", tmp_path / "b"]
    assert "'yes' has 3" in refusal(*train)
    assert "one model" in refusal(*train, "--task", "keywords", "--model", "compact")
    assert "classification or keywords" in refusal(*train, "--task", "regression")
    assert "is for keywords" in refusal(*train, "--task", "classification", "--false-triggers", 1)
    assert all("out of range" in refusal(*train, "--false-triggers", rate) for rate in ("0", "nan", "1e9"))
