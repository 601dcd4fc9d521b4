"""Each task, from training to `predict`. The bundles in tests/bundles/2 learnt from tests/support/logs.py."""

import json
import shutil
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import welch

from edgesmith import bench, predict, train
from edgesmith.base.errors import UserError
from edgesmith.bundle import Bundle
from edgesmith.data.series import Series
from edgesmith.inference.windows import watch
from edgesmith.sources.sequences import Normalisation
from edgesmith.sources.windows.features import Features
from tests.output.test_bundle_fuzz import TRIES, mutate_field
from tests.support import logs
from tests.support.bundles import BUNDLES
from tests.support.cli import edgesmith

STORED = BUNDLES / "2"


def record_of(bundle, log):
    (record,) = predict(bundle, log).records()
    return record


def check_activities(record):
    for label, start in {"still": 0, "walk": 8, "run": 16}.items():
        settled = [w["label"] for w in record["windows"] if start + 1 < w["start"] and w["end"] <= start + 8]
        assert len(settled) > 5 and set(settled) == {label}


def check_gestures(record):
    assert [event["label"] for event in record["events"]] == ["poke", "circle", "circle", "swipe"]
    assert [event["time"] for event in record["events"]] == pytest.approx(3.7 + 3.6 * np.arange(4), abs=0.4)


def check_anomaly(record):
    thirds = [[w for w in record["windows"] if at <= w["start"] and w["end"] <= at + 8] for at in (0, 8, 16)]
    assert [{window["label"] for window in third} for third in thirds] == [{"normal"}, {"anomaly"}, {"anomaly"}]
    normal, mild, wild = (third[-1]["score"] for third in thirds)
    assert 0.7 < normal < 1.4 and 1.3 * mild < wild


def check_regression(record):
    ends, values = np.array([(window["end"], window["value"]) for window in record["windows"]]).T
    assert np.abs(values - 25 * (1 + np.sin((ends - 0.02) / 5 + 99))).mean() < 0.8


CHECKS = dict(zip(logs.TASKS, [check_activities, check_gestures, check_anomaly, check_regression], strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "model", "shown"),
    [
        ("activities", "window-mlp", "Always answering"),
        ("gestures", None, "The worst examples"),
        ("anomaly", None, "Anomaly scores"),
        ("regression", None, "Predicted against true"),
    ],
)
def test_training_gives_a_model_that_works_on_a_new_log(tmp_path, monkeypatch, task, model, shown):
    monkeypatch.setattr("edgesmith.training.windows.classifiers._GESTURE_STEPS", 400)
    make, options, fresh = logs.TASKS[task]
    bundle = train(make(tmp_path / "data"), tmp_path / "b", model=model, **options).bundle
    CHECKS[task](record_of(bundle.folder, fresh(tmp_path / "new.csv")))
    if task == "anomaly":  # A mounting that settles by a degree is no fault.
        tilted = logs.shaking(10, 11, 0.1, np.random.default_rng(7)) + np.array([0.017, 0, 0])
        assert record_of(bundle.folder, logs.write(tmp_path / "tilted.csv", tilted))["label"] == "normal"
    report = (bundle.folder / "report.html").read_text()
    assert shown in report and "ax, ay, az, in this order, at 50 Hz" in report and "learnt from everything" in report


@pytest.mark.slow
def test_a_table_is_learnt_and_answered_row_by_row(tmp_path):
    points = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    table = pd.DataFrame(points, columns=["a", "b"]).assign(label=np.where(points.prod(axis=1) > 0, "same", "other"))
    table[:400].to_csv(tmp_path / "old.csv", index=False)
    table[400:].to_csv(tmp_path / "new.csv", index=False)
    windows = record_of(train(tmp_path / "old.csv", tmp_path / "b").bundle.folder, tmp_path / "new.csv")["windows"]
    assert [(window["start"], window["end"]) for window in windows] == [(row, row + 1) for row in range(100)]
    assert np.mean([window["label"] for window in windows] == table.label[400:]) > 0.93


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "summary"),
    [
        ("activities", {"label": "still", "score": 0.9456}),
        ("gestures", {"label": "poke", "score": 0.9719}),
        ("anomaly", {"label": "anomaly", "score": 46.4502}),
        ("regression", {"value": 43.39834}),
    ],
)
def test_a_stored_bundle_keeps_its_answers(tmp_path, task, summary):
    log = logs.TASKS[task][2](tmp_path / "new.csv")
    status, printed, _ = edgesmith("predict", STORED / task, log, "--json")
    record = json.loads(printed)
    CHECKS[task](record)
    assert status == 0 and {key: record[key] for key in summary} == summary
    assert "new.csv" in "".join(edgesmith("predict", STORED / task, log)[1].split())


@pytest.mark.slow
def test_rest_and_unrelated_motion_are_unknown(tmp_path):
    random = np.random.default_rng(0)
    for name, frames in {"rest": logs.rest(60, random), "walk": logs.shaking(60, 2, 0.4, random)}.items():
        record = record_of(STORED / "gestures", logs.write(tmp_path / f"{name}.csv", frames))
        assert (record["label"], record["events"]) == ("unknown", [])


@pytest.mark.slow
def test_each_example_of_a_file_gets_its_gesture_at_any_rate(tmp_path):
    random = np.random.default_rng(5)
    texts = [logs.write(tmp_path / "1.csv", logs.gesture(name, random, 200), 200).read_text() for name in logs.GESTURES]
    (tmp_path / "all.csv").write_text("".join(texts))
    records = predict(STORED / "gestures", tmp_path / "all.csv").records()
    assert [[event["label"] for event in record["events"]] for record in records] == [[n] for n in logs.GESTURES]


@pytest.mark.slow
def test_no_window_crosses_a_gap_and_a_short_log_is_named(tmp_path, capsys):
    log = pd.read_csv(logs.fan_log(tmp_path / "log.csv", 7, 20))
    log[(log.time < 8) | (log.time >= 9)].to_csv(tmp_path / "gap.csv", index=False)
    windows = record_of(STORED / "anomaly", tmp_path / "gap.csv")["windows"]
    assert {(w["end"] <= 8, w["start"] >= 9) for w in windows} == {(True, False), (False, True)}
    log[:50].to_csv(tmp_path / "short.csv", index=False)
    record = record_of(STORED / "anomaly", tmp_path / "short.csv")
    assert (record["label"], record["windows"]) == (None, []) and "no 2.56 s" in capsys.readouterr().err


@pytest.mark.slow
def test_the_anomaly_score_keeps_rising(tmp_path):
    paths = [logs.fan_log(tmp_path / f"{power}.csv", 3, 6, [10.0**power]) for power in range(-2, 7)]
    scores = [record["score"] for record in predict(STORED / "anomaly", paths).records()]
    assert np.diff(scores).min() > 1


@pytest.mark.slow
def test_values_beyond_the_training_range_are_not_clipped(tmp_path):
    """It was trained on loads of up to 50."""
    windows = record_of(STORED / "regression", logs.load_log(tmp_path / "log.csv", 0, 15, heaviest=58))["windows"]
    assert max(window["value"] for window in windows) == pytest.approx(58, abs=2.5)


@pytest.mark.slow
def test_other_units_are_named_and_a_threshold_may_be_set(tmp_path, capsys):
    log = logs.write(tmp_path / "log.csv", 9.81 * logs.rest(5, np.random.default_rng(0)))
    path = shutil.copytree(STORED / "activities", tmp_path / "b") / "bundle.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"threshold": 1.0}))
    assert record_of(path.parent, log)["label"] == "unknown" and "check their units" in capsys.readouterr().err


@pytest.mark.slow
@settings(max_examples=25, deadline=None)
@given(st.lists(st.floats(width=32), min_size=3, max_size=30), st.sampled_from(list(logs.TASKS)))
def test_any_sample_gives_a_finite_score(values, task):
    bundle = Bundle.load(STORED / task)
    (watched,) = watch(bundle, bundle.graph(), [Series(STORED, np.resize(values, (200, 3)))])
    assert len(watched.readings) and np.isfinite(watched.readings["score"]).all()


@pytest.mark.slow
def test_bench_counts_the_whole_loop(toolchain):
    (record,) = bench(STORED / "anomaly").records()
    cost = record["watching"]
    assert record["cycles"] < cost["cycles_per_window"] and record["flash_bytes"] < cost["flash_bytes"] <= 20 * 1024
    assert cost["ram_bytes"] <= 6 * 1024 and cost["core_share"] <= 0.02


@pytest.mark.slow
@pytest.mark.parametrize("task", logs.TASKS)
def test_a_changed_description_works_or_gives_one_message(tmp_path, task):
    path, log = shutil.copytree(STORED / task, tmp_path / "b") / "bundle.json", logs.fan_log(tmp_path / "log.csv", 0, 4)
    text, rng, refused = path.read_text(), Random(0), 0
    for _ in range(TRIES // 5):
        path.write_bytes(mutate_field(text, rng))
        try:
            json.dumps(predict(path.parent, log).records(), allow_nan=False)
        except UserError:
            refused += 1
    assert refused


def test_features_are_what_scipy_computes():
    windows = np.random.default_rng(0).normal([1000, 0], [1, 3], (4, 96, 2)).astype(np.float32)
    plain = Normalisation(mean=[0] * 42, scale=[1] * 42)
    sizes = {"channels": 2, "steps": 96, "segments": 3, "last": True, "bands": 16}
    found = Features(kind="summary", floor=(1e-20,) * 2, normalisation=plain, **sizes).compute(windows)
    signals = windows.transpose(0, 2, 1).astype(np.float64)
    centred = signals - signals.mean(axis=2, keepdims=True)
    power = welch(centred, nperseg=32, detrend=False, return_onesided=False, scaling="spectrum")[1][..., 1:17]
    parts = [
        signals.reshape(4, 2, 3, 32).mean(3),
        signals[..., -1:],
        np.log2(signals.var(2))[..., None],
        np.log2(power),
    ]
    np.testing.assert_allclose(found, np.concatenate(parts, axis=2).reshape(4, -1), atol=3e-3)


@pytest.mark.slow
def test_a_model_that_has_learnt_nothing_gets_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr("edgesmith.training.windows.classifiers._STEPS", 100)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=["a", "b", "c"])
    noise.assign(label=["rare", *["usual"] * 9] * 100).to_csv(tmp_path / "noise.csv", index=False)
    (warning,) = train(tmp_path / "noise.csv", tmp_path / "b", window=1).findings.warnings
    assert "no better than always giving the same answer" in warning
