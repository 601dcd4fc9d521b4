"""The program at the other end of converter.py. It answers each request with + or -, a length, and the bytes."""

import os
import pickle
import sys


def to_float32(graph_def: bytes, inputs: list[str], outputs: list[str]) -> bytes:
    graph = tf.compat.v1.GraphDef.FromString(graph_def)
    function = tf.compat.v1.wrap_function(lambda: tf.graph_util.import_graph_def(graph, name=""), [])
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([function.prune(inputs, outputs)]).convert())


def to_int8(calibrated: bytes, keep_float: list[str]) -> bytes:
    """The second half of TFLiteConverter's post-training quantization.

    Its first half measures ranges one example at a time, so it can neither follow a recurrent state nor give both
    ends of that state the same range.
    """
    edges = tf.float32 if keep_float else tf.int8
    quantized = mlir_quantize(
        calibrated,
        fully_quantize=not keep_float,
        input_data_type=edges,
        output_data_type=edges,
        denylisted_nodes=keep_float or None,
        # esp-tflite-micro up to 1.3.3 gives constant outputs for per-channel dense layers, and reports no error.
        disable_per_channel_for_dense_layers=True,
    )
    return bytes(quantized)


if __name__ == "__main__":
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # The converter prints to both.
    os.environ.update(CUDA_VISIBLE_DEVICES="-1", TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0")
    # TensorFlow imports these if it can. They are not needed here, and would double the wait.
    sys.modules.update(dict.fromkeys(["keras", "pandas", "scipy"]))  # type: ignore[arg-type]
    import tensorflow as tf
    from tensorflow.lite.python.convert import mlir_quantize

    while requests.peek():
        name, *arguments = pickle.load(requests)
        try:
            sign, answer = b"+", globals()[name](*arguments)
        except Exception as error:
            sign, answer = b"-", str(error).encode(errors="replace")
        answers.write(sign + len(answer).to_bytes(8) + answer)
        answers.flush()
