from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.special import softmax
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

from edgesmith.data.audio import read_audio
from edgesmith.data.folders import AudioFile
from edgesmith.sources.audio import design
from edgesmith.sources.audio.frames import mel_energies, model_inputs
from edgesmith.sources.audio.spec import IGNORED
from edgesmith.tasks.threshold import carry_threshold, choose_threshold, equal_error
from edgesmith.training.audio.augment import Augmentation, Batches
from edgesmith.training.audio.learner import AudioLearner
from edgesmith.training.audio.networks import ARCHITECTURES, mfcc_cnn
from edgesmith.training.audio.recipes import COMPACT, RECIPES
from edgesmith.training.audio.speech import Speech, read_speech
from tests.support import listening
from tests.support.voices import hum

FRONT_END = COMPACT.front_end()


def voice(label, pitch, seconds):
    return Speech.hear(AudioFile(Path(label), label, ""), FRONT_END, [hum(pitch, seconds)])


def test_the_published_network():
    assert [layer.count_params() for layer in mfcc_cnn((12, 32, 1), 10).layers if layer.weights] == [80, 584, 30_730]


@pytest.mark.parametrize("name", RECIPES)
def test_a_folded_network_computes_what_its_twin_does(name):
    random = np.random.default_rng(0)
    shape = RECIPES[name].front_end().input_shape
    twin = ARCHITECTURES[name].twin(shape, 5)
    twin.set_weights([weight + random.uniform(-0.1, 0.1, weight.shape) for weight in twin.get_weights()])
    inputs = random.normal(size=(8, *shape)).astype(np.float32)
    np.testing.assert_allclose(ARCHITECTURES[name].fold(twin)(inputs), twin(inputs), rtol=1e-3)


def test_pieces_that_tile_a_window_add_up_to_its_log_odds():
    inputs = np.random.default_rng(0).normal(size=(8, *FRONT_END.input_shape)).astype(np.float32)
    twin = ARCHITECTURES["compact"].twin(FRONT_END.input_shape, 5, COMPACT.piece)
    pieces = np.log(twin(inputs))[:, :: COMPACT.piece].mean(axis=1)
    np.testing.assert_allclose(ARCHITECTURES["compact"].fold(twin)(inputs), softmax(pieces, axis=1), rtol=1e-3)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_model():
    recipe = replace(COMPACT, step_range=(25, 25))
    speech = [voice("a", 120, 4), voice("b", 200, 4)]
    first, again, other = (AudioLearner(recipe).fit(speech, seed).model.get_weights() for seed in (1, 1, 2))
    assert all(map(np.array_equal, first, again))
    assert not np.array_equal(first[0], other[0])


def test_batches_balance_the_classes():
    speech = [voice("much", 120, 60), voice("little", 200, 0.2)]
    stream = Batches(speech, ["much", "little", "unknown"], FRONT_END, COMPACT.augmentation, 0)
    inputs, labels = zip(*islice(stream, 50), strict=True)
    much, little, unknown = np.bincount(np.concatenate(labels))
    assert much == pytest.approx(little, rel=0.15)
    assert 0 < unknown < 1.2 * (much + little)
    assert np.isfinite(inputs).all()


def test_without_augmentation_a_batch_is_plain_windows():
    speech = voice("a", 120, 3)
    every = np.lib.stride_tricks.sliding_window_view(speech.energies, 32, axis=0).swapaxes(1, 2)
    plain = model_inputs(FRONT_END, every)
    inputs, _ = next(Batches([speech], ["a", "unknown"], FRONT_END, Augmentation(), 0))
    distances = np.abs(inputs[:, None] - plain).max(axis=(2, 3, 4))
    assert distances.min(axis=1).max() < 1e-3
    assert len(set(distances.argmin(axis=1))) > len(speech.windows)


def test_equal_error_agrees_with_the_roc_curve():
    random = np.random.default_rng(0)
    own, strangers = random.beta(8, 2, 900).round(2), random.beta(3, 4, 500).round(2)
    accepted, kept, _ = roc_curve([1] * 900 + [0] * 500, np.concatenate([own, strangers]), drop_intermediate=False)
    rate, threshold = equal_error(own, strangers)
    assert rate == pytest.approx(np.interp(0, accepted + kept - 1, accepted))
    assert (own < threshold).mean() == pytest.approx(rate, abs=0.01)
    assert equal_error(np.array([0.9]), np.array([0.1])) == (0, 0.5)
    assert equal_error(np.ones(3), np.ones(4))[0] == 0.5


def test_the_threshold_keeps_known_voices():
    own, nobody = np.linspace(0.6, 0.95, 500), np.zeros(0)
    alone = choose_threshold(own, nobody, short_sounds=False)
    assert 0.01 < (own < alone).mean() < 0.04
    assert choose_threshold(own, np.full(50, 0.01), short_sounds=False) == alone
    assert alone < choose_threshold(own, own, short_sounds=False) <= np.quantile(own, 0.11)
    assert choose_threshold(own, nobody, short_sounds=True) < own.min()
    assert choose_threshold(own[:3], nobody, short_sounds=False) < own.min()
    assert 0 < choose_threshold(nobody, nobody, short_sounds=False) < 1


@pytest.mark.parametrize(("lowest", "threshold"), [(0.48, 0.5), (0.35, 0.41), (0.05, 0.3)])
def test_the_threshold_falls_under_a_half_only_for_voices_that_it_would_often_refuse(lowest, threshold):
    assert choose_threshold(np.linspace(lowest, 0.95, 500), np.zeros(0), short_sounds=False) == threshold


def test_a_carried_threshold_rises_only_when_strangers_scores_do():
    strangers = np.linspace(0, 0.7, 1000)
    assert carry_threshold(0.6, strangers, strangers * 0.8) == 0.6
    assert carry_threshold(0.6, strangers, strangers + 0.1) == pytest.approx(0.7, abs=0.002)
    assert carry_threshold(0.9, strangers, strangers + 0.1) == 0.9


def test_bands_that_the_recordings_lack_are_ignored(shared_data, librispeech):
    def used(paths):
        spectra = np.array([mel_energies(FRONT_END, read_audio(path)).sum(axis=0) for path in paths])
        return sum(deviation < IGNORED for deviation in design.within_bandwidth(FRONT_END, spectra).deviation)

    at_4_khz = FRONT_END.mel_places[128]
    assert at_4_khz - 2 < used(sorted(shared_data.glob("spoken_digits/*/*_0.wav"))) < at_4_khz + 3
    assert used(sorted(librispeech.glob("dev-clean/1272/*/*0.flac"))) >= 63


def test_features_do_not_depend_on_the_number_of_threads(tmp_path):
    soundfile.write(tmp_path / "long.wav", listening.voice(20, -20), 16000)
    files = [AudioFile(tmp_path / "long.wav", "a", "")]
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(read_speech(files, FRONT_END)[0].energies)
    assert np.array_equal(*found)
