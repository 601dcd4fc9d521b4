"""The last step of `train` and `convert`: measure the model, write its report, and save the bundle."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rich.console import RenderableType
from rich.segment import Segment

from edgesmith.base import files, progress
from edgesmith.base.errors import UserError
from edgesmith.bundle import FLOAT32, INT8, KERAS, REPORT, Bundle
from edgesmith.compiler.compile import compile_graph, trades
from edgesmith.compiler.emit.ctext import identifier
from edgesmith.firmware.fit import demands
from edgesmith.graph.reader import read_tflite
from edgesmith.report import sections
from edgesmith.report.commands import Command
from edgesmith.report.findings import Findings
from edgesmith.report.html import Section, render_report


@dataclass(frozen=True)
class Finished:
    bundle: Bundle
    findings: Findings = field(repr=False)
    sections: Sequence[Section] = field(repr=False)  # The report's, for a pipeline to put in its own.
    next_command: Command

    @property
    def passed(self) -> bool:
        return not self.findings.failed

    def __rich_console__(self, *_: object) -> Iterator[RenderableType | Segment]:
        scores, chip = self.sections[:2]
        yield from (scores, "", chip, "")
        yield Segment(f"Report: {self.bundle.folder / REPORT}\n")  # Not wrapped, so that it can be copied.
        yield Segment(
            f"Next:   {self.next_command}\n" if self.passed else "Failed: the int8 model is not fit to use.\n"
        )


def finish_bundle(
    folder: Path,
    bundle: Bundle,
    keras_model: Any,
    *,
    int8: bytes,
    float32: bytes,
    findings: Findings,
    extra_sections: Sequence[Section] = (),
) -> Finished:
    with progress.task("Writing the bundle and its report"):
        graph = replace(read_tflite(int8), state=bundle.state)
        next_command = Command(["edgesmith", "export", folder, "-o", f"{identifier(folder.absolute().name)}_sketch"])
        try:
            program = compile_graph(graph)
        except UserError as error:
            chip = [sections.unsupported(str(error))]
            next_command = Command([*next_command.words, "--engine", "tflm"])
        else:
            needs = demands(program, bundle)
            chip = [sections.fit(needs), sections.cost(program), sections.memory(program, trades(graph))]
            if not all(demand.fits for demand in needs):
                next_command = Command(["edgesmith", "inspect", folder])
        report = [
            sections.comparison(findings, {"float32": len(float32), "int8": len(int8)}),
            chip[0],
            *([] if findings.failed else [sections.next_step(next_command)]),
            sections.classes(findings.confusion),
            *extra_sections,
            sections.training(findings.history),
            sections.quantization(findings.layer_errors),
            *chip[1:],
        ]
        page = render_report(f"{folder.absolute().name}: {bundle.model}", report)
        contents = {INT8: int8, FLOAT32: float32} | _keras_file(keras_model)
        return Finished(bundle.save(folder, contents, page), findings, report, next_command)


def _keras_file(model: Any) -> dict[str, bytes]:
    """Nothing, for a model that came as a .tflite file, or whose owner's own layers cannot be saved."""
    if model is None:
        return {}
    with files.writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, KERAS)  # Keras saves only to a path.
        try:
            model.save(path)
        except (NotImplementedError, TypeError):
            return {}
        return {KERAS: path.read_bytes()}
