"""TFLite Micro's fixed-point arithmetic, at compile time. `es_math.h` is its twin on the chip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.compiler.calls import Constant, Field, Unsupported, require
from edgesmith.graph import Node, Tensor

FLOAT_MAX = float(np.finfo(np.float32).max)
SLOPE_LEAST_SHIFT = -22  # Of a scale that `es_slope` can hold.
ACTIVATION_BOUNDS = {
    "NONE": (-FLOAT_MAX, FLOAT_MAX),
    "RELU": (0.0, FLOAT_MAX),
    "RELU6": (0.0, 6.0),
    "RELU_N1_TO_1": (-1.0, 1.0),
}


def round_away(value: float) -> int:
    """To the nearest integer, and halves away from zero."""
    whole = math.trunc(value)
    return whole + math.trunc(2 * (value - whole))


def divide_by_pot(values: Array, exponent: Array | int) -> Array:
    """Divides by 2**exponent, with ties rounded away from zero."""
    rounded: Array = np.sign(values) * ((np.abs(values) + (1 << exponent >> 1)) >> exponent)
    return rounded


def rescale(values: Array | int, multiplier: Array | int, shift: Array | int) -> Array:
    """Rounds twice, as `es_rescale` does: half up after the product, then half away from zero."""
    shifted = (np.asarray(values, np.int64) << np.maximum(shift, 0)).astype(np.int32).astype(np.int64)
    return divide_by_pot((shifted * multiplier + 2**30) >> 31, np.maximum(-shift, 0))


def to_float32(value: float) -> float:
    """Rounds where TFLite Micro works in float32. After one operation on doubles, this gives the same number."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


@dataclass(frozen=True)
class Scale:
    """A real factor, as `multiplier * 2 ** (shift - 31)`."""

    multiplier: int
    shift: int

    @classmethod
    def of(cls, factor: float) -> "Scale":
        require(0 <= factor < 2**30, f"its scales give the factor {factor:g}, which fixed point cannot hold")
        fraction, shift = math.frexp(factor)
        multiplier = round_away(fraction * 2**31)
        if multiplier == 2**31:
            multiplier, shift = 2**30, shift + 1
        return cls(multiplier, shift) if shift >= -31 else cls(0, 0)

    def apply(self, values: Array | int) -> Array:
        return rescale(values, self.multiplier, self.shift)

    @property
    def fields(self) -> dict[str, int]:
        """As an `es_scale`."""
        return {"multiplier": self.multiplier, "shift": self.shift}


def scale_fields(scales: Sequence[Scale]) -> dict[str, Field]:
    """A table of `es_scale`, with one for each filter or one for them all."""
    table = np.array([(scale.multiplier, scale.shift) for scale in scales], [("multiplier", "i4"), ("shift", "i4")])
    return {"scales": Constant("scales", table, "es_scale"), "scale_step": int(len(scales) > 1)}


def activation_bounds(node: Node) -> tuple[float, float]:
    """The real range of a node's fused activation."""
    name = node.options.get("fused_activation_function", "NONE")
    if name not in ACTIVATION_BOUNDS:
        raise Unsupported(f"its fused activation is {name}")
    return ACTIVATION_BOUNDS[name]


def activation_range(node: Node, output: Tensor) -> tuple[int, int]:
    """The integers that a node's fused activation lets through."""
    limits = np.iinfo(output.dtype)
    with np.errstate(over="ignore"):
        steps = np.array(activation_bounds(node), np.float32) / np.float32(output.scale)
    low, high = (output.zero_point + round_away(step) for step in np.clip(steps, -(2**31), 2**31).tolist())
    return max(low, limits.min), min(high, limits.max)


def require_quantized(*tensors: Tensor) -> None:
    """Each has one usable scale, and a zero point that its type can hold."""
    for tensor in tensors:
        require(tensor.dtype.kind in "iu", f"it mixes {tensor.dtype} with integers")
        require(len(tensor.scales) == 1, "a tensor lacks a single scale")
        require(0 < tensor.scale < math.inf, f"a tensor has the scale {tensor.scale:g}")
        limits = np.iinfo(tensor.dtype)
        require(limits.min <= tensor.zero_point <= limits.max, f"a tensor has the zero point {tensor.zero_point}")
