"""Babble: the mel energies of speech in no language, by voices of nobody, to learn `unknown` from.

A small recurrent network draws it a frame at a time: first one of some hundreds of kinds of sound, and then the
spectrum. `python -m tools.babble` trains the network; docs/listening.md says on what.
"""

from collections.abc import Mapping
from functools import cache
from importlib import resources

import numpy as np
from scipy.special import expit

from edgesmith.base.numeric import Array
from edgesmith.sources.audio.frames import mel_filters
from edgesmith.sources.audio.spec import FrontEnd

FILE = "babble.npz"
FRESH_SEED = 2**32  # From this up, seeds draw babble that training never hears.
UNIT_DB = 10  # The network's frames are in this unit, less the voice's mean spectrum.

_WARM_UP_FRAMES = 8
_LIMIT = 6  # No real frame is further from the mean, and a stray one would feed back.


def babble(front_end: FrontEnd, voices: int, frames: int, random: np.random.Generator) -> Array:
    """(voices, frames, bands), each voice with a mean energy of 1."""
    weights = _weights()
    drawn = weights["voice_mean"] + _normal(random, voices, len(weights["voice_mean"])) @ weights["voice_spread"]
    voice, spectrum = np.split(drawn, [-len(weights["basis"])], axis=1)
    frame, state = np.zeros_like(spectrum), np.zeros((voices, len(weights["recurrent"])), np.float32)
    drawn_frames = np.empty((voices, _WARM_UP_FRAMES + frames, frame.shape[1]), np.float32)
    for step in range(drawn_frames.shape[1]):
        state = _gru(weights, np.hstack([frame, voice]), state)
        drawn_frames[:, step] = frame = _draw(weights, state, frame, random)
    decibels = UNIT_DB * (drawn_frames[:, _WARM_UP_FRAMES:] + spectrum[:, None])
    energies: Array = np.exp(decibels * np.float32(np.log(10) / 10)) @ _rebanding(weights["mel_places"], front_end)
    energies /= energies.sum(axis=2, keepdims=True).mean(axis=1, keepdims=True)
    return energies


@cache
def _weights() -> dict[str, Array]:
    with (resources.files(__package__) / FILE).open("rb") as file, np.load(file) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def _gru(weights: Mapping[str, Array], inputs: Array, state: Array) -> Array:
    """As Keras's."""
    fed = np.split(inputs @ weights["kernel"] + weights["bias"][0], 3, axis=1)
    recalled = np.split(state @ weights["recurrent"] + weights["bias"][1], 3, axis=1)
    update, reset = expit(fed[0] + recalled[0]), expit(fed[1] + recalled[1])
    return np.asarray(update * state + (1 - update) * np.tanh(fed[2] + reset * recalled[2]))


def _draw(weights: Mapping[str, Array], state: Array, last: Array, random: np.random.Generator) -> Array:
    chances = np.exp(state @ weights["sounds"] + weights["sounds_bias"]).cumsum(axis=1)
    sound = (chances[:, :-1] < chances[:, -1:] * random.random((len(state), 1), np.float32)).sum(axis=1)
    hidden = np.hstack([state, last, weights["centres"][sound]]) @ weights["hidden"] + weights["hidden_bias"]
    mean, log_deviation = np.split(hidden.clip(0) @ weights["detail"] + weights["detail_bias"], 2, axis=1)
    detail = mean + np.exp(log_deviation) * _normal(random, *mean.shape)
    return np.asarray((weights["centres"][sound] + detail @ weights["basis"]).clip(-_LIMIT, _LIMIT))


def _normal(random: np.random.Generator, *shape: int) -> Array:
    return random.standard_normal(shape, np.float32)


def _rebanding(places: Array, front_end: FrontEnd) -> Array:
    """From the network's bands to the front end's, with each band's energy spread over its filter."""
    own = mel_filters(tuple(places.tolist()), round(places[-1]) - 1)
    wanted = mel_filters(front_end.mel_places, front_end.bands)
    if own.shape == wanted.shape and np.allclose(own, wanted, atol=0.05):
        return np.eye(front_end.bands, dtype=np.float32)
    return np.asarray((own / own.sum(axis=0)).T @ wanted)
