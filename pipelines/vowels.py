"""Japanese Vowels: a 12-16-9 Elman network in five number formats, beside tinymind's published figures."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from edgesmith import export, train
from edgesmith.base import files
from edgesmith.base.numeric import Array
from edgesmith.base.terminal import reporting, show
from edgesmith.bundle import Bundle
from edgesmith.data import vowels
from edgesmith.inference.sequences import mean_scores
from edgesmith.qformat.network import DenseLayer
from edgesmith.qformat.sweep import FormatScore, sweep
from edgesmith.qformat.tracing import trace_layers
from edgesmith.report import plots
from edgesmith.report.findings import Confusion
from edgesmith.report.finish import Finished
from edgesmith.report.html import Section, render_report
from edgesmith.report.sequences import sweep_table
from edgesmith.report.tables import Table
from edgesmith.sources.sequences import Normalisation
from pipelines.sketches import ROOT, commit_sketch

PUBLISHED = {"float64": 94.05, "Q16.16": 94.32, "Q8.8": 94.05, "Q4.4": 48.38}  # By Dan McLeran, in tinymind.
BASELINE_FORMATS = ("float64", "Q16.16,narrow,wrap", "Q8.8,narrow,wrap", "Q4.4,narrow,wrap", "Q4.4")
TITLE = "Japanese Vowels: accuracy on the 370 test utterances, %"
CAPTION = "edgesmith: {}. Published: tinymind. Baseline: seed 0, trained the published way, with narrow sums that wrap."
WIDENED = " Seeds whose int8 model has a 16-bit recurrent layer, because 8 bits lost too much: {}."
TOLERANCE = 0.5  # A format holds the accuracy if it is within this many points of float64.


def main(
    seeds: Annotated[int, typer.Option(min=1, help="Report the mean of seeds 0 to this less one.")] = 1,
    output: Path = ROOT / "build" / "vowels",
    update_sketch: Annotated[bool, typer.Option(help="Also replace arduino/vowels and its bundle.")] = False,
) -> None:
    with reporting(), files.all_or_nothing(output):
        training, test = vowels.load()
        normalisation = Normalisation.fit([each.frames for each in training])
        examples, utterances = ([normalisation.apply(each.frames) for each in part] for part in (training, test))
        classes, speakers = (np.array([int(str(each.label)) - 1 for each in part]) for part in (training, test))

        trained = [
            train(vowels.TRAIN, output / (f"seeds/{seed}" if seed else "elman"), test=vowels.TEST, seed=seed)
            for seed in range(seeds)
        ]
        runs = [score_formats(finished.bundle, utterances) for finished in trained]
        baseline = sweep(train_baseline(examples, classes), utterances, BASELINE_FORMATS)

        accuracy = np.array([[score.accuracy(speakers) for score in run] for run in runs])  # [seed, format]
        means = accuracy.mean(axis=0)
        holding = [score for score, mean in zip(runs[0], means, strict=True) if mean >= means[0] - TOLERANCE]
        smallest = min(holding, key=lambda score: score.weight_bytes)
        verdict = f"The smallest format that holds the accuracy is {smallest.format}: {smallest.weight_bytes:,} bytes."
        columns = comparison(runs[0], accuracy, [score.accuracy(speakers) for score in baseline])
        method = f"the mean of {seeds} seeds" if seeds > 1 else "seed 0 (SEEDS=10 gives a mean)"
        widened = ", ".join(str(seed) for seed, run in enumerate(runs) if run[-1].bits > 8)
        caption = CAPTION.format(method) + (WIDENED.format(widened) if widened else "")
        table = Table(list(columns), list(zip(*columns.values(), strict=True)), TITLE, caption)
        details = replace(sweep_table(baseline, speakers), title="The baseline, and why its Q4.4 fails")
        write_results(output, trained[0], runs, speakers, columns, [verdict, table, details])

        bundle = trained[0].bundle
        export(bundle.folder, output / "vowels", format=smallest.format.replace("float64", "float32"))
        if update_sketch:
            commit_sketch("vowels", bundle)
        show(table)
        print(f"\n{verdict}\nReport: {output / 'report.html'}\nSketch: {output / 'vowels'}")


def score_formats(bundle: Bundle, utterances: Sequence[Array]) -> list[FormatScore]:
    """float64 and the Q formats in NumPy, then the int8 .tflite as compiled C."""
    int8 = bundle.graph()
    constants = {tensor for node in int8.nodes for tensor in node.inputs if tensor and tensor.data is not None}
    weight_bytes = sum(tensor.nbytes for tensor in constants)
    bits = 8 * max(tensor.dtype.itemsize for node in int8.nodes for tensor in node.outputs)
    return [
        *sweep(trace_layers(bundle.graph("float32")), utterances),
        FormatScore("int8", bits, weight_bytes, mean_scores(int8, utterances).argmax(axis=1)),
    ]


def train_baseline(examples: Sequence[Array], classes: Array) -> list[DenseLayer]:
    """The published way: a sigmoid output for each speaker at each frame, squared error, and no noise."""
    from edgesmith.base.tensorflow import keras
    from edgesmith.training.fitting import fit, one_hot, seed_everything
    from edgesmith.training.sequences.batches import plain_batches
    from edgesmith.training.sequences.networks import build

    seed_everything(0)
    model = build("elman", 12, 16, 9, "sigmoid")
    batches = (
        (frames, one_hot(drawn, 9)[:, None].repeat(frames.shape[1], axis=1), np.sign(shares))
        for frames, shares, drawn in plain_batches(examples, classes, seed=0)
    )
    fit(model, batches, steps=1000, loss=keras.losses.MeanSquaredError(), learning_rate=0.03, weight_decay=0)
    kernel, recurrent, bias, scores, score_bias = model.get_weights()
    return [
        DenseLayer(np.vstack([kernel, recurrent]).T, bias, "tanh", True),
        DenseLayer(scores.T, score_bias, "sigmoid"),
    ]


def comparison(scores: Sequence[FormatScore], accuracy: Array, baseline: Sequence[float]) -> dict[str, list[Any]]:
    """Columns, with a row for each format."""
    return {
        "Format": [score.format for score in scores],
        "Weight bytes": [score.weight_bytes for score in scores],
        "edgesmith": accuracy.mean(axis=0).tolist(),
        **({"Deviation": accuracy.std(axis=0, ddof=1).tolist()} if len(accuracy) > 1 else {}),
        "Published": [PUBLISHED.get(score.format) for score in scores],
        "Baseline": [*baseline[: len(PUBLISHED)], None],
    }


def write_results(
    output: Path,
    first: Finished,
    runs: Sequence[Sequence[FormatScore]],
    speakers: Array,
    columns: dict[str, list[Any]],
    remarks: Sequence[str | Table],
) -> None:
    """The accuracy, loss and confusion files are of seed 0, the model in the bundle and the sketch."""
    loss = first.findings.history["loss"]
    confusion = Confusion.count(first.bundle.labels, speakers, next(s.predicted for s in runs[0] if s.format == "Q8.8"))
    tables = {
        "accuracy": Table(
            ["format", "bits", "accuracy", "weight_bytes", "clipped_weights"],
            [[s.format, s.bits, round(s.accuracy(speakers), 2), s.weight_bytes, s.clipped_weights] for s in runs[0]],
        ),
        "loss": Table(["epoch", "loss"], [[epoch, round(value, 5)] for epoch, value in enumerate(loss, 1)]),
        "confusion": confusion.table(),
    }
    if len(runs) > 1:
        rows = [[seed, s.format, round(s.accuracy(speakers), 2)] for seed, run in enumerate(runs) for s in run]
        tables["seeds"] = Table(["seed", "format", "accuracy"], rows)
    series = {name: columns[name] for name in ("edgesmith", "Published", "Baseline")}
    pictures = {
        "accuracy": plots.bars(columns["Format"], series, "Accuracy by format", "Accuracy, %"),
        "loss": plots.curves({"loss": loss}, "Training loss"),
        "confusion": plots.confusion(confusion, "Confusion matrix in Q8.8"),
    }
    formats = Section("Formats", [*remarks, pictures["accuracy"], pictures["confusion"]])
    with files.replacing_folder(output, "pipeline") as staged:
        files.write_files(staged, {f"vowels_{name}.csv": each.csv() for name, each in tables.items()})
        files.write_files(staged, {f"vowels_{name}.png": each.png() for name, each in pictures.items()})
        files.write_files(staged, {"report.html": render_report("Japanese Vowels", [formats, *first.sections])})


if __name__ == "__main__":
    typer.run(main)
