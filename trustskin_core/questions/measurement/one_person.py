"""One person's photos from dim to bright, with the model's answer to each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.output.sections import Faces, Item, View
from trustskin_core.study.albums import albums_of

_MOST_PEOPLE, _MOST_PHOTOS = 200, 10


def one_person(result: CohortAudit, view: View) -> Iterator[Item]:
    cohort, albums = result.cohort, _widest_albums(result.cohort)
    if not albums:
        return
    titles = {
        name: f"{name} (L* {lightness[0]:.0f} to {lightness[-1]:.0f})"
        for name, (_, lightness) in albums.items()
    }
    name = view.one("person", "Person", titles, next(iter(albums)))
    places, lightness = albums[name]
    shown = np.unique(np.linspace(0, len(places) - 1, _MOST_PHOTOS).round().astype(int))
    groups, captions = result.methods["hl"].grouping, []
    for place, level in zip(places[shown], lightness[shown], strict=True):
        true, said = (cohort.classes[each[place]] for each in (cohort.true, cohort.predicted))
        answer = [f"✓ {said}"] if said == true else [f"✗ {said},", f"labelled {true}"]
        group = groups.names[groups.codes[cohort.audited][place]]
        captions.append([f"L* {level:.0f}, {group}", *answer])
    some = f"{len(shown)} of the {len(places):,}" if len(shown) < len(places) else "The"
    yield Faces(
        f"{some} photos of {name}, from dim to bright",
        cohort.study.as_photographed,
        cohort.rows[cohort.audited][places[shown]],
        captions,
    )


@cached()
def _widest_albums(cohort: Cohort) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For the people whose light varies most, their audited faces' places and L*, by L*."""
    if cohort.people is None:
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
