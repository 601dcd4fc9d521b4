"""The audio networks, and training one on windows of speech."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgesmith.compiler.graph import Array
from edgesmith.data.augment import batches
from edgesmith.data.folders import UNKNOWN
from edgesmith.data.speech import Speech, count_windows
from edgesmith.features import design
from edgesmith.features.spec import FrontEnd
from edgesmith.models.fitting import History, fit, one_hot, seed_everything
from edgesmith.models.recipes import COMPACT, Recipe
from edgesmith.quantize.tensorflow import keras

layers = keras.layers

_COMPACT_LAYERS = ((48, 1, 1), (32, 3, 2), (32, 3, 1), (48, 1, 1))  # Channels, frames seen and stride.
_DROPOUT = 0.2
_STATISTICS_WINDOWS = 2000
_CALIBRATION_BATCHES = 8


@dataclass(frozen=True)
class Network:
    model: keras.Model
    front_end: FrontEnd
    classes: Sequence[str]  # One per output: the labels, and then UNKNOWN if it was taught any.
    history: History
    examples: Array  # Augmented training inputs, to calibrate quantization on.


def mfcc_cnn(input_shape: tuple[int, ...], outputs: int) -> keras.Model:
    """The published network: 31,394 parameters for ten speakers."""
    stack = [
        keras.Input(input_shape, name="mfcc"),
        layers.Conv2D(8, 3, padding="same", activation="relu", name="conv1"),
        layers.Dropout(_DROPOUT),
        layers.Conv2D(8, 3, padding="same", activation="relu", name="conv2"),
        layers.Dropout(_DROPOUT),
        layers.Flatten(name="flatten"),
        layers.Dense(outputs, activation="softmax", name="scores"),
    ]
    return keras.Sequential(stack, name="mfcc_cnn")


def compact(input_shape: tuple[int, ...], outputs: int) -> keras.Model:
    """Convolutions over time, with the bands as channels, and then the mean over time."""
    convolutions = [
        layers.Conv2D(channels, (frames, 1), strides=(stride, 1), activation="relu", name=f"conv{number}")
        for number, (channels, frames, stride) in enumerate(_COMPACT_LAYERS, 1)
    ]
    head = [layers.GlobalAveragePooling2D(name="mean"), layers.Dense(outputs, activation="softmax", name="scores")]
    return keras.Sequential([keras.Input(input_shape, name="mel"), *convolutions, *head], name="compact")


def compact_twin(input_shape: tuple[int, ...], outputs: int) -> keras.Model:
    """`compact` as it is trained: with batch normalisation, and as matrix products, which a CPU does twice as fast."""
    x = inputs = keras.Input(input_shape)
    for channels, frames, stride in _COMPACT_LAYERS:
        starts = x.shape[1] - frames + 1
        x = keras.ops.concatenate([x[:, first : first + starts : stride] for first in range(frames)], axis=-1)
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.95)(layers.Dense(channels, use_bias=False)(x)))
    return keras.Model(inputs, layers.Dense(outputs, activation="softmax")(layers.GlobalAveragePooling2D()(x)))


def fold(twin: keras.Model) -> keras.Model:
    """The `compact` that computes what a trained twin does."""
    model = compact(twin.input_shape[1:], twin.output_shape[-1])
    *products, scores = (layer for layer in twin.layers if isinstance(layer, layers.Dense))
    norms = (layer for layer in twin.layers if isinstance(layer, layers.BatchNormalization))
    for convolution, product, norm in zip(model.layers[: len(products)], products, norms, strict=True):
        gamma, beta, mean, variance = norm.get_weights()
        scale = gamma / np.sqrt(variance + norm.epsilon)
        kernel = product.get_weights()[0] * scale
        convolution.set_weights([kernel.reshape(convolution.kernel.shape), beta - mean * scale])
    model.layers[-1].set_weights(scores.get_weights())
    return model


def train_network(recipe: Recipe, front_end: FrontEnd, speech: Sequence[Speech], seed: int) -> Network:
    labels = list(dict.fromkeys(part.label for part in speech if part.label != UNKNOWN))
    has_unknown = recipe.augmentation.noise_alone or any(part.label == UNKNOWN for part in speech)
    classes = [*labels, UNKNOWN] if has_unknown else labels
    windows = count_windows(speech)
    every = -(-windows // _STATISTICS_WINDOWS)
    sample = [(part, rows) for part in speech for rows in part.windows][::every]
    front_end = design.standardised(front_end, np.stack([part.energies[rows] for part, rows in sample]))

    seed_everything(seed)
    twinned = recipe.name == COMPACT.name
    model = (compact_twin if twinned else mfcc_cnn)(front_end.input_shape, len(classes))
    stream = batches(speech, classes, front_end, recipe.augmentation, seed)
    examples = np.concatenate([next(stream)[0] for _ in range(_CALIBRATION_BATCHES)])
    history = fit(
        model,
        ((inputs, one_hot(targets, len(classes))) for inputs, targets in stream),
        steps=recipe.steps(windows),
        loss=keras.losses.CategoricalCrossentropy(label_smoothing=recipe.label_smoothing),
        learning_rate=recipe.learning_rate,
        weight_decay=recipe.weight_decay,
    )
    # A fresh copy, so that the saved model carries no optimiser state.
    final = fold(model) if twinned else mfcc_cnn(front_end.input_shape, len(classes))
    if not twinned:
        final.set_weights(model.get_weights())
    return Network(final, front_end, classes, history, examples)
