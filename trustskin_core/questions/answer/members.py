"""What the answer's groups hold: some of their faces, and how far Dark means dark skin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.counting import counting
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.errors import counted
from trustskin_core.output.sections import Faces, Item, Note, Verdict, View
from trustskin_core.output.style import GUIDE_COLOUR
from trustskin_core.questions.answer.basis import basis_of
from trustskin_core.questions.measurement.reliability import tone_reliability
from trustskin_core.questions.question import Question
from trustskin_core.questions.thresholds.dark_group import DarkGroup, RatedShare, dark_group
from trustskin_core.study.study import Study
from trustskin_core.tone.rules import RATED
from trustskin_core.tone.scales import IMPLAUSIBLE

ACROSS, MOST_GROUPS = 12, 4
DARK = "Dark"


def swatches(study: Study, rows: np.ndarray) -> list[str]:
    """Each face's colour, or grey where it has none."""
    colours, found = study.colours[rows], np.full(len(rows), GUIDE_COLOUR, dtype=object)
    known = ~np.isnan(colours.lightness)
    found[known] = colours[known].hex()
    return found.tolist()


def random_faces(
    method: MethodAudit,
    titles: dict[str, str],
    seed: int = 0,
    *,
    audited: bool = True,
    most: int = ACROSS,
) -> list[Faces]:
    """A row for each of these groups that has faces, of the `audited` ones if there are any.

    Guided rating asks mostly about the faces in doubt, so a rated face is drawn as often as the
    faces that it stands for.
    """
    cohort, grouping = method.counted.cohort, method.counted.grouping
    weights = method.sample.stands_for[cohort.rows] if method.sample else np.ones(len(cohort.rows))
    sizes = method.sizes
    if audited and cohort.audited.any():
        weights = weights * cohort.audited
        sizes = {name: each.faces for name, each in method.by_group.items()}
    waits = np.random.default_rng(seed).exponential(size=len(weights))
    found = []
    for group, title in titles.items():
        members = np.flatnonzero(grouping.members(group) & (weights > 0))
        if len(members):
            turns = waits[members] / weights[members]
            first = np.argpartition(turns, range(min(most, len(turns))))[:most]
            rows = cohort.rows[members[first]].tolist()
            size = "about " * bool(method.sample) + counted(sizes[group], "face")
            found.append(Faces(title, rows, [()] * len(rows), size))
    return found


@dataclass(frozen=True)
class Members:
    faces: list[Faces]
    by: str
    of_photos: bool
    implausible: int


def _compute_members(audit: CohortAudit) -> Members:
    by = basis_of(audit).method
    method = counting(audit).methods[by]
    groups = method.grouping.compared[:MOST_GROUPS]
    faces, aside = random_faces(method, {name: name for name in groups}), method.by_group
    implausible = aside[IMPLAUSIBLE].faces if by == "hl" and IMPLAUSIBLE in aside else 0
    return Members(faces, by, method.of_photos, implausible)


def _describe_members(result: Members, view: View) -> Iterator[Item]:
    if result.faces:
        said = "These faces are drawn at random from each group."
        if result.by == RATED:
            said += " The groups come from ratings of the skin, and say nothing about race."
        elif result.of_photos:
            said += " The groups go by each photo's colour, so dim light can pass for dark skin."
        elif result.by == "hl":
            said += " The groups go by the skin's colour, and say nothing about race."
        if result.implausible:
            said += f" They leave out {counted(result.implausible, 'face')} of implausible colour."
        yield from result.faces
        yield Note(said)


@dataclass(frozen=True)
class DarkMembers:
    """`again` is how often another photo of the same person measures Dark too."""

    faces: list[Faces]
    rated: DarkGroup | None
    again: float | None
    of_photos: bool
    simulated: bool


def has_dark_group(audit: CohortAudit) -> bool:
    return any(audit.methods[name].sizes[DARK] for name in audit.swept if name != "ita")


def _compute_dark(audit: CohortAudit) -> DarkMembers:
    methods, by_colour = counting(audit).methods, audit.methods["hl"]
    faces, rated = random_faces(methods["hl"], {DARK: "Measured Dark"}, most=2 * ACROSS), None
    if audit.rated:
        faces += random_faces(methods[RATED], {DARK: "Rated Dark"}, most=2 * ACROSS)
        rated = dark_group(audit.rated, by_colour.grouping, audit.rules, audit.draws)
    again = tone_reliability(audit).methods["hl"].again[DARK]
    known = again is not None and not np.isnan(again)
    simulated = bool(audit.rated and audit.rated.ratings.simulated)
    return DarkMembers(faces, rated, again if known else None, by_colour.of_photos, simulated)


def _share(share: RatedShare) -> str:
    few = f" (from only {counted(share.ratings, 'rating')})" if share.ratings < THIN_GROUP else ""
    return f"{share.value:.0%}{few}"


def _describe_dark(result: DarkMembers, view: View) -> Iterator[Item]:
    said, rated = [], result.rated
    if rated and rated.rated_dark.value is not None:
        said.append(f"Of the faces that measure Dark, {_share(rated.rated_dark)} are rated Dark.")
    if rated and rated.caught.value is not None:
        said.append(f"Of the faces that are rated Dark, {_share(rated.caught)} measure Dark.")
    if not said and result.again is not None:
        said.append(
            "When a photo measures Dark, another photo of the same person does too "
            f"{result.again:.0%} of the time."
        )
    if not said:
        said.append(
            "These photos measure Dark, and nothing in this study tells dark skin from dim light."
            if result.of_photos
            else "These faces measure Dark by a colour that is shown to follow the skin."
        )
    yield Verdict("dark-group", said, asides=["These ratings are simulated."] * result.simulated)
    yield from result.faces


def _compute_spread(audit: CohortAudit) -> Faces:
    """Faces that are evenly spread over the lightness of all."""
    lightness = audit.cohort.colours.lightness
    ranks = np.unique(np.linspace(0.01, 0.99, ACROSS) * len(lightness) // 1).astype(int)
    shown = np.argpartition(lightness, ranks)[ranks]
    captions = [[f"L* {each:.0f}"] for each in lightness[shown]]
    return Faces("Faces", audit.cohort.rows[shown].tolist(), captions, "by lightness")


by_lightness = Question(_compute_spread, lambda faces, view: [faces])
group_members = Question(_compute_members, _describe_members)
dark_members = Question(_compute_dark, _describe_dark)
