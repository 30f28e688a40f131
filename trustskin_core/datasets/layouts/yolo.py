"""YOLO: a YAML file or classes.txt names the classes, and STEM.txt has a line for each face.

A line is a class and then a box, a box with keypoints (pose), or the corners of a polygon.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import yaml

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, decoded
from trustskin_core.errors import InputError, Message, Remedy, examples
from trustskin_core.runtime.files import decode_text
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.boxes import box_text
from trustskin_core.tables.names import class_names, split_among, split_name

_BOX = ["left", "top", "width", "height"]
# A box may be followed by a confidence. Any longer line has keypoints or is a polygon.
_MOST_NUMBERS_OF_A_BOX = 5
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
            notice(
                Message(
                    "Nothing names the classes of the YOLO label files.",
                    Remedy("name them", option="classes", value="A,B,…"),
                )
            )
    if classes is None:
        return None
    faces = _faces(contents, label_files, pose="kpt_shape" in settings)
    codes, boxes = faces["code"].astype(str), box_text(faces[_BOX])
    rows = decoded(codes, classes)
    # Without its box, a label could land on another person in the photo.
    unplaced = boxes.isna() & rows["label"].notna()
    rows["label"] = rows["label"].mask(unplaced)
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(unplaced, "its box cannot be read")
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(codes.isna(), "its label file has no box")
    rows = rows.assign(
        image=faces["image"],
        face=faces["face"],
        box=boxes,
        split=[_split(image, settings) for image in faces["image"]],
    )
    return Layout.listed("YOLO", rows)


def _label_files(contents: Contents) -> dict[str, str]:
    """Each photo's label file: in labels/ for a photo in images/, or else beside the photo."""
    texts = {file.lower(): file for file in contents.other_files}
    apart, beside = {}, {}
    for photo in contents.photos if texts else ():
        text = f"/{photo.rpartition('.')[0].lower()}.txt"
        above, images, below = text.rpartition("/images/")
        if images and (file := texts.get(f"{above}/labels/{below}"[1:])):
            apart[photo] = file
        elif file := texts.get(text[1:]):
            beside[photo] = file
    # A text file beside a photo may be a caption, so its content is checked.
    return apart or (beside if _has_boxes(contents, beside) else {})


def _has_boxes(contents: Contents, label_files: dict[str, str]) -> bool:
    first = (contents.read(file) for file in islice(label_files.values(), 20))
    return any(re.match(rb"[0-9]+([ \t]+[01](\.[0-9]+)?){4}\s", each + b"\n") for each in first)


def _described(contents: Contents) -> tuple[Sequence[str] | None, dict[str, Any]]:
    """The classes in the order of their codes, and the YAML file's settings."""
    others = [file for file in contents.other_files if file.endswith((".yaml", ".yml"))]
    for files in (contents.named(*_USUAL_SETTINGS)[:1], others):
        read = {file: _settings(contents, file) for file in files}
        if named := {file: each["names"] for file, each in read.items() if "names" in each}:
            return _one_order(contents, named), read[next(iter(named))]
    listed = {
        file: [" ".join(words) for _, words in contents.lines(file)]
        for file in contents.named(*_NAME_LISTS)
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
        # Read every value as text, or a class named "no" would become False.
        settings = yaml.load(decode_text(file, contents.read(file)), yaml.BaseLoader)
    except (yaml.YAMLError, InputError) as error:
        if file not in contents.named(*_USUAL_SETTINGS):
            return {}
        raise InputError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    return settings if isinstance(settings, dict) else {}


def _classes(contents: Contents, file: str, names: object) -> list[str]:
    if isinstance(names, dict):
        names = [names.get(str(code)) for code in range(len(names))]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{file}: `names` must list the classes, numbered from 0.")
    return class_names(f"{file}'s `names`", pd.Series(names, dtype=str), contents.classes).tolist()


def _faces(contents: Contents, label_files: dict[str, str], *, pose: bool) -> pd.DataFrame:
    faces, numbers = [], []
    for photo, file in label_files.items():
        lines = [words for _, words in contents.lines(file)]
        for face, words in enumerate(lines or [[]]):
            faces.append((photo, face, words[0] if words else None))
            numbers.append(_numbers(words[1:]))
    longer = [each for each in numbers if len(each) > _MOST_NUMBERS_OF_A_BOX]
    pose = pose or 2 * sum(map(_has_keypoints, longer)) > len(longer)
    boxes = pd.DataFrame([_box(each, pose=pose) for each in numbers], columns=_BOX)
    return pd.DataFrame(faces, columns=["image", "face", "code"]).join(boxes)


def _numbers(words: list[str]) -> list[float]:
    try:
        numbers = [float(word.replace(",", ".")) for word in words]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _has_keypoints(numbers: list[float]) -> bool:
    """Tell keypoints from a polygon's corners. Keypoints lie in the box, or have a visibility."""
    centre, size, rest = np.array(numbers[:2]), np.array(numbers[2:4]), np.array(numbers[4:])
    if len(rest) % 3 == 0 and np.isin(rest[2::3], (0, 1, 2)).all():
        return True
    points = rest[: len(rest) // 2 * 2].reshape(-1, 2)
    # A keypoint that is not marked is at 0 or -1.
    return bool((np.abs(points[(points > 0).any(axis=1)] - centre) <= size / 2).all())


def _box(numbers: list[float], *, pose: bool) -> tuple[float, ...]:
    if len(numbers) < len(_BOX):
        return (math.nan,) * len(_BOX)
    if pose or len(numbers) <= _MOST_NUMBERS_OF_A_BOX:
        x, y, width, height = numbers[:4]
        return x - width / 2, y - height / 2, min(width, 1), min(height, 1)
    # An odd number at the end is a confidence.
    xs, ys = numbers[:-1:2], numbers[1::2]
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def _split(image: str, settings: dict[str, Any]) -> str | None:
    """A photo's split, from its folder's name or else from the YAML key for that folder.

    The name comes first because the keys often hold stale paths.
    """
    folders = image.split("/")[:-1]
    if named := split_among(folders):
        return named
    for name in ("train", "val", "test"):
        own = [part for part in re.split(r"[\\/]+", str(settings.get(name, ""))) if part]
        if len(own) > 1 and own[-2:] == folders[-2:]:
            return split_name(name)
    return None
