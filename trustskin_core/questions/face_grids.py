"""Faces by group, and where the model looked."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.picture_grid import Block, Grid, Picture, grid_figure
from trustskin_core.output.sections import Item, Plot, View
from trustskin_core.output.style import literal
from trustskin_core.questions.question import Question
from trustskin_core.study.maps import Maps
from trustskin_core.tone.groups import NO_OVERRIDE, SWEPT_MEASURES

ACROSS = 9


def _compute(result: CohortAudit) -> dict[str, Grid]:
    cohort = result.cohort
    grids = {f"faces-{method}": _by_group(result, method) for method in SWEPT_MEASURES}
    maps = cohort.study.maps(result.model) if cohort.model else None
    if maps is not None and maps.available[cohort.rows[cohort.audited]].any():
        grids["gradcam"] = _under_maps(result, maps)
    return grids


def _by_group(result: CohortAudit, method: str) -> Grid:
    """Random faces of each group, one group to a row."""
    cohort, grouping = result.cohort, result.groups.methods[method]
    caught = (result.groups.override != NO_OVERRIDE) & (method == "hl")
    ita = cohort.colours.ita(result.rules.ita.formula)
    blocks = []
    for row, group in enumerate(grouping.compared):
        shown = _sample(result, grouping.members(group), ACROSS)
        faces = [
            Picture(
                f"L* {cohort.colours.lightness[at]:.1f}<br>ITA {ita[at]:.1f}°", jpeg, caught[at]
            )
            for at, jpeg in zip(shown, cohort.study.thumbnails(cohort.rows[shown]), strict=True)
            if jpeg
        ]
        blocks.append(Block(f"{group}: {counted(grouping.sizes[group], 'face')}", 0, row, faces))
    marks = ". A frame marks a face that an override caught" if method == "hl" else ""
    subtitle = f"Drawn at random from {counted(len(cohort.rows), 'face')}{marks}"
    return Grid(f"Faces of each {grouping.title} group", subtitle, blocks, ACROSS)


def _under_maps(result: CohortAudit, maps: Maps) -> Grid:
    """The groups of H*-L* as columns, with correct predictions above mistakes."""
    from trustskin_core.questions.explanations.overlay import overlay

    cohort, study, audited = result.cohort, result.cohort.study, result.methods["hl"]
    rows, correct = cohort.rows[cohort.audited], cohort.true == cohort.predicted
    groups = audited.grouping.compared
    each, blocks = ACROSS // len(groups), []
    for row, (outcome, wanted) in enumerate((("correct", correct), ("misclassified", ~correct))):
        for column, group in enumerate(groups):
            members = wanted & (audited.audited_codes == column)
            shown = _sample(result, members & maps.available[rows], each)
            at, faces = rows[shown], []
            for face, jpeg, box, heat in zip(
                shown, study.thumbnails(at), study.boxes(at), maps.fetch(at), strict=True
            ):
                if jpeg and box and heat:
                    answers = dict.fromkeys((cohort.true[face], cohort.predicted[face]))
                    caption = "<br>as ".join(literal(cohort.classes[code]) for code in answers)
                    if heat.empty:
                        caption += "<br>(empty map)"
                    faces.append(Picture(caption, overlay(jpeg, box.portrait(), heat)))
            heading = f"{group}, {outcome}: {members.sum():,}"
            blocks.append(Block(heading, column * (each + 0.3), row, faces))
    subtitle = "Random faces of each H*-L* group. Red is the strongest evidence for the prediction"
    return Grid(maps.title, subtitle, blocks, ACROSS + 0.6)


def _sample(result: CohortAudit, members: np.ndarray, most: int) -> np.ndarray:
    order = result.draws.generator("faces shown").permutation(len(members))
    return order[members[order]][:most]


def _describe(grids: dict[str, Grid], view: View) -> Iterator[Item]:
    for name, grid in grids.items():
        yield Plot(name, partial(grid_figure, grid), wide=True)


faces_section = Question(_compute, _describe)
