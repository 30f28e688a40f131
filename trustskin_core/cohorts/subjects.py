"""How many people the faces show, whether file names hint at more, and which columns name them."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trustskin_core.errors import counted
from trustskin_core.tables.names import EMOTIONS, SPLITS, class_name, split_name
from trustskin_core.tables.table import parse_numbers

_FEWEST_PEOPLE = 5
_MOST = 0.8
_SOME = 0.1
_SAMPLE = 1000
# Hashes and times hold digits that repeat by accident.
_RANDOM = r"[0-9a-fA-F]{12}|[0-9]{7}|[0-9a-fA-F]{8}-"
_BY_NAME = r"(?:^|/)(?P<who>[^/0-9]*[^/0-9_ -])[_ -]+[0-9]{1,4}\.\w+$"
_BY_NUMBER = r"(?:^|/)(?P<who>[^/0-9]*[0-9]{2,6})[^/0-9][^/]*\.\w+$"
_BY_FOLDER = r"(?:^|/)(?P<who>[^/]*[^/0-9][^/]*)/[^/]+$"
# The examples are made up, since a report prints them and real names would identify people.
_EXAMPLES = {
    _BY_NAME: ("NAME_1.jpg", "NAME_2.jpg"),
    _BY_NUMBER: ("NUMBER_a.jpg", "NUMBER_b.jpg"),
    _BY_FOLDER: ("NAME/1.jpg", "NAME/2.jpg"),
}
_CONTAINERS = {"batch", "chunk", "class", "fold", "folder", "images", "part", "set", "shard"}
_IDENTIFYING_HEADING = re.compile(
    r"(^|[\W_])(subject|person|participant|identity|actor|speaker|photographer|rater|annotator"
    r"|coder|worker|reviewer|labell?er|by|file|path|folder|directory|url"
    r"|(first|last|full|sur|user)[\W_]?name)(s|id|name|path|[\W\d_])*$|^name$",
    re.IGNORECASE,
)
_FILE_OR_PATH = (
    r"(?i)^(?:~?/.|[a-z]:[/\\]|\\\\)|\.(?:jpe?g|png|bmp|tiff?|webp|hei[cf]|mp4|avi|mov)$"
)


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
    """The names fall into `people` sets. `example` shows the form of two names in one set."""

    people: int
    example: tuple[str, str]


def names_like_people(images: pd.Series, labels: pd.Series) -> NamesLikePeople | None:
    """Whether a part of the names repeats as people would. It is a hint, and changes no figure."""
    some = images.iloc[:: 1 + len(images) // _SAMPLE]
    if some.empty or some.str.replace(r".*/", "", regex=True).str.contains(_RANDOM).mean() > _SOME:
        return None
    for pattern, example in _EXAMPLES.items():
        if _who(some, pattern).notna().mean() < _MOST:
            continue
        faces = pd.DataFrame({"image": images, "label": labels, "who": _who(images, pattern)})
        faces = faces.dropna()
        if not _are_people(faces):
            continue
        if pattern != _BY_FOLDER:
            # Class folders that each count from 1 repeat whole names, and no person.
            faces = faces[~faces["image"].str.replace(r".*/", "", regex=True).duplicated()]
        if faces["who"].duplicated(keep=False).sum() > _SOME * len(images):
            return NamesLikePeople(faces["who"].nunique(), example)
    return None


def identifies(labels: pd.DataFrame, column: str) -> bool:
    """Whether a column's values name people or files, so that no report may print them unasked.

    They do if its heading says so, if they are paths, or if each is a word that belongs to a
    single subject.
    """
    if column in ("label", "split") or column not in labels:
        return False
    if _IDENTIFYING_HEADING.search(column):
        return True
    known = labels[column].dropna()
    some = known.iloc[:: 1 + len(known) // _SAMPLE].astype(str)
    if some.str.contains(_FILE_OR_PATH).any():
        return True
    if parse_numbers(some).notna().all():
        return False
    pairs = labels[[column, "subject"]].dropna().drop_duplicates()
    return pairs["subject"].nunique() >= _FEWEST_PEOPLE and pairs[column].is_unique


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
