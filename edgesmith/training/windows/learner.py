"""What the learners of all four tasks share: fitting the features, and watching held-out logs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.data.columns import Columns
from edgesmith.inference.windows import Watched, watch
from edgesmith.sources.sequences import Normalisation
from edgesmith.sources.windows import Windows
from edgesmith.sources.windows.features import MOST_BANDS, SPECTRUM_STEPS, Features
from edgesmith.tasks.classification import ClassAnswers
from edgesmith.tasks.regression import ValueAnswers
from edgesmith.training.trainer import Learner, Network, Outcome, Trained
from edgesmith.training.windows.drawing import Drawer, Sensors
from edgesmith.training.windows.stretches import Stretch

CALIBRATION = 512  # Windows.

_FITTED = 2048  # Windows that the features are normalised on.
_MOST_DRAWN_VALUES = 4_000_000
_SUMMARY_RANGE = 2.5
_QUIETEST = 1e-6  # Of a channel's usual power. Anything under this is stillness.


@dataclass(frozen=True)
class Design:
    """A candidate's window and features, before it has seen any data."""

    name: str
    steps: int
    pool: int
    hop: int
    smoothing: float = 1.0
    signal: bool = False
    levels: bool = False
    segments: int = 0
    last: bool = False
    spectrum: bool = False
    small: bool = False  # One narrow layer and much noise, for a target that the features only partly explain.


@dataclass(frozen=True, eq=False)
class Scored:
    """A held-out stretch, and which of the windows of its series lie wholly in it."""

    part: Stretch
    watched: Watched
    windows: Array

    @property
    def readings(self) -> Array:
        return np.asarray(self.watched.readings[self.windows])


class WindowLearner(Learner[Stretch]):
    unit = "windows"
    merit_name = "accuracy"

    def __init__(self, design: Design, columns: Columns, labels: tuple[str, ...] = ()) -> None:
        self.name, self.design, self.columns, self.labels = design.name, design, columns, labels
        if design.steps * design.pool == 1:
            self.unit = "rows"

    def count_apart(self, parts: Sequence[Stretch]) -> int:
        return sum((part.stop - part.start) // part.rows if part.rows else 1 for part in parts)

    def scored(self, trained: Trained, parts: Sequence[Stretch], format: str = "int8") -> list[Scored]:
        wholes = list(dict.fromkeys(part.whole for part in parts))
        watched = dict(zip(wholes, watch(trained.bundle, trained.graph(format), wholes), strict=True))
        return [Scored(part, watched[part.whole], watched[part.whole].between(part.start, part.stop)) for part in parts]

    def notes(self, outcome: Outcome[Stretch]) -> Iterator[str]:
        if isinstance(answers := outcome.answers["int8"], ClassAnswers | ValueAnswers):
            yield answers.against_commonest()
        if outcome.merits:
            merits = ", ".join(f"{name} {abs(merit):.3g}" for name, merit in outcome.merits.items())
            yield f"Chose {self.name}, by {self.merit_name} on the validation data: {merits}."

    def warnings(self, outcome: Outcome[Stretch]) -> Iterator[str]:
        answers = outcome.answers["int8"]
        if answers.merit() <= answers.constant_merit() < 100:
            yield (
                "The model is no better than always giving the same answer. Check the columns' roles above: --target "
                "names the one to learn, and --columns those to learn from."
            )

    def _prepare(self, parts: Sequence[Stretch], seed: int, trial: Network | None) -> tuple[Windows, Drawer, Sensors]:
        """A trial's features are kept, so that its weights are a good start."""
        design = self.design
        drawer = Drawer(parts, design.steps, design.pool, seed)
        windows = drawer.sample(min(_FITTED, self._at_once))
        sensors = Sensors(self.columns, windows)
        source = Windows(
            columns=self.columns,
            lowest=np.min([part.frames.min(axis=0) for part in parts], axis=0).tolist(),
            highest=np.max([part.frames.max(axis=0) for part in parts], axis=0).tolist(),
            pool=design.pool,
            hop=design.hop,
            smoothing=design.smoothing,
            features=features_of(trial) if trial else self._features(windows, sensors),
        )
        return source, drawer, sensors

    @property
    def _at_once(self) -> int:
        """How many windows to hold in memory."""
        return max(_MOST_DRAWN_VALUES // (self.design.steps * len(self.columns.channels)), 64)

    def _features(self, windows: Array, sensors: Sensors) -> Features:
        design, channels = self.design, windows.shape[2]
        fields: dict[str, Any] = {"channels": channels, "steps": design.steps}
        if design.signal:
            mean = [*np.zeros(channels), *(sensors.level if design.levels else ())]
            scale = [*sensors.motion, *(2 * sensors.spread if design.levels else ())]
            normalisation = Normalisation(mean=tuple(mean), scale=tuple(scale))
            return Features(kind="signal", levels=design.levels, normalisation=normalisation, **fields)
        bands = MOST_BANDS // (1 + (channels > 4) + 2 * (channels > 12))
        fields |= {
            "segments": min(design.segments, design.steps),
            "last": design.last and design.steps > design.segments,
            "bands": bands if design.spectrum and design.steps >= SPECTRUM_STEPS else 0,
            "floor": tuple((_QUIETEST * sensors.motion**2).clip(1e-36, 1e36).tolist()),
        }
        width = Features.model_construct(kind="summary", **fields).width
        plain = Features(kind="summary", normalisation=Normalisation(mean=(0,) * width, scale=(1,) * width), **fields)
        # Every feature spans the same range, because int8 gives them all one step.
        low, high = np.quantile(plain.compute(windows).astype(np.float64), [0.0005, 0.9995], axis=0)
        middle, reach = (low + high) / 2, (high - low) / 2
        varies = reach > 1e-6 * np.abs(middle)
        return plain.normalised_by(middle, np.where(varies, reach / _SUMMARY_RANGE, np.abs(middle).clip(1)))

    def _classes(self, parts: Sequence[Stretch]) -> Array:
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers[str(part.label)] for part in parts])


def features_of(network: Network) -> Features:
    assert isinstance(network.source, Windows)
    return network.source.features


def balanced(classes: Array, sizes: Array) -> Array:
    """Weights that draw each class as often as the others."""
    return np.asarray(sizes / np.bincount(classes, sizes)[classes])


def shuffled(
    features: Array, targets: Array, batch: int, noise: float, random: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    while True:
        rows = random.integers(len(features), size=batch)
        drawn = features.take(rows, axis=0)
        yield drawn + np.float32(noise) * random.standard_normal(drawn.shape, np.float32), targets.take(rows, axis=0)
