"""Training and scoring a classifier of one-second windows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from edgesmith.base.numeric import Array, ceildiv
from edgesmith.data.folders import UNKNOWN, AudioFile, listing
from edgesmith.graph import Graph
from edgesmith.sources import Audio
from edgesmith.sources.audio import design
from edgesmith.sources.audio.frames import model_inputs, repeatable
from edgesmith.sources.audio.spec import WINDOW_FRAMES, FrontEnd
from edgesmith.targets import open_target
from edgesmith.tasks.classification import ClassAnswers, Classification
from edgesmith.tasks.threshold import carry_threshold, choose_threshold
from edgesmith.training.audio.augment import Batches, babble_voices
from edgesmith.training.audio.babble import FRESH_SEED
from edgesmith.training.audio.recipes import Recipe
from edgesmith.training.audio.speech import Speech, mostly_short
from edgesmith.training.splits import Split, by_label, total_size
from edgesmith.training.trainer import Learner, Network, Outcome, Trained

_STATISTICS_WINDOWS = 2000
_CALIBRATION_BATCHES = 8
_FURTHER = 0.6  # Of the steps, to go on from a trial.
_WITH_BACKGROUND = 1.6  # However much there is, training takes at most this many times as long.
_FRESH_VOICES = 2000
_WINDOWS_AT_ONCE = 512
_SHORT_PAUSE_FRAMES = 12  # A short sound is answered this long after it ends.
_FEW_WINDOWS = 40
_WEAK_CLASS = 0.8
_MANY_REFUSED = 0.25


class AudioLearner(Learner[Speech]):
    unit = "one-second windows"

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.name = recipe, recipe.name

    def count_apart(self, parts: Sequence[Speech]) -> int:
        return sum(part.size_apart for part in parts)

    @repeatable()
    def fit(self, parts: Sequence[Speech], seed: int, trial: Network | None = None) -> Network:
        from edgesmith.training.audio.networks import ARCHITECTURES, loss
        from edgesmith.training.fitting import compiled, fit, one_hot, seed_everything

        recipe, short = self.recipe, mostly_short(parts)
        if short:  # A word is too short to show that it is no blend or burst, and its pieces do not name it.
            recipe = replace(recipe, piece=None, augmentation=replace(recipe.augmentation, blends=0, bursts=0))
        if trial:
            source, task = _source(trial), trial.task
        else:
            source = Audio(front_end=_fitted(recipe.front_end(), _known(parts), short))
            task = Classification(labels=tuple(dict.fromkeys(part.label for part in _known(parts))), background=True)
        assert isinstance(task, Classification)
        classes = [*task.labels, UNKNOWN]

        seed_everything(seed)
        architecture = ARCHITECTURES[recipe.name]
        twin = architecture.twin(source.input_shape, len(task.labels), recipe.piece)
        if trial:
            twin.set_weights(trial.twin.get_weights())
        stream = Batches(parts, classes, source.front_end, recipe.augmentation, seed + bool(trial))
        examples = np.concatenate([next(stream)[0] for _ in range(_CALIBRATION_BATCHES)])
        history = fit(
            twin,
            ((inputs, one_hot(drawn, len(classes))) for inputs, drawn in stream),
            steps=round(
                recipe.steps(min(total_size(parts), _WITH_BACKGROUND * total_size(_known(parts))))
                * (_FURTHER if trial else 1)
            ),
            loss=partial(loss, smoothing=recipe.label_smoothing, naming=recipe.naming),
            learning_rate=recipe.learning_rate,
            weight_decay=recipe.weight_decay,
            metrics=(),
            before_epoch=partial(stream.replay_the_worst, compiled(twin)),
        )
        return Network(architecture.fold(twin), source, task, examples, history, twin=twin)

    @repeatable()
    def answer(self, trained: Trained, parts: Sequence[Speech], format: str = "int8") -> ClassAnswers:
        graph, labels = trained.graph(format), trained.bundle.labels
        with open_target("host", graph) as target:
            outputs = [target.run([inputs])[0][:, 0, : len(labels)] for inputs in window_inputs(trained, parts, graph)]
        positions = {label: position for position, label in enumerate(labels)}
        true = [positions.get(part.label, len(labels)) for part in parts for _ in part.windows]
        scores = graph.visible_outputs[0].dequantize(np.concatenate(outputs or [np.zeros((0, len(labels)))]))
        return ClassAnswers(labels, np.array(true, np.intp), scores, trained.bundle.threshold)

    def threshold(self, trial: Trained, split: Split[Speech]) -> float:
        held = self.answer(trial, split.validation)
        short = mostly_short(split.train)
        chosen = choose_threshold(held.score[held.right], held.score[~held.known], short_sounds=short)
        return chosen if short else max(chosen, self.recipe.least_threshold)

    @repeatable()
    def carried_threshold(self, trial: Trained, saved: Trained, split: Split[Speech]) -> float:
        """Raised, if need be, until the saved model names no more of some fresh babble than the trial does."""
        voices = babble_voices(_source(trial.network).front_end, _FRESH_VOICES, np.random.default_rng(FRESH_SEED))
        file, window = AudioFile(Path(), UNKNOWN, ""), np.arange(WINDOW_FRAMES)[None]
        fresh = [Speech(file, voice, window) for voice in voices]
        return carry_threshold(
            trial.bundle.threshold or 0, *(self.answer(each, fresh).score for each in (trial, saved))
        )

    def notes(self, outcome: Outcome[Speech]) -> Iterator[str]:
        split = outcome.split
        scored, saved = (f"{trained.bundle.threshold:.2f}" for trained in (outcome.scored, outcome.saved))
        yield (
            f"A score under {saved} gives unknown. That threshold was set on {total_size(split.validation):,} other "
            f"held-out windows{f', where the trial took {scored}' if scored != saved else ''}."
        )
        if any(unit != "sub-folders" for label, unit in split.units.items() if label != UNKNOWN):
            yield (
                "Another day, room or microphone will score lower. To measure that, record each class more than once, "
                "with a sub-folder for each sitting."
            )
        if UNKNOWN not in by_label(split.train):
            yield "To turn more strangers away, give real speech to refuse: --background librispeech, or a folder."

    def warnings(self, outcome: Outcome[Speech]) -> Iterator[str]:
        classes = by_label(outcome.split.everything)
        if scarce := [label for label, parts in classes.items() if total_size(parts) < _FEW_WINDOWS]:
            yield f"There is little audio for {listing(scarce)}. Aim for a minute of sound, or 60 short clips, a class."
        answers = outcome.answers["int8"]
        assert isinstance(answers, ClassAnswers)
        shares = {
            answers.labels[at]: answers.right[answers.true == at].mean()
            for at in np.unique(answers.true[answers.known])
        }
        if weak := [f"{label} ({share:.0%})" for label, share in shares.items() if share < _WEAK_CLASS]:
            yield f"These classes are often mistaken: {listing(weak)}. Record more of them, in more sittings."
        refused = np.sum(answers.score[answers.right] < (answers.threshold or 0)) / max(answers.right.sum(), 1)
        if refused > _MANY_REFUSED:
            yield (
                f"The threshold turned away {refused:.0%} of the windows whose likeliest class was right. Record more "
                "sittings, or lower `threshold` in bundle.json, which also names more strangers."
            )


def window_inputs(trained: Trained, parts: Sequence[Speech], graph: Graph) -> Iterator[Array]:
    """Each window as `graph` takes it, a few hundred at a time."""
    source = _source(trained.network)
    windows = [(part, rows) for part in parts for rows in part.windows]
    for first in range(0, len(windows), _WINDOWS_AT_ONCE):
        energies = np.stack([part.energies[rows] for part, rows in windows[first : first + _WINDOWS_AT_ONCE]])
        yield graph.visible_inputs[0].quantize(model_inputs(source.front_end, energies)[:, None])


def _fitted(front_end: FrontEnd, parts: Sequence[Speech], short: bool) -> FrontEnd:
    if short:
        gate = front_end.gate.model_copy(update={"pause_frames": _SHORT_PAUSE_FRAMES})
        front_end = front_end.model_copy(update={"gate": gate})
    every = ceildiv(total_size(parts), _STATISTICS_WINDOWS)
    sample = [(part, rows) for part in parts for rows in part.windows][::every]
    windows = np.stack([part.energies[rows] for part, rows in sample])
    return design.within_bandwidth(design.standardised(front_end, windows), windows.sum(axis=1))


def _known(parts: Sequence[Speech]) -> list[Speech]:
    return [part for part in parts if part.label != UNKNOWN]


def _source(network: Network) -> Audio:
    assert isinstance(network.source, Audio)
    return network.source
