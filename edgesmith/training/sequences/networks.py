"""Networks that score every frame of a sequence, and their training. A sequence's score is its frames' sum."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from edgesmith.base.tensorflow import keras
from edgesmith.training.fitting import History, fit, one_hot, seed_everything
from edgesmith.training.sequences.batches import BATCH, Classes, Floats, noisy_batches, padded_length

_RECURRENT = {"elman": keras.layers.SimpleRNN, "gru": keras.layers.GRU, "lstm": keras.layers.LSTM}

# Chosen by cross-validation on the Japanese Vowels training set.
_STEPS = 8000
_LEARNING_RATE = 0.03
_SCORE_LIMIT = 7  # Q4.4 saturates at 8, so training discourages a frame from shouting louder than this.
_SCORE_PENALTY = 0.005

_SHORT = 32  # Longer sequences give more frames a step and steeper gradients: they get fewer and smaller steps.
_LEAST_PASSES = 10
_FURTHER = 0.3  # Of the steps and the learning rate, to go on from a trial.


def build(name: str, channels: int, units: int, outputs: int, activation: str | None = None) -> keras.Model:
    """`name` is elman, gru, lstm, or mlp: the network with no memory, which sees each frame alone."""
    if name == "mlp":
        hidden = keras.layers.Dense(units, "tanh", name="hidden")
    else:
        hidden = _RECURRENT[name](units, return_sequences=True, name="hidden")
    frames = keras.Input((None, channels), name="frames")
    return keras.Model(frames, keras.layers.Dense(outputs, activation, name="scores")(hidden(frames)), name=name)


def train_classifier(
    name: str, sequences: Sequence[Floats], classes: Classes, seed: int, trial: keras.Model | None = None
) -> tuple[keras.Model, History]:
    """`sequences` are normalised, and `classes` has every number from 0 to its largest. It goes on from `trial`."""
    seed_everything(seed)
    count, channels, length = int(classes.max()) + 1, sequences[0].shape[1], padded_length(sequences)
    model = build(name, channels, min(max(count, 16), 64), count)
    further = _FURTHER if trial else 1
    if trial:
        model.set_weights(trial.get_weights())
    frames, shares = keras.Input((length, channels)), keras.Input((length,))
    pace = min(max(_SHORT / length, 1 / 4), 1)
    noisy = noisy_batches(sequences, classes, seed + bool(trial))
    batches: Iterator[Any] = (((values, share), one_hot(drawn, count)) for values, share, drawn in noisy)
    history = fit(
        keras.Model((frames, shares), MeanScore()(model(frames), shares)),
        batches,
        steps=round(further * max(round(_STEPS * pace**1.5), _LEAST_PASSES * len(sequences) // BATCH)),
        loss=keras.losses.CategoricalCrossentropy(from_logits=True),
        learning_rate=_LEARNING_RATE * pace * further,
        weight_decay=0,
        global_clipnorm=1,
    )
    return model, history


def stepwise(model: keras.Model, sequences: Sequence[Floats]) -> tuple[keras.Model, Sequence[Floats] | Floats]:
    """The model and examples to convert, so that one invocation takes one frame. A recurrent model does already."""
    if model.name != "mlp":
        return model, sequences
    frame = keras.Input(model.input_shape[-1:], name="frames")
    return keras.Sequential([frame, *model.layers[1:]], name=model.name), np.concatenate(sequences)


class MeanScore(keras.layers.Layer):  # type: ignore[misc]
    """Padding follows the real frames and has no share, so it touches neither the result nor its gradient."""

    def call(self, scores: Any, shares: Any) -> Any:
        excess = keras.ops.relu(keras.ops.abs(scores) - _SCORE_LIMIT)
        self.add_loss(_SCORE_PENALTY * keras.ops.mean(keras.ops.sum(shares[..., None] * excess**2, axis=(1, 2))))
        return keras.ops.sum(shares[..., None] * scores, axis=1)
