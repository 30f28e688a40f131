"""Lines and tables for the terminal."""

import json
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from trustskin_core.output.table import Table as Results

UNDEFINED = "-"
_WIDTH_IN_FILES = 120


def print_line(text: str) -> None:
    """In a file or a pipe a line stays whole, so that it can be searched for."""
    console = _console()
    console.print(_plain(text), soft_wrap=not console.is_terminal)


def print_json(values: dict[str, Any]) -> None:
    print(json.dumps(values, indent=2, allow_nan=False))


def print_results(table: "Results", *, note: bool = True) -> None:
    """A table that the dashboard and the report show too."""
    from trustskin_core.output.table import lines

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading, numeric in zip(table.columns, table.numeric, strict=True):
        drawn.add_column(_plain(heading), justify="right" if numeric else "left", overflow="fold")
    rows = [[_parts(lines(cell)) for cell in row] for row in table.rows]
    widths = [max(len(" ".join(cell)) for cell in column) for column in zip(*rows, strict=True)]
    # Too wide a table would otherwise be wrapped in the middle of its intervals.
    between = Text(" " if sum(widths) + 2 * len(widths) <= _console().width + 2 else "\n")
    for row in rows:
        drawn.add_row(*(between.join(map(_plain, cell)) for cell in row))
    title = _plain(table.title)
    title.stylize("bold")
    _console().print("", title, drawn, sep="\n")
    if note and table.note:
        print_line(table.note)


def _parts(lines: Sequence[str]) -> list[str]:
    """A cell's value, then any interval in brackets."""
    first, *rest = lines or [UNDEFINED]
    return [first, f"({', '.join(rest)})"] if rest else [first]


def printable(text: str) -> str:
    """Labels are users' text, and must not be able to steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in text)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], decimals: int = 3
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    rows = list(rows)
    for at, heading in enumerate(headings):
        numeric = any(isinstance(row[at], Real) or str(row[at]).endswith("%") for row in rows)
        table.add_column(_plain(heading), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_cell(value, decimals) for value in row))
    _console().print("", table)


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_FILES
    return console


def _cell(value: object, decimals: int) -> Text:
    if value is None or value != value:
        return Text(UNDEFINED)
    if isinstance(value, Integral):
        return Text(f"{value:,}")
    return Text(f"{value:.{decimals}f}") if isinstance(value, Real) else _plain(str(value))


def _plain(text: str) -> Text:
    return Text(printable(text))
