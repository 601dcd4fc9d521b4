"""A model as the compiler sees it, whatever it was read from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edgesmith.base.numeric import Array

# Pairs of positions (in a graph's inputs, in its outputs): that output is that input of the next invocation.
State = tuple[tuple[int, int], ...]

_PIECE = 16_384  # Values at a time, so that their float64 copies stay in the cache.


@dataclass(frozen=True, eq=False)
class Tensor:
    index: int  # In the .tflite file's first subgraph; -1 for a tensor that the compiler made.
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    scales: tuple[float, ...] = ()  # One per tensor or per channel. Each is exactly a float32.
    zero_points: tuple[int, ...] = ()
    data: Array | None = field(default=None, repr=False)  # Constants only, in the tensor's type and shape.
    variable: bool = False  # Keeps its value between invocations, as a fused LSTM's state does.

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def scale(self) -> float:
        return self.scales[0] if self.scales else 0.0

    @property
    def zero_point(self) -> int:
        return self.zero_points[0] if self.zero_points else 0

    @property
    def channel_axis(self) -> int:
        """The axis that has a scale for each position: the last in a depthwise filter, and otherwise the first."""
        return len(self.shape) - 1 if len(self.scales) > 1 and len(self.scales) != self.shape[0] else 0

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest real values that it can hold."""
        if not self.scale:
            return -math.inf, math.inf
        limits = np.iinfo(self.dtype)
        return (limits.min - self.zero_point) * self.scale, (limits.max - self.zero_point) * self.scale

    def with_channels(self, channels: Array, data: Array) -> "Tensor":
        """A new constant of this type, whose `data` is for only these of its channels."""
        picked = channels if len(self.scales) > 1 else range(len(self.scales))
        scales, zero_points = tuple(self.scales[at] for at in picked), tuple(self.zero_points[at] for at in picked)
        return replace(self, index=-1, shape=data.shape, data=data, scales=scales, zero_points=zero_points)

    def quantize(self, values: Array) -> Array:
        """Real values in this tensor's type, rounded half away from zero and clipped."""
        if not self.scale:
            return values.astype(self.dtype)
        limits, flat = np.iinfo(self.dtype), values.reshape(-1)
        result = np.empty(flat.size, self.dtype)
        for start in range(0, flat.size, _PIECE):
            scaled = flat[start : start + _PIECE].astype(np.float64) / self.scale
            rounded = np.trunc(scaled + np.copysign(0.5, scaled)) + self.zero_point
            result[start : start + _PIECE] = np.clip(rounded, limits.min, limits.max)
        return result.reshape(values.shape)

    def dequantize(self, values: Array) -> Array:
        return ((values.astype(np.float64) - self.zero_point) * (self.scale or 1)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Node:
    index: int
    kind: str  # The schema's name, such as "CONV_2D", or a custom operator's own.
    inputs: tuple[Tensor | None, ...]  # None for an optional input that is left out.
    outputs: tuple[Tensor, ...]
    options: Mapping[str, Any] = field(default_factory=dict)  # By the schema's field names; enums as their names.
    custom: bool = False


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: tuple[Node, ...]  # In the order they run.
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    state: State = ()  # It starts at its zero point. Engines carry it, and hide both ends from the caller.
    subgraphs: tuple["Graph", ...] = ()  # The file's subgraphs after the first, such as CALL_ONCE runs.
    tflite: bytes = field(default=b"", repr=False)  # The file that it was read from.

    @property
    def is_qformat(self) -> bool:
        """A network in a Qm.n format has no .tflite file, so no interpreter can run it."""
        return not self.tflite

    @property
    def is_stateful(self) -> bool:
        """Whether an invocation can depend on the ones before it."""
        return bool(self.state) or any(
            node.kind == "VAR_HANDLE" or any(tensor and tensor.variable for tensor in node.inputs)
            for node in self.nodes
        )

    @property
    def visible_inputs(self) -> tuple[Tensor, ...]:
        hidden = {position for position, _ in self.state}
        return tuple(tensor for position, tensor in enumerate(self.inputs) if position not in hidden)

    @property
    def visible_outputs(self) -> tuple[Tensor, ...]:
        hidden = {position for _, position in self.state}
        return tuple(tensor for position, tensor in enumerate(self.outputs) if position not in hidden)
