"""TFLite Micro's integer arithmetic, rounding for rounding, so that tables can be filled at compile time.

Values are held in int64 arrays. Qm.n names a 32-bit number with m integer bits beside its sign.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from edgesmith.compiler.graph import Array

ONE = 2**31 - 1  # The nearest that Q0.31 comes to it.


def round_away(values: ArrayLike) -> Array:
    """To the nearest integer, and ties away from zero, as C's round() goes."""
    exact = np.asarray(values, np.float64)
    rounded: Array = np.trunc(exact + np.copysign(0.5, exact))
    return rounded


def quantize_multiplier(real: float) -> tuple[int, int]:
    """Returns (multiplier, shift), where real is multiplier * 2**(shift - 31)."""
    fraction, shift = math.frexp(real)
    multiplier = int(round_away(fraction * 2**31))
    if multiplier == 2**31:
        multiplier, shift = multiplier // 2, shift + 1
    return (0, 0) if shift < -31 else (multiplier, shift)


def wrap(values: ArrayLike, bits: int = 32) -> Array:
    wrapped: Array = np.asarray(values, np.int64) << (64 - bits) >> (64 - bits)
    return wrapped


def saturate(values: ArrayLike, bits: int = 32) -> Array:
    return np.clip(np.asarray(values, np.int64), -(1 << (bits - 1)), (1 << (bits - 1)) - 1)


def high_mul(a: ArrayLike, b: ArrayLike, bits: int = 32) -> Array:
    """The product of two fractions, with ties rounded up."""
    return saturate((np.asarray(a, np.int64) * np.asarray(b, np.int64) + (1 << (bits - 2))) >> (bits - 1), bits)


def divide_by_pot(values: Array, exponent: int) -> Array:
    """Divides by 2**exponent, with ties rounded away from zero."""
    rounded: Array = np.sign(values) * ((np.abs(values) + (1 << exponent >> 1)) >> exponent)
    return rounded


def multiply_by_quantized(values: Array, multiplier: int, shift: int) -> Array:
    return divide_by_pot(high_mul(wrap(values << max(shift, 0)), multiplier), max(-shift, 0))


def _fraction(real: float, integer_bits: int = 0) -> int:
    return round(real * 2 ** (31 - integer_bits))


def exp_of_negative(values: Array, integer_bits: int) -> Array:
    """exp(x) in Q0.31 for x <= 0: a series for what is left after whole quarters, times a factor for each of their bits."""
    quarter = 1 << (29 - integer_bits)
    rest = (values & (quarter - 1)) - quarter
    x = (rest << integer_bits) + _fraction(1 / 8)  # The series is centred on -1/8.
    square = high_mul(x, x)
    cubic = high_mul(divide_by_pot(high_mul(square, square), 2) + high_mul(square, x), _fraction(1 / 3))
    centre = _fraction(math.exp(-1 / 8))
    result = centre + high_mul(centre, x + divide_by_pot(cubic + square, 1))
    for bit in range(integer_bits + 2):
        factor = _fraction(math.exp(-(2**bit) / 4))
        result = np.where((rest - values) & (quarter << bit), high_mul(result, factor), result)
    return np.where(values == 0, ONE, result)


def _two_over_one_plus(x: Array) -> Array:
    """2 / (1 + x) in Q2.29, for x in Q0.31, by three steps of Newton's method."""
    half = (x + ONE + 1) >> 1
    estimate = _fraction(48 / 17, 2) + high_mul(half, _fraction(-32 / 17, 2))
    for _ in range(3):
        estimate = estimate + saturate(high_mul(estimate, _fraction(1, 2) - high_mul(half, estimate)) << 2)
    return estimate


def logistic(x: Array) -> Array:
    """Q4.27 to Q0.31."""
    positive = saturate(_two_over_one_plus(exp_of_negative(-np.abs(x), 4)) << 1)
    return np.select([x > 0, x < 0], [positive, ONE - positive], 1 << 30)


def tanh(x: Array) -> Array:
    """Q4.27 to Q0.31."""
    doubled = exp_of_negative(-np.abs(x), 5)  # Read as Q5.26, the same bits are twice the number.
    result: Array = np.sign(x) * saturate((_two_over_one_plus(doubled) - _fraction(1, 2)) << 2)
    return result
