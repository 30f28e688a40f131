"""The parts of a description, which the terminal, pages, reports and notebooks all draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any, Literal, NamedTuple, Self, TypeVar

from trustskin_core.compute import lazy
from trustskin_core.errors import Message
from trustskin_core.output.style import Figure
from trustskin_core.output.table import Table

Option = TypeVar("Option")
Value = TypeVar("Value")
Colour = Literal["gray", "orange", "red"]


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn only when it is wanted.

    `name` is the stem of its files. `table` stands in for it in the terminal. With an `owner`, a
    page draws it only once for that object.
    """

    name: str
    draw: Callable[[], Figure]
    _: KW_ONLY
    wide: bool = False
    table: Callable[[], Table] | None = None
    owner: object = None


@dataclass(frozen=True)
class Verdict:
    """The sentences that answer a question. `badges` have their colours as values."""

    name: str
    sentences: Sequence[str]
    _: KW_ONLY
    title: str = ""
    badges: Mapping[str, Colour] = field(default_factory=dict)
    asides: Sequence[str] = ()


class Level(IntEnum):
    """An error means that the figures may be wrong, and a warning that the finding may mislead."""

    ERROR, WARNING, NOTE = range(3)


class Caveat(NamedTuple):
    level: Level
    text: str


class Note(Message):
    """Small print."""


class Working(Note):
    """A page shows this in place of a result that is still being computed."""


class Missing(Message):
    """Says how to get what a section lacks. A page shows it, and a report omits the section."""

    work: tuple[str, Mapping[str, Any]] | None = None

    def made_by(self, function: str, **options: Any) -> Self:
        """A page then has a button that calls this public function on the study."""
        self.work = function, options
        return self


@dataclass(frozen=True)
class Faces:
    """Some of the study's `rows`, each with the lines of its caption. Only a page shows them."""

    title: str
    rows: Sequence[int]
    captions: Sequence[Sequence[str]]
    detail: str = ""


@dataclass(frozen=True)
class Links:
    """Links to one `page` of the dashboard. `queries` has each link's query, by its title."""

    title: str
    page: str
    queries: Mapping[str, Mapping[str, list[str]]]


Item = str | Verdict | Caveat | Table | Plot | Faces | Links


class View:
    """What a reader has chosen, by name. A page's view asks with a control instead."""

    def __init__(self, **chosen: Any) -> None:
        self.chosen = {name: value for name, value in chosen.items() if value is not None}

    def one(self, name: str, label: str, options: Mapping[Option, str], default: Option) -> Option:
        return self.chosen.get(name, default)

    def each(
        self, name: str, label: str, options: Mapping[Option, str], default: Option
    ) -> list[Option]:
        """All the options, unless one was chosen. A page shows one at a time."""
        return [self.chosen[name]] if name in self.chosen else list(options)

    def several(self, name: str, label: str, options: Mapping[Option, str]) -> list[Option]:
        """All the options, unless one was chosen. A page lets the reader pick any of them."""
        return [self.chosen[name]] if name in self.chosen else list(options)

    def some(
        self, name: str, label: str, options: Callable[[], dict[str, str]], default: tuple[str, ...]
    ) -> tuple[str, ...]:
        """Any number of the options, which only a page needs to list."""
        return self.chosen.get(name, default)

    def number(self, name: str, label: str, default: float, steps: Sequence[float]) -> float:
        return self.chosen.get(name, default)

    def computed(self, compute: Callable[[], Value]) -> Value:
        """The result of `compute`. A page defers its slow parts, and is drawn again later."""
        return compute()


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    make: Callable[[], Iterable[Item]]

    @lazy
    def items(self) -> list[Item]:
        """All that there is to show."""
        made = (item for item in self.make() if not isinstance(item, Missing | Faces | Links))
        return [item for item in made if not isinstance(item, Table) or item.rows]


def sections_of(
    parts: Mapping[str, Callable[[Any, View], Iterable[Item]]], result: object, view: View
) -> list[Section]:
    """A question's `SECTIONS`, for this result."""
    return [Section(title, partial(make, result, view)) for title, make in parts.items()]


def warning_if(serious: object, text: str) -> Caveat:
    return Caveat(Level.WARNING if serious else Level.NOTE, text)
