"""Sections for the terminal."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from trustskin_core.output.sections import Caveat, Item, Level, Missing, Plot, Section, Verdict
from trustskin_core.output.table import Table, lines

_WIDTH_IN_FILES = 120


def print_line(text: str = "", style: str = "") -> None:
    """In a file or a pipe a line stays whole, so that it can be searched for."""
    console = _console()
    console.print(Text(printable(text), style), soft_wrap=not console.is_terminal)


def print_json(values: dict[str, Any]) -> None:
    print(json.dumps(values, indent=2, allow_nan=False))


def print_items(items: Iterable[Item], about: Mapping[str, str] | None = None) -> None:
    """Unlike a section, this also prints how to supply anything that is missing."""
    print_sections(
        [Section("", lambda: [str(each) if isinstance(each, Missing) else each for each in items])],
        about,
    )


def print_sections(sections: Sequence[Section], about: Mapping[str, str] | None = None) -> None:
    for name, text in (about or {}).items():
        print_line(f"{name:9}{text}")
    said: set[str] = set()
    for section in sections:
        shown = [
            item.table and item.table() if isinstance(item, Plot) else item
            for item in section.items
        ]
        items = [item for item in shown if item]
        if items and section.title and len(sections) > 1:
            print_line()
            print_line(f"== {section.title} ==", "bold")
        for place, item in enumerate(items):
            # A blank line parts the items, except under a title and within a run of sentences.
            in_run = type(item) is type(items[place - 1]) and not isinstance(item, Table | Verdict)
            if not (in_run if place else section.title):
                print_line()
            _print(item, said)


def _print(item: Item, said: set[str]) -> None:
    """`said` collects the notes that have been printed, so that none is repeated."""
    small: Sequence[str] = ()
    if isinstance(item, Table):
        _print_table(item)
        small = [item.note]
    elif isinstance(item, Verdict):
        if item.title:
            print_line(item.title + "".join(f" ({each.lower()})" for each in item.badges), "bold")
        for sentence in item.sentences:
            print_line(f"- {sentence}")
        small = item.asides
    elif isinstance(item, Caveat):
        print_line(
            f"{item.level.name.capitalize()}: {item.text}",
            "" if item.level is Level.NOTE else "yellow",
        )
    else:
        print_line(str(item))
    for text in small:
        if text and text not in said:
            said.add(text)
            print_line(text, "dim")


def _print_table(table: Table) -> None:
    drawn = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for heading, numeric in zip(table.columns, table.numeric, strict=True):
        drawn.add_column(
            Text(printable(heading)), justify="right" if numeric else "left", overflow="fold"
        )
    rows = [[_parts(*map(printable, lines(cell))) for cell in row] for row in table.rows]
    widths = [max(len(" ".join(cell)) for cell in column) for column in zip(*rows, strict=True)]
    # Too wide a table would otherwise be wrapped in the middle of its intervals.
    between = " " if sum(widths) + 2 * len(widths) <= _console().width + 2 else "\n"
    for row in rows:
        drawn.add_row(*(Text(between.join(cell)) for cell in row))
    print_line(table.title, "bold")
    _console().print(drawn)


def _parts(value: str, *details: str) -> list[str]:
    return [value, f"({', '.join(details)})"] if details else [value]


def printable(text: str) -> str:
    """Labels are users' text, and must not be able to steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in text)


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_FILES
    return console
