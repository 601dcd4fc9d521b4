"""A value, in the target's own units."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.base.records import Float32
from edgesmith.tasks.task import Answers, Measure, Task

MEAN_ERROR = Measure("mean_absolute_error", "Mean absolute error")
RMS_ERROR = Measure("rms_error", "RMS error")


class Regression(Task):
    """The value is the model's output times `scale`, plus `offset`."""

    type: Literal["regression"] = "regression"
    offset: Float32
    scale: Float32

    @property
    def answer_size(self) -> int:
        return 1


@dataclass(frozen=True)
class ValueAnswers(Answers):
    true: Array
    values: Array

    def measures(self) -> dict[Measure, float]:
        return {MEAN_ERROR: -self.merit(), RMS_ERROR: float(np.sqrt(np.mean((self.values - self.true) ** 2)))}

    def against_commonest(self) -> str:
        middle, error = np.median(self.true), -self.constant_merit()
        return f"Always answering {middle:.4g} would give a mean absolute error of {error:.3g}."

    def constant_merit(self) -> float:
        return -float(np.abs(self.true - np.median(self.true)).mean())

    def merit(self) -> float:
        return -float(np.abs(self.values - self.true).mean())
