"""AffectNet as first released: training.csv and validation.csv, with a face box for each photo."""

import re

import pandas as pd

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, beside, decoded
from trustskin_core.errors import InputError
from trustskin_core.runtime.files import encoding_of
from trustskin_core.tables.boxes import box_text
from trustskin_core.tables.columns import key
from trustskin_core.tables.join import portable
from trustskin_core.tables.names import EMOTIONS
from trustskin_core.tables.table import SUMMARY, is_photo, parse_numbers

_LISTS = {"training.csv": "train", "validation.csv": "validation"}
_BOX = ("facex", "facey", "facewidth", "faceheight")
_COLUMNS = ("subdirectoryfilepath", *_BOX, "faciallandmarks", "expression", "valence", "arousal")
_NOT_EMOTIONS = ("none", "uncertain", "non-face")
_IMAGES = "Manually_Annotated_Images"


def read(contents: Contents) -> Layout | None:
    parts = []
    for file in contents.listing.named(*_LISTS):
        if (table := _table(contents, file)) is not None:
            parts.append(_rows(contents, file, table))
    return Layout.listed("AffectNet", pd.concat(parts)) if parts else None


def _table(contents: Contents, file: str) -> pd.DataFrame | None:
    """Read AffectNet's list without its landmarks, which would take gigabytes and are not used."""
    with contents.files.open(file) as opened:
        start = opened.read(20_000)
        if (encoding := encoding_of(start)) is None:
            return None
        first = re.split(r"[\r\n]", start.decode(encoding))[0].strip("\ufeff ")
        separator = next((character for character in first if character in ",;\t"), ",")
        cells = [cell.strip('"') for cell in first.split(separator)]
        names = [key(cell) for cell in cells]
        has_header = {_COLUMNS[0], "expression"} <= set(names)
        if not has_header:
            if len(cells) != len(_COLUMNS) or not is_photo(cells[0]):
                return None
            names = list(_COLUMNS)
        opened.seek(0)
        try:
            table = pd.read_csv(
                opened,
                sep=separator,
                header=0 if has_header else None,
                names=names,
                usecols=[name for name in _COLUMNS if name in names and name != "faciallandmarks"],
                dtype=str,
                skipinitialspace=True,
                encoding=encoding.replace("_", "-"),
                encoding_errors="replace",
            ).dropna(subset=[_COLUMNS[0]])
        except ValueError as error:
            raise InputError(f"{file} cannot be read as AffectNet's list: {error}") from None
    # A spreadsheet's row of totals names no photo, and its sum of codes is no label.
    return table[~table[_COLUMNS[0]].str.fullmatch(SUMMARY, case=False)]


def labels_of(codes: pd.Series) -> pd.DataFrame:
    """The label of each of AffectNet's codes. Those that are no emotion are set aside."""
    rows = decoded(codes, (*EMOTIONS, *_NOT_EMOTIONS))
    no_emotion = rows["label"].isin(_NOT_EMOTIONS)
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(no_emotion, "labelled " + rows["label"])
    return rows.assign(label=rows["label"].mask(no_emotion))


def _rows(contents: Contents, file: str, table: pd.DataFrame) -> pd.DataFrame:
    rows = labels_of(table["expression"])
    boxes = table.reindex(columns=_BOX).apply(parse_numbers)
    # Where the annotators saw no face, a box would force one to be measured.
    rows["box"] = box_text(boxes).mask(rows[SET_ASIDE] == "labelled non-face")
    rows["split"] = _LISTS[file.rpartition("/")[2].lower()]
    for column in table.columns.intersection(["valence", "arousal"]):
        # -2 stands for "not rated".
        rows[column] = table[column].where(parse_numbers(table[column]).between(-1, 1))
    rows["image"] = [
        contents.photo(path, _IMAGES.lower()) or beside(file, path)
        for path in portable(table[_COLUMNS[0]])
    ]
    return rows
