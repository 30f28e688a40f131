"""A table of results. The terminal, the dashboard, the report and the exports all draw these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trustskin_core.output.units import points_number, points_range
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.intervals import Interval

THIN_CELL = 10
UNDEFINED = "–"
# The `form` of a difference between two rates.
POINTS = "points"


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, and the faces behind it. `signed` marks a change."""

    value: float | None
    ci: Interval | None = None
    n: int | None = None
    signed: bool = False
    form: str = ".3f"


@dataclass(frozen=True)
class PValue:
    value: float | None


@dataclass(frozen=True)
class Share:
    """`value` faces out of `n`. The cell shows the count, and is shaded by the share.

    If the counts are estimates, `worth` is the effective size, by which the cell is faded.
    """

    value: int
    n: int
    worth: int | None = None


Cell = str | int | float | Estimate | PValue | Share | None


@dataclass(frozen=True)
class Table:
    """`name` is the stem of its exported files. The first column names the rows."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        return [
            any(not isinstance(row[at], str | None) for row in self.rows)
            for at in range(len(self.columns))
        ]

    @property
    def is_matrix(self) -> bool:
        return any(isinstance(cell, Share) for row in self.rows for cell in row)

    def without_empty_columns(self) -> Self:
        filled = [
            at
            for at in range(len(self.columns))
            if not at or any(value_of(row[at]) not in (None, "") for row in self.rows)
        ]
        columns, *rows = ([row[at] for at in filled] for row in (self.columns, *self.rows))
        return replace(self, columns=list(map(str, columns)), rows=rows)

    def transposed(self, corner: str) -> Self:
        (_, *names), *rows = zip(self.columns, *self.rows, strict=True)
        return replace(self, columns=[corner, *map(str, names)], rows=rows)


def percent(rate: float | None, ci: Interval | None = None, n: int | None = None) -> Estimate:
    return Estimate(rate, ci, n, form=".1%")


def points(
    difference: float | None,
    ci: Interval | None = None,
    n: int | None = None,
    *,
    signed: bool = False,
) -> Estimate:
    return Estimate(difference, ci, n, signed, POINTS)


def value_of(cell: Cell) -> str | int | float | None:
    """None where the cell is undefined."""
    if isinstance(cell, Share):
        return cell.value if cell.n else None
    value = cell.value if isinstance(cell, Estimate | PValue) else cell
    return None if isinstance(value, float) and np.isnan(value) else value


def is_thin(cell: Cell) -> bool:
    if isinstance(cell, Share) and cell.worth is not None:
        return cell.worth < THIN_CELL
    return isinstance(cell, Estimate | Share) and cell.n is not None and cell.n < THIN_CELL


def lines(cell: Cell) -> list[str]:
    """What a reader sees: the figure, then its details.

    >>> lines(Estimate(0.5, (0.25, 0.75), 1200)), lines(PValue(0.04995)), lines(Estimate(None))
    (['0.500', '0.250–0.750', 'n = 1,200'], ['0.049'], ['–'])
    >>> lines(points(0.029, (-0.016, 0.041), signed=True)), lines(percent(0.5, (0.25, 0.75)))
    (['+2.9 pts', '−1.6 to +4.1'], ['50.0%', '25.0%–75.0%'])
    """
    value = value_of(cell)
    if value is None:
        return [UNDEFINED]
    if isinstance(value, str):
        return [value]
    if isinstance(cell, PValue):
        return [p_text(value).removeprefix("p ").removeprefix("= ")]
    if not isinstance(cell, Estimate):
        return [f"{value:.3f}" if isinstance(value, float) else f"{value:,}"]
    if cell.form == POINTS:
        shown = [f"{points_number(value, signed=cell.signed)} pts"]
        shown += [] if cell.ci is None else [points_range(cell.ci, signed=cell.signed)]
    else:
        form, between = (f"+{cell.form}", " to ") if cell.signed else (cell.form, "–")
        shown = [format(value, form)]
        if cell.ci is not None:
            shown.append(between.join(format(bound, form) for bound in cell.ci))
    return shown if cell.n is None else [*shown, f"n = {cell.n:,}"]


def p_text(p_value: float) -> str:
    """A p-value that is never rounded across the 0.05 line, nor to 0.

    >>> p_text(0.04995), p_text(1 / 1001), p_text(0.4)
    ('p = 0.049', 'p = 0.001', 'p = 0.400')
    """
    shown = min(p_value, ALPHA - 0.001) if p_value < ALPHA else p_value
    return "p < 0.001" if shown < 0.0005 else f"p = {shown:.3f}"
