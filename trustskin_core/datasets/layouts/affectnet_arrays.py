"""AffectNet's 8-label release: images/N.jpg beside annotations/N_exp.npy, for each split."""

import re

import numpy as np
import pandas as pd

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, decoded
from trustskin_core.tables.names import EMOTIONS, split_among

_ANNOTATION = re.compile(r"(.*/|)annotations/([^/]+)_exp\.npy", re.IGNORECASE)


def read(contents: Contents) -> Layout | None:
    matches = list(filter(None, map(_ANNOTATION.fullmatch, contents.listing.other_files)))
    if not matches:
        return None
    # The same N is a different photo in each split, so only the folder beside it will do.
    photos = {photo.rpartition(".")[0].lower(): photo for photo in contents.listing.photos}
    stems = [f"{match[1]}images/{match[2]}" for match in matches]
    codes = pd.Series([_code(contents, match[0]) for match in matches], dtype=str)
    rows = decoded(codes, EMOTIONS).assign(
        image=[photos.get(stem.lower(), f"{stem}.jpg") for stem in stems],
        split=[split_among((match[1] or contents.files.path.stem).split("/")) for match in matches],
    )
    rows[SET_ASIDE] = rows[SET_ASIDE].mask(codes.isna(), "its annotation cannot be read")
    return Layout.listed("AffectNet, 8 labels", rows)


def _code(contents: Contents, file: str) -> str | None:
    try:
        with contents.files.open(file) as opened:
            value = np.load(opened, allow_pickle=False).item()
    except (OSError, ValueError, EOFError, AttributeError):
        return None
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
