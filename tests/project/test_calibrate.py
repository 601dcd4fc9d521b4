"""The tool that fits each kernel's rates."""

import tomllib

import numpy as np
import pytest

from edgesmith.chips import CHIPS, DEFAULT_HARDWARE
from edgesmith.compiler import costs
from edgesmith.compiler.calls import Effort
from tools.calibrate import rates, timing
from tools.calibrate.trials import trials


def test_it_recovers_rates_and_keeps_those_that_nothing_counted():
    sizes = np.array([[1, 10], [3, 1000], [40, 50], [2, 0]])
    efforts = [Effort("k", {"call": calls, "term": terms, "new": 0}) for calls, terms in sizes]
    assert rates.fit(efforts, sizes @ [30, 2.5], {"call": 1, "rare": 7}) == {
        "call": 30,
        "term": 2.5,
        "new": 0,
        "rare": 7,
    }


def test_it_rewrites_only_the_kernels_that_it_fitted():
    text = rates.rewritten("# Note.\nb = { call = 1 }\nc = { call = 2 }\n", {"c": {"term": 0.5}, "a": {"call": 1200.0}})
    assert text.startswith("# Note.\na = ")
    assert tomllib.loads(text) == {"a": {"call": 1200}, "b": {"call": 1}, "c": {"term": 0.5}}


@pytest.mark.slow
@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
def test_everything_that_a_kernel_counts_has_a_rate(chip):
    found = trials(chip, lambda kernel: True, 2)
    assert len(found) > 0.9 * len(chip.rates)
    for kernel, group in found.items():
        assert {name for trial in group for name in trial.effort.counts} <= chip.rates[kernel].keys(), kernel


@pytest.mark.slow
def test_the_stored_rates_predict_the_simulator(toolchain):
    chip = DEFAULT_HARDWARE.chip
    found = trials(chip, {"es_dequantize_s8", "es_softmax_s16"}.__contains__, 10)
    assert len(found) == 2
    for group in found.values():
        estimates = [costs.cycles(chip, trial.effort) for trial in group]
        assert estimates == pytest.approx(timing.cycles(group, chip), rel=0.15)
