"""Face boxes from a table, which say which face of a photo a row is about."""

import pandas as pd

from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.tables.columns import key
from trustskin_core.tables.table import Table

BOX_ROLES = ("face_x", "face_y", "face_width", "face_height")
_PREFIXES = ("face", "box", "bbox", "facebox", "")
_BY_SIZE = ("x y width height", "x y w h", "left top width height")
_BY_CORNERS = ("left top right bottom", "x1 y1 x2 y2", "x0 y0 x1 y1", "xmin ymin xmax ymax")


def read_boxes(table: Table) -> tuple[pd.Series, tuple[str, ...]]:
    """Each row's box as `box_text` gives it, and the columns that they came from."""
    columns, by_corners = _box_columns(table)
    if not columns:
        return pd.Series(index=table.cells.index, dtype=str), ()
    _refuse_thousands(table, columns)
    x, y, width, height = (table.numbers(name) for name in columns)
    if by_corners:
        width, height = width - x, height - y
    return box_text(pd.concat([x, y, width, height], axis=1)), columns


def _refuse_thousands(table: Table, columns: tuple[str, ...]) -> None:
    """Refuse a number like 1.250, unless another cell shows that its mark is the decimal one."""
    cells = pd.concat([table.cells[name] for name in columns]).dropna()
    for mark in ",.":
        grouped = rf"[1-9][0-9]?[{mark}][0-9]{{3}}"
        if cells[cells.str.contains(mark, regex=False)].str.fullmatch(grouped).all():
            for name in columns:
                table.refuse(
                    name,
                    table.cells[name].str.fullmatch(grouped),
                    "may be a fraction or thousands. Save the boxes with no thousands separator.",
                )


def box_text(boxes: pd.DataFrame) -> pd.Series:
    """From four columns to "x y width height", in pixels or in fractions of the photo.

    Lists mark a photo that has no box with empty cells, zeros or -1, all of which give NaN.
    """
    usable = boxes.notna().all(axis=1) & (boxes.iloc[:, 2:] > 0).all(axis=1)
    text = ["{:g} {:g} {:g} {:g}".format(*box) for box in boxes.to_numpy(dtype=float).tolist()]
    return pd.Series(text, index=boxes.index, dtype=str).where(usable)


def _box_columns(table: Table) -> tuple[tuple[str, ...], bool]:
    if all(role in table for role in BOX_ROLES):
        return BOX_ROLES, False
    columns = {key(name): name for name in table.cells.columns}
    for prefix in _PREFIXES:
        for names in (*_BY_SIZE, *_BY_CORNERS):
            keys = [prefix + name for name in names.split()]
            if all(each in columns for each in keys):
                return tuple(columns[each] for each in keys), names in _BY_CORNERS
    lacking = [role for role in BOX_ROLES if role not in table]
    if len(lacking) < len(BOX_ROLES):
        raise InputError(
            f"{table.name} has only part of a face box. Add {examples(lacking)}, or rename "
            "the part if it is not a box.",
            Remedy(
                "use a column that has another name", option="column", value=f"{lacking[0]}=NAME"
            ),
        )
    return (), False
