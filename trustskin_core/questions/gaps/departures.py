"""Where a study's settings and rules depart from the paper's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.sections import Item, View
from trustskin_core.output.table import Table
from trustskin_core.questions.question import Question
from trustskin_core.study.manifest import PaperRanges, Settings
from trustskin_core.study.study import Study
from trustskin_core.study.tone_choice import under_tone
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import BROWN, TONE_TITLES, Plausibility, Rules

DETECTOR_TITLES = {"mediapipe": "MediaPipe", "mtcnn": "MTCNN", "none": "none, the whole image"}


@dataclass(frozen=True)
class Departure:
    topic: str
    paper: str
    here: str


def departures(
    study: Study, rules: Rules | None = None, rows: np.ndarray | None = None
) -> list[Departure]:
    """What differs from the paper, and what had to be decided because the paper leaves it open.

    Faces are counted among these `rows`, or else in the whole study.
    """
    rules = rules or Rules()
    study = under_tone(study, rules.tone)
    return [
        *_in_measuring(study.manifest.settings),
        *_in_ita(study.colours if rows is None else study.colours_at(rows), rules),
        *_in_grouping(study, rules),
    ]


def _in_measuring(settings: Settings | None) -> Iterator[Departure]:
    paper_mask = "Otsu's threshold and chroma ranges whose values it does not give"
    if settings is None:
        yield Departure("Colours", f"MTCNN, {paper_mask}", "measured elsewhere and imported")
        return
    detectors = [name for name in (settings.detector, settings.fallback) if name]
    if set(detectors) != {"mtcnn"}:
        used = ", then ".join(DETECTOR_TITLES.get(name, name) for name in detectors)
        yield Departure("Face detector", "MTCNN", used)
    if settings.white_balance:
        yield Departure(
            "White balance", "none is described", "corrected where something white showed the light"
        )
    if settings.mask == "paper":
        ranges = settings.paper_ranges
        whose = "TrustSkin's" if ranges == PaperRanges() else "custom"
        spans = f"H {_span(ranges.h)}, Cr {_span(ranges.cr)}, Cb {_span(ranges.cb)}"
        yield Departure("Skin mask", paper_mask, f"Otsu's threshold and {whose} ranges, {spans}")
    else:
        yield Departure(
            "Skin mask",
            f"{paper_mask}; its thresholds were chosen with that mask",
            "the lit skin of the cheeks and forehead, placed by landmarks",
        )


def _in_ita(colours: Colours, rules: Rules) -> Iterator[Departure]:
    if rules.ita.plausible and rules.plausible.enabled:
        yield Departure("Implausible colours under ITA", "kept", "left out, as under H*-L*")
    if rules.ita.formula == "arctan":
        return
    colours = colours[colours.lab[:, 2] < 0]
    as_paper = replace(rules, ita=replace(rules.ita, formula="arctan"))
    here, there = (assign_groups(colours, each).methods["ita"].codes for each in (rules, as_paper))
    if moved := int(np.count_nonzero(here != there)):
        yield Departure(
            "ITA formula",
            "arctan((L* − 50) / b*)",
            f"atan2, which puts {counted(moved, 'face')} with b* < 0 in another group",
        )


def _in_grouping(study: Study, rules: Rules) -> Iterator[Departure]:
    paper = Rules.paper()
    if tone := study.tone:
        yield Departure("Tone", "each photo's own colour", TONE_TITLES[tone.name].lower())
    for topic, method in (("ITA", "ita"), ("L*", "hl")):
        both = (getattr(paper, method), getattr(rules, method))
        theirs, ours = (f"Dark below {rule.dark}, Light above {rule.light}" for rule in both)
        if ours != theirs:
            yield Departure(f"{topic} thresholds", theirs, ours)
    applied = [override for override in rules.overrides if override.enabled]
    if applied != [BROWN]:
        names = [
            f"{each.name} with other settings"
            if each.name == BROWN.name and each != BROWN
            else each.name
            for each in applied
        ]
        yield Departure("Overrides", "brown only", ", then ".join(names) or "none")
    yield Departure("Implausible colours", "dropped, by no stated rule", _filter(rules.plausible))
    if rules.scales:
        titles = ", ".join(scale.title for scale in rules.scales)
        yield Departure("Further scales", "ITA and H*-L* only", titles)


def _filter(rule: Plausibility) -> str:
    if not rule.enabled:
        return "kept"
    return f"hue outside {_span(rule.hue)}° or chroma under {rule.min_chroma:g} is left out"


def _span(bounds: tuple[float, float]) -> str:
    return f"{bounds[0]:g}–{bounds[1]:g}"


def _compute(audit: CohortAudit) -> list[Departure]:
    return departures(audit.cohort.study, audit.rules, audit.cohort.rows)


def _describe(found: list[Departure], view: View) -> Iterator[Item]:
    rows = [[each.topic, each.paper, each.here] for each in found]
    yield Table("departures", "Departures from the paper", ["Step", "The paper", "Here"], rows)


departures_section = Question(_compute, _describe)
