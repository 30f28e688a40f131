"""AffectNet's three releases: the original, the one with 8 labels, and AffectNet+."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, beside, decoded
from trustskin_core.errors import InputError
from trustskin_core.runtime.files import encoding_of, is_photo
from trustskin_core.tables.boxes import box_text
from trustskin_core.tables.columns import key
from trustskin_core.tables.join import portable
from trustskin_core.tables.names import EMOTIONS, split_among
from trustskin_core.tables.table import SUMMARY, parse_numbers
from trustskin_core.tables.targets import CONTINUOUS

_LISTS = {"training.csv": "train", "validation.csv": "validation"}
_BOX = ("facex", "facey", "facewidth", "faceheight")
_COLUMNS = ("subdirectoryfilepath", *_BOX, "faciallandmarks", "expression", "valence", "arousal")
_NOT_EMOTIONS = ("none", "uncertain", "non-face")
_ARRAY = re.compile(r"(.*/|)annotations/([^/]+)_exp\.npy", re.IGNORECASE)
_JSON = re.compile(r"(.*/|)annotations/([^/]+)\.json", re.IGNORECASE)
_FILES_TO_TRY = 20


def read_original(contents: Contents) -> Layout | None:
    """The first release has training.csv and validation.csv, with a face box for each photo."""
    parts = []
    for file in contents.named(*_LISTS):
        if (table := _table(contents, file)) is not None:
            parts.append(_rows(contents, file, table))
    return Layout.listed("AffectNet", pd.concat(parts)) if parts else None


def read_arrays(contents: Contents) -> Layout | None:
    """The 8-label release has images/N.jpg beside annotations/N_exp.npy, for each split.

    N_val.npy and N_aro.npy hold the valence and the arousal.
    """
    files = list(filter(None, map(_ARRAY.fullmatch, contents.other_files)))
    if not files:
        return None
    codes = pd.Series([_array_code(contents, file[0]) for file in files], dtype=str)
    rows = _annotated(contents, files, codes, decoded(codes, EMOTIONS))
    present = {file.lower(): file for file in contents.other_files}
    for target in CONTINUOUS:
        own = [present.get(f"{file[0][:-7]}{target[:3]}.npy".lower()) for file in files]
        rows[target] = _rated(pd.Series([each and _array_code(contents, each) for each in own]))
    return Layout.listed("AffectNet, 8 labels", rows)


def read_plus(contents: Contents) -> Layout | None:
    """AffectNet+ has images/N.jpg beside annotations/N.json, whose `human-label` is the code."""
    # The labels of the other half are a model's, and would make the audit compare two models.
    by_people = [file for file in contents.other_files if not _is_model_labelled(file)]
    files = list(filter(None, map(_JSON.fullmatch, by_people)))
    if not any(_json_cells(contents, file[0])[0] for file in files[:_FILES_TO_TRY]):
        return None
    cells = pd.DataFrame([_json_cells(contents, file[0]) for file in files], dtype=str)
    rows = _annotated(contents, files, cells[0], _labels(cells[0]))
    for at, target in enumerate(CONTINUOUS, 1):
        rows[target] = _rated(cells[at])
    others = pd.DataFrame({"image": list(filter(_is_model_labelled, contents.photos))})
    others[SET_ASIDE] = "not labelled by a person"
    return Layout.listed("AffectNet+", pd.concat([rows, others]))


def _annotated(
    contents: Contents, files: list[re.Match[str]], codes: pd.Series, rows: pd.DataFrame
) -> pd.DataFrame:
    """Add the photo and the split to the rows that were read from these annotation files."""
    # The same N is a different photo in each split, so only the folder beside it is searched.
    photos = {photo.rpartition(".")[0].lower(): photo for photo in contents.photos}
    stems = [f"{file[1]}images/{file[2]}" for file in files]
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(codes.isna(), "its annotation cannot be read")
    return rows.assign(
        image=[photos.get(stem.lower(), f"{stem}.jpg") for stem in stems],
        split=[split_among((file[1] or contents.source.path.stem).split("/")) for file in files],
    )


def _array_code(contents: Contents, file: str) -> str | None:
    try:
        with contents.source.open(file) as opened:
            value = np.load(opened, allow_pickle=False).item()
    except (OSError, ValueError, EOFError, AttributeError):
        return None
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _is_model_labelled(file: str) -> bool:
    return "no_human_annotated/" in file.lower()


def _json_cells(contents: Contents, file: str) -> list[str | None]:
    """The code, the valence and the arousal. The last two lie under `meta-data`."""
    found: dict[str, Any] = {}
    try:
        found = {key(name): value for name, value in json.loads(contents.read(file)).items()}
        found |= {key(name): value for name, value in found.get("metadata", {}).items()}
    except (OSError, ValueError, AttributeError, RecursionError):
        pass
    cells = map(found.get, ("humanlabel", *CONTINUOUS))
    return [None if cell is None else str(cell) for cell in cells]


def _rated(text: pd.Series) -> pd.Series:
    """Valence or arousal, without the -2 that stands for "not rated"."""
    return text.astype(str).where(parse_numbers(text).between(-1, 1))


def _table(contents: Contents, file: str) -> pd.DataFrame | None:
    """Read AffectNet's list without its landmarks, which would take gigabytes and are not used."""
    with contents.source.open(file) as opened:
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


def _labels(codes: pd.Series) -> pd.DataFrame:
    """The label of each of AffectNet's codes. Those that are no emotion are set aside."""
    rows = decoded(codes, (*EMOTIONS, *_NOT_EMOTIONS))
    no_emotion = rows["label"].isin(_NOT_EMOTIONS)
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(no_emotion, "labelled " + rows["label"])
    return rows.assign(label=rows["label"].mask(no_emotion))


def _rows(contents: Contents, file: str, table: pd.DataFrame) -> pd.DataFrame:
    rows = _labels(table["expression"])
    boxes = table.reindex(columns=_BOX).apply(parse_numbers)
    # Where the annotators saw no face, a box would force one to be measured.
    rows["box"] = box_text(boxes).mask(rows[SET_ASIDE] == "labelled non-face")
    rows["split"] = _LISTS[file.rpartition("/")[2].lower()]
    for column in table.columns.intersection(CONTINUOUS):
        rows[column] = _rated(table[column])
    rows["image"] = [
        contents.photo(path, "manually_annotated_images") or beside(file, path)
        for path in portable(table[_COLUMNS[0]])
    ]
    return rows
