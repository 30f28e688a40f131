"""A folder for each class, a folder for each split, or both, in either order."""

import re
from collections.abc import Sequence
from itertools import takewhile

import pandas as pd

from trustskin_core.datasets.layouts.layout import Contents, Layout
from trustskin_core.errors import InputError, Message, Remedy, examples
from trustskin_core.tables.names import (
    EMOTIONS,
    SPLITS,
    class_name,
    class_names,
    evaluation_splits,
    split_name,
)

# More folders than this are people, videos or batches, unless --classes says otherwise.
MOST_CLASSES = 30
_CONTAINERS = {"images", "image", "img", "imgs", "photos", "data", "dataset"}
_AROUND_SPLIT = re.compile(r"(.*?)(train(?:ing)?|val(?:idation|id)?|test(?:ing)?)(.*)", re.I)


def read_flat(contents: Contents) -> Layout:
    photos = pd.Index(contents.photos, dtype=str)
    name = "plain photos" if contents.labelled else "photos with no labels"
    return Layout(name, pd.DataFrame(index=photos))


def read(contents: Contents) -> Layout | None:
    photos = pd.Index(contents.photos, dtype=str)
    folders = pd.Series([photo.rpartition("/")[0] for photo in photos], index=photos, dtype=str)
    paths: dict[str, list[str]] = {
        each: each.split("/") if each else [] for each in folders.unique()
    }
    if not paths:
        return None
    levels = zip(*paths.values(), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    plain = evaluation_splits(part for parts in paths.values() for part in parts[shared:])
    if not any(split_name(part) in SPLITS for parts in paths.values() for part in parts):
        plain = evaluation_splits(part for parts in paths.values() for part in parts)
    paths = {folder: [plain.get(part, part) for part in parts] for folder, parts in paths.items()}
    paths = _with_plain_splits(paths, shared)
    known = {*EMOTIONS, *(contents.classes or ())}
    splits = {folder: _split(parts, shared) for folder, parts in paths.items()}
    names = {folder: _class(parts, shared, known) for folder, parts in paths.items()}
    rows = pd.DataFrame({"label": folders.map(names), "split": folders.map(splits)}).astype(str)
    rows = rows.dropna(axis=1, how="all")
    notes: list[str] = []
    if "label" in rows and _are_classes(sorted(rows["label"].dropna().unique()), contents):
        rows["label"] = class_names("The set of folders", rows["label"], contents.classes)
        if not contents.labelled and not known & {*rows["label"].dropna()}:
            notes.append(
                Message(
                    "The folders may be people or batches and not classes.",
                    Remedy("ignore them", option="layout", value="flat"),
                )
            )
    elif "label" in rows:
        if not contents.labelled:
            notes.append("The folders' names do not look like classes, and are kept as `folder`.")
        rows = rows.rename(columns={"label": "folder"})
    if rows.columns.empty:
        return None
    by = [{"label": "class"}.get(column, column) for column in rows if column != "folder"]
    name = f"folders by {' and '.join(by)}" if by else "photos in folders"
    return Layout(name, rows, notes, from_folders=True)


def _with_plain_splits(paths: dict[str, list[str]], shared: int) -> dict[str, list[str]]:
    """Folders that differ only in a split's name, as ck_train and ck_test do, are splits."""
    tops = {parts[shared] for parts in paths.values() if parts[shared:]}
    found = {top: match for top in tops if (match := _AROUND_SPLIT.fullmatch(top))}
    if not 1 < len(found) == len(tops) or len({each.group(1, 3) for each in found.values()}) > 1:
        return paths
    return {
        folder: [found[part][2] if at == shared else part for at, part in enumerate(parts)]
        for folder, parts in paths.items()
    }


def _split(parts: list[str], shared: int) -> str | None:
    """The split that a path names.

    A folder that holds all the photos counts only if no inner folder names a split.
    """
    names = map(split_name, [*parts[shared:], *reversed(parts[:shared])])
    return next((name for name in names if name in SPLITS), None)


def _class(parts: list[str], shared: int, known: set[str]) -> str | None:
    named = {class_name(part) for part in parts} & known
    if len(named) == 1:
        return named.pop()
    own = [
        part
        for part in parts[shared:]
        if split_name(part) not in SPLITS and part.lower() not in _CONTAINERS
    ]
    return "/".join(own) or None


def _are_classes(names: Sequence[str], contents: Contents) -> bool:
    numbers = [name for name in names if name.isdecimal()]
    if contents.classes and (numbers or set(names) & set(contents.classes)):
        return not (numbers and contents.labelled)
    if len(names) > MOST_CLASSES or any("/" in name for name in names):
        return not numbers and 2 * sum(name in EMOTIONS for name in names) > len(names)
    codes = len(numbers) == len(names) and all(int(name) <= MOST_CLASSES for name in names)
    if codes and not contents.labelled and not any(n[0] == "0" and len(n) > 1 for n in names):
        raise InputError(
            f"The photos are in the folders {examples(names, 8)}, and data sets number their "
            "classes differently.",
            Remedy("name them in order from 0", option="classes", value="A,B,…"),
            Remedy("name them by code", option="classes", value="1=A,2=B,…"),
            Remedy("ignore them if they are not classes", option="layout", value="flat"),
        )
    return not numbers
