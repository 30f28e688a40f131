"""The colours that the rule `tone` chooses among, and a study as each of them shows it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.errors import InputError, Remedy, counted, joined
from trustskin_core.study import schema
from trustskin_core.study.copies import copies_of
from trustskin_core.study.study import Study, Tone
from trustskin_core.tables.labels import REFERENCE
from trustskin_core.tone.colour import Colours, srgb_to_linear
from trustskin_core.tone.grey_card import FAULTS, Backdrops, grey_card
from trustskin_core.tone.rules import PHOTO, TONE_SOURCES

NO_REFERENCE = "neither the photo nor its person has a reference colour"


def from_source(study: Study, tone: str) -> Study:
    """Return the study with this source's colours. A face without one becomes `no_tone`.

    Every source uses the whole study, so a face's tone is the same under any split or filter.
    """
    found = study.as_photographed if tone == PHOTO else _toned(study.as_photographed, tone)
    if isinstance(found, str):
        raise InputError(joined(f'This study cannot use tone = "{tone}":', found))
    return found


def refusal(study: Study, tone: str) -> str | None:
    """Why the study cannot use this source, as the end of a sentence."""
    found = None if tone == PHOTO else _toned(study.as_photographed, tone)
    return found if isinstance(found, str) else None


@cached(len(TONE_SOURCES))
def _toned(study: Study, name: str) -> Study | str:
    if not study.has_colours:
        return "it has no colours."
    try:
        tone = _SOURCES[name](study)
    except InputError as error:
        return str(error)
    return study.with_tone(tone)


def _person(study: Study) -> Tone:
    subjects = study.labels["subject"]
    rows = np.flatnonzero(study.measured & subjects.notna().to_numpy())
    # Copies of one photo count once.
    if len(photo := copies_of(study).photo):
        keys = pd.DataFrame({"photo": photo[rows], "subject": subjects.iloc[rows].array})
        rows = rows[~keys.duplicated().to_numpy() | (photo[rows] < 0)]
    with_several = subjects.iloc[rows][subjects.iloc[rows].duplicated()]
    if with_several.empty:
        raise InputError(
            "nobody is known to have two photos.",
            Remedy("name each photo's person in a column named subject", command="labels"),
        )
    own = study.colours.lab
    lab = _medians(study, own, rows)
    lab = np.where(np.isnan(lab) | ~study.measured[:, None], own, lab)
    colours = Colours.from_lab(lab)
    unmoved = (lab == own).all(axis=1, keepdims=True)
    colours = Colours(np.where(unmoved, study.colours.rgb, colours.rgb), lab)
    meaning = "the median L*, a* and b* of all of its person's photos"
    if alone := int((study.measured & ~subjects.isin(with_several)).sum()):
        meaning += f", which is its own colour for {counted(alone, 'face')} with no other photo"
    return Tone("person", study, colours, meaning)


def _medians(study: Study, lab: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each image, the median over those of these rows that show its person."""
    people = pd.factorize(study.labels["subject"])[0]
    rows = rows[people[rows] >= 0]
    return pd.DataFrame(lab[rows]).groupby(people[rows]).median().reindex(people).to_numpy()


def _backdrop(study: Study) -> Tone:
    settings = study.manifest.settings
    if settings is None:
        raise InputError("its colours came from a table, which shows no backdrop.")
    rows = np.flatnonzero(study.measured)
    faces = study.columns(*schema.BACKDROP).iloc[rows].astype(float)
    if faces["overexposure"].isna().any():
        raise InputError(
            "an earlier TrustSkin measured it, and did not look at the backdrop.",
            Remedy(
                "measure it again and keep its labels, predictions and marks", command="measure"
            ),
        )
    people = pd.factorize(study.labels["subject"].iloc[rows])[0]
    card = grey_card(
        srgb_to_linear(study.colours.rgb[rows]) * 2 ** faces[["overexposure"]].to_numpy(),
        Backdrops(
            faces[list(schema.BACKDROP_COLOUR)].to_numpy(),
            faces["backdrop_share"].to_numpy(),
            faces["backdrop_clipped"].to_numpy(),
        ),
        np.where(people < 0, people.max(initial=0) + 1 + np.arange(len(rows)), people),
        level_only=settings.white_balance,
    )
    rgb = np.full((len(study), 3), np.nan)
    rgb[rows] = card.colours.rgb
    meaning = (
        "its colour in the photo, corrected as if the backdrop looked as it does in the study's "
        f"median photo (sRGB {', '.join(f'{level:.0f}' for level in card.anchor)}), by "
        f"{card.response:.2f} stops for each stop that the backdrop differs. That evens out the "
        "light within this study, and does not make its tones comparable with another's"
    )
    faulty = card.faults >= 0
    lacking = pd.Series(np.array(FAULTS)[card.faults[faulty]], index=rows[faulty], dtype=str)
    return Tone("backdrop", study, Colours.from_rgb(rgb), meaning, lacking)


def _reference(study: Study) -> Tone:
    if missing := [name for name in REFERENCE if name not in study.labels]:
        raise InputError(
            f"it has no {', '.join(missing)}.",
            Remedy("add a CIELAB colour for each image or subject", command="labels"),
        )
    given = study.labels[list(REFERENCE)].astype(float).to_numpy()
    whole = ~np.isnan(given).any(axis=1)
    lab = np.where(whole[:, None], given, _medians(study, given, np.flatnonzero(whole)))
    lab[~study.measured] = np.nan
    if np.isnan(lab).all():
        raise InputError(f"no measured face has all of {', '.join(REFERENCE)}.")
    rows = np.flatnonzero(study.measured & np.isnan(lab[:, 0]))
    meaning = "the reference colour that was given for it or for its person"
    lacking = pd.Series(NO_REFERENCE, index=rows, dtype=str)
    return Tone("reference", study, Colours.from_lab(lab), meaning, lacking)


_SOURCES: dict[str, Callable[[Study], Tone]] = {
    "person": _person,
    "backdrop": _backdrop,
    "reference": _reference,
}
