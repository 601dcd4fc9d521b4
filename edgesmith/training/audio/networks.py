"""The networks that classify a window. Each has an output for every label, and one more for unknown.

Each is trained as a twin that learns faster, with batch normalisation, and is then folded into the plain network.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.base.tensorflow import keras

layers, ops = keras.layers, keras.ops

_COMPACT_LAYERS = ((56, 1, 1), (32, 2, 2), (40, 3, 1))  # Channels, frames seen and stride.
_MFCC_CHANNELS = 8
MOMENTUM = 0.95


def mfcc_cnn(input_shape: tuple[int, ...], labels: int) -> keras.Model:
    """The published network: 31,394 parameters for ten speakers.

    A softmax sees only differences, so the output for unknown needs no weights: it is a constant zero.
    """
    x = inputs = keras.Input(input_shape, name="mfcc")
    for number in (1, 2):
        x = layers.Conv2D(_MFCC_CHANNELS, 3, padding="same", activation="relu", name=f"conv{number}")(x)
        x = layers.Dropout(0.2)(x)
    x = layers.Dense(labels, name="dense")(layers.Flatten(name="flatten")(x))
    return keras.Model(inputs, layers.Softmax(name="scores")(ops.pad(x, [(0, 0), (0, 1)])), name="mfcc_cnn")


class _Banded(keras.layers.Layer):  # type: ignore[misc]
    """A 3x3 convolution with batch normalisation, on (frames, coefficients x channels), as one matrix product."""

    def __init__(self, coefficients: int) -> None:
        super().__init__()
        self.coefficients = coefficients

    def build(self, shape: tuple[int, ...]) -> None:
        channels = (_MFCC_CHANNELS,)
        self.kernel = self.add_weight((3, 3, shape[-1] // self.coefficients, *channels), "glorot_uniform")
        self.gamma, self.beta = (self.add_weight(channels, start) for start in ("ones", "zeros"))
        self.mean, self.variance = (self.add_weight(channels, start, trainable=False) for start in ("zeros", "ones"))

    def call(self, x: Any, training: bool = False) -> Any:
        bands = np.stack([np.eye(self.coefficients, k=1 - row, dtype=np.float32) for row in range(3)])
        matrix = ops.reshape(ops.einsum("rab,rtio->taibo", bands, self.kernel), (3 * x.shape[-1], -1))
        y = taps(ops.pad(x, [(0, 0), (1, 1), (0, 0)]), 3) @ matrix
        mean, variance = self.mean, self.variance
        if training:
            mean, square = (ops.mean(ops.reshape(ops.mean(z, (0, 1)), (-1, _MFCC_CHANNELS)), 0) for z in (y, y * y))
            variance = square - mean * mean
            for kept, seen in ((self.mean, mean), (self.variance, variance)):
                kept.assign(MOMENTUM * kept + (1 - MOMENTUM) * seen)
        scale, offset = (ops.tile(part, [self.coefficients]) for part in self.affine(mean, variance))
        return ops.relu(y * scale + offset)

    def affine(self, mean: Any, variance: Any) -> tuple[Any, Any]:
        scale = self.gamma * ops.rsqrt(variance + 1e-3)
        return scale, self.beta - mean * scale


def _mfcc_cnn_twin(input_shape: tuple[int, ...], labels: int, piece: int | None = None) -> keras.Model:
    """A window starts anywhere, so all frames share their dense weights. That leaves dropout nothing to prevent."""
    inputs = keras.Input(input_shape)
    x = ops.swapaxes(inputs[..., 0], 1, 2)
    for _ in range(2):
        x = _Banded(input_shape[0])(x)
    x = layers.BatchNormalization(momentum=MOMENTUM)(_means(x, piece))
    return keras.Model(inputs, layers.Dense(labels + 1, activation="softmax")(x))


def _fold_mfcc_cnn(twin: keras.Model) -> keras.Model:
    model = mfcc_cnn(twin.input_shape[1:], twin.output_shape[-1] - 1)
    coefficients, frames, _ = twin.input_shape[1:]
    weights = []
    for layer in (layer for layer in twin.layers if isinstance(layer, _Banded)):
        scale, offset = map(np.asarray, layer.affine(layer.mean, layer.variance))
        weights += [layer.kernel.numpy() * scale, offset]
    scale, offset = affine(twin.layers[-2])
    kernel, bias = (part[..., :-1] - part[..., -1:] for part in twin.layers[-1].get_weights())
    shared = (scale[:, None] * kernel / frames).reshape(coefficients, 1, -1)
    model.set_weights([*weights, np.repeat(shared, frames, axis=1).reshape(-1, len(bias)), bias + offset @ kernel])
    return model


def compact(input_shape: tuple[int, ...], labels: int) -> keras.Model:
    """Convolutions over time, with the bands as channels, and then the mean over time."""
    convolutions = [
        layers.Conv2D(channels, (frames, 1), strides=(stride, 1), activation="relu", name=f"conv{number}")
        for number, (channels, frames, stride) in enumerate(_COMPACT_LAYERS, 1)
    ]
    head = [layers.GlobalAveragePooling2D(name="mean"), layers.Dense(labels + 1, activation="softmax", name="scores")]
    return keras.Sequential([keras.Input(input_shape, name="mel"), *convolutions, *head], name="compact")


def _compact_twin(input_shape: tuple[int, ...], labels: int, piece: int | None = None) -> keras.Model:
    """Written as matrix products, which a CPU trains twice as fast as convolutions."""
    x = inputs = keras.Input(input_shape)
    for channels, frames, stride in _COMPACT_LAYERS:
        x = taps(x, frames, stride=stride)
        x = layers.ReLU()(layers.BatchNormalization(momentum=MOMENTUM)(layers.Dense(channels, use_bias=False)(x)))
    return keras.Model(inputs, layers.Dense(labels + 1, activation="softmax")(_means(x[:, :, 0], piece)))


def _means(x: Any, piece: int | None) -> Any:
    """Of (windows, steps, channels): one for each window, or one for every `piece` adjacent steps of it."""
    if not piece:
        return ops.mean(x, axis=1)
    return ops.mean(ops.reshape(taps(x, piece), (-1, x.shape[1] - piece + 1, piece, x.shape[2])), axis=2)


def _fold_compact(twin: keras.Model) -> keras.Model:
    model = compact(twin.input_shape[1:], twin.output_shape[-1] - 1)
    *products, scores = (layer for layer in twin.layers if isinstance(layer, layers.Dense))
    norms = (layer for layer in twin.layers if isinstance(layer, layers.BatchNormalization))
    for convolution, product, norm in zip(model.layers[: len(products)], products, norms, strict=True):
        scale, offset = affine(norm)
        kernel = product.get_weights()[0] * scale
        convolution.set_weights([kernel.reshape(convolution.kernel.shape), offset])
    model.layers[-1].set_weights(scores.get_weights())
    return model


def affine(norm: keras.layers.BatchNormalization) -> tuple[Array, Array]:
    gamma, beta, mean, variance = norm.get_weights()
    scale = gamma / np.sqrt(variance + norm.epsilon)
    return scale, beta - mean * scale


def taps(x: Any, count: int, gap: int = 1, stride: int = 1) -> Any:
    """What a convolution along axis 1 sees at each place, side by side in the last axis."""
    starts = x.shape[1] - (count - 1) * gap
    return ops.concatenate([x[:, tap * gap : tap * gap + starts : stride] for tap in range(count)], axis=-1)


def loss(true: Any, scores: Any, smoothing: float, naming: float) -> Any:
    """Cross-entropy, and `naming` times that among the known classes alone. A window's pieces share its class."""
    true = ops.broadcast_to(true[:, None], ops.shape(scores)) if len(scores.shape) > 2 else true
    known = scores[..., :-1] + 1e-20
    among_known = -ops.sum(true[..., :-1] * ops.log(known / ops.sum(known, axis=-1, keepdims=True)), axis=-1)
    return keras.losses.categorical_crossentropy(true, scores, label_smoothing=smoothing) + naming * among_known


class Architecture(NamedTuple):
    twin: Callable[[tuple[int, ...], int, int | None], keras.Model]
    fold: Callable[[keras.Model], keras.Model]  # To the network that computes what a trained twin does.


ARCHITECTURES = {
    "compact": Architecture(_compact_twin, _fold_compact),
    "mfcc-cnn": Architecture(_mfcc_cnn_twin, _fold_mfcc_cnn),
}
