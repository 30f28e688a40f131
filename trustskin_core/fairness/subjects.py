"""How many people the faces are known to show, and whether their file names hint at more."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trustskin_core.errors import counted
from trustskin_core.tables.names import EMOTIONS, SPLITS, class_name, split_name

_FEWEST_PEOPLE = 5
_MOST = 0.8
_SOME = 0.1
_SAMPLE = 1000
# Hashes and times hold digits that repeat by accident.
_RANDOM = r"[0-9a-fA-F]{12}|[0-9]{7}|[0-9a-fA-F]{8}-"
_WHO = (
    r"(?:^|/)(?P<who>[^/0-9]*[^/0-9_ -])[_ -]+[0-9]{1,4}\.\w+$",  # Ada_Byron_0001.jpg
    r"(?:^|/)(?P<who>[^/0-9]*[0-9]{2,6})[^/0-9][^/]*\.\w+$",  # 001_03.jpg, i012qa-mn.jpg
    r"(?:^|/)(?P<who>[^/]*[^/0-9][^/]*)/[^/]+$",  # ada/1.jpg
)
_CONTAINERS = {"batch", "chunk", "class", "fold", "folder", "images", "part", "set", "shard"}


@dataclass(frozen=True)
class Headcount:
    """`people` are named by a subject. `without_subject` more faces could be anyone's."""

    people: int
    without_subject: int

    @classmethod
    def of(cls, subjects: np.ndarray) -> Self:
        """From a number for each face's subject, or -1."""
        known = subjects[subjects >= 0]
        return cls(int(np.count_nonzero(np.bincount(known))), len(subjects) - len(known))

    @property
    def of_people(self) -> str:
        """What follows "40 faces".

        >>> [Headcount(*each).of_people for each in ((20, 0), (0, 40), (5, 30))]
        [' of 20 people', '', ' (5 known people, and 30 faces with no subject)']
        """
        if not self.people:
            return ""
        if not self.without_subject:
            return f" of {counted(self.people, 'person', 'people')}"
        known = counted(self.people, "known person", "known people")
        return f" ({known}, and {counted(self.without_subject, 'face')} with no subject)"


@dataclass(frozen=True)
class NamesLikePeople:
    """The names fall into `people` sets, such as the two in `example`."""

    people: int
    example: tuple[str, str]


def names_like_people(images: pd.Series, labels: pd.Series) -> NamesLikePeople | None:
    """Whether a part of the names repeats as people would. It is a hint, and changes no figure."""
    some = images.iloc[:: 1 + len(images) // _SAMPLE]
    if some.empty or some.str.replace(r".*/", "", regex=True).str.contains(_RANDOM).mean() > _SOME:
        return None
    for pattern in _WHO:
        if _who(some, pattern).notna().mean() < _MOST:
            continue
        faces = pd.DataFrame({"image": images, "label": labels, "who": _who(images, pattern)})
        faces = faces.dropna()
        if not _are_people(faces):
            continue
        if pattern != _WHO[-1]:
            # Class folders that each count from 1 repeat whole names, and no person.
            faces = faces[~faces["image"].str.replace(r".*/", "", regex=True).duplicated()]
        again = faces[faces["who"].duplicated(keep=False)]
        if len(again) > _SOME * len(images):
            first, second = again["image"][again["who"] == again["who"].iloc[0]].iloc[:2]
            return NamesLikePeople(faces["who"].nunique(), (first, second))
    return None


def _who(images: pd.Series, pattern: str) -> pd.Series:
    """Arrow's matcher is several times quicker than the one in pandas."""
    found = pc.struct_field(pc.extract_regex(pa.array(images, pa.large_string()), pattern), "who")
    return found.to_pandas().set_axis(images.index)


def _are_people(faces: pd.DataFrame) -> bool:
    """Not if they are few, or stand for classes, splits or batches."""
    names = faces["who"].unique()
    if len(names) < _FEWEST_PEOPLE:
        return False
    some = names[:: 1 + len(names) // _SAMPLE]
    if 2 * sum(map(_is_generic, some)) > len(some):
        return False
    if len(names) > 2 * faces["label"].nunique():
        return True
    return faces.value_counts(["who", "label"]).groupby("who").max().sum() < _MOST * len(faces)


def _is_generic(name: str) -> bool:
    return any(
        class_name(word) in EMOTIONS or split_name(word) in SPLITS or word.lower() in _CONTAINERS
        for word in re.findall(r"[^\W\d_]+", name)
    )
