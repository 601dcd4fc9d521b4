"""The two recipes, in full, for seed 0."""

import csv
import itertools

import pytest

from edgesmith.commands.loading import load
from edgesmith.data import vowels
from edgesmith.targets import open_target
from edgesmith.targets.compare import compare
from edgesmith.targets.random_inputs import random_inputs


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_vowels(tmp_path, capsys, tflm):
    from pipelines.vowels import main

    main(output=tmp_path)
    table = {row["format"]: row for row in rows(tmp_path / "vowels_accuracy.csv")}
    graph = load(tmp_path / "elman").graph
    widened = graph.inputs[1].dtype == "int16"  # The state. Training differs between processors, and so does this.
    assert [(row["bits"], row["weight_bytes"]) for row in table.values()] == [
        ("64", "4936"),
        ("32", "2468"),
        ("16", "1234"),
        ("8", "617"),
        ("16", "884") if widened else ("8", "692"),
    ]
    accuracy = {format: float(row["accuracy"]) for format, row in table.items()}
    assert accuracy["float64"] > 96  # One seed, on any processor; the docs give the mean of ten.
    assert list(accuracy.values()) == pytest.approx([accuracy["float64"]] * 5, abs=1)
    confusion = rows(tmp_path / "vowels_confusion.csv")
    right = sum(int(row[row["true"]]) for row in confusion)
    assert round(100 * right / len(vowels.load()[1]), 2) == accuracy["Q8.8"]
    loss = [float(row["loss"]) for row in rows(tmp_path / "vowels_loss.csv")]
    assert loss[-1] < loss[0] / 2
    assert {path.stem for path in tmp_path.glob("*.png")} == {"vowels_accuracy", "vowels_loss", "vowels_confusion"}
    assert (tmp_path / "vowels" / "vowels.ino").is_file() and (tmp_path / "report.html").is_file()
    printed = " ".join(capsys.readouterr().out.split())
    assert "48.38" in printed
    assert ("16-bit recurrent layer" in printed) == widened
    assert ("compute in 16 bits" in (tmp_path / "elman" / "report.html").read_text()) == widened

    assert len(graph.tflite) < 4000
    with open_target("host", graph) as compiled, open_target("tflm", graph) as reference:
        assert compare(compiled, reference, random_inputs(graph, 50)).difference is None


def test_temporal_xor(tmp_path):
    from pipelines.temporal_xor import main

    main(output=tmp_path)
    steps = rows(tmp_path / "elman_temporal_xor.csv")
    assert list(steps[0]) == ["step", "input", "target", "elman", "mlp"] and len(steps) == 599
    for before, step in itertools.pairwise(steps):
        assert int(step["target"]) == int(step["input"]) ^ int(before["input"])
    assert all(step["elman"] == step["target"] for step in steps)
    assert 0.42 < sum(step["mlp"] == step["target"] for step in steps) / 599 < 0.58
    for node in load(tmp_path / "elman", "float32").graph.nodes:
        assert not any((tensor.data * 2**16 % 1).any() for tensor in node.inputs if tensor and tensor.data is not None)
