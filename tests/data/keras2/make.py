"""Writes the files beside it with Keras 2 (`pip install tf-keras`): random models, inputs, and what Keras 2 gave."""

import os
from pathlib import Path

os.environ["TF_USE_LEGACY_KERAS"] = "1"

import numpy as np
import tf_keras as keras
from tf_keras import layers

keras.utils.set_random_seed(0)
random = np.random.default_rng(0)


def save(name, model):
    for weight in model.weights:
        if any(word in weight.name for word in ("bias", "beta", "moving_mean")):
            weight.assign_add(random.normal(0, 0.3, weight.shape))
    inputs = [random.normal(size=(24, *tensor.shape[1:])).astype(np.float32) for tensor in model.inputs]
    path = Path(__file__).with_name(name)
    model.save(path)
    np.savez(path.with_suffix(".npz"), *inputs)
    np.save(path.with_suffix(".npy"), model.predict(inputs, verbose=0))


def recurrent():
    return keras.Sequential(
        [
            layers.SimpleRNN(4, return_sequences=True, input_shape=(6, 3)),
            layers.GRU(4, return_sequences=True, reset_after=False, recurrent_activation="hard_sigmoid"),
            layers.TimeDistributed(layers.Dense(4)),
            layers.LSTM(4, dropout=0.1),
        ]
    )


def convolutions():
    return keras.Sequential(
        [
            layers.Conv1D(4, 3, input_shape=(16, 3), kernel_regularizer="l2"),
            layers.LeakyReLU(0.1),
            layers.SpatialDropout1D(0.1),
            layers.SeparableConv1D(4, 3),
            layers.BatchNormalization(),
            layers.Reshape((6, 2, 4)),
            layers.RandomFlip(),
            layers.SeparableConv2D(3, 2),
            layers.Flatten(),
        ]
    )


def nested():
    a, b, inner = (keras.Input((4,), name=name) for name in ("a", "b", "inner"))
    normalise = layers.Normalization()
    normalise.adapt(random.normal(1, 2, (50, 4)))
    first = keras.Model(inner, layers.Dense(4)(inner))(normalise(a))
    second = keras.Sequential([layers.Dense(4, "tanh", input_shape=(4,))])(b)
    return keras.Model([a, b], (first / 2 + second) * b - 1.5)


save("recurrent.h5", recurrent())
save("convolutions.h5", convolutions())
save("nested.h5", nested())
save("zipped.keras", recurrent())
