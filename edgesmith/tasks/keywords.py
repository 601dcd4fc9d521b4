"""When one of some words is said, in audio that never stops."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from edgesmith.base.numeric import Array
from edgesmith.base.records import Share
from edgesmith.tasks.classification import Labels
from edgesmith.tasks.task import Answers, Measure, Task

CONDITIONS = {"quiet": "in quiet", "noise": "in noise", "speech": "in speech"}
HITS = {name: Measure(f"hits_{name}", f"Hits {words}, %") for name, words in CONDITIONS.items()}

_LEAST = 1e-12  # Keeps the log-odds of 0 and 1 finite.


class Keywords(Task):
    """The model gives each word's log-odds at every step. runtime/audio/es_trigger.h says what makes an event."""

    type: Literal["keywords"] = "keywords"
    labels: Labels
    threshold: Share = 0.5  # A score under this gives no event.
    rest_steps: int = Field(default=12, ge=0, le=10_000)

    @property
    def answer_size(self) -> int:
        return len(self.labels)

    @property
    def least_log_odds(self) -> float:
        return math.log(max(self.threshold, _LEAST) / max(1 - self.threshold, _LEAST))


@dataclass(frozen=True)
class KeywordAnswers(Answers):
    """What each of some thresholds would give."""

    log_odds: Array  # The thresholds, rising.
    chosen: int  # The position of the task's own.
    hits: Mapping[str, Array]  # By condition: (thresholds, words), true where the word gave its event.
    true: Array  # Each word's position in the labels.
    false_triggers: Array  # A count for each threshold.
    hours: float  # Of the speech that they were counted on.
    synthetic: bool  # That speech was babble.

    @property
    def false_trigger_rate(self) -> Measure:
        return Measure("false_triggers_per_hour", f"False triggers an hour{', synthetic' * self.synthetic}")

    def measures(self) -> dict[Measure, float]:
        hits = {HITS[name]: 100 * float(hit[self.chosen].mean()) for name, hit in self.hits.items()}
        return hits | {self.false_trigger_rate: float(self.false_triggers[self.chosen] / self.hours)}

    def merit(self) -> float:
        return 100 * float(np.mean([hit[self.chosen] for hit in self.hits.values()]))
