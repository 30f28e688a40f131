"""Faces by group, and where the model looked."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.sections import Item, Plot, View
from trustskin_core.output.style import OVERRIDE_COLOUR, figure, literal, words
from trustskin_core.questions.explanations.overlay import overlay
from trustskin_core.study.maps import Maps
from trustskin_core.tone.groups import NO_OVERRIDE, SWEPT_MEASURES

ACROSS = 9
_SIDE, _ROW = 0.94, 1.7


@dataclass(frozen=True)
class _Face:
    jpeg: bytes
    caption: str
    marked: bool = False


def faces_section(result: CohortAudit, view: View) -> Iterator[Item]:
    cohort = result.cohort
    for method in SWEPT_MEASURES:
        yield Plot(f"faces-{method}", partial(group_faces, result, method), wide=True)
    maps = cohort.study.maps(result.model) if cohort.model else None
    if maps is not None and maps.available[cohort.rows[cohort.audited]].any():
        yield Plot("gradcam", partial(explanation_grid, result, maps), wide=True)


def group_faces(result: CohortAudit, method: str) -> go.Figure:
    """Random faces of each group, one group to a row."""
    cohort, grouping = result.cohort, result.groups.methods[method]
    caught = (result.groups.override != NO_OVERRIDE) & (method == "hl")
    ita = cohort.colours.ita(result.rules.ita.formula)
    blocks = []
    for row, group in enumerate(grouping.compared):
        shown = _sample(result, grouping.members(group), ACROSS)
        faces = [
            _Face(jpeg, f"L* {cohort.colours.lightness[at]:.1f}<br>ITA {ita[at]:.1f}°", caught[at])
            for at, jpeg in zip(shown, cohort.study.thumbnails(cohort.rows[shown]), strict=True)
            if jpeg
        ]
        blocks.append((f"{group}: {counted(grouping.sizes[group], 'face')}", 0, row, faces))
    marks = ". A frame marks a face that an override caught" if method == "hl" else ""
    subtitle = f"Drawn at random from {counted(len(cohort.rows), 'face')}{marks}"
    return _grid(blocks, f"Faces of each {grouping.title} group", subtitle, ACROSS)


def explanation_grid(result: CohortAudit, maps: Maps) -> go.Figure:
    """The groups of H*-L* as columns, with correct predictions above mistakes."""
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
                    caption += "<br>(empty map)" * heat.empty
                    faces.append(_Face(overlay(jpeg, box.portrait(), heat), caption))
            heading = f"{group}, {outcome}: {members.sum():,}"
            blocks.append((heading, column * (each + 0.3), row, faces))
    subtitle = "Random faces of each H*-L* group. Red is the strongest evidence for the prediction"
    return _grid(blocks, maps.title, subtitle, ACROSS + 0.6)


def _sample(result: CohortAudit, members: np.ndarray, most: int) -> np.ndarray:
    order = result.draws.generator("faces shown").permutation(len(members))
    return order[members[order]][:most]


def _grid(
    blocks: Sequence[tuple[str, Any, int, list[_Face]]], title: str, subtitle: str, width: float
) -> go.Figure:
    """Each block is a heading, its column and row, and its faces."""
    images, labels, frames = [], [], []
    for heading, left, row, faces in blocks:
        top = row * _ROW
        labels.append(
            words(f"<b>{heading}</b>", left, top - 0.03, xanchor="left", yanchor="bottom")
        )
        for x, face in zip(left + np.arange(len(faces), dtype=float), faces, strict=True):
            source = f"data:image/jpeg;base64,{b64encode(face.jpeg).decode()}"
            images.append(
                {"source": source, "x": x, "y": top, "sizex": _SIDE, "sizey": _SIDE}
                | {"xref": "x", "yref": "y"}
            )
            labels.append(words(face.caption, x + _SIDE / 2, top + 0.98, 10, yanchor="top"))
            if face.marked:
                frames.append(
                    {"type": "rect", "x0": x, "x1": x + _SIDE, "y0": top, "y1": top + _SIDE}
                    | {"line": {"color": OVERRIDE_COLOUR, "width": 4}}
                )
    rows = 1 + max(row for _, _, row, _ in blocks)
    return figure(
        [],
        title,
        subtitle,
        60 + 150 * rows,
        images=images,
        annotations=labels,
        shapes=frames,
        xaxis={"visible": False, "range": [-0.05, width]},
        yaxis={"visible": False, "range": [rows * _ROW - 0.3, -0.3], "scaleanchor": "x"},
    )
