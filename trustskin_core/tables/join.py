"""Matching a table's rows to a study's images, however the table spells their paths."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.runtime.files import is_photo
from trustskin_core.tables.names import SPLITS, split_name
from trustskin_core.tables.table import Table

UNMATCHED = -1
_ABSOLUTE = re.compile(r"/|~/|\w+:/")
# RAF-DB's crop of NAME.jpg is NAME_aligned.jpg, and Roboflow's copy is NAME_jpg.rf.DIGEST.jpg.
_ALIGNED = re.compile(r"_aligned(?=\.\w+$|$)")
_ROBOFLOW = re.compile(r"_(jpe?g|png|bmp|webp)\.rf\.[0-9A-Za-z]{20,32}\.\w+$", re.IGNORECASE)
# Label Studio puts eight random hexadecimal digits before an upload's name. Outside its folder
# `upload`, eight digits with no letter are more likely a date.
_UPLOAD = re.compile(r"(?:(?:.*/)?upload/(?:[0-9]+/)?|(?![0-9]{8}))[0-9a-f]{8}-([^/]+)")


@dataclass(frozen=True, eq=False)
class Join:
    """The table's rows that match an image, one for each, and what became of the other rows."""

    table: str
    rows: np.ndarray
    images: np.ndarray
    unmatched: pd.Series
    duplicates: list[str]
    images_without_row: list[str]
    of_each_row: np.ndarray

    def report(self) -> str:
        parts = [f"{counted(len(self.rows), 'row')} matched"]
        for what, which in (
            ("unmatched", self.unmatched.tolist()),
            ("duplicate", self.duplicates),
        ):
            parts.append(f"{len(which):,} {what}" + (f" ({examples(which)})" if which else ""))
        if self.images_without_row:
            lacking = self.images_without_row
            parts.append(f"no row for {counted(len(lacking), 'image')} ({examples(lacking)})")
        return f"{self.table}: {', '.join(parts)}."


def portable(paths: pd.Series) -> pd.Series:
    """Paths with forward slashes and no leading `./`."""
    return paths.str.replace(r"[\\/]+", "/", regex=True).str.replace(r"^(\./)+", "", regex=True)


def photo_numbers(table: Table) -> pd.Series:
    """A number for each row, which rows share if they spell their image and split alike."""
    spellings = table.cells.reindex(columns=["image", "split"]).astype(str).fillna("")
    return spellings.groupby(["image", "split"], sort=False).ngroup()


def join(
    table: Table,
    values: pd.DataFrame,
    images: Sequence[str],
    splits: Sequence[str | None],
    split: str | None = None,
    *,
    missing: Collection[int] = (),
) -> Join:
    """Match by the longest run of path parts that a row and an image end with.

    `values` are what will be taken from each row: rows for one image must agree on them.
    With `split`, only that split's rows and images are matched. Where a path fits several images,
    those at the positions `missing` give way, since a photo that moves leaves one behind.
    """
    table.require("image")
    paths = portable(table.cells["image"].fillna(""))
    row_splits = pd.Series(None, index=paths.index, dtype=object)
    if "split" in table:
        row_splits = table.cells["split"].map(split_name, na_action="ignore")
    wanted = np.ones(len(paths), dtype=bool)
    if split is not None:
        wanted = np.array([_may_be_in(split, *row) for row in zip(paths, row_splits, strict=True)])
        row_splits = row_splits.astype(object).fillna(split)

    found = pd.Index(images).get_indexer(pd.Index(paths))
    loose = np.flatnonzero((found == UNMATCHED) & wanted)
    if len(loose):
        finder = _Finder(table.name, images, splits, missing)
        found[loose] = [
            finder.find(path, own)
            for path, own in zip(paths.iloc[loose], row_splits.iloc[loose], strict=True)
        ]
        _check_one_split(table, paths.iloc[loose], found[loose], images)
    _prefer_crops(found, images, splits)
    for of_path, of_image in _RENAMINGS:
        loose = np.flatnonzero((found == UNMATCHED) & wanted)
        renamed = list(map(of_path, paths.iloc[loose]))
        if not any(renamed) or (
            renamed == paths.iloc[loose].tolist() and list(map(of_image, images)) == list(images)
        ):
            continue
        finder = _Finder(table.name, images, splits, missing, of_image)
        again = list(map(finder.find, renamed, row_splits.iloc[loose]))
        # An image that already has a row under its own name cannot match another row.
        found[loose] = np.where(np.isin(again, found), UNMATCHED, again)
    in_scope = np.ones(len(images), dtype=bool)
    if split is not None:
        in_scope = np.array([_may_be_in(split, *each) for each in zip(images, splits, strict=True)])
    matched = np.flatnonzero(wanted & (found != UNMATCHED) & in_scope[found])
    if not len(matched):
        raise InputError(
            f"No row of {table.name} names an image of the study"
            + (f" in the split {split!r}" if split else "")
            + f". The table has {examples(paths, 2)}; the study has {examples(images, 2)}. "
            "Check the table.",
            Remedy("take the images from another column", option="column", value="image=NAME"),
        )
    repeated = repeated_rows(table, values.iloc[matched], found[matched])
    kept = matched[~repeated]
    of_each_row = np.full(len(found), UNMATCHED)
    of_each_row[matched] = found[matched]
    in_scope[found[kept]] = False
    return Join(
        table.name,
        kept,
        found[kept],
        paths[wanted & (found == UNMATCHED)],
        paths.iloc[matched[repeated]].tolist(),
        [images[at] for at in np.flatnonzero(in_scope).tolist()],
        of_each_row,
    )


def _original(path: str) -> str:
    return _ROBOFLOW.sub(r".\1", _ALIGNED.sub("", path))


def _from_address(path: str) -> str:
    """The file that a web address serves, such as Label Studio's /data/local-files/?d=a%20b.jpg."""
    return unquote(path.rpartition("?d=")[2].partition("?")[0])


def _uploaded(path: str) -> str:
    """The name that an upload to Label Studio had, or nothing if this is no such path."""
    upload = _UPLOAD.fullmatch(_from_address(path))
    return upload[1] if upload else ""


def _as_uploaded(image: str) -> str:
    """Label Studio keeps only a name's letters, digits, dashes, dots and underscores."""
    return re.sub(r"[^-\w./]", "", unicodedata.normalize("NFC", image).replace(" ", "_"))


# Ways to rewrite a row's path and the study's, tried in turn for rows that match no image.
_RENAMINGS: tuple[tuple[Callable[[str], str], Callable[[str], str]], ...] = (
    (_from_address, str),
    (str, _original),
    (_original, str),
    (_uploaded, _as_uploaded),
)


def _prefer_crops(found: np.ndarray, images: Sequence[str], splits: Sequence[str | None]) -> None:
    """Where RAF-DB has a photo both whole and aligned, only the crop is in a split and labelled."""
    crops = {
        _ALIGNED.sub("", image).replace("aligned/", "original/"): at
        for at, image in enumerate(images)
        if "_aligned." in image and isinstance(splits[at], str)
    }
    taken = set(found.tolist()) if crops else set()
    for row, at in enumerate(found.tolist() if crops else ()):
        if at != UNMATCHED and not isinstance(splits[at], str):
            crop = crops.get(images[at], at)
            found[row] = at if crop in taken else crop


def repeated_rows(table: Table, values: pd.DataFrame, keys: np.ndarray) -> np.ndarray:
    """Which rows only repeat an earlier one. Rows that share a key but disagree are an error."""
    keyed = values.set_axis(range(values.shape[1]), axis=1).assign(key=keys)
    repeated = keyed["key"].duplicated().to_numpy()
    if repeated.any():
        conflicts = repeated & ~keyed.duplicated().to_numpy()
        if conflicts.any():
            rows = keyed.index[keys == keys[conflicts.argmax()]]
            differing = values.columns[values.loc[rows].nunique(dropna=False).to_numpy() > 1]
            columns = [name for name in differing.unique() if name in table.cells]
            raise InputError(
                f"{table.name}: rows {', '.join(map(str, rows[:6]))} are all about "
                f"{examples(table.cells['image'][rows].unique())} and disagree "
                f"{f'on {examples(columns)} ' if columns else ''}"
                f"({counted(int(conflicts.sum()), 'such conflict')} in all). Keep one row for each "
                "image. Several people's ratings of skin tone need the columns 'rater' and 'monk'.",
                Remedy("read only the rows of one split", option="split"),
                Remedy("add ratings", command="labels"),
            )
    return repeated


def _check_one_split(
    table: Table, paths: pd.Series, found: np.ndarray, images: Sequence[str]
) -> None:
    """Refuse rows of several splits, such as `train/1.jpg` and `test/2.jpg`, for one folder."""
    named: dict[str, str] = {}
    for path, at in zip(paths, found.tolist(), strict=True):
        if at != UNMATCHED:
            above = _parts(path)[: -len(_parts(images[at]))]
            if above and split_name(above[-1]) in SPLITS:
                named.setdefault(split_name(above[-1]), path)
    if len(named) > 1:
        raise InputError(
            f"{table.name} has rows of several splits ({examples(named.values())}), but the photos "
            "are not in folders by split. If the photos of all the splits are there, take the "
            "folders out of the table's paths.",
            Remedy("say which split the photos are", option="split"),
        )


def _parts(path: str) -> list[str]:
    return unicodedata.normalize("NFC", path).casefold().split("/")


def _may_be_in(split: str, path: str, own: object) -> bool:
    """Whether a row may be in this split. If it states none, the folders in its path decide."""
    if isinstance(own, str):
        return own == split
    folders = {split_name(part) for part in _parts(path)[:-1]}
    return split in folders or not folders & set(SPLITS)


class _Finder:
    def __init__(
        self,
        table: str,
        images: Sequence[str],
        splits: Sequence[str | None],
        missing: Collection[int],
        renamed: Callable[[str], str] = str,
    ) -> None:
        self._table, self._images, self._splits = table, images, splits
        self._missing = set(missing)
        self._ending_with: dict[str, list[int]] = defaultdict(list)
        self._whole: dict[str, list[int]] = defaultdict(list)
        for at, image in enumerate(images):
            *folders, name = _parts(renamed(image))
            for ending in (name, name.rpartition(".")[0]) if is_photo(name) else (name,):
                self._whole["/".join([*folders, ending])].append(at)
                for depth in range(len(folders) + 1):
                    self._ending_with["/".join([*folders[depth:], ending])].append(at)

    def find(self, path: str, split: object) -> int:
        parts = _parts(path)
        candidates = self._ending_with.get("/".join(parts), [])
        for depth in range(1, len(parts)):
            candidates = candidates or self._whole.get("/".join(parts[depth:]), [])
        if not candidates and _ABSOLUTE.match(path):
            candidates = self._below_another_root(parts)
        if len(candidates) > 1 and isinstance(split, str):
            candidates = [
                at for at in candidates if _may_be_in(split, self._images[at], self._splits[at])
            ]
        candidates = [at for at in candidates if at not in self._missing] or candidates
        if len(candidates) > 1:
            could_be = examples(self._images[at] for at in candidates)
            raise InputError(
                f"{self._table}: {path!r} could be {could_be}. Give its folder in the table.",
                Remedy("say which split the table is about", option="split"),
            )
        return candidates[0] if candidates else UNMATCHED

    def _below_another_root(self, parts: list[str]) -> list[int]:
        """Match a path that begins elsewhere. Its name, a folder and any split must all agree."""
        split = next((name for name in map(split_name, parts[-2::-1]) if name in SPLITS), None)
        for depth in range(1, len(parts) - 1):
            if found := self._ending_with.get("/".join(parts[depth:])):
                return [
                    at for at in found if not split or _may_be_in(split, self._images[at], None)
                ]
        return []
