"""One person's photos from dim to bright, with the model's answer to each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.output.sections import Faces, Item, View
from trustskin_core.questions.question import Question
from trustskin_core.study.albums import albums_of

_MOST_PEOPLE, _MOST_PHOTOS = 200, 8


@dataclass(frozen=True)
class Photo:
    row: int
    lightness: float
    group: str
    label: str
    prediction: str


@dataclass(frozen=True)
class Album:
    """Some of the `count` photos of one person, from dim to bright."""

    count: int
    photos: list[Photo]


def _choose_person(audit: CohortAudit, view: View) -> dict[str, str | None]:
    titles = {
        name: f"{name} (L* {lightness[0]:.0f} to {lightness[-1]:.0f})"
        for name, (_, lightness) in _widest_albums(audit.cohort).items()
    }
    return {"person": view.one("person", "Person", titles, next(iter(titles))) if titles else None}


def _compute(audit: CohortAudit, *, person: str | None) -> Album | None:
    if person is None:
        return None
    cohort, method = audit.cohort, audit.methods["hl"]
    places, lightness = _widest_albums(cohort)[person]
    shown = np.unique(np.linspace(0, len(places) - 1, _MOST_PHOTOS).round().astype(int))
    photos = [
        Photo(
            row=int(cohort.rows[cohort.audited][place]),
            lightness=float(level),
            group=method.grouping.names[method.audited_codes[place]],
            label=cohort.classes[cohort.true[place]],
            prediction=cohort.classes[cohort.predicted[place]],
        )
        for place, level in zip(places[shown], lightness[shown], strict=True)
    ]
    return Album(len(places), photos)


def _describe(album: Album | None, view: View) -> list[Item]:
    if album is None:
        return []
    photos = album.photos
    some = f"{len(photos)} of the {album.count:,}" if len(photos) < album.count else "The"
    title = f"{some} photos of one person, from dim to bright"
    return [Faces(title, [each.row for each in photos], [_caption(each) for each in photos])]


def _caption(photo: Photo) -> list[str]:
    tone = f"L* {photo.lightness:.0f}, {photo.group}"
    if photo.prediction == photo.label:
        return [tone, f"✓ {photo.prediction}"]
    return [tone, f"✗ {photo.prediction},", f"labelled {photo.label}"]


one_person = Question(_compute, _describe, _choose_person)


@cached()
def _widest_albums(cohort: Cohort) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For the people whose light varies most, their audited faces' places and L*, by L*."""
    if cohort.people is None or not cohort.headcount.people:
        return {}
    rows, albums = cohort.rows[cohort.audited], albums_of(cohort.study)
    lightness = cohort.study.as_photographed.colours.lightness[rows]
    faces = pd.DataFrame({"person": albums.person[rows], "lightness": lightness})
    faces = faces[albums.distinct(rows)]
    # The quartiles, since one photo of somebody else would put a person first by range.
    by_person = faces.groupby("person")["lightness"]
    spread = (by_person.quantile(0.75) - by_person.quantile(0.25))[by_person.size() > 1]
    spread *= np.sqrt(by_person.size()[spread.index].clip(upper=_MOST_PHOTOS))
    widest = spread.nlargest(_MOST_PEOPLE).index
    kept = faces[faces["person"].isin(widest)].sort_values("lightness").groupby("person")
    found = (kept.get_group(person) for person in widest)
    subjects = cohort.study.labels["subject"]
    return {
        subjects.iloc[rows[each.index[0]]]: (each.index.to_numpy(), each["lightness"].to_numpy())
        for each in found
    }
