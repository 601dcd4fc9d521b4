"""`edgesmith doctor`: what this computer has, and how to get the rest."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata

from rich.console import RenderableType
from rich.text import Text

from edgesmith.base import progress
from edgesmith.targets.requirements import Check, check_requirements


@dataclass(frozen=True)
class Installation:
    system: str
    checks: Sequence[Check]

    def __rich_console__(self, *_: object) -> Iterator[RenderableType]:
        yield from (Text(self.system), "")
        width = max(len(check.name) for check in self.checks) + 2
        for check in self.checks:
            mark = Text("ok       ", "green") if check.present else Text("missing  ", "yellow")
            needed = "" if check.present else f"Needed for {check.needed_for}. "
            name = (check.name.ljust(width), "bold")
            yield Text.assemble(mark, name, needed, check.detail, overflow="ignore")  # Commands stay on one line.


def doctor() -> Installation:
    system = (
        f"edgesmith {metadata.version('edgesmith')}, Python {platform.python_version()}, "
        f"{platform.system()} {platform.machine()}"
    )
    with progress.task("Checking"):
        return Installation(system, check_requirements())
