"""Training and scoring a classifier of sequences."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.data.columns import Columns
from edgesmith.inference.sequences import mean_scores
from edgesmith.sources.sequences import Normalisation, Sequences
from edgesmith.tasks.classification import ClassAnswers, Classification
from edgesmith.training.trainer import Learner, Network, Outcome, Trained


@dataclass(frozen=True, eq=False)
class SequencePart:
    path: Path
    label: str
    frames: Array
    session: str = ""
    line: int = 1
    size: int = 1

    @cached_property
    def content(self) -> bytes:
        return hashlib.sha256(self.frames.tobytes()).digest()

    def cut(self, share: float) -> None:
        return None


@dataclass
class SequenceLearner(Learner[SequencePart]):
    name: str
    labels: tuple[str, ...]
    columns: Columns | None = None
    unit = "sequences"

    def fit(self, parts: Sequence[SequencePart], seed: int, trial: Network | None = None) -> Network:
        from edgesmith.training.sequences.networks import stepwise, train_classifier

        normalisation = Normalisation.fit([part.frames for part in parts])
        sequences = [normalisation.apply(part.frames) for part in parts]
        model, history = train_classifier(self.name, sequences, self._classes(parts), seed, trial and trial.model)
        one_step, examples = stepwise(model, sequences)
        source = Sequences(normalisation=normalisation, columns=self.columns)
        return Network(model, source, Classification(labels=self.labels), examples, history, deployed=one_step)

    def answer(self, trained: Trained, parts: Sequence[SequencePart], format: str = "int8") -> ClassAnswers:
        scores = mean_scores(trained.graph(format), normalised(trained, parts))
        return ClassAnswers(self.labels, self._classes(parts), scores)

    def notes(self, outcome: Outcome[SequencePart]) -> Iterator[str]:
        if isinstance(answers := outcome.answers["int8"], ClassAnswers):
            yield answers.against_commonest()

    def _classes(self, parts: Sequence[SequencePart]) -> Array:
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers[part.label] for part in parts])


def normalised(trained: Trained, parts: Sequence[SequencePart]) -> list[Array]:
    source = trained.bundle.source
    assert isinstance(source, Sequences)
    return [source.normalisation.apply(part.frames) for part in parts]
