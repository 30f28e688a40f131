"""AffectNet+: images/N.jpg beside annotations/N.json, whose `human-label` is AffectNet's code."""

import json
import re

import pandas as pd

from trustskin_core.datasets.layouts.affectnet import labels_of
from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout
from trustskin_core.datasets.listing import read_file
from trustskin_core.tables.columns import key
from trustskin_core.tables.names import split_among

_ANNOTATION = re.compile(r"(.*/|)annotations/([^/]+)\.json", re.IGNORECASE)
_FILES_TO_TRY = 20


def read(contents: Contents) -> Layout | None:
    matches = list(filter(None, map(_ANNOTATION.fullmatch, contents.listing.other_files)))
    # The labels of the other half are a model's, and would make the audit compare two models.
    matches = [match for match in matches if not _is_model_labelled(match[0])]
    if not any(_code(contents, match[0]) for match in matches[:_FILES_TO_TRY]):
        return None
    # The same N is a different photo in each split, so only the folder beside it will do.
    photos = {photo.rpartition(".")[0].lower(): photo for photo in contents.listing.photos}
    stems = [f"{match[1]}images/{match[2]}" for match in matches]
    codes = pd.Series([_code(contents, match[0]) for match in matches], dtype=str)
    rows = labels_of(codes).assign(
        image=[photos.get(stem.lower(), f"{stem}.jpg") for stem in stems],
        split=[split_among((match[1] or contents.files.path.stem).split("/")) for match in matches],
    )
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(codes.isna(), "its annotation cannot be read")
    others = pd.DataFrame({"image": list(filter(_is_model_labelled, contents.listing.photos))})
    others[SET_ASIDE] = "not labelled by a person"
    return Layout.listed("AffectNet+", pd.concat([rows, others]))


def _is_model_labelled(file: str) -> bool:
    return "no_human_annotated/" in file.lower()


def _code(contents: Contents, file: str) -> str | None:
    try:
        annotation = json.loads(read_file(contents.files, file))
        code = {key(name): value for name, value in annotation.items()}.get("humanlabel")
    except (OSError, ValueError, AttributeError, RecursionError):
        return None
    return None if code is None else str(code)
