"""`edgesmith run`: arrays in, arrays out, on any target."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rich.text import Text

from edgesmith import files, progress
from edgesmith.commands.inputs import Inputs, prepare
from edgesmith.commands.loading import load
from edgesmith.compiler.graph import Array
from edgesmith.errors import UserError
from edgesmith.targets import open_target


@dataclass(frozen=True)
class Run:
    outputs: list[Array] = field(repr=False)
    invocations: int
    on: str
    path: Path | None

    def __rich__(self) -> Text:
        lines = [
            f"Ran {self.invocations:,} invocation(s) on {self.on}" + (f", into {self.path}:" if self.path else ":")
        ]
        lines += [f"  arr_{position}: {array.dtype} {array.shape}" for position, array in enumerate(self.outputs)]
        return Text("\n".join(lines))


def run(
    model: str | os.PathLike[str],
    inputs: Inputs,
    output: str | os.PathLike[str] | None = None,
    *,
    on: str = "host",
    format: str | None = None,
) -> Run:
    """`inputs` is a .npy or .npz file, or the arrays themselves. Without `output`, nothing is written."""
    path = None if output is None else Path(output)
    if path:
        if path.suffix.lower() != ".npz":
            raise UserError(f"Cannot write {path}: the outputs go in a .npz file. Give a name that ends in .npz.")
        files.check_file(path)
    loaded = load(model, format)
    invocations = prepare(loaded, inputs)
    with open_target(on, loaded.graph) as target, progress.task(f"Running on {on}"):
        outputs = invocations.outputs(target.run)
    if loaded.graph.flatbuffer is None:
        from edgesmith.qformat.graph import warn_of_overflow

        warn_of_overflow(loaded.graph, invocations.inputs, invocations.resets)
    if path:
        with files.replacing_file(path) as staged, staged.open("wb") as file:
            np.savez(file, *outputs)
    return Run(outputs, len(invocations.resets), on, path)
