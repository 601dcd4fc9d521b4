"""One table for the terminal, CSV files and the HTML report. Text in a cell stays text in all three."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real

import rich.box
import rich.table
from rich.cells import cell_len
from rich.segment import Segment, Segments
from rich.text import Text

_MOST_FOLDED_ROWS = 1000  # Rich takes most of a millisecond to fit a row to the terminal.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers, or None for a figure that is not available."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    caption: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)  # By column, such as "{:.1f} dB". CSV ignores them.
    bars: Sequence[str] = ()  # Columns that the HTML report draws with a bar behind each number.

    def texts(self) -> list[list[str]]:
        templates = [self.formats.get(column) for column in self.columns]
        return [[_show(cell, template) for cell, template in zip(row, templates, strict=True)] for row in self.rows]

    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so align to the right."""
        columns = [[row[column] for row in self.rows if row[column] is not None] for column in range(len(self.columns))]
        return [not cells or any(isinstance(cell, Real) for cell in cells) for cells in columns]

    def csv(self) -> str:
        return "".join(map(_csv_line, [self.columns, *self.rows]))

    def __rich__(self) -> rich.table.Table | Segments:
        if len(self.rows) > _MOST_FOLDED_ROWS:
            return Segments(map(Segment, self._lines()))
        table = rich.table.Table(
            title=Text(self.title, style="bold") if self.title else None,
            caption=Text(self.caption, style="dim") if self.caption else None,
            title_justify="left",
            caption_justify="left",
            box=rich.box.SIMPLE_HEAD,
            show_edge=False,
            pad_edge=False,
            collapse_padding=True,
            min_width=min(72, max(len(self.title), len(self.caption))),
        )
        for column, numeric in zip(self.columns, self.numeric(), strict=True):
            table.add_column(Text(column), justify="right" if numeric else "left", overflow="fold")
        for row in self.texts():
            table.add_row(*map(Text, row))
        return table

    def _lines(self) -> Iterator[str]:
        rows = [list(self.columns), *([Text(cell).plain for cell in row] for row in self.texts())]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["─" * width for width in widths])
        layout = list(zip(widths, [str.rjust if numeric else str.ljust for numeric in self.numeric()], strict=True))
        lines = [
            "  ".join(
                fit(cell, width + len(cell) - cell_len(cell)) for cell, (width, fit) in zip(row, layout, strict=True)
            )
            for row in rows
        ]
        return (f"{line}\n" for line in (self.title, *lines, self.caption) if line)


def _show(cell: object, template: str | None) -> str:
    if cell is None or (isinstance(cell, Real) and math.isnan(cell)):
        return "-"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, Real):
        return (template or ("{:,}" if isinstance(cell, Integral) else "{:,.2f}")).format(cell)
    return str(cell)


def _csv_line(row: Sequence[object]) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
        for cell in row
    )
    return line.getvalue().removesuffix("\r\n") + "\n"  # A writer that ends lines in "\n" would not quote "\r".
