"""The report of `edgesmith train`, for any source and task."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from edgesmith.data.folders import listing
from edgesmith.quantize import layer_errors
from edgesmith.report import audio, keywords, sequences, windows
from edgesmith.report.conversion import width_notes
from edgesmith.report.findings import Confusion, Findings
from edgesmith.report.finish import Finished, finish_bundle
from edgesmith.report.html import Section
from edgesmith.tasks.classification import ClassAnswers
from edgesmith.training.trainer import Outcome

# What each type of source or task adds to the report.
_SECTIONS: dict[str, Callable[[Outcome[Any]], Iterator[Section]]] = {
    "audio": audio.sections,
    "keywords": keywords.sections,
    "sequences": sequences.sections,
    "windows": windows.sections,
}
_FEW_SCORED = 30


def finish_training(folder: Path, outcome: Outcome[Any]) -> Finished:
    saved, learner, int8 = outcome.saved, outcome.learner, outcome.answers["int8"]
    measures = {format: answers.measures() for format, answers in outcome.answers.items()}
    findings = Findings(
        scores={format: {measure.title: value for measure, value in row.items()} for format, row in measures.items()},
        method=_method(outcome),
        confusion=Confusion.of(int8) if isinstance(int8, ClassAnswers) and len(int8.labels) > 1 else None,
        history=outcome.scored.network.history,
        layer_errors=layer_errors(saved.converted, saved.network.examples),
        notes=[*learner.notes(outcome), *width_notes(saved.converted)],
        warnings=[*_doubts(outcome), *learner.warnings(outcome)],
    )
    metrics = {
        f"{measure.name}_{format}": float(f"{value:.6g}")
        for format, row in measures.items()
        for measure, value in row.items()
    }
    types = (saved.network.source.type, saved.network.task.type)
    return finish_bundle(
        folder,
        saved.bundle.model_copy(update={"metrics": metrics}),
        saved.network.model,
        int8=saved.converted.int8,
        float32=saved.converted.float32,
        findings=findings,
        extra_sections=[section for type in types if type in _SECTIONS for section in _SECTIONS[type](outcome)],
    )


def _method(outcome: Outcome[Any]) -> str:
    split = outcome.split
    scored = f"Scored on {outcome.learner.count(split.test):,} {outcome.learner.unit}, {split.method()}."
    if outcome.scored is outcome.saved:
        return f"{scored} The scores are the saved model's own."
    return f"{scored} The scores are a trial model's, which never saw them. The saved model learnt from everything."


def _doubts(outcome: Outcome[Any]) -> Iterator[str]:
    if copies := dict.fromkeys(part.path for part in outcome.split.copies()):
        yield f"The scores are too high, because copies of these were trained on: {listing(copies, 3)}."
    if (count := outcome.learner.count_apart(outcome.split.test)) < _FEW_SCORED:
        yield f"The figures are rough, since they rest on only {count} separate {outcome.learner.unit}. Record more."
