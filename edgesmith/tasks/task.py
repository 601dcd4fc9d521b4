"""What every task tells the rest of the program."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from edgesmith.base.records import Record


class Task(Record):
    """A subclass adds `type`, a literal that names it in bundle.json, and `labels` and `threshold` if it has them."""

    @property
    @abstractmethod
    def answer_size(self) -> int:
        """How many values it needs from the model for each answer."""


class Measure(NamedTuple):
    name: str  # In a bundle's metrics.
    title: str  # In its report.


class Answers(ABC):
    """What a model answered on some examples, beside the truth. Each task has its own."""

    @abstractmethod
    def measures(self) -> dict[Measure, float]: ...

    @abstractmethod
    def merit(self) -> float:
        """One figure to choose a model by. Higher is better."""

    def constant_merit(self) -> float:
        """The merit of always giving the same answer, where the task has such a thing."""
        return -math.inf
