"""What every result can do in a notebook, given its sections."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

import pandas as pd

from trustskin_core.errors import unknown
from trustskin_core.output.markup import templates
from trustskin_core.output.sections import Item, Plot, Section, Verdict
from trustskin_core.output.style import Figure
from trustskin_core.output.table import Table
from trustskin_core.output.table_files import as_frame, file_stems

_LONGEST_REPR = 240

Part = TypeVar("Part", Table, Plot)


class Shown:
    """A result with a short repr, an HTML display, and its tables and figures by name."""

    @property
    def sections(self) -> list[Section]:
        """The sentences, tables and plots that every output draws."""
        return [Section("", self._items)]

    def _items(self) -> Iterable[Item]:
        raise NotImplementedError

    @property
    def tables(self) -> dict[str, Table]:
        """By the stem of their file names."""
        return self._named(Table)

    @property
    def plots(self) -> dict[str, Plot]:
        return self._named(Plot)

    @property
    def figures(self) -> Mapping[str, Figure]:
        """The Plotly figures by name. Each is drawn when it is asked for."""
        return _Figures(self.plots)

    def to_frame(self, table: str | None = None) -> pd.DataFrame:
        """One of `tables` with every digit, by default the first."""
        tables = self.tables
        if table is not None and table not in tables:
            raise unknown("table", table, tables)
        return as_frame(tables[table or next(iter(tables))]) if tables else pd.DataFrame()

    def _named(self, kind: type[Part]) -> dict[str, Part]:
        found = [item for each in self.sections for item in each.items if isinstance(item, kind)]
        return dict(zip(file_stems(item.name for item in found), found, strict=True))

    def _summary(self) -> str:
        said = (item for each in self.sections for item in each.items if isinstance(item, Verdict))
        return next((" ".join(item.sentences) for item in said), ", ".join(self.tables))

    def __repr__(self) -> str:
        summary = textwrap.shorten(self._summary(), _LONGEST_REPR, placeholder=" …")
        return f"<{type(self).__name__}: {summary}>"

    def _repr_html_(self) -> str:
        return templates().get_template("notebook.html").render(sections=self.sections)


class _Figures(Mapping[str, Figure]):
    def __init__(self, plots: Mapping[str, Plot]) -> None:
        self._plots = plots

    def __getitem__(self, name: str) -> Figure:
        return self._plots[name].draw()

    def __iter__(self) -> Iterator[str]:
        return iter(self._plots)

    def __len__(self) -> int:
        return len(self._plots)

    def __repr__(self) -> str:
        return f"<figures: {', '.join(self)}>"
