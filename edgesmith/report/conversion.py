"""What `convert` measures, and whether the integer model is fit to use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edgesmith.graph.loops import loop_of
from edgesmith.quantize.accuracy import Agreement, Judge
from edgesmith.quantize.calibration import sample, trial
from edgesmith.quantize.conversion import Converted
from edgesmith.quantize.diagnosis import layer_errors
from edgesmith.quantize.inputs import Original
from edgesmith.quantize.scoring import TestSet
from edgesmith.quantize.widths import recurrent_nodes
from edgesmith.report.advice import advice
from edgesmith.report.findings import Confusion, Findings

_FEW_EXAMPLES = 20
_FATAL_LOSS = 0.05  # Of the test examples.
_FEWEST_MISTAKES = 3


def assess(original: Original, converted: Converted) -> tuple[Findings, dict[str, float]]:
    """The findings, and the metrics for the bundle."""
    signature, inputs = converted.signature, original.calibration
    invocations = sample(converted.model, inputs)
    agreements = Judge(converted.model, invocations).compare(converted.graph)
    scores: dict[str, dict[str, float]] = {"float32": {}, "int8": {}}
    for at, (port, agreement) in enumerate(zip(signature.outputs, agreements, strict=True)):
        row = scores.setdefault(f"int8, output {at} ({port.name})" if len(agreements) > 1 else "int8", {})
        if agreement.same_class is not None:
            row["Same class as float32, %"] = 100 * agreement.same_class
        row["Error, % of the spread"] = 100 * agreement.error
        row["Largest difference"] = agreement.largest
    metrics = {"error": max(agreement.error for agreement in agreements)}
    if agreements[0].same_class is not None:
        metrics["same_class"] = agreements[0].same_class
    findings = Findings(
        scores=scores,
        method=f"Compared with the float model on {len(invocations.kept):,} calibration example(s).",
        layer_errors=layer_errors(converted, inputs),
        notes=[*_form(converted), *_ranges(converted)],
        warnings=list(_warnings(original, converted, agreements)),
        failed=any(agreement.fails for agreement in agreements),
    )
    return _against_keras(findings, original), metrics


def tested(
    findings: Findings, converted: Converted, test: TestSet, labels: Sequence[str]
) -> tuple[Findings, dict[str, float]]:
    predictions = dict(zip(("float32", "int8"), test.predictions(converted), strict=True))
    if test.has_classes:
        measure, metric, unit = "Test accuracy, %", "accuracy", 100
        results = {name: float(np.mean(each == test.right)) for name, each in predictions.items()}
        classes = (
            labels if len(labels) > 1 else [*map(str, range(1 + max(test.right.max(), predictions["int8"].max())))]
        )
        findings = replace(findings, confusion=Confusion.count(classes, test.right, predictions["int8"]))
        loss = results["float32"] - results["int8"]
        if loss > _FATAL_LOSS and round(loss * len(test.right)) >= _FEWEST_MISTAKES:
            warning = f"Do not use the int8 model: it loses {100 * loss:.1f} points of accuracy on the test data."
            findings = replace(findings, warnings=[warning, *findings.warnings], failed=True)
    else:
        measure, metric, unit = "Test mean absolute error", "mean_absolute_error", 1
        results = {name: float(np.abs(each - test.right).mean()) for name, each in predictions.items()}
    scores = {**findings.scores, **{n: {measure: unit * value, **findings.scores[n]} for n, value in results.items()}}
    method = f"{findings.method} Tested on {len(test.invocations.kept):,} example(s), by the first output."
    metrics = {f"{metric}_{name}": value for name, value in results.items()}
    return replace(findings, scores=scores, method=method), metrics


def _form(converted: Converted) -> Iterator[str]:
    graph, reason = converted.model.graph, converted.model.why_windows
    if converted.state:
        yield "The model now takes one time step for each invocation. Reset it before each sequence."
    elif reason or any(map(loop_of, graph.nodes)):
        because = f" It cannot take one step at a time, because {reason}." if reason else ""
        yield f"The model takes a whole window for each invocation, and starts each from fresh state.{because}"
    if converted.signature.mask_value is not None:
        yield f"Leave out steps of padding (all {converted.signature.mask_value:g}) on the chip, as `run` does."
    yield from width_notes(converted)


def width_notes(converted: Converted) -> Iterator[str]:
    if converted.recipe.edge_bits == 16:
        yield "Its inputs, outputs and activations are int16, and its weights int8."
    elif converted.recipe.wide and converted.recipe.wide == recurrent_nodes(converted.model.graph):
        yield "Its recurrent layers compute in 16 bits, because 8 lost too much."


def _ranges(converted: Converted) -> Iterator[str]:
    signature, graph = converted.signature, converted.graph
    for what, ports, tensors in (
        ("Input {!r} takes", signature.inputs, graph.visible_inputs),
        ("Output {!r} can give", signature.outputs, graph.visible_outputs),
    ):
        for port, tensor in zip(ports, tensors, strict=True):
            if tensor.scale:
                low, high = tensor.span
                yield f"{what.format(port.name)} {low:.3g} to {high:.3g}, in steps of {tensor.scale:.2g}."
    yield "Values beyond these ranges are clipped, so calibrate with the most extreme cases that must be told apart."


def _warnings(original: Original, converted: Converted, agreements: Sequence[Agreement]) -> Iterator[str]:
    inputs = original.calibration
    if suffering := [at for at, agreement in enumerate(agreements) if agreement.suffers]:
        worst = max(suffering, key=lambda at: (agreements[at].fails, agreements[at].error))
        judge = Judge(converted.model, trial(converted.model, inputs))
        yield f"{_verdict(agreements[worst])} {advice(converted, inputs, judge, worst)}"
    if len(inputs[0]) < _FEW_EXAMPLES:
        yield (
            f"Only {len(inputs[0])} calibration example(s): values beyond their range will be clipped. "
            "Give a few hundred, from every class."
        )


def _verdict(agreement: Agreement) -> str:
    if not agreement.fails:
        return "The int8 model differs from the float one."
    if agreement.same_class is None:
        return f"Do not use the int8 model: its error is {agreement.error:.0%} of the outputs' spread."
    return (
        f"Do not use the int8 model: it gives the float model's class for only {agreement.same_class:.0%} of the data."
    )


def _against_keras(findings: Findings, original: Original) -> Findings:
    if original.network is None:
        return findings
    from edgesmith.quantize.from_keras.checking import matches_keras

    if matches_keras(original.network, original.model, original.calibration):
        return findings
    warning = (
        "Do not use this model: even in float32 it does not give what Keras gives. The usual cause is a mask that "
        "reaches attention or a custom layer, which cannot follow it here. Train without the mask."
    )
    return replace(findings, warnings=[warning, *findings.warnings], failed=True)
