"""Which person each photo shows, which photos are copies, and which share a session."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.study.copies import copies_of, paired
from trustskin_core.study.study import Study

SESSION = "session"


@dataclass(frozen=True, eq=False)
class Albums:
    """Integer ids of each image's person, photo and session.

    An image with no subject or no colour counts as a person of its own. Copies of one photo share a
    `photo` id. A photo with no session counts as a session of its own.
    """

    person: np.ndarray
    photo: np.ndarray
    session: np.ndarray
    has_sessions: bool

    def distinct(self, rows: np.ndarray) -> np.ndarray:
        """Which of these rows are not copies of an earlier one."""
        return ~pd.Index(self.photo[rows]).duplicated()

    def of_others(self, values: np.ndarray) -> np.ndarray:
        """Each image's mean over its person's photos from other sessions. NaN if there are none."""
        counts = self.distinct(np.arange(len(values))) & ~np.isnan(values)

        def others(each: np.ndarray) -> np.ndarray:
            whole = np.bincount(self.person, each)[self.person]
            return whole - np.bincount(self.session, each)[self.session]

        n = others(counts)
        return others(np.where(counts, values, 0)) / np.where(n > 0, n, np.nan)


def knows_people(study: Study) -> bool:
    return bool(study.labels["subject"].notna().any())


def albums_of(study: Study) -> Albums:
    return _albums(study.as_photographed)


@cached()
def _albums(study: Study) -> Albums:
    person = _or_alone(pd.factorize(study.labels["subject"].where(study.measured))[0])
    if person.max(initial=-1) + 1 == len(person):
        return Albums(person, person, person, False)
    alike = copies_of(study).alike
    photo = paired(person, _or_alone(alike)) if len(alike) else np.arange(len(person))
    column = next((name for name in study.labels if name.casefold() == SESSION), None)
    if column is None:
        return Albums(person, photo, photo, False)
    named = pd.factorize(study.labels[column])[0]
    session = paired(person, np.where(named < 0, named.max() + 1 + photo, named))
    # A copy that is filed under another session is still the same photo.
    first = np.unique(photo, return_index=True)[1]
    return Albums(person, photo, session[first][photo], bool(named.max() >= 0))


def _or_alone(codes: np.ndarray) -> np.ndarray:
    return np.where(codes < 0, codes.max(initial=-1) + np.cumsum(codes < 0), codes)
