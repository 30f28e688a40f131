"""A user's table, as text, with its header found and its columns named by role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.runtime.files import StrPath, existing_file, is_photo
from trustskin_core.runtime.limits import check_rows, check_table_size
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.columns import RATING_ROLES, count_known, find_roles, key
from trustskin_core.tables.formats import HEADER_SEARCH_ROWS, frame_grid, read_grid
from trustskin_core.tables.names import PRINTED_NUMBER
from trustskin_core.tables.openface_folder import read_folder
from trustskin_core.tables.targets import names_target


class TableFile(NamedTuple):
    """A table that is not a file on disk, such as one inside an archive."""

    name: str
    content: bytes


TableSource: TypeAlias = StrPath | pd.DataFrame | TableFile

IN_MEMORY = "The table"
# "none" is not here: it is one of AffectNet's labels.
_NO_VALUE = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "-", "\\N")
_SWITCHES = ("TRUE", "FALSE", "YES", "NO")
_INDEX = r"|Unnamed: 0|index|\.\.\.1"
SUMMARY = r"(grand )?totals?:?|sum|mean|average|median|min|max|sd|std|stdev|count"


@dataclass(frozen=True, eq=False)
class Table:
    """A table as read. `cells` holds text or NaN, indexed by each row's number in the file.

    `columns` has the file's own name for each role's column, and `chosen` the roles that the user
    settled. `file` is None for a table that is not on disk.
    """

    name: str
    cells: pd.DataFrame
    roles: frozenset[str]
    headers: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    chosen: frozenset[str] = frozenset()
    file: Path | None = None

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def others(self) -> list[str]:
        """The columns that have no role."""
        return [name for name in self.cells.columns if name not in self.roles]

    def where(self, keep: np.ndarray) -> Self:
        return replace(self, cells=self.cells[keep])

    def renamed(self, name: str) -> Self:
        return replace(self, name=name)

    def without(self, column: str, *values: str) -> Self:
        """The table with these values of a column emptied."""
        cells = self.cells[column]
        return replace(self, cells=self.cells.assign(**{column: cells.mask(cells.isin(values))}))

    def require(self, role: str) -> None:
        if role not in self:
            if not any(re.search(r"[^\W\d]", header) for header in self.headers or "a"):
                raise InputError(
                    f"{self.name} has no {role} column, and its first line names no columns. If "
                    "it is a data set's own list, give the data set's whole folder and no table. "
                    "Otherwise add a first line that names the columns."
                )
            raise self.lacks(
                f"{role} column",
                f"Name it {role!r}.",
                Remedy("use a column with another name", option="column", value=f"{role}=NAME"),
            )

    def lacks(self, what: str, fix: str, *remedies: Remedy) -> InputError:
        found = examples(self.headers or self.cells.columns, 12)
        return InputError(f"{self.name} has no {what}: its columns are {found}. {fix}", *remedies)

    def refuse(self, column: str, bad: pd.Series, problem: str, *remedies: Remedy) -> None:
        """Stop at the first cell of this column that is `bad`."""
        if bad.any():
            row = bad.idxmax()
            name = self.columns[column] if column in self.chosen else column
            raise InputError(
                f"{self.name}, row {row}, column {name!r}: {self.cells[column][row]!r} {problem}",
                *remedies,
            )

    def numbers(self, column: str) -> pd.Series:
        """A column as floats. Colours and scores stay below 1,000, so a comma is a decimal one."""
        text = self.cells[column]
        numbers = parse_numbers(text)
        self.refuse(column, numbers.isna() & text.notna(), "is not a number.")
        return numbers


def parse_numbers(text: pd.Series) -> pd.Series:
    """Floats, with NaN wherever the text is not a finite number."""
    plain = text.astype(str).str.normalize("NFKC")
    if plain.str.endswith(")").any():
        plain = plain.str.replace(PRINTED_NUMBER, r"\1", regex=True)
    plain = plain.str.replace(",", ".").str.replace("−", "-")
    readable = plain.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
    numbers = plain.where(readable).astype(float)
    return numbers.where(np.isfinite(numbers))


def read_table(
    source: TableSource, roles: Sequence[str], columns: Mapping[str, str] | None = None
) -> Table:
    """Read CSV, TSV, xlsx, Parquet, JSON Lines, a DataFrame or OpenFace's folder.

    `roles` are the columns to look for; a table of two columns with no header is taken to hold
    the first two. `columns` settles a role's column by its name or number.
    """
    name, grid = _grid(source, roles[:2][-1])
    names, body = _split_header(name, grid, roles, columns or {})
    del grid
    if body.empty:
        raise InputError(f"{name} has a header but no rows. Add a row for each image.")
    if _lacks_row_names_title(name, names, body):
        names = ["", *names[:-1]]
    found = find_roles(name, names, roles, columns or {})
    chosen = frozenset(map(str.lower, columns or ()))
    if "image" not in chosen:
        found |= _unnamed_images(names, body, found)
    cells = _named(name, body, names, {at: role for role, at in found.items()})
    own = {role: names[at] or f"column {at + 1}" for role, at in found.items()}
    headers = tuple(filter(None, names))
    file = None if isinstance(source, pd.DataFrame | TableFile) else Path(name).resolve()
    found_roles = frozenset(filterfalse(names_target, found)).difference(RATING_ROLES)
    return Table(name, _without_summary(name, cells), found_roles, headers, own, chosen, file)


def column_choices(source: TableSource) -> list[str]:
    """What `columns` can name, even where `read_table` refuses: headers, or else numbers."""
    name, grid = _grid(source, "label")
    numbers = [str(at + 1) for at in range(grid.shape[1])]
    try:
        names = _split_header(name, grid, ("image", "label"), {})[0]
    except InputError:
        return numbers
    if not (grid.head(HEADER_SEARCH_ROWS) == names).all(axis=1).any():
        return numbers
    pairs = zip(names, numbers, strict=True)
    return [own if own and names.count(own) == 1 else number for own, number in pairs]


def _grid(source: TableSource, value_column: str) -> tuple[str, pd.DataFrame]:
    if isinstance(source, pd.DataFrame):
        check_rows(IN_MEMORY, len(source))
        name, grid = IN_MEMORY, frame_grid(source)
    elif isinstance(source, TableFile):
        name, grid = source.name, read_grid(*source, value_column=value_column)
    elif (path := Path(source).expanduser()).is_dir() and (rows := read_folder(path)) is not None:
        name, grid = str(path), frame_grid(rows)
    else:
        path = existing_file(source, "table")
        check_table_size(path, path.stat().st_size)
        name, grid = str(path), read_grid(str(path), path.read_bytes(), value_column)
    filled = grid != ""
    grid = _rows(grid.loc[:, filled.any(axis=0)], filled.any(axis=1))
    if grid.empty:
        raise InputError(f"{name} is empty. It needs a header and a row for each image.")
    return name, grid


def _rows(grid: pd.DataFrame, keep: pd.Series) -> pd.DataFrame:
    """These rows. A large table is not copied if all are kept."""
    return grid if keep.all() else grid[keep]


def _lacks_row_names_title(table: str, names: list[str], body: pd.DataFrame) -> bool:
    """Whether the header is one cell short, as when R leaves the column of row names untitled."""
    if len(names) < 2 or names[-1] or not all(names[:-1]) or (body.iloc[:, -1] == "").any():
        return False
    first, second = body.iloc[:, 0], body.iloc[:, 1]
    if find_roles(table, names[:1], ["image"], {}):
        return _are_photos(second) and not _are_photos(first)
    counting = first.str.isdecimal().all() and parse_numbers(first).diff().iloc[1:].gt(0).all()
    # Rows that were filtered keep their numbers, which then prove less than a column's place does.
    image = find_roles(table, names, ["image"], {}).get("image") if counting else None
    moved = image is not None and _are_photos(body.iloc[:, image + 1])
    return _are_photos(first) or moved or bool(counting and first.iloc[0] == "1")


def _unnamed_images(names: list[str], body: pd.DataFrame, found: dict[str, int]) -> dict[str, int]:
    """Find an unnamed index column that holds the images' names, and not just row numbers."""
    if "image" in found and _are_photos(body.iloc[:, found["image"]]):
        return {}
    for at, name in enumerate(names):
        if re.fullmatch(_INDEX, name) and at not in found.values():
            column = body.iloc[:, at]
            ids = column.is_unique and not column.str.fullmatch(r"0|[1-9][0-9]*|").all()
            if _are_photos(column) or (ids and at == 0 and "image" not in found):
                return {"image": at}
    return {}


def _are_photos(column: pd.Series) -> bool:
    return any(map(is_photo, column.head(HEADER_SEARCH_ROWS)))


def _without_summary(table: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Drop a spreadsheet's last rows if they are totals or means, which are not faces."""
    if cells.columns.empty:
        return cells
    last = cells["image" if "image" in cells else cells.columns[0]].iloc[1:].tail(6)
    summary = last.str.fullmatch(SUMMARY, case=False)[::-1].cummin()
    rows = summary.index[summary][::-1]
    if len(rows):
        notice(f"{table}: passed over {examples(last[rows])}, at its end, as not about one image.")
    return cells.drop(rows) if len(rows) else cells


def _split_header(
    table: str, grid: pd.DataFrame, roles: Sequence[str], chosen: Mapping[str, str]
) -> tuple[list[str], pd.DataFrame]:
    top = grid.head(HEADER_SEARCH_ROWS).to_numpy().tolist()
    widths = [sum(map(bool, row)) for row in top]
    has_photo = [
        width > 1 and any(map(is_photo, row)) for row, width in zip(top, widths, strict=True)
    ]
    first_data = has_photo.index(True) if any(has_photo) else len(top)
    wanted = {key(name) for name in chosen.values() if not name.isdecimal()}
    known = [count_known(row) + len(wanted & set(map(key, row))) for row in top[:first_data]]
    # One name is a title, unless it stands over the only column beside an unnamed index.
    indexed = [len(row) == 2 and not row[0] and count_known(row) > 0 for row in top]
    wide = [at for at in range(first_data) if widths[at] > 1 or max(widths) == 1 or indexed[at]]
    by_number = bool(chosen) and all(name.isdecimal() for name in chosen.values())
    # With columns chosen by number, a first row that names none that we know is a row of data.
    if by_number and max(known, default=0) == 0:
        first_data, wide = wide[0] if wide and not any(has_photo) else first_data, []
    if wide:
        at = max(wide, key=lambda row: (known[row], widths[row] if not any(known) else 0, -row))
        body = grid.iloc[at + 1 :]
        # Files joined end to end repeat their header.
        differs = pd.Series(False, index=body.index)
        for column, title in zip(body.columns, top[at], strict=True):
            differs |= body[column] != title
        return top[at], _rows(body, differs)
    if any(known) and first_data:
        return top[first_data - 1], grid.iloc[first_data:]
    names = ["image" if is_photo(cell) else "" for cell in top[min(first_data, len(top) - 1)]]
    if not chosen and sorted(names) != ["", "image"]:
        raise InputError(
            f"{table} has no header. Add one.",
            Remedy("name the columns by number instead", option="column", value=f"{roles[1]}=2"),
        )
    spare = "" if chosen else roles[1]
    names = [name or spare or f"column {at + 1}" for at, name in enumerate(names)]
    return names, grid.iloc[first_data:]


def _named(table: str, body: pd.DataFrame, names: list[str], roles: dict[int, str]) -> pd.DataFrame:
    """Name the columns. This empties `body`, so that the table is never in memory twice."""
    columns: dict[str, pd.Series] = {}
    for at, given in enumerate(names):
        column = body.pop(body.columns[0])
        name = roles.get(at, given)
        if at == 0 and re.fullmatch(_INDEX, name):
            continue
        if not name:
            raise InputError(
                f"{table}, row {(column != '').idxmax()}, has a cell under no column name. Name "
                "the column, or put quotes around values that hold the separator."
            )
        while at not in roles and (name in columns or name in roles.values()):
            name = f"table_{name}"
        # An apostrophe before a sign or formula is how exports keep it text in a spreadsheet.
        if column.str.startswith("'").any():
            column = column.str.replace(r"^'([=+\-@])", r"\1", regex=True)
        empty = column.isin(("",) if name == "image" else _NO_VALUE)
        if (
            at not in roles
            and (column == "NA").any()
            and _na_is_a_code(table, name, column[~empty])
        ):
            empty &= column != "NA"
        columns[name] = column.mask(empty) if empty.any() else column
    return pd.DataFrame(columns, index=body.index, copy=False)


def _na_is_a_code(table: str, column: str, others: pd.Series) -> bool:
    """Whether NA is a value here, as it means North America beside EU and AS.

    Among whole words it could be a value or a missing one, so a notice says how it was read.
    """
    values = others.drop_duplicates()
    if parse_numbers(values).notna().all() or values.str.upper().isin(_SWITCHES).all():
        return False
    if values.str.fullmatch("[A-Z]{2,5}").all():
        notice(f"{table}: 'NA' in {column!r} is read as a group. If it is no value, empty it.")
        return True
    notice(f"{table}: 'NA' in {column!r} is read as no value. If it is a group, spell it out.")
    return False
