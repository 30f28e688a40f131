"""How many people the faces show, and which columns name them."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from trustskin_core.errors import counted
from trustskin_core.tables.table import parse_numbers

_FEWEST_PEOPLE = 5
_SAMPLE = 1000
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
