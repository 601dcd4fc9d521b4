"""Which of some classes an example belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from edgesmith.base.numeric import Array
from edgesmith.base.records import Share, Text
from edgesmith.tasks.task import Answers, Measure, Task
from edgesmith.tasks.threshold import equal_error

ACCURACY = Measure("accuracy", "Accuracy, %")
NAMED = Measure("named", "Named correctly at the threshold, %")
BACKGROUND_NAMED = Measure("background_named", "Background given a name, %")
EQUAL_ERROR = Measure("equal_error_rate", "Equal error rate, %")


def _distinct(labels: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(labels)) < len(labels):
        raise ValueError("two labels are the same")
    return labels


Labels = Annotated[tuple[Text, ...], Field(min_length=1), AfterValidator(_distinct)]


class Classification(Task):
    type: Literal["classification"] = "classification"
    labels: Labels
    threshold: Share | None = None  # A score under this gives `unknown`.
    background: bool = False  # The model has one more output than there are labels: none of them.

    @property
    def answer_size(self) -> int:
        return len(self.labels) + self.background


@dataclass(frozen=True)
class ClassAnswers(Answers):
    """A row for each example."""

    labels: Sequence[str]
    true: Array  # A position in the labels, or one past them for none of them.
    scores: Array  # (examples, labels)
    threshold: float | None = None

    @property
    def best(self) -> Array:
        return np.asarray(self.scores.argmax(axis=1))

    @property
    def score(self) -> Array:
        return np.asarray(self.scores.max(axis=1))

    @property
    def known(self) -> Array:
        return np.asarray(self.true < len(self.labels))

    @property
    def right(self) -> Array:
        return np.asarray(self.best == self.true)

    def measures(self) -> dict[Measure, float]:
        # With one label, the likeliest is always right.
        measures = {ACCURACY: self.merit()} if len(self.labels) > 1 else {}
        if self.threshold is not None:
            named = self.score >= self.threshold
            measures[NAMED] = 100 * float((self.right & named)[self.known].mean())
            if not self.known.all():
                measures[BACKGROUND_NAMED] = 100 * float(named[~self.known].mean())
                measures[EQUAL_ERROR] = 100 * equal_error(self.score[self.known], self.score[~self.known])[0]
        return measures

    def against_commonest(self) -> str:
        label = self.labels[int(np.bincount(self.true[self.known]).argmax())]
        return f"Always answering {label!r} would be right {self.constant_merit():.1f}% of the time."

    def constant_merit(self) -> float:
        counts = np.bincount(self.true[self.known])
        return float(100 * counts.max() / counts.sum())

    def merit(self) -> float:
        """The percentage of the known classes' examples whose likeliest class is the right one."""
        return 100 * float(self.right[self.known].mean())
