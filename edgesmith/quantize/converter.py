"""TensorFlow Lite's converter, in a child process: it logs whatever it is told, and some models crash it."""

import importlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from joblib.externals import loky

from edgesmith.errors import UserError

_IDLE_SECONDS = 3600  # Longer than training, so that a pipeline starts the child once.
_MESSAGE_CHARACTERS = 400


class ConverterError(UserError):
    """`details` is all that the converter said, with the names of the operators that it stopped at."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


def start_converter() -> None:
    """Let the child import TensorFlow while the caller does other work. Calling this is optional."""
    _executor().submit(importlib.import_module, "tensorflow")


def to_float32(graph_def: bytes, inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
    """A frozen TensorFlow graph as a .tflite file, with inputs and outputs in the order given."""
    return in_child(_to_float32, graph_def, list(inputs), list(outputs))


def to_int8(calibrated: bytes, keep_float: Sequence[str] = ()) -> bytes:
    """Quantize a float32 model whose tensors carry their ranges, but for the operators that write `keep_float`."""
    return in_child(_to_int8, calibrated, list(keep_float))


def in_child(function: Callable[..., bytes], *arguments: Any) -> bytes:
    try:
        return bytes(_executor().submit(function, *arguments).result())
    except BrokenExecutor as error:
        raise ConverterError(
            "TensorFlow Lite's converter crashed on this model, or ran out of memory. "
            "Convert it without its least usual layers to find the cause."
        ) from error
    except RuntimeError as error:
        summary = " ".join(str(error).split())[:_MESSAGE_CHARACTERS]
        raise ConverterError(f"TensorFlow Lite's converter refused this model: {summary}", str(error)) from error


def _executor() -> Any:
    # Unlike multiprocessing, loky does not run the caller's script again in the child, and it replaces a dead one.
    return loky.get_reusable_executor(max_workers=1, timeout=_IDLE_SECONDS, initializer=_silence)


def _silence() -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


def _to_float32(graph_def: bytes, inputs: list[str], outputs: list[str]) -> bytes:
    import tensorflow as tf

    graph = tf.compat.v1.GraphDef.FromString(graph_def)
    function = tf.compat.v1.wrap_function(lambda: tf.graph_util.import_graph_def(graph, name=""), [])
    try:
        return bytes(tf.lite.TFLiteConverter.from_concrete_functions([function.prune(inputs, outputs)]).convert())
    except Exception as error:
        raise RuntimeError(str(error)) from None  # TensorFlow's own exceptions do not survive pickling.


def _to_int8(calibrated: bytes, keep_float: list[str]) -> bytes:
    import tensorflow as tf

    # The second half of TFLiteConverter's post-training quantization. Its first half measures ranges one example at
    # a time, so it can neither follow a recurrent state nor give both ends of that state the same range.
    from tensorflow.lite.python.convert import mlir_quantize

    edges = tf.float32 if keep_float else tf.int8
    try:
        quantized = mlir_quantize(
            calibrated,
            fully_quantize=True,
            input_data_type=edges,
            output_data_type=edges,
            denylisted_nodes=keep_float or None,
            # esp-tflite-micro up to 1.3.3 gives constant outputs for per-channel dense layers, and reports no error.
            disable_per_channel_for_dense_layers=True,
        )
    except Exception as error:
        raise RuntimeError(str(error)) from None
    return bytes(quantized)
