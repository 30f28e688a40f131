"""What people's ratings say: whether the raters agree, and what each measured group holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.rated import NO_RATINGS, RatedFaces
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import not_in_json, plain_values
from trustskin_core.output.sections import (
    Caveat,
    Item,
    Level,
    Missing,
    Plot,
    Verdict,
    View,
    warning_if,
)
from trustskin_core.output.style import Figure, group_colour
from trustskin_core.output.table import Cell, Table, percent
from trustskin_core.questions.question import Question
from trustskin_core.questions.ratings.progress import Progress, compute_progress
from trustskin_core.stats.means import Mean, cell_means, of_rate
from trustskin_core.stats.raters import Alpha, ordinal_alpha
from trustskin_core.study.ratings.store import AUDITED, SIMULATED, Ratings, people_of, ratings_of
from trustskin_core.tone.fitzpatrick import groups_in_words
from trustskin_core.tone.groups import METHOD_TITLES, by_rating
from trustskin_core.tone.rules import CANNOT_TELL, RATED, TONES, Rules

# Under this, Krippendorff advises against drawing even tentative conclusions.
_USABLE_ALPHA = 0.667
MONK = "Monk"


@dataclass(frozen=True)
class Raters:
    """The raters of the random queue. `rated` counts the photos and people that they rated."""

    raters: int
    simulated: int
    ratings: int
    rated: int
    cannot_tell: int
    alpha: Alpha
    scale: str
    unused_fitzpatrick: int
    unused_monk: int

    @property
    def who(self) -> str:
        if self.simulated == self.raters:
            return counted(self.raters, "simulated rater")
        simulated = f" ({self.simulated} simulated)" if self.simulated else ""
        return counted(self.raters, "rater") + simulated

    @property
    def sentence(self) -> Caveat:
        noun = "rating" if self.scale == MONK else f"{self.scale} rating"
        alpha, who = self.alpha, f"{self.who} gave {counted(self.ratings, noun)}"
        if self.unused_fitzpatrick:
            who += " on the Monk scale, so the study's Fitzpatrick ratings play no part"
        if self.unused_monk:
            who += ". The study's Monk ratings are of fewer faces, so they play no part"
        if alpha.value is None:
            why = "they are all alike" if alpha.units else "no face has two"
            return Caveat(Level.NOTE, f"{who}. Their agreement is unknown, since {why}.")
        ci = " (95% interval {:.2f} to {:.2f})".format(*alpha.ci) if alpha.ci else ""
        weak = alpha.value < _USABLE_ALPHA
        return warning_if(
            weak,
            f"{who}. On the {alpha.units:,} photos or people with several, their agreement "
            f"(Krippendorff's ordinal alpha) is {alpha.value:.2f}{ci}"
            + (", which is too low to trust one rating alone." if weak else "."),
        )


@dataclass(frozen=True)
class RatedGroup:
    """How a measured group was rated. `same` is the share that raters put in the same group."""

    rated: dict[str, int]
    cannot_tell: int
    same: Mean


@dataclass(frozen=True)
class RatingFindings:
    """`groups` has each method's groups in the random queue, and `samples` the other queues."""

    samples: dict[str, RatedGroup]
    groups: dict[str, dict[str, RatedGroup]]
    needed: Progress | None
    raters: Raters | None = not_in_json()
    rules: Rules = not_in_json()
    any_measured: bool = not_in_json()
    estimated: bool = not_in_json()

    def to_dict(self) -> dict[str, Any] | None:
        if self.raters:
            needed = self.needed and self.needed.to_dict()
            return plain_values(self.raters) | plain_values(self) | {"needed": needed}
        return {"samples": plain_values(self.samples)} if self.samples else None


def rating_findings(audit: CohortAudit) -> RatingFindings:
    if audit.rated and audit.methods[RATED].cube.any():
        return replace(_findings(audit), needed=compute_progress(audit))
    return _findings(audit)


def _findings(audit: CohortAudit) -> RatingFindings:
    """Without the number of ratings still needed, which the caveats do not mention."""
    return RatingFindings(
        samples=_samples(audit.cohort, ratings_of(audit.cohort.study), audit.rules),
        groups=_rated_groups(audit) if audit.rated else {},
        needed=None,
        raters=_raters(audit.rated) if audit.rated else None,
        rules=audit.rules,
        any_measured=bool(len(audit.cohort.rows)),
        estimated=bool(audit.rated and audit.rated.ratings.sample),
    )


def raters_of(ratings: Ratings, chosen: np.ndarray) -> Raters | None:
    """Counts and agreement for the ratings of the `chosen` images and of their people."""
    given = _about(ratings, ratings.current[ratings.current["queue"].isin(AUDITED)], chosen)
    if given.empty:
        return None
    votes = _about(ratings, ratings.votes(), chosen)
    # A person's ratings count under the photos that they were passed on to, if there are any.
    passed_on = (votes["row"] < 0) & votes["person"].isin(votes["person"][votes["row"] >= 0])
    votes = votes[~passed_on & (votes["monk"] != CANNOT_TELL)]
    units = np.where(votes["row"] < 0, -1 - votes["person"], votes["row"])
    clusters = np.where(votes["person"] < 0, units, -1 - votes["person"])
    names = pd.Series(given["rater"].unique())
    unused_monk = 0
    if ratings.is_fitzpatrick:
        unused_monk = int(ratings_of(ratings.study).current["queue"].isin(AUDITED).sum())
    return Raters(
        raters=len(names),
        simulated=int(names.str.startswith(SIMULATED).sum()),
        ratings=len(given),
        rated=len(given[["row", "person"]].drop_duplicates()),
        cannot_tell=int((given["monk"] == CANNOT_TELL).sum()),
        alpha=ordinal_alpha(units, (2 * votes["monk"].to_numpy()).round() / 2, clusters),
        scale="Fitzpatrick" if ratings.is_fitzpatrick else MONK,
        unused_fitzpatrick=len(ratings.types),
        unused_monk=unused_monk,
    )


def _about(ratings: Ratings, given: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    people = people_of(ratings.study)[0][chosen]
    return given[np.where(given["row"] < 0, given["person"].isin(people), chosen[given["row"]])]


@cached()
def _raters(rated: RatedFaces) -> Raters:
    found = raters_of(rated.ratings, rated.cohort.chosen)
    assert found is not None
    return found


@cached()
def _rated_groups(audit: CohortAudit) -> dict[str, dict[str, RatedGroup]]:
    return {
        method: _groups_of(audit, method)
        for method in METHOD_TITLES
        if method in audit.groups.methods
    }


def _groups_of(audit: CohortAudit, method: str) -> dict[str, RatedGroup]:
    assert audit.rated is not None
    cohort, steps = audit.cohort, audit.rated.steps[audit.rated.measured]
    measured, rated = audit.groups.methods[method].codes, audit.methods[RATED].grouping.codes
    both = np.flatnonzero((measured < len(TONES)) & (rated < len(TONES)))
    named = people_of(cohort.study.as_photographed)[0][cohort.rows[both]]
    people = pd.factorize(np.where(named < 0, -1 - both, named))[0]
    same = (measured == rated)[both, None].astype(float)
    weights, cells = audit.rated.stands_for[audit.rated.measured], measured[both].astype(int)
    uneven = weights[both] if audit.rated.ratings.sample else None
    shares = cell_means(same, {"same": of_rate}, cells, len(TONES), people, uneven)
    untold = _tally(measured, weights * (steps == CANNOT_TELL))
    return {
        group: RatedGroup(_tally(rated, weights * (measured == at)), untold[group], each["same"])
        for at, (group, each) in enumerate(zip(TONES, shares, strict=True))
    }


def _tally(codes: np.ndarray, weights: np.ndarray | None = None) -> dict[str, int]:
    counts = np.bincount(codes, weights, len(TONES)).round().astype(int)
    return dict(zip(TONES, counts.tolist(), strict=False))


@cached()
def _samples(cohort: Cohort, ratings: Ratings, rules: Rules) -> dict[str, RatedGroup]:
    """The queues that each sampled one measured group, by name. A person counts once."""

    def sample(queue: str) -> RatedGroup:
        votes = _about(ratings, ratings.votes((queue,)), cohort.chosen)
        told = votes["monk"].mask(votes["monk"] == CANNOT_TELL)
        steps = told.groupby([votes["row"], votes["person"]]).median().to_numpy()
        codes = by_rating(steps[~np.isnan(steps)], rules).codes
        same = (np.array(TONES)[codes] == queue.split()[0])[:, None].astype(float)
        share = cell_means(same, {"same": of_rate}, np.zeros(len(same), int), 1, None)[0]["same"]
        return RatedGroup(_tally(codes), int(np.isnan(steps).sum()), share)

    found = {queue: sample(queue) for queue in ratings.queues if queue not in AUDITED}
    return {queue: each for queue, each in found.items() if each.same.n or each.cannot_tell}


def _describe_caveats(found: RatingFindings, view: View) -> Iterator[Caveat]:
    """The raters' agreement, and how often they agree with the group Dark and with each sample."""
    if raters := found.raters:
        yield raters.sentence
        if parts := [
            f"{_share(same)} of the faces that {title} calls Dark, going by {same.n:,} of them"
            if found.estimated
            else f"{_share(same)} of the {counted(same.n, 'rated face')} that {title} calls Dark"
            for title, same in _dark(found).items()
        ]:
            yield Caveat(Level.NOTE, _see_dark_skin(raters, parts))
    for queue, each in found.samples.items():
        if each.same.value is not None:
            yield Caveat(
                Level.NOTE,
                f"In a sample of {each.same.n:,} from {queue}, raters agree with the group for "
                f"{_share(each.same)}.",
            )


def _dark(found: RatingFindings) -> dict[str, Mean]:
    """The share of each method's Dark group that is rated Dark, where any of it is rated."""
    dark = {title: found.groups[name]["Dark"].same for name, title in METHOD_TITLES.items()}
    return {title: same for title, same in dark.items() if same.n}


def _see_dark_skin(raters: Raters, parts: list[str]) -> str:
    who = "Simulated raters" if raters.simulated == raters.raters else "Raters"
    return f"{who} see dark skin in {', and in '.join(parts)}."


def _same_figure(found: RatingFindings) -> Figure:
    rows = [
        (f"{group} by {title} ({each.same.n:,} rated)", each.same, group_colour(group))
        for name, title in reversed(METHOD_TITLES.items())
        for group, each in found.groups[name].items()
        if each.same.n
    ]
    return dots(
        {name: percent(same.value, same.ci) for name, same, _ in rows},
        [colour for _, _, colour in rows],
        "How often raters agree with a measured group",
        "Estimates, with 95% intervals" if found.estimated else "Lines are 95% intervals",
        "Faces rated in the same group",
        height=125 + 48 * len(rows),
    )


def _describe_agreement(raters: Raters | None, view: View) -> list[Caveat]:
    return [raters.sentence] if raters else []


def _share(same: Mean) -> str:
    ci = " (95% interval {:.1%} to {:.1%})".format(*same.ci) if same.ci else ""
    return f"{same.value:.1%}{ci}"


def _describe(found: RatingFindings, view: View) -> Iterator[Item]:
    caveats = list(_describe_caveats(found, view))
    sentences = [each.text for each in caveats]
    if found.needed:
        sentences.append(found.needed.sentence)
    if not sentences:
        yield Missing(NO_RATINGS)
        return
    warnings: list[Caveat] = []
    compared = any(each.same.n for groups in found.groups.values() for each in groups.values())
    if found.raters and compared and (dark := _dark(found)):
        about = "about " if found.estimated else ""
        parts = [
            f"{about}{same.value:.1%} of the faces that {title} calls Dark"
            for title, same in reversed(dark.items())
        ]
        warnings = [each for each in caveats if each.level < Level.NOTE]
        sentences = [each for each in sentences if (Level.WARNING, each) not in warnings]
        sentences.insert(0, _see_dark_skin(found.raters, parts))
    asides = ["Raters see the photo, so its light can sway them too."]
    yield Verdict("ratings", sentences, asides=asides)
    if compared:
        yield Plot("rated-the-same", partial(_same_figure, found), wide=True)
    yield from warnings
    columns = [*(f"Rated {group}" for group in TONES), "Cannot tell", "Rated the same"]
    rule = found.rules.rated
    cuts = f"Light is a median Monk step below {rule.light:g}, and Dark one above {rule.dark:g}."
    if found.raters and found.raters.scale != MONK:
        cuts = f"By the median Fitzpatrick type, {groups_in_words(rule)}."
    if found.raters and found.any_measured:
        counts = "Counts are of faces."
        if found.estimated:
            counts = "Counts are estimates: each rated face counts for all that it stands for."
        yield Table(
            "groups-against-ratings",
            "Each measured group against the ratings",
            ["Method", "Group", *columns],
            [
                [title, group, *_cells(each)]
                for name, title in METHOD_TITLES.items()
                for group, each in found.groups[name].items()
            ],
            f"{counts} {cuts} Ranges are 95% intervals, by person.",
        )
    yield Table(
        "sampled-groups",
        "Samples of one measured group",
        ["Sample", *columns],
        [[queue, *_cells(each)] for queue, each in found.samples.items()],
        f"Counts are of people. {cuts} These ratings stay out of the audit.",
    )


def _cells(each: RatedGroup) -> list[Cell]:
    same = percent(each.same.value, each.same.ci)
    return [*each.rated.values(), each.cannot_tell, same]


rating_caveats = Question(_findings, _describe_caveats)
agreement_caveat = Question(
    lambda audit: _raters(audit.rated) if audit.rated else None, _describe_agreement
)
ratings_section = Question(rating_findings, _describe)


def rating_method(audit: CohortAudit) -> str:
    """The sentences on ratings for a paper's methods section."""
    assert audit.rated is not None
    rule, method = audit.rules.rated, audit.methods[RATED]
    faces = counted(sum(method.sizes[group] for group in TONES), "face")
    if method.coverage:
        faces = "faces"
    elif unmeasured := len(method.grouping.unmeasured):
        faces += f", {unmeasured:,} of them with no measured colour,"
    if audit.rated.ratings.is_fitzpatrick:
        return (
            f"We grouped {faces} by their median Fitzpatrick type ({groups_in_words(rule)}). "
            f"{_raters(audit.rated).sentence.text}"
        )
    return (
        f"We grouped {faces} by their median rating on the Monk scale (Light below {rule.light:g}, "
        f"Dark above {rule.dark:g}, Medium between). {_raters(audit.rated).sentence.text}"
    )
