"""Training a detector of keywords, setting its threshold, and scoring it on streams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from edgesmith.base.numeric import Array
from edgesmith.data.folders import UNKNOWN, listing
from edgesmith.sources import Audio
from edgesmith.sources.audio import design
from edgesmith.sources.audio.frames import repeatable, step_inputs
from edgesmith.sources.audio.spec import FrontEnd, Stream
from edgesmith.targets import open_target
from edgesmith.tasks.keywords import KeywordAnswers, Keywords
from edgesmith.tasks.threshold import exceeded
from edgesmith.training.audio.babble import FRESH_SEED
from edgesmith.training.audio.effects import Effects
from edgesmith.training.keywords import streams
from edgesmith.training.keywords.clips import Clip
from edgesmith.training.keywords.scenes import Material, Scenes
from edgesmith.training.keywords.trigger import events
from edgesmith.training.splits import Split, by_label
from edgesmith.training.trainer import Learner, Network, Outcome, Trained

NAME = "detector"

_STEPS, _STEPS_A_WORD, MOST_STEPS = 6000, 2000, 13_000
_LEARNING_RATE = 1.5e-2
_FURTHER = 0.4  # Of the steps and the learning rate, to go on from a trial.
_CALIBRATION_BATCHES = 4
BABBLE_HOURS = 3  # To train on, to set the threshold on, and to count false triggers on.
_FOR_THRESHOLD, _FOR_SCORES = FRESH_SEED, FRESH_SEED + 1
_LEAST_HOURS = 0.05  # Less held-out background than this says nothing about false triggers.
_ENOUGH_HOURS = 2  # With this much background, babble is no easier to refuse than real speech.
_BABBLE_MARGIN = 2.75  # With none, real speech scores higher. This makes up part of that; all would cost most hits.
_SPEECH_TAIL, _BABBLE_TAIL = 1.35, 1.0  # Log-odds that make false triggers e times rarer, whatever the word.
_WARPS = (-0.06, 0, 0.06)  # Each makes new voices of the held-out speech.
_LOWEST, _HIGHEST = -12.0, 9.0  # The log-odds that a threshold may have.
_LEAST_USUAL_RATE = 1.5  # A background says any word about this often, so a lower rate would turn good words away.
_COMPARED_PEAKS = 100
_CURVE = np.arange(-4, 10.1, 0.25)
_MOST_WORDS_SCORED = 600
_STREAMS_AT_ONCE = 128
_FEW_CLIPS, _FEW_HITS = 25, 0.7


def front_end() -> FrontEnd:
    return design.front_end(40, lowest_hz=60, htk=True, taper=("tukey", 0.6), window_floor_db=-70)


@dataclass(frozen=True)
class KeywordLearner(Learner[Clip]):
    false_triggers: float | None = None  # An hour, to set the threshold for. The default is one for each keyword.

    name = NAME
    unit = "words"

    def count(self, parts: Sequence[Clip]) -> int:
        return len(_words(parts))

    @repeatable()
    def fit(self, parts: Sequence[Clip], seed: int, trial: Network | None = None) -> Network:
        from edgesmith.training.fitting import seed_everything
        from edgesmith.training.keywords import network
        from edgesmith.training.keywords.fitting import fit_detector

        random, plain = np.random.default_rng(seed + bool(trial)), front_end()
        labels = tuple(sorted({part.label for part in _words(parts)}))
        scenes = Scenes(Material.of(parts, labels, streams.babble_streams(plain, BABBLE_HOURS, random)), plain, random)
        sample = np.concatenate([scenes.batch()[0] for _ in range(_CALIBRATION_BATCHES)])
        source = _source(trial) if trial else _fitted(plain, sample, _words(parts))
        examples = step_inputs(source, sample)

        seed_everything(seed)
        twin = network.twin(examples.shape[1:], len(labels))
        if trial:
            twin.set_weights(trial.twin.get_weights())
        share = _FURTHER if trial else 1
        steps = min(_STEPS + _STEPS_A_WORD * len(labels), MOST_STEPS)
        history = fit_detector(twin, scenes, source, round(share * steps), share * _LEARNING_RATE)
        return Network(network.fold(twin), source, Keywords(labels=labels), examples, history, twin=twin, form="step")

    def rate(self, trained: Trained) -> float:
        return self.false_triggers or max(len(trained.bundle.labels), _LEAST_USUAL_RATE)

    @repeatable()
    def threshold(self, trial: Trained, split: Split[Clip]) -> float:
        (peaks,) = _babble_peaks(trial)
        return self._score(self._needed(trial, split.train, split.validation, peaks))

    @repeatable()
    def carried_threshold(self, trial: Trained, saved: Trained, split: Split[Clip]) -> float:
        """Set again on all that the trial never heard, and raised by as much as the scores on babble have risen.

        The saved model has learnt from more speech, and is fooled less often in proportion.
        """
        before, after = _babble_peaks(trial, saved)
        rise = np.sort(after)[-_COMPARED_PEAKS:].mean() - np.sort(before)[-_COMPARED_PEAKS:].mean()
        held_out = split.everything[len(split.train) :]
        wiser = _hours(split.everything) / max(_hours(split.train), _LEAST_HOURS)
        return self._score(self._needed(trial, split.train, held_out, before, wiser) + max(rise, 0))

    def _needed(
        self, trial: Trained, heard: Sequence[Clip], held_out: Sequence[Clip], babble_peaks: Array, wiser: float = 1
    ) -> float:
        """The log-odds that the held-out background calls for, or that fresh babble does if that is more."""
        unlearnt, rate = max(1 - _hours(heard) / _ENOUGH_HOURS, 0), self.rate(trial)
        needed = exceeded(babble_peaks, rate * BABBLE_HOURS, _BABBLE_TAIL) + _BABBLE_MARGIN * unlearnt
        if (hours := _hours(held_out)) < _LEAST_HOURS:
            return needed
        speech = streams.speech_streams(_background(held_out))
        effects = Effects(front_end(), speech.shape[1], np.random.default_rng(0))
        peaks = [_peaks(trial, effects.warped(speech, np.full(len(speech), warp))) for warp in _WARPS]
        return max(needed, exceeded(np.concatenate(peaks), wiser * rate * hours * len(_WARPS), _SPEECH_TAIL))

    def _score(self, log_odds: float) -> float:
        """Unless a rate was asked for, a keyword must also be likelier than not."""
        return round(float(expit(np.clip(log_odds, _LOWEST if self.false_triggers else 0, _HIGHEST))), 5)

    @repeatable()
    def answer(self, trained: Trained, parts: Sequence[Clip], format: str = "int8") -> KeywordAnswers:
        task, source, random = _task(trained), _source(trained.network), np.random.default_rng(_FOR_SCORES)
        assert source.stream
        synthetic = _hours(parts) < _LEAST_HOURS
        hours = BABBLE_HOURS if synthetic else _hours(parts)
        speech = (
            streams.babble_streams(source.front_end, hours, random)
            if synthetic
            else streams.speech_streams(_background(parts))
        )
        words = _words(parts)
        words = [words[at] for at in random.permutation(len(words))[:_MOST_WORDS_SCORED]]
        true = np.array([task.labels.index(word.label) for word in words])
        starts = np.array([streams.WORD_END - len(word.word or ()) for word in words]) // source.stream.hop_frames
        thresholds = np.union1d(_CURVE, task.least_log_odds)

        def hits(log_odds: Array) -> Iterator[Array]:
            for threshold in thresholds:
                found = events(log_odds, threshold, task.rest_steps)
                right = (found.labels == true[found.streams]) & (found.steps >= starts[found.streams])
                yield np.isin(np.arange(len(words)), found.streams[right])

        conditions = streams.word_streams(words, speech, source.front_end, random)
        heard = _log_odds(trained, speech, format)
        return KeywordAnswers(
            thresholds,
            int(np.searchsorted(thresholds, task.least_log_odds)),
            {name: np.array([*hits(_log_odds(trained, each, format))]) for name, each in conditions.items()},
            true,
            np.array([len(events(heard, threshold, task.rest_steps).steps) for threshold in thresholds]),
            hours,
            synthetic,
        )

    def notes(self, outcome: Outcome[Clip]) -> Iterator[str]:
        answers, split = _answers(outcome), outcome.split
        speech = "synthetic speech" if answers.synthetic else "background that it never heard"
        yield (
            f"Each word was played alone, in noise at {streams.SNR_DB} dB SNR, and in a gap in speech. It gave "
            f"{answers.false_triggers[answers.chosen]} false triggers in {answers.hours:.2f} hours of {speech}."
        )
        scored, saved = (f"{trained.bundle.threshold:.4g}" for trained in (outcome.scored, outcome.saved))
        raised = f" The trial's was {scored}." if scored != saved else ""
        basis = speech if answers.synthetic else "held-out audio"
        yield (
            f"The threshold is {saved}, set for {self.rate(outcome.saved):g} false triggers an hour on other "
            f"{basis}.{raised} Ask for another rate with --false-triggers."
        )
        if _hours(split.everything) < _ENOUGH_HOURS:
            yield (
                "Real speech can fool it several times as often. Hours of real speech to refuse make a "
                "better detector and a truer rate: add --background librispeech, or a folder of your own."
            )
        if not split.test_given and "sub-folders" not in (split.units[word.label] for word in _words(split.test)):
            yield "Other speakers will score lower. To measure that, give each speaker a sub-folder."

    def warnings(self, outcome: Outcome[Clip]) -> Iterator[str]:
        classes = by_label(_words(outcome.split.everything))
        if scarce := [label for label, clips in classes.items() if len(clips) < _FEW_CLIPS]:
            yield f"There are few clips of {listing(scarce)}. Aim for 40 or more, by several people."
        answers, labels = _answers(outcome), outcome.scored.bundle.labels
        shares = {
            labels[at]: answers.hits["quiet"][answers.chosen, answers.true == at].mean()
            for at in np.unique(answers.true)
        }
        if weak := [f"{label} ({share:.0%})" for label, share in shares.items() if share < _FEW_HITS]:
            yield (
                f"These keywords are often missed even in quiet: {listing(weak)}. Record more of them, choose longer "
                "words, or allow more --false-triggers."
            )


def _fitted(plain: FrontEnd, scenes: Array, words: Sequence[Clip]) -> Audio:
    standard = design.standardised_stream(Audio(stream=Stream(), front_end=plain), scenes)
    spectra = np.array([word.energies.sum(axis=0) for word in words])
    return Audio(stream=Stream(), front_end=design.within_bandwidth(standard, spectra))


def _log_odds(trained: Trained, energies: Array, format: str = "int8") -> Array:
    """(streams, steps, labels), as the chip would give them."""
    graph, source, outputs = trained.graph(format), _source(trained.network), []
    (given,), (answered,) = graph.visible_inputs, graph.visible_outputs
    with open_target("host", graph) as target:
        for first in range(0, len(energies), _STREAMS_AT_ONCE):
            inputs = step_inputs(source, energies[first : first + _STREAMS_AT_ONCE])
            count, steps = inputs.shape[:2]
            resets = np.arange(count * steps) % steps == 0
            (output,) = target.run([given.quantize(inputs.reshape(-1, *given.shape))], resets)
            outputs.append(answered.dequantize(output).reshape(count, steps, -1))
    return np.concatenate(outputs)


def _peaks(trained: Trained, speech: Array) -> Array:
    return np.append(events(_log_odds(trained, speech), _LOWEST, 0).log_odds, _LOWEST)


def _babble_peaks(*models: Trained) -> list[Array]:
    babble = streams.babble_streams(front_end(), BABBLE_HOURS, np.random.default_rng(_FOR_THRESHOLD))
    return [_peaks(trained, babble) for trained in models]


def _words(parts: Sequence[Clip]) -> list[Clip]:
    return [part for part in parts if part.label != UNKNOWN]


def _background(parts: Sequence[Clip]) -> list[Clip]:
    return [part for part in parts if part.label == UNKNOWN]


def _hours(parts: Sequence[Clip]) -> float:
    return sum(len(part.energies) for part in _background(parts)) / streams.HOUR_FRAMES


def _source(network: Network) -> Audio:
    assert isinstance(network.source, Audio)
    return network.source


def _task(trained: Trained) -> Keywords:
    assert isinstance(trained.bundle.task, Keywords)
    return trained.bundle.task


def _answers(outcome: Outcome[Clip]) -> KeywordAnswers:
    answers = outcome.answers["int8"]
    assert isinstance(answers, KeywordAnswers)
    return answers
