"""YOLO: a YAML file or classes.txt names the classes, and STEM.txt has a box for each face."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd
import yaml

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, decoded
from trustskin_core.datasets.listing import read_file
from trustskin_core.errors import InputError, examples
from trustskin_core.files import decode_text
from trustskin_core.progress import notice
from trustskin_core.tables.boxes import box_text
from trustskin_core.tables.names import class_names, split_among, split_name
from trustskin_core.tables.table import parse_numbers

_WORDS = ["code", "x", "y", "width", "height"]
_USUAL_SETTINGS = ("data.yaml", "data.yml", "dataset.yaml")
_NAME_LISTS = ("classes.txt", "classes.names", "obj.names", "_darknet.labels")


def read(contents: Contents) -> Layout | None:
    if not (label_files := _label_files(contents)):
        return None
    classes, settings = _described(contents)
    # Beside a table, the classes given are those of the table's codes.
    if classes is None and not contents.labelled and _has_boxes(contents, label_files):
        classes = contents.classes
        if classes is None:
            notice("Nothing names the classes of the YOLO label files. Add --classes A,B,…")
    if classes is None:
        return None
    faces = pd.DataFrame(_faces(contents, label_files))
    faces = faces.reindex(columns=["image", "face", *_WORDS]).astype(str)
    rows = decoded(faces["code"], classes)
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(faces["code"].isna(), "its label file has no box")
    x, y, width, height = (parse_numbers(faces[name]) for name in _WORDS[1:])
    corners = [x - width / 2, y - height / 2, width.clip(upper=1), height.clip(upper=1)]
    rows = rows.assign(
        image=faces["image"],
        face=faces["face"],
        box=box_text(pd.concat(corners, axis=1)),
        split=[_split(image, settings) for image in faces["image"]],
    )
    return Layout.listed("YOLO", rows)


def _label_files(contents: Contents) -> dict[str, str]:
    """Each photo's, in labels/ for one in images/, or else beside it."""
    texts = {file.lower(): file for file in contents.listing.other_files}
    apart, beside = {}, {}
    for photo in contents.listing.photos if texts else ():
        text = f"/{photo.rpartition('.')[0].lower()}.txt"
        above, images, below = text.rpartition("/images/")
        if images and (file := texts.get(f"{above}/labels/{below}"[1:])):
            apart[photo] = file
        elif file := texts.get(text[1:]):
            beside[photo] = file
    # A text file beside a photo is as often its caption.
    return apart or (beside if _has_boxes(contents, beside) else {})


def _has_boxes(contents: Contents, label_files: dict[str, str]) -> bool:
    first = (read_file(contents.files, file) for file in islice(label_files.values(), 20))
    return any(re.match(rb"[0-9]+([ \t]+[01](\.[0-9]+)?){4}\s", each + b"\n") for each in first)


def _described(contents: Contents) -> tuple[Sequence[str] | None, dict[str, Any]]:
    """The classes in the order of their codes, and the YAML file's settings."""
    others = [file for file in contents.listing.other_files if file.endswith((".yaml", ".yml"))]
    for files in (contents.listing.named(*_USUAL_SETTINGS)[:1], others):
        read = {file: _settings(contents, file) for file in files}
        if named := {file: each["names"] for file, each in read.items() if "names" in each}:
            return _one_order(contents, named), read[next(iter(named))]
    listed = {
        file: [" ".join(words) for _, words in contents.lines(file)]
        for file in contents.listing.named(*_NAME_LISTS)
    }
    return _one_order(contents, listed) if listed else None, {}


def _one_order(contents: Contents, named: Mapping[str, object]) -> list[str]:
    first, *others = (_classes(contents, file, names) for file, names in named.items())
    if any(each != first for each in others):
        raise InputError(
            f"{examples(named)} number the classes differently. Keep only the one that is right."
        )
    return first


def _settings(contents: Contents, file: str) -> dict[str, Any]:
    try:
        # Every value as text, or a class named "no" would become False.
        settings = yaml.load(decode_text(file, read_file(contents.files, file)), yaml.BaseLoader)
    except (yaml.YAMLError, InputError) as error:
        if file not in contents.listing.named(*_USUAL_SETTINGS):
            return {}
        raise InputError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    return settings if isinstance(settings, dict) else {}


def _classes(contents: Contents, file: str, names: object) -> list[str]:
    if isinstance(names, dict):
        names = [names.get(str(code)) for code in range(len(names))]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{file}: `names` must list the classes, numbered from 0.")
    return class_names(f"{file}'s `names`", pd.Series(names, dtype=str), contents.classes).tolist()


def _faces(contents: Contents, label_files: dict[str, str]) -> Iterator[dict[str, str]]:
    for photo, file in label_files.items():
        lines = [words for _, words in contents.lines(file)]
        for face, words in enumerate(lines or [[]]):
            # A longer line is an outline, whose numbers are no box.
            known = zip(_WORDS, words if len(words) in (5, 6) else words[:1], strict=False)
            yield {"image": photo, "face": str(face), **dict(known)}


def _split(image: str, settings: dict[str, Any]) -> str | None:
    """By the folder's name, else by the key that points to it. Keys often hold stale paths."""
    folders = image.split("/")[:-1]
    if named := split_among(folders):
        return named
    for name in ("train", "val", "test"):
        own = [part for part in re.split(r"[\\/]+", str(settings.get(name, ""))) if part]
        if len(own) > 1 and own[-2:] == folders[-2:]:
            return split_name(name)
    return None
