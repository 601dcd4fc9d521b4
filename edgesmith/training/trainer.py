"""The one trainer, for every source and task. It fits, converts, chooses, scores, and then learns from everything.

A *learner* knows one way to train. The trainer fits each candidate to the training side of a split and keeps the one
that does best on the validation side, which also sets its threshold. That *trial* model gives the scores. The *saved*
model is then fitted to all the data, so that nothing the user recorded is wasted.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from edgesmith.base import progress
from edgesmith.bundle import Bundle
from edgesmith.graph import Graph
from edgesmith.graph.reader import read_tflite
from edgesmith.quantize import Converted, convert_model, start_converter
from edgesmith.sources import AnySource
from edgesmith.tasks import AnyTask
from edgesmith.tasks.task import Answers
from edgesmith.training.splits import P, Split, total_size

FORMATS = ("float32", "int8")


@dataclass(frozen=True)
class Network:
    """A fitted Keras model, and what it means."""

    model: Any
    source: AnySource
    task: AnyTask
    examples: Any  # Inputs to calibrate quantization on.
    history: Mapping[str, Sequence[float]]
    deployed: Any = None  # The model to convert, where that is not `model`.
    twin: Any = None  # The model that was trained, where that is not `model`.
    form: str = "auto"  # As `convert --recurrent` takes it.


@dataclass(frozen=True)
class Trained:
    network: Network
    converted: Converted
    bundle: Bundle  # Not saved yet. Its task holds the threshold.

    def graph(self, format: str = "int8") -> Graph:
        file = self.converted.int8 if format == "int8" else self.converted.float32
        return replace(read_tflite(file), state=self.converted.state)

    def with_threshold(self, threshold: float | None) -> "Trained":
        if threshold is None:
            return self
        task = self.network.task.model_copy(update={"threshold": threshold})
        return replace(self, bundle=self.bundle.model_copy(update={"task": task}))


class Learner(ABC, Generic[P]):
    name: str  # As --model takes it.
    unit: str  # What `count` counts, in the plural.

    def count(self, parts: Sequence[P]) -> int:
        return total_size(parts)

    def count_apart(self, parts: Sequence[P]) -> int:
        """Leaving out those that overlap."""
        return self.count(parts)

    @abstractmethod
    def fit(self, parts: Sequence[P], seed: int, trial: Network | None = None) -> Network:
        """`trial` was fitted to most of these parts, and may serve as a start."""

    @abstractmethod
    def answer(self, trained: Trained, parts: Sequence[P], format: str = "int8") -> Answers:
        """Run the converted model as the chip would."""

    def threshold(self, trial: Trained, split: Split[P]) -> float | None:
        """From `split.validation`, if the task has a threshold."""
        return None

    def carried_threshold(self, trial: Trained, saved: Trained, split: Split[P]) -> float | None:
        """For the model that has heard everything."""
        return trial.bundle.threshold

    def notes(self, outcome: "Outcome[P]") -> Iterator[str]:
        yield from ()

    def warnings(self, outcome: "Outcome[P]") -> Iterator[str]:
        yield from ()


@dataclass(frozen=True)
class Job(Generic[P]):
    learners: Sequence[Learner[P]]  # Candidates. More than one needs a validation side, and a tie goes to the first.
    split: Split[P]
    seed: int = 0
    margin: float = 0  # A merit within this of the best is a tie.
    highest_merit: float = math.inf  # If the first candidate ties with this, no other is tried.


@dataclass(frozen=True)
class Outcome(Generic[P]):
    learner: Learner[P]
    split: Split[P]
    saved: Trained
    scored: Trained  # The saved model if it never heard the test side, or else the trial.
    answers: Mapping[str, Answers]  # On the test side, by format.
    merits: Mapping[str, float] = field(default_factory=dict)  # On the validation side, by candidate.


def train(job: Job[P]) -> Outcome[P]:
    split = job.split
    start_converter()
    trials, merits = [], {}
    for learner in job.learners:
        trial = _fit(learner, split.train, job.seed)
        trial = trial.with_threshold(learner.threshold(trial, split))
        trials.append((learner, trial))
        if len(job.learners) > 1:
            merits[learner.name] = learner.answer(trial, split.validation).merit()
            if merits[job.learners[0].name] >= job.highest_merit - job.margin:
                break
    enough = max(merits.values(), default=0) - job.margin
    learner, trial = next(pair for pair in trials if merits.get(pair[0].name, 0) >= enough)

    saved = trial
    if len(everything := split.everything) > len(split.train):
        saved = _fit(learner, everything, job.seed, trial.network)
        saved = saved.with_threshold(learner.carried_threshold(trial, saved, split))
    scored = saved if split.test_given else trial
    with progress.task("Scoring"):
        answers = {format: learner.answer(scored, split.test, format) for format in FORMATS}
    return Outcome(learner, split, saved, scored, answers, merits)


def _fit(learner: Learner[P], parts: Sequence[P], seed: int, trial: Network | None = None) -> Trained:
    amount = f"{'all ' if trial else ''}{learner.count(parts):,} {learner.unit}"
    progress.note(f"Training {learner.name} on {amount}.")
    network = learner.fit(parts, seed, trial)
    with progress.task("Converting to int8"):
        converted = convert_model(network.deployed or network.model, network.examples, recurrent=network.form)
    bundle = Bundle(model=learner.name, seed=seed, source=network.source, task=network.task, state=converted.state)
    return Trained(network, converted, bundle)
