"""Functions of one value: activations, QUANTIZE and DEQUANTIZE. From 8 bits to 8 bits, each is a table."""

import math
from dataclasses import dataclass

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.compiler import transcendental
from edgesmith.compiler.calls import (
    Argument,
    Call,
    Constant,
    Count,
    Divisible,
    Field,
    Folded,
    In,
    Lowered,
    Out,
    Struct,
    View,
    elementwise,
    require,
    type_suffix,
)
from edgesmith.compiler.fixedpoint import (
    ACTIVATION_BOUNDS,
    SLOPE_LEAST_SHIFT,
    Scale,
    divide_by_pot,
    require_quantized,
    round_away,
    to_float32,
)
from edgesmith.compiler.lookups import EVERY_BYTE, Lookup
from edgesmith.compiler.operands import known, operands
from edgesmith.compiler.reals import FUNCTIONS, nearest, quantized
from edgesmith.compiler.registry import operator
from edgesmith.graph import Node, Tensor

SIGNED = ("int8", "int16", "int32")


def _checked(node: Node, *output_types: str) -> tuple[Tensor, Tensor]:
    """The input and the output, which has one of these types, or else the input's."""
    (source,), output = operands(node, 1)
    require(source.size == output.size, "its output's size differs from its input's")
    require(output.dtype.name in (output_types or [source.dtype.name]), f"it turns {source.dtype} into {output.dtype}")
    require_quantized(*(tensor for tensor in (source, output) if tensor.dtype != np.float32))
    return source, output


def _each(kernel: str, header: str, source: Tensor, output: Tensor, *first: Argument) -> Divisible:
    return elementwise(Call(kernel, header, (*first, In(source), Out(output), Count())))


def _every_input(source: Tensor) -> Array:
    """Each value of an 8-bit tensor less its zero point, in a table's order."""
    return EVERY_BYTE.view(source.dtype).astype(np.int64) - source.zero_point


def _table(node: Node, source: Tensor, output: Tensor, results: Array) -> Lowered:
    limits = np.iinfo(output.dtype)
    table = np.clip(results, limits.min, limits.max).astype(np.uint8)
    if source.dtype == output.dtype and np.array_equal(table, np.arange(256)):
        return View(output, source)
    return Lookup(node.kind.lower(), source, output, table)


@dataclass(frozen=True)
class _Lines:
    """One slope above the input's zero point and one below it, then a clamp."""

    above: float
    below: float
    zero_point: int
    low: int = -(2**31)
    high: int = 2**31 - 1
    rectifies: bool = False  # Whether a value below the zero point changes its sign before it is scaled.

    def lower(self, node: Node, source: Tensor, output: Tensor) -> Lowered:
        above, below, limits = Scale.of(self.above), Scale.of(abs(self.below)), np.iinfo(output.dtype)
        below = Scale(-below.multiplier, below.shift) if self.rectifies else below
        low, high = max(self.low, limits.min), min(self.high, limits.max)
        if source.dtype.itemsize == output.dtype.itemsize == 1:
            x = _every_input(source)
            results = np.where(x < 0, below.apply(x) * (-1 if self.below < 0 else 1), above.apply(x))
            return _table(node, source, output, np.clip(results + self.zero_point, low, high))
        require(source.dtype.kind == output.dtype.kind, f"it turns {source.dtype} into {output.dtype}")
        fields: dict[str, Field] = {
            "input_bytes": source.dtype.itemsize,
            "output_bytes": output.dtype.itemsize,
            "input_zero": source.zero_point,
            "output_zero": self.zero_point,
            "above": above.fields,
            "below": below.fields,
            "mirrored": int(self.below < 0),
            "low": low,
            "high": high,
        }
        # A rectifier that clamps at the zero point never shows its lower line.
        straight = (above == below and self.below >= 0) or (self.below == 0 and low >= self.zero_point)
        span, offset = 2 ** (8 * source.dtype.itemsize), abs(self.zero_point) + 1
        shift = above.shift
        fits = shift >= SLOPE_LEAST_SHIFT and span << max(shift, 0) <= 2**29 and offset << max(1 - shift, 0) <= 2**30
        quick = (
            straight and fits and max(source.dtype.itemsize, output.dtype.itemsize) == 2 and source.dtype.kind == "i"
        )
        symbol = f"es_requantize_{type_suffix(source.dtype)}_{type_suffix(output.dtype)}" if quick else "es_convert"
        return _each(symbol, "es_quantize.h", source, output, Struct("es_convert_layer", fields))


@operator("QUANTIZE", types=("uint8", *SIGNED))
def requantize(node: Node) -> Lowered:
    source, output = _checked(node, "uint8", *SIGNED)
    ratio = source.scale / output.scale
    return _Lines(ratio, ratio, output.zero_point).lower(node, source, output)


@operator("RELU", "LEAKY_RELU", types=("int8", "int16"))
def relu(node: Node) -> Lowered:
    source, output = _checked(node)
    ratio, zero = source.scale / output.scale, output.zero_point
    if node.kind == "RELU":
        return _Lines(ratio, ratio, zero, low=zero).lower(node, source, output)
    return _Lines(ratio, source.scale * node.options["alpha"] / output.scale, zero).lower(node, source, output)


@operator("ABS", types=("int8", "int16"))
def absolute(node: Node) -> Lowered:
    source, output = _checked(node)
    ratio = source.scale / output.scale
    return _Lines(ratio, ratio, output.zero_point, rectifies=True).lower(node, source, output)


@operator("RELU6", types=("int8", "int16"))
def relu6(node: Node) -> Lowered:
    source, output = _checked(node)
    zero = source.zero_point  # TFLite Micro only clamps: it takes the output to be quantized as the input is.
    six = zero + round_away(min(to_float32(6 / source.scale), 2**17))
    return _Lines(1, 1, zero, low=zero, high=six).lower(node, source, output)


@operator("HARD_SWISH", types=("int8",))
def hard_swish(node: Node) -> Lowered:
    """x * relu6(x + 3) / 6, in TFLite Micro's 16-bit steps."""
    source, output = _checked(node)
    x = _every_input(source) * 128

    def times(values: Array, scale: Scale) -> Array:
        return transcendental.high_mul(values, min((scale.multiplier + 2**15) >> 16, 2**15 - 1), bits=16)

    def shifted(values: Array, bits: int) -> Array:
        # From 16 bits on, TFLite Micro's rounding mask overflows and leaves only the sign.
        return divide_by_pot(values, bits) if bits < 16 else np.where(values < 0, -1, 1)

    to_output, to_gate = (Scale.of(source.scale / 128 / step) for step in (output.scale, 3 / 32768))
    require(to_output.shift <= 0, "its output's scale is too small beside its input's")
    if to_gate.shift > 0:
        gate = transcendental.saturate(times(transcendental.saturate(x << (to_gate.shift - 1), 16), to_gate) * 2, 16)
    else:
        gate = shifted(times(x, to_gate), -to_gate.shift)
    product = np.trunc(((gate + 2**15) >> 1) * times(x, to_output) / 2**15).astype(np.int64)
    results = shifted(product, -to_output.shift) + output.zero_point
    return _table(node, source, output, results.astype(np.int16))


@operator("LOGISTIC", "TANH", types=("int8",))
def sigmoid(node: Node) -> Lowered:
    source, output = _checked(node)
    require(node.kind == "TANH" or output.zero_point == -128, "its output needs the zero point -128")
    x = _every_input(source)
    shift = max(math.frexp(source.scale)[1] + 27, 0)
    radius = 15 << 27 >> shift  # From here on the result is taken to have saturated.
    fixed = Scale.of(source.scale * 2**27).apply(np.where(np.abs(x) < radius, x, 0)) if radius else 0 * x
    if node.kind == "TANH":
        results = divide_by_pot(transcendental.tanh(fixed), 24)
    else:
        results = divide_by_pot(transcendental.logistic(fixed), 23) - 128
    return _table(node, source, output, np.select([x <= -radius, x >= radius], [-128, 127], results))


@operator("RSQRT", types=("int8",))
def rsqrt(node: Node) -> Lowered:
    source, output = _checked(node)
    x = _every_input(source)
    roots = np.array([transcendental.inverse_root(max(value, 1)) for value in x.tolist()])
    results = Scale.of(2**-20 / (math.sqrt(source.scale) * output.scale)).apply(roots) + output.zero_point
    return _table(node, source, output, np.where(x > 0, results, 127))


@operator("ELU", types=("int8",))
def elu(node: Node) -> Lowered:
    source, output = _checked(node)
    with np.errstate(all="ignore"):
        x = np.float32(source.scale) * _every_input(source).astype(np.float32)
        y = np.where(x < 0, FUNCTIONS["EXP"](x) - 1, x)
        return _table(node, source, output, nearest(y * (1 / np.float32(output.scale))) + output.zero_point)


def sigmoid_curve(multiplier: int, shift: int) -> dict[str, Field]:
    """As an `es_sigmoid_layer`."""
    require(multiplier < 2**15 and shift < 32, "a scale is out of range for a 16-bit tanh or logistic function")
    return {"table": Constant("sigmoid", transcendental.sigmoid_table()), "multiplier": multiplier, "shift": shift}


@operator("LOGISTIC", "TANH", types=("int16",))
def sigmoid_int16(node: Node) -> Lowered:
    source, output = _checked(node)
    require(source.zero_point == output.zero_point == 0, "its int16 tensors need the zero point 0")
    require(abs(math.log2(output.scale) + 15) < 1e-3, "its output needs the scale 1/32768")
    octave = round(math.log2(source.scale))
    multiplier, shift = source.scale * 4096 * 3, 0
    if abs(math.log2(source.scale) - octave) < 1e-3 and octave in ((-12, -11) if node.kind == "TANH" else (-12,)):
        multiplier = 3 << (octave + 12)
    else:
        while multiplier <= 32767 / 2 and shift < 32:
            multiplier, shift = multiplier * 2, shift + 1
    layer = Struct("es_sigmoid_layer", sigmoid_curve(int(multiplier), shift))
    return _each(f"es_{node.kind.lower()}_s16", "es_sigmoid.h", source, output, layer)


@operator(*FUNCTIONS, types=("float32",))
def function_float(node: Node) -> Lowered:
    return _each(f"es_{node.kind.lower()}_f32", "es_functions.h", *_checked(node))


@operator("RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH", "LOGISTIC", "TANH", "RSQRT", types=("float32",))
def activation_float(node: Node) -> Lowered:
    source, output = _checked(node)
    if node.kind in ACTIVATION_BOUNDS:
        return _each("es_clamp_f32", "es_float32.h", source, output, *ACTIVATION_BOUNDS[node.kind])
    slope = [node.options["alpha"]] if node.kind == "LEAKY_RELU" else []
    return _each(f"es_{node.kind.lower()}_f32", "es_float32.h", source, output, *slope)


def _quantization(tensor: Tensor) -> Struct:
    inverse = to_float32(4096 / tensor.scale)
    return Struct("es_quantization", {"scale": tensor.scale, "fine_inverse": inverse, "zero_point": tensor.zero_point})


@operator("QUANTIZE", types=("float32",))
def quantize(node: Node) -> Lowered:
    unsigned = any(tensor.dtype == np.uint8 for tensor in node.outputs)
    require(not unsigned, "it turns float32 into uint8; `edgesmith convert` makes an int8 model of this file")
    source, output = _checked(node, "int8", "int16")
    if (values := known(source)) is not None:
        return Folded(output, quantized(values, output))
    return _each(f"es_quantize_{type_suffix(output.dtype)}", "es_quantize.h", source, output, _quantization(output))


@operator("DEQUANTIZE", types=("int8", "uint8", "int16"))
def dequantize(node: Node) -> Lowered:
    source, output = _checked(node, "float32")
    if (values := known(source)) is not None:
        return Folded(output, source.dequantize(values))
    return _each(f"es_dequantize_{type_suffix(source.dtype)}", "es_quantize.h", source, output, _quantization(source))
