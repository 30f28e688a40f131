"""Which images are copies of one photo.

A measured photo's digest says so. A table has no digest, so there equal colours must, and they are
trusted only as far as they cannot be a coincidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.study.schema import Status
from trustskin_core.study.study import Codes, Study
from trustskin_core.tone.colour import Colours

NO_SETS = np.empty(0, dtype=np.int32)
# Weights with irrational ratios turn each distinct colour into a distinct number.
_MIX = np.sqrt([2, 3, 5])
_NOT_PHOTOS = (Status.UNREADABLE.value, Status.TOO_LARGE.value, Status.MISSING.value)
# With fewer colours, or fewer values in a channel, nothing shows how rare equal ones are.
_FEWEST_COLOURS, _FEWEST_VALUES = 20, 10
# A colour in more rows than this is a stand-in, unless there are many such colours.
_MOST_COPIES, _MANY = 10, 10
_RARELY = 0.1
# Cohen's kappa from which equal colours share their label far more often than by chance.
_FAR_MORE = 0.6
_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Copies:
    """Each image's set, or -1 if it is alone. An array is empty if every image is.

    The images of a `photo` are copies. Those that are `alike` have equal colours, and not by
    chance: they are copies, or else one colour stands for several photos.
    """

    photo: np.ndarray
    alike: np.ndarray
    by_digest: bool

    def hold_for(self, answers: Sequence[Codes]) -> bool:
        """A model gives copies one answer, so a table's rows that it tells apart are not copies."""
        shares = (_agreement(self.photo, each.codes) for each in answers)
        return self.by_digest or not any(share < 1 - _RARELY for share in shares)

    def counted_as(self, among: np.ndarray, answers: Sequence[Codes], labels: Codes) -> pd.Series:
        """For each of these images that is left out as a copy, the row that counts in its place.

        That is a copy with a label and with the models' `answers`, if there is one.
        """
        holds = len(self.photo) and self.hold_for(answers)
        rows = np.flatnonzero(among & (self.photo >= 0)) if holds else NO_SETS
        photo = self.photo[rows]
        lacks = [each.codes[rows] < 0 for each in (*answers, labels)]
        order = np.lexsort([rows, *lacks])
        kept = pd.Series(rows[order], index=rows[order]).groupby(photo[order]).transform("first")
        return kept[kept != kept.index].sort_index()

    def shared(self, values: np.ndarray) -> np.ndarray:
        """The values, with each NaN replaced by that of a copy."""
        if not len(self.photo):
            return values
        of_copy = pd.Series(values).groupby(self.photo).transform("first").to_numpy()
        return np.where(np.isnan(values) & (self.photo >= 0), of_copy, values)


def copies_of(study: Study) -> Copies:
    return _copies(study.as_photographed)


@cached()
def _copies(study: Study) -> Copies:
    by_digest = study.manifest.settings is not None

    def find() -> list[np.ndarray]:
        mixed = (study.colours.lab * _MIX).sum(axis=1)
        colour = as_sets(pd.factorize(mixed)[0])
        if by_digest:
            return [_by_digest(study, colour), colour]
        return _by_colour(study, colour) if len(colour) else [NO_SETS, NO_SETS]

    photo, alike = study.kept(("copies/photo", "copies/alike"), find)
    return Copies(photo, alike, by_digest)


def as_sets(codes: np.ndarray) -> np.ndarray:
    """The codes that occur more than once, numbered from 0, and else -1. Empty if none does."""
    several = np.append(np.bincount(codes[codes >= 0]) > 1, False)
    if not several.any():
        return NO_SETS
    return np.where(several, np.cumsum(several) - 1, -1).astype(np.int32)[codes]


def paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A code for each pair of codes. It is -1 where the first is."""
    keys = first.astype(np.int64) * (int(second.max()) + 2) + second + 1
    return np.where(first < 0, -1, pd.factorize(keys)[0])


def _by_digest(study: Study, colour: np.ndarray) -> np.ndarray:
    """A photo's several faces share its digest, and differ in their colours or given boxes."""
    digests = study.column("digest")
    is_photo = (digests != "") & ~study.status_codes.isin(_NOT_PHOTOS)
    if not len(file := as_sets(pd.factorize(digests.where(is_photo))[0])):
        return NO_SETS
    has_colour = ~np.isnan(study.colours.lightness)
    face = np.where(has_colour, colour, -1) if len(colour) else np.full(len(study), -1)
    box = pd.factorize(study.column("given_box").mask(has_colour))[0]
    return as_sets(paired(paired(np.where(has_colour & (face < 0), -1, file), face), box))


def _by_colour(study: Study, colour: np.ndarray) -> list[np.ndarray]:
    subjects, labels = (study.label_codes(name).codes for name in ("subject", "label"))
    sizes = np.bincount(colour[colour >= 0])
    large = sizes > _MOST_COPIES
    crowded = large.sum() >= _MANY
    stand_in = np.append(large & ~crowded, False)[colour]
    # Rows of different subjects are different photos.
    sets = as_sets(paired(np.where(stand_in, -1, colour), subjects))
    alike = as_sets(paired(np.where(stand_in & (subjects < 0), -1, colour), subjects))
    has_colour = ~np.isnan(study.colours.lightness)
    distinct = np.flatnonzero(has_colour & ((colour < 0) | ~pd.Index(colour).duplicated()))
    if len(sets) and len(distinct) >= _FEWEST_COLOURS:
        some = study.colours[distinct[:: 1 + len(distinct) // _SAMPLE]]
        chance = _chance_of_equal(some)
        mix = np.bincount(labels[labels >= 0]) / max((labels >= 0).sum(), 1)
        share_label = _agreement(sets, labels) - mix @ mix > _FAR_MORE * (1 - mix @ mix) > 0
        whole = any((each == each.round()).all() for each in (some.rgb, some.lab))
        if share_label and not (crowded or whole) and chance * len(distinct) ** 2 / 2 < _RARELY:
            return [sets, alike]
        repeats = _repeats(sets)
        if chance * float(has_colour.sum()) ** 2 / 2 < _RARELY * repeats or (
            share_label and repeats >= _FEWEST_COLOURS
        ):
            return [NO_SETS, alike]
    # If different people often share a colour, the table was rounded, and equal means nothing.
    own = as_sets(paired(np.where(subjects < 0, -1, colour), subjects))
    within = _repeats(own)
    return [NO_SETS, own if _repeats(colour) - within <= _RARELY * within else NO_SETS]


def _repeats(sets: np.ndarray) -> int:
    """How many rows follow the first of their set."""
    return int((sets >= 0).sum() - sets.max(initial=-1) - 1)


def _agreement(sets: np.ndarray, codes: np.ndarray) -> float:
    """How often a row has the code of the first in its set. NaN if no two have one."""
    known = (sets >= 0) & (codes >= 0)
    sets, codes = sets[known], codes[known]
    _, first, own = np.unique(sets, return_index=True, return_inverse=True)
    later = len(sets) - len(first)
    return float((codes == codes[first][own]).sum() - len(first)) / later if later else np.nan


def _chance_of_equal(distinct: Colours) -> float:
    """The chance that two different faces have one colour, from how often each channel repeats.

    It is 1 unless all three channels vary richly. The table may have been rounded in either space.
    """
    chances, n = [], len(distinct)
    for values in (distinct.rgb, distinct.lab):
        counts = [np.unique(each, return_counts=True)[1] for each in values.T]
        if min(map(len, counts)) < _FEWEST_VALUES:
            return 1.0
        apart = np.prod([(each @ (each - 1) + 1) / (n * (n - 1)) for each in counts])
        # Channels that go together are equal together more often, by this factor if normal.
        chances.append(apart / np.sqrt(max(np.linalg.det(np.corrcoef(values.T)), 1e-12)))
    return float(max(chances))
