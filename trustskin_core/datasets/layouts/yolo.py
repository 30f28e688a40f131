"""YOLO: data.yaml names the classes, and labels/STEM.txt has a box for each face in images/."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
import yaml

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, decoded
from trustskin_core.datasets.listing import read_file
from trustskin_core.errors import InputError
from trustskin_core.files import decode_text
from trustskin_core.tables.boxes import box_text
from trustskin_core.tables.names import SPLITS, class_names, split_name
from trustskin_core.tables.table import parse_numbers

_PHOTO = re.compile(r"(.*/|)images/(.+)\.[^./]+", re.IGNORECASE)
_WORDS = ["code", "x", "y", "width", "height"]


def read(contents: Contents) -> Layout | None:
    files = contents.listing.named("data.yaml", "data.yml", "dataset.yaml")
    settings = _settings(contents, files[0]) if files else {}
    if "names" not in settings or not (found := list(_faces(contents))):
        return None
    faces = pd.DataFrame(found).reindex(columns=["image", "face", *_WORDS]).astype(str)
    rows = decoded(faces["code"], _classes(contents, files[0], settings["names"]))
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


def _settings(contents: Contents, file: str) -> dict[str, Any]:
    try:
        # Every value as text, or a class named "no" would become False.
        settings = yaml.load(decode_text(file, read_file(contents.files, file)), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    return settings if isinstance(settings, dict) else {}


def _classes(contents: Contents, file: str, names: object) -> list[str]:
    if isinstance(names, dict):
        names = [names.get(str(code)) for code in range(len(names))]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{file}: `names` must list the classes, numbered from 0.")
    return class_names(f"{file}'s `names`", pd.Series(names, dtype=str), contents.classes).tolist()


def _faces(contents: Contents) -> Iterator[dict[str, str]]:
    label_files = {file.lower(): file for file in contents.listing.other_files}
    for photo in filter(None, map(_PHOTO.fullmatch, contents.listing.photos)):
        if file := label_files.get(f"{photo[1]}labels/{photo[2]}.txt".lower()):
            lines = [words for _, words in contents.lines(file)]
            for face, words in enumerate(lines or [[]]):
                # A longer line is an outline, whose numbers are no box.
                known = zip(_WORDS, words if len(words) in (5, 6) else words[:1], strict=False)
                yield {"image": photo[0], "face": str(face), **dict(known)}


def _split(image: str, settings: dict[str, Any]) -> str | None:
    """By the folder's name, else by the key that points to it. Keys often hold stale paths."""
    folders = image.split("/")[:-1]
    for name in map(split_name, folders[::-1]):
        if name in SPLITS:
            return name
    for name in ("train", "val", "test"):
        own = [part for part in re.split(r"[\\/]+", str(settings.get(name, ""))) if part]
        if len(own) > 1 and own[-2:] == folders[-2:]:
            return split_name(name)
    return None
