"""Chooses the range of every tensor, from the values it takes on real examples."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from edgesmith.bundle import Signature
from edgesmith.errors import UserError
from edgesmith.quantize import flatbuffer, interpreter
from edgesmith.quantize.examples import Examples, Steps, to_steps

MAX_EXAMPLES = 1_000
MAX_STEPS = 20_000

Range = tuple[float, float]

# TensorFlow Lite fixes the outputs of these operators, whatever was measured.
_OUTPUT_RANGES = {"TANH": (-1.0, 127 / 128), "LOGISTIC": (0.0, 255 / 256), "SOFTMAX": (0.0, 255 / 256)}
# Beyond these inputs the int8 output no longer changes, so a wider range would only cost resolution.
_SATURATION = {"TANH": 3.2, "LOGISTIC": 6.3}


def sample(signature: Signature, inputs: Sequence[Examples], limit: int = MAX_EXAMPLES) -> Steps:
    """About `limit` whole examples, always the same ones, starting with those that hold each input's extremes."""
    order = [
        int(np.argmax([sign * float(extreme(example)) for example in examples]))
        for examples in inputs
        for sign, extreme in ((1, np.max), (-1, np.min))
    ]
    order += np.random.default_rng(0).permutation(len(inputs[0])).tolist()
    timed = [examples for port, examples in zip(signature.inputs, inputs, strict=True) if port.per_step]
    chosen, total = [], 0
    for at in list(dict.fromkeys(order))[:limit]:
        if total < MAX_STEPS * limit / MAX_EXAMPLES:
            chosen.append(at)
            total += int(len(timed[0][at]) if timed else 1)
    return to_steps(signature, [[examples[at] for at in sorted(chosen)] for examples in inputs])


def calibrate(float32: bytes, state: interpreter.State, steps: Steps) -> dict[str, Range]:
    """Ranges by tensor name. The state follows each example from a reset, as it will on the chip."""
    model = flatbuffer.Flatbuffer(float32)
    ranges = _measure(model, float32, state, steps)
    readers: defaultdict[str, set[str]] = defaultdict(set)
    for operator in model.operators:
        for tensor in operator.inputs:
            readers[flatbuffer.name(tensor)].add(operator.kind)
    for tensor in model.outputs:
        readers[flatbuffer.name(tensor)].add("OUTPUT")
    for name, (low, high) in ranges.items():
        limit = max((_SATURATION.get(kind, np.inf) for kind in readers[name]), default=np.inf)
        ranges[name] = max(low, -limit), min(high, limit)
    for kind, tensor in model.activations():
        if kind in _OUTPUT_RANGES:
            ranges[flatbuffer.name(tensor)] = _OUTPUT_RANGES[kind]
    for going_in, coming_out in state:
        # The state coming out takes every value that it has going in, but for the initial zero, which any range holds.
        ranges[flatbuffer.name(model.inputs[going_in])] = ranges[flatbuffer.name(model.outputs[coming_out])]
    return ranges


def _measure(model: flatbuffer.Flatbuffer, float32: bytes, state: interpreter.State, steps: Steps) -> dict[str, Range]:
    names = [flatbuffer.name(tensor) for _, tensor in model.activations() if flatbuffer.is_float(tensor)]
    lows, highs = np.zeros(len(names)), np.zeros(len(names))
    for block in interpreter.watch(float32, state, steps, names):
        lows = np.minimum(lows, [values.min() for values in block])
        highs = np.maximum(highs, [values.max() for values in block])
    for name, finite in zip(names, np.isfinite(lows) & np.isfinite(highs), strict=True):
        if not finite:
            raise UserError(
                f"Layer {flatbuffer.layer_of(name)!r} gives NaN or infinite values on the calibration data. "
                "Check that training did not diverge, and that the data is scaled as it was for training."
            )
    return {name: (low, high) for name, low, high in zip(names, lows.tolist(), highs.tolist(), strict=True)}
