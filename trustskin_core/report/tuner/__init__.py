"""The tuning view, for the dashboard and the saved talk. It runs in the browser, without Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.counting import counting
from trustskin_core.cohorts.evidence import THIN_GROUP, Evidence
from trustskin_core.cohorts.rated import RatedFaces
from trustskin_core.compute import lazy, remember
from trustskin_core.output.style import (
    DIFFERENCE_REACH,
    DIFFERENCE_SCALE,
    GROUP_COLOURS,
    SHARE_SCALE,
    override_colour,
)
from trustskin_core.output.table import THIN_CELL
from trustskin_core.output.units import points_number
from trustskin_core.questions.continuous.figures import method_errors
from trustskin_core.questions.explanations.overlay import on_outline, overlay
from trustskin_core.questions.explanations.sample import BAND, in_turns
from trustskin_core.questions.gaps.figures import method_gaps
from trustskin_core.questions.thresholds.tuning import (
    Cuts,
    face_columns,
    odd_cuts,
    rated_columns,
    tuned_settings,
)
from trustskin_core.report.tuner.values import extremes_first, value_columns, value_verdicts
from trustskin_core.runtime.files import digest
from trustskin_core.stats.metrics import METRIC_TITLES
from trustskin_core.study.maps import Maps
from trustskin_core.tables.names import NO_ANSWER
from trustskin_core.tone.regions import hue_range
from trustskin_core.tone.rules import CANNOT_TELL, Rules

PARTS = ("plots", "gallery", "bounds")
# Streamlit takes one module of JavaScript, so these files are joined and share one scope.
_SCRIPTS = (
    "faces",
    "numbers",
    "outline",
    "plots",
    "results",
    "panel",
    "gallery",
    "values",
    "bounds",
    "tuner",
)


def script() -> str:
    return "\n".join(_read(f"{name}.js") for name in _SCRIPTS)


def style() -> str:
    return _read("tuner.css")


def _read(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


@dataclass(frozen=True, eq=False)
class TunedFaces:
    """A cohort in the order in which the gallery takes it: at random, those with a map first."""

    cohort: Cohort
    formula: str
    cuts: Cuts
    rated: RatedFaces | None

    @property
    def target(self) -> str | None:
        """Valence or arousal, if the faces have values of it."""
        study = self.cohort.study
        return study.target if study.is_continuous and self.cohort.audited.any() else None

    @lazy
    def maps(self) -> Maps | None:
        model = self.cohort.model
        return self.cohort.study.maps(model.info.name) if model else None

    @lazy
    def order(self) -> np.ndarray:
        shuffled = np.random.default_rng(0).permutation(len(self.cohort.rows))
        if self.maps is None:
            return shuffled
        return shuffled[np.argsort(~self.maps.available[self.cohort.rows[shuffled]], kind="stable")]

    @lazy
    def packed(self) -> tuple[bytes, dict[str, Any]]:
        """The columns end to end, and what the browser needs to read them."""
        parts, layout, start = [], {}, 0
        columns = face_columns(self.cohort, self.order, self.formula, self.cuts)
        columns |= rated_columns(self.rated, self.order) if self.rated else {}
        columns |= value_columns(self.cohort, self.order, self.rated) if self.target else {}
        for name, column in columns.items():
            layout[name] = [column.itemsize, start, len(column)]
            parts.append(column.tobytes() + bytes(-column.nbytes % 8))
            start += len(parts[-1])
        content = b"".join(parts)
        return content, {
            "revision": digest(content),
            "layout": layout,
            "classes": list(self.cohort.classes),
            "target": self.target,
            "noAnswer": NO_ANSWER,
            "ratedClasses": self.rated and list(self.rated.widened.classes),
            "estimated": bool(self.rated and self.rated.ratings.sample),
            "hues": hue_range(self.cohort.colours.hue),
            "maps": self.maps.title if self.maps else None,
        }

    def pictures(self, places: np.ndarray, *, faces: bool, bare: bool = False) -> list[bytes]:
        """Each under its map, unless `bare`. Without `faces` or a thumbnail, it is an outline."""
        shown, study = self.order[places], self.cohort.study
        rows, none = self.cohort.rows[shown], [None] * len(places)
        return [
            (overlay(jpeg, box.portrait(), heat) if heat and box else jpeg)
            if jpeg
            else on_outline(colour, heat)
            for jpeg, box, heat, colour in zip(
                study.thumbnails(rows) if faces else none,
                study.boxes(rows),
                self.maps.fetch(rows) if self.maps and not bare else none,
                self.cohort.colours[shown].hex(),
                strict=True,
            )
        ]

    def image(self, place: int) -> str:
        return self.cohort.study.images[self.cohort.rows[self.order[place]]]

    def spread(self, most: int) -> np.ndarray:
        """Places in the order, such that every tone has its correct and its misclassified faces."""
        cohort = self.cohort
        kinds = 3 * (cohort.colours.lightness // BAND)
        if self.rated and self.rated.ratings.sample:
            # The rated groups can show only the few faces that people rated.
            steps = self.rated.steps[self.rated.measured]
            kinds = np.where(steps > CANNOT_TELL, -3 * np.ceil(steps), kinds)
        if self.target:
            places = extremes_first(cohort, self.order)
            return np.sort(places[in_turns(pd.Series(kinds[self.order][places]))[:most]])
        kinds[cohort.audited] += 1 + (cohort.true == cohort.predicted)
        return np.sort(in_turns(pd.Series(kinds[self.order]))[:most])


def tuned_faces(result: CohortAudit) -> TunedFaces:
    if result.cohort.study.is_continuous:
        result = counting(result)
    given = (result.rules.ita.formula, odd_cuts(result.rules), result.rated)
    return remember(result.cohort, "tuner", given, lambda: TunedFaces(result.cohort, *given), 3)


class Choice(NamedTuple):
    label: str
    options: Mapping[str, str]
    default: str


def choices(result: CohortAudit) -> dict[str, Choice]:
    """What each host offers above the view, by the names that `tuner_data` has."""
    titles = _titles(result)
    beside = {name: title[0].upper() + title[1:] for name, title in titles.items() if name != "hl"}
    shades = {"difference": "Colour by difference", "value": "By value"}
    left = Choice("On the left", beside, result.leading if result.leading in beside else "ita")
    if result.cohort.study.is_continuous or not result.model:
        return {"beside": left}
    return {
        "beside": left,
        "metric": Choice("Cells show", METRIC_TITLES, "recall"),
        "shade": Choice("Colour", shades, "difference"),
    }


def _titles(result: CohortAudit) -> dict[str, str]:
    """Without "(exploratory)", which the view adds as the rules change."""
    return {name: result.methods[name].grouping.title for name in result.swept}


def tuner_data(result: CohortAudit) -> dict[str, Any]:
    """All but the faces' columns and pictures, which each host delivers in its own way."""
    rules = result.rules
    return tuned_faces(result).packed[1] | {
        "settings": tuned_settings(rules),
        "overrides": [
            {"name": each.name, "key": f"override.{each.name}", "colour": override_colour(at)}
            for at, each in enumerate(rules.overrides)
        ],
        "tested": [tested(result)],
        "titles": _titles(result),
        "leading": result.leading if result.leading in result.swept else "hl",
        "published": tuned_settings(Rules()),
        "unfinished": bool(result.cohort.unfinished),
        "metric": "recall",
        **{name: each.default for name, each in choices(result).items()},
        "parts": PARTS,
        "thinCell": THIN_CELL,
        "fewRatings": THIN_GROUP,
        "colours": GROUP_COLOURS,
        "scales": {"difference": DIFFERENCE_SCALE, "value": SHARE_SCALE, "reach": DIFFERENCE_REACH},
    }


def pinned_data(result: CohortAudit) -> dict[str, Any]:
    """The pinned rules, and the figures under them that the view compares its own with."""
    figures = {
        name: {"sizes": result.methods[name].sizes, "gaps": shown_gaps(result, name)}
        for name in result.swept
    }
    return {"settings": tuned_settings(result.rules), "figures": figures}


def shown_gaps(result: CohortAudit, name: str) -> dict[str, float | None]:
    """The gaps that stand under a method's heatmap."""
    if result.cohort.study.is_continuous and result.model:
        return {metric: gap.value for metric, gap in method_errors(result, name).gaps.items()}
    return {gap: each.value for gap, each in result.methods[name].gaps.items()}


def tested(result: CohortAudit) -> dict[str, Any]:
    """The verdict on each gap, with the rules that it holds for."""
    verdicts = value_verdicts(result) if tuned_faces(result).target else {}
    for name in result.swept if result.overall.n else ():
        found = method_gaps(result, name)
        if not found.provisional:
            gaps = found.gaps.items()
            verdicts[name] = {gap: [_of_the_widest(each), each.verdict] for gap, each in gaps}
    return {"settings": tuned_settings(result.rules), "verdicts": verdicts}


def _of_the_widest(evidence: Evidence) -> str:
    """These words stand under the widest gap, which need not be the one that is beyond chance."""
    shown = evidence.headline
    if evidence.significant and shown and not evidence.is_of_widest:
        return f"{points_number(shown.value)} pts stands out"
    return evidence.standing
