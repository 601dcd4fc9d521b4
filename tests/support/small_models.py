"""Small .tflite files and bundles whose answers a test can work out for itself."""

import numpy as np

from edgesmith.bundle import FLOAT32, INT8, Bundle
from tests.support.tflite import Builder

WEIGHTS = np.array([[1, 0, 0, 0], [0, 2, 0, 0], [1, 1, 1, 1]])
WRONG_WEIGHTS = np.where(WEIGHTS == 2, 3, WEIGHTS)


def dense(dtype="int8", name=None, weights=WEIGHTS):
    """(1, 4) -> (1, 3): times WEIGHTS, then RELU as a layer of its own. In int8, a step is 0.5."""
    model = Builder()
    scale, unit = (0.5, 1.0) if dtype == "int8" else (None, None)
    inputs = [model.input((1, 4), dtype, scale, name=name), model.constant(weights.astype(dtype), unit), None]
    sums = model.op("FULLY_CONNECTED", inputs, model.tensor((1, 3), dtype, scale, name="sums"))
    return model.build(model.op("RELU", [sums], model.tensor((1, 3), dtype, scale)))


def dense_answers(inputs):
    return np.maximum(inputs @ WEIGHTS.T, 0)


def running_total(dtype="int8"):
    """Two inputs of (1, 2), and their sum twice. With RUNNING_STATE it adds up its first input. A step is 0.5."""
    model = Builder()
    scale = 0.5 if dtype == "int8" else None
    inputs = [model.input((1, 2), dtype, scale, name=name) for name in ("frame", "total")]
    total = model.op("ADD", inputs, model.tensor((1, 2), dtype, scale))
    return model.build(total, total)


RUNNING_STATE = ((1, 1),)


def single(kind, dtype="float32"):
    """One operator, (1, 4) -> (1, 4)."""
    model = Builder()
    return model.build(model.op(kind, [model.input((1, 4), dtype)], model.tensor((1, 4), dtype)))


def save_bundle(folder, model, **fields):
    Bundle(model="test", **fields).save(folder, {INT8: model("int8"), FLOAT32: model("float32")})
    return folder
