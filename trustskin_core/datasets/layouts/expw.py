"""Expression in the Wild: label.lst has a line for each face, and a photo may have several."""

import pandas as pd

from trustskin_core.datasets.layouts.layout import Contents, Layout, decoded
from trustskin_core.errors import InputError
from trustskin_core.tables.boxes import box_text
from trustskin_core.tables.table import parse_numbers

_CLASSES = ("anger", "disgust", "fear", "happy", "sad", "surprise", "neutral")
_COLUMNS = ["face", "top", "left", "right", "bottom", "confidence", "code"]


def read(contents: Contents) -> Layout | None:
    files = contents.named("label.lst")
    if not files:
        return None
    records = []
    for number, words in contents.lines(files[0]):
        name, values = " ".join(words[: -len(_COLUMNS)]), words[-len(_COLUMNS) :]
        if not name or not values[0].isdecimal():
            raise InputError(
                f"{files[0]}, line {number}, is not ExpW's: image, {', '.join(_COLUMNS)}."
            )
        records.append([contents.photo(name, "origin") or f"image/origin/{name}", *values])
    listed = pd.DataFrame(records, columns=["image", *_COLUMNS], dtype=str)
    top, left, right, bottom = (parse_numbers(listed[name]) for name in _COLUMNS[1:5])
    rows = decoded(listed["code"], _CLASSES).assign(
        image=listed["image"],
        face=listed["face"],
        box=box_text(pd.concat([left, top, right - left, bottom - top], axis=1)),
    )
    return Layout.listed("ExpW", rows)
