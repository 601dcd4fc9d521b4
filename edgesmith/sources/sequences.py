"""Sequences of any length, which the model takes a frame at a time from a fresh state."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from edgesmith.base.numeric import Array
from edgesmith.base.records import Float32, Record
from edgesmith.data.columns import Columns
from edgesmith.graph import Graph
from edgesmith.sources.signature import Signature
from edgesmith.sources.source import Source

_WILD = 1e12  # Keeps a float model finite, whatever a faulty sensor logged.


class Normalisation(Record):
    """The model takes `(x - mean) / scale`, channel by channel."""

    mean: tuple[Float32, ...]
    scale: tuple[Annotated[float, Field(ge=1e-37, le=1e38)], ...]

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not self.mean or len(self.mean) != len(self.scale):
            raise ValueError("mean and scale need one value for each channel")
        return self

    @classmethod
    def fit(cls, sequences: Sequence[Array]) -> Self:
        """A third of each channel's z-score, so that nearly every value is within 1. A constant one keeps its scale."""
        frames = np.concatenate(sequences)
        mean, deviation = frames.mean(axis=0), frames.std(axis=0)
        varies = deviation > np.maximum(1e-7 * np.abs(mean), 1e-30)  # As far as float32 can tell.
        return cls(mean=mean.tolist(), scale=np.where(varies, 3 * deviation, np.abs(mean).clip(1)).tolist())

    def apply(self, frames: Array) -> NDArray[np.float32]:
        """In float32, as the chip does it."""
        mean, scale = np.array([self.mean, self.scale], np.float32)
        with np.errstate(over="ignore"):
            return np.asarray(((frames.astype(np.float32) - mean) / scale).clip(-_WILD, _WILD))


class Sequences(Source):
    files, not_from = "sensor logs", "audio/"

    type: Literal["sequences"] = "sequences"
    normalisation: Normalisation
    columns: Columns | None = None  # None where nothing is known of them but their number.

    @model_validator(mode="after")
    def _check_channels(self) -> Self:
        if self.columns and len(self.columns.channels) != len(self.normalisation.mean):
            raise ValueError("columns needs a channel for each value of the normalisation")
        return self

    @property
    def expected(self) -> Columns:
        return self.columns or Columns.of_channels(len(self.normalisation.mean))

    def misfit(self, graph: Graph) -> str | None:
        fits = [tensor.size for tensor in graph.visible_inputs] == [len(self.normalisation.mean)]
        return None if fits else "normalisation"

    def signature_of(self, graph: Graph) -> Signature:
        return Signature.of(graph, per_step=True)
