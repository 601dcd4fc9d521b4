from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesmith.training import splits
from edgesmith.training.audio import recipes
from edgesmith.training.audio.learner import AudioLearner
from edgesmith.training.sequences.learner import SequencePart
from edgesmith.training.splits import by_label, total_size
from pipelines import librispeech_splits
from tests.support.voices import frames_of, numbered_speech


def speaker(label, sessions, files, windows):
    return [numbered_speech(label, session, f"{n}.wav", windows) for session in sessions for n in range(files)]


def test_each_class_gives_the_most_independent_audio_that_it_has():
    split = splits.hold_out(speaker("a", "xyz", 6, 10) + speaker("b", "w", 10, 10) + speaker("c", [""], 1, 100), 0)
    assert split.units == {"a": "sub-folders", "b": "files", "c": "stretches"}
    train, held = by_label(split.train), by_label([*split.test, *split.validation])
    assert {part.file.session for part in train["a"]}.isdisjoint(part.file.session for part in held["a"])
    assert {part.file.path for part in train["b"]}.isdisjoint(part.file.path for part in held["b"])
    assert [total_size(train[label]) for label in "abc"] == [120, 70, 69]
    assert list(by_label(split.validation)) == ["a", "b", "c"]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["", "x", "y"]), st.integers(1, 60)), min_size=1, max_size=8), st.integers(0))
def test_no_audio_is_on_two_sides(files, seed):
    speech = [numbered_speech("a", session, f"{n}.wav", windows) for n, (session, windows) in enumerate(files)]
    split = splits.hold_out(speech, seed)
    sides = [frames_of(side) for side in (split.train, split.test, split.validation)]
    assert len(set.union(*sides)) == sum(map(len, sides))
    if total_size(speech) >= 8:
        assert total_size(split.train) >= total_size(split.test) > 0


def test_given_test_audio_sets_no_threshold():
    speech, test = speaker("a", "x", 25, 4), speaker("a", "y", 3, 4)
    split = splits.with_test(speech, test, "test", 0)
    assert split.test == test
    assert (len(split.train), len(split.validation)) == (23, 2)
    assert frames_of(split.validation) <= frames_of(speech) - frames_of(split.train)


def test_windows_that_overlap_are_not_counted_as_separate():
    learner, (speech,) = AudioLearner(recipes.COMPACT), speaker("a", "x", 1, 9)
    assert (learner.count([speech]), learner.count_apart([speech])) == (9, 5)
    assert learner.count_apart([speech.select([0, 3, 4, 8])]) == 3
    assert learner.count_apart(speaker("a", "x", 9, 1)) == 9


def test_the_window_split_parts_windows_but_not_their_audio():
    split = librispeech_splits.by_window(speaker("a", "x", 10, 20), 0)
    assert (total_size(split.train), total_size(split.test)) == (160, 40)
    starts = [
        {(p.file, p.energies[row, 0]) for p in side for row in p.windows[:, 0]} for side in (split.train, split.test)
    ]
    assert starts[0].isdisjoint(starts[1])
    assert frames_of(split.train) & frames_of(split.test)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_utterance_split_holds_out_a_fifth_of_each_speaker(seed):
    speech = speaker("a", "xy", 10, 3) + speaker("b", "xy", 5, 3)
    split = librispeech_splits.by_utterance(speech, seed)
    assert [part.file for part in split.test] == librispeech_splits.held_out_files([part.file for part in speech], seed)
    assert [len(parts) for parts in by_label(split.test).values()] == [4, 2]
    assert frames_of(split.test).isdisjoint(frames_of([*split.train, *split.validation]))


def test_the_chapter_folds_test_everything_once():
    speech = speaker("a", "xyz", 2, 3) + speaker("b", "uvw", 2, 3)
    folds = [librispeech_splits.by_chapter(speech, fold) for fold in range(3)]
    assert [{part.file.session for part in fold.test} for fold in folds] == [{"x", "u"}, {"y", "v"}, {"z", "w"}]
    assert all(frames_of(fold.train) == frames_of(speech) - frames_of(fold.test) for fold in folds)


@pytest.mark.parametrize("seed", range(5))
def test_a_person_is_on_one_side_in_every_class(seed):
    split = splits.hold_out(speaker("a", "stuvwxyz", 2, 3) + speaker("b", "qrstuvwx", 3, 3), seed)
    assert {part.session for part in split.train}.isdisjoint(part.session for part in [*split.test, *split.validation])
    assert list(by_label(split.test)) == ["a", "b"]
    assert len(split.everything) == 40


def sequences(label, values):
    return [SequencePart(Path(label, str(at)), label, np.array([[value]])) for at, value in enumerate(values)]


@pytest.mark.parametrize("seed", range(5))
def test_copies_stay_on_one_side(seed):
    split = splits.hold_out(sequences("a", [1, 2]) + sequences("b", [*range(10, 20)] * 2), seed, validation=False)
    assert [part.label for part in split.test] == ["a", *"bbbb"]
    assert {part.content for part in split.train}.isdisjoint(part.content for part in split.test)
    assert not split.copies()


def test_copies_are_scored_only_when_there_is_nothing_else():
    train = sequences("a", [1, 2, 3])
    assert len(splits.with_test(train, sequences("a", [3, 4]), "test", 0).test) == 1
    assert len(splits.with_test(train, train, "test", 0).copies()) == 3
    assert len(splits.hold_out(sequences("a", [1] * 5), 0, validation=False).copies()) == 1
