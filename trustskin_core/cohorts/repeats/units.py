"""What is resampled as one: a subject's faces, or else those that seem to repeat a person.

Inferred people only widen intervals. They never feed the tone, its reliability or the slopes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.cohorts.repeats.colours import sets_by_colour
from trustskin_core.cohorts.repeats.links import linked
from trustskin_core.cohorts.repeats.names import sets_by_name
from trustskin_core.cohorts.repeats.thumbnails import sets_by_thumbnail
from trustskin_core.compute import cached
from trustskin_core.study.copies import NO_SETS, as_sets, copies_of
from trustskin_core.study.study import Codes, Study

NAMES, THUMBNAILS, COLOURS = SIGNS = ("names", "thumbnails", "colours")


@dataclass(frozen=True)
class Inferred:
    """`faces` with no subject seem to show only `sets` people or clips, by these `signs`."""

    faces: int
    sets: int
    signs: tuple[str, ...]

    @property
    def evidence(self) -> str:
        """
        >>> Inferred(40, 2, ("names", "thumbnails")).evidence
        'file names and near-identical thumbnails'
        """
        said = ("file names" if each == NAMES else f"near-identical {each}" for each in self.signs)
        return " and ".join(said)


def people_in(study: Study, rows: np.ndarray) -> np.ndarray:
    """A number for each row's person. They are in an order that the rows' own does not change."""
    subjects, (sets, _) = study.label_codes("subject").codes[rows], _repeats(study.as_photographed)
    codes = subjects.astype(np.int32)
    if len(sets):
        codes = np.where(sets[rows] < 0, codes, codes.max(initial=-1) + 1 + sets[rows])
    present = np.append(np.bincount(codes[codes >= 0]) > 0, False)
    alone = codes < 0
    return np.where(alone, present.sum() + np.cumsum(alone) - 1, (np.cumsum(present) - 1)[codes])


def repeated_people(study: Study, faces: np.ndarray) -> np.ndarray | None:
    """`people_in` the faces that this mask marks, or None if nobody has two."""
    sets, _ = _repeats(study.as_photographed)
    if not len(sets) and not len(study.label_codes("subject").values):
        return None
    people = people_in(study, np.flatnonzero(faces))
    return people if people.max(initial=-1) + 1 < len(people) else None


def inferred_in(study: Study, rows: np.ndarray) -> Inferred | None:
    """None if no two of these rows were joined without a subject."""
    sets, signs = _repeats(study.as_photographed)
    if not len(sets) or not len(own := as_sets(sets[rows])):
        return None
    found = int(np.bitwise_or.reduce(signs[rows[own >= 0]]))
    said = tuple(name for at, name in enumerate(SIGNS) if found >> at & 1)
    return Inferred(int((own >= 0).sum()), int(own.max()) + 1, said or (COLOURS,))


@cached()
def _repeats(study: Study) -> list[np.ndarray]:
    """Each image's set, or -1, and a bit for each sign that put it there. Empty if none repeats."""
    if (study.label_codes("subject").codes >= 0).all():
        return [NO_SETS, NO_SETS]
    return study.kept(("repeats/sets", "repeats/signs"), lambda: _find(study))


def _find(study: Study) -> list[np.ndarray]:
    rows, found = np.flatnonzero(study.label_codes("subject").codes < 0), []
    images, labels, copies = study.column("image"), study.label_codes("label"), copies_of(study)
    # Copies would hide how the other photos lie, so only the first of each is looked at.
    alike = copies.alike[rows] if len(copies.alike) else np.full(len(rows), -1)
    has_colour = ~np.isnan(study.colours.lightness[rows])
    looked = has_colour & ((alike < 0) | ~pd.Index(alike).duplicated())
    some = rows[looked]

    by_name = sets_by_name(images.iloc[rows], Codes(labels.codes[rows], labels.values))
    found.append((NAMES, rows, by_name))
    if len(some) > 1 and study.thumbnails(some[:1])[0]:
        known = by_name[looked] if len(by_name) else NO_SETS
        found.append((THUMBNAILS, some, sets_by_thumbnail(study, some, known)))
    elif not len(by_name):
        lab = study.colours.lab[some]
        found.append((COLOURS, some, sets_by_colour(lab, labels.codes[some], images.iloc[some])))
    found.append(("", rows, as_sets(alike)))

    signs, pairs = np.zeros(len(study), dtype=np.uint8), []
    for sign, among, sets in found:
        if len(sets):
            members, own = among[sets >= 0], sets[sets >= 0]
            pairs.append([members, members[np.unique(own, return_index=True)[1]][own]])
            signs[members] |= 1 << SIGNS.index(sign) if sign else 0
    if not pairs:
        return [NO_SETS, NO_SETS]
    sets = as_sets(linked(len(study), *np.hstack(pairs)))
    by_first_name = np.flatnonzero(sets >= 0)[images[sets >= 0].argsort()]
    sets[by_first_name] = pd.factorize(sets[by_first_name])[0]
    return [sets, signs]
