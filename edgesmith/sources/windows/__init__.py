"""A window that slides over a sensor's samples. runtime/sensors/ has the only code that computes its features."""

from typing import Literal, Self

from pydantic import model_validator

from edgesmith.base.records import Count, Float32, Share
from edgesmith.data.columns import Columns
from edgesmith.graph import Graph
from edgesmith.sources.source import Source
from edgesmith.sources.windows.features import Features

MOST_ROWS = 1 << 24


class Windows(Source):
    files, not_from = "sensor logs", "audio/"

    type: Literal["windows"] = "windows"
    columns: Columns
    lowest: tuple[Float32, ...]  # Of each channel, in training.
    highest: tuple[Float32, ...]
    pool: Count = 1  # Rows that are averaged into one step.
    hop: Count  # Steps from one window to the next.
    smoothing: Share = 1.0  # The newest window's share of each score.
    features: Features

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if {len(self.columns.channels), len(self.lowest), len(self.highest)} != {self.features.channels}:
            raise ValueError("columns, lowest, highest and features have different numbers of channels")
        if self.hop > self.features.steps or self.rows > MOST_ROWS:
            raise ValueError(f"hop must be no longer than the window, and that at most {MOST_ROWS:,} rows")
        return self

    @property
    def rows(self) -> int:
        """In one window."""
        return self.features.steps * self.pool

    def misfit(self, graph: Graph) -> str | None:
        return None if [tensor.shape[1:] for tensor in graph.visible_inputs] == [self.features.shape] else "features"


def span(rows: int, rate: float | None) -> str:
    """So many rows, in words."""
    count = f"{rows:,} row{'s' * (rows != 1)}"
    return f"{rows / rate:.4g} s ({count})" if rate else count
