"""The images that have no skin tone, and whether some groups lost more than others."""

import math
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets import address, session, url_widgets
from pages.widgets.faces import face_rows, tone_tiles
from pages.widgets.gallery import Tile, gallery, sample
from pages.widgets.page_view import PageView
from pages.widgets.results import draw, headline, show_then_tell
from pages.widgets.text import plain
from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.signals import SIGNALS, column_title, failing, without
from trustskin_core.compute import remember
from trustskin_core.errors import counted
from trustskin_core.output.table import Cell, Table, percent, points
from trustskin_core.questions.answer.members import by_lightness
from trustskin_core.questions.measurement.exclusion import (
    counted_by,
    exclusion_of,
    exclusion_section,
)
from trustskin_core.report.audit import Audit
from trustskin_core.study.schema import REASONS
from trustskin_core.study.study import Study
from trustskin_core.tone.groups import Grouping

COLUMNS, PER_PAGE, FACES = 8, 24, 10
NO_PICTURE = "#8884"


def show_images(study: Study, in_split: np.ndarray, grouping: Grouping | None) -> None:
    rows = np.flatnonzero(in_split & ~study.measured)
    wanted = np.ones(len(rows), dtype=bool)
    narrowing: dict[str, Any] = {"width": 240}
    narrowing["on_change"] = lambda: address.put("page")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        statuses = study.column("status").iloc[rows]
        present = {status: why for status, why in REASONS.items() if (statuses == status).any()}
        if (reason := url_widgets.select("reason", "Reason", present, **narrowing)) is not None:
            wanted &= (statuses == reason).to_numpy()
        if grouping is not None:
            codes = grouping.codes[~study.measured[in_split]]
            names = [grouping.names[code] for code in np.unique(codes[wanted])]
            label = f"Whose {column_title(grouping.title)} is"
            if (group := url_widgets.select("group", label, names, **narrowing)) is not None:
                wanted &= codes == grouping.names.index(group)
        rows = rows[wanted]
        pages, page = math.ceil(len(rows) / PER_PAGE), 1
        if pages > 1:
            titles = {at: f"{at:,} of {pages:,}" for at in range(1, pages + 1)}
            page = url_widgets.select("page", "Page", titles, 1, width=160)
    shown = rows[(page - 1) * PER_PAGE : page * PER_PAGE]
    faces = study.columns("image", "status", "reason").iloc[shown]
    why = faces["reason"].fillna(faces["status"].map(REASONS))
    tiles = [
        Tile(image, jpeg, NO_PICTURE, [image.rpartition("/")[2], reason])
        for image, jpeg, reason in zip(faces["image"], study.thumbnails(shown), why, strict=True)
    ]
    with st.container(key="left-out-images"):
        gallery(tiles, COLUMNS)


def filter_by_quality(result: Audit) -> None:
    study, rows = result.cohort.study, result.cohort.rows
    st.caption(
        "Move a limit to see which measured faces it would drop, and what that does to each group. "
        "Other pages keep every face. A limit can itself fall unevenly: shine lowers the skin "
        "share of dark skin most."
    )
    limits = {}
    for column, (name, signal) in zip(
        st.columns(len(SIGNALS), gap="medium"), SIGNALS.items(), strict=True
    ):
        with column:
            limits[name] = url_widgets.slider(
                name,
                f"{signal.title}, {'at least' if signal.high_is_good else 'at most'}",
                0,
                signal.top,
                signal.open_limit,
                format="%d" + signal.unit.replace("%", "%%"),
                help=plain(signal.meaning),
            )
    faces = study.columns("image", *SIGNALS)
    dropped = failing(faces, limits)
    in_doubt = study.column("near_monochrome").eq(True).to_numpy()
    if in_doubt[rows].any():
        label = f"Also drop {counted(int(in_doubt[rows].sum()), 'photo')} of nearly one tint"
        meaning = "Sepia, or a dim, tightly cropped face."
        dropped |= in_doubt & url_widgets.toggle("tinted", label, help=meaning)
    if not dropped[rows].any():
        st.caption("These limits drop no face.")
        return

    view.controls_here()
    name = result.shown(view)[0]
    method = result.methods[name]
    cohort = remember(
        result.cohort,
        "of good quality",
        dropped.tobytes(),
        lambda: result.cohort.chosen_from(without(study, dropped)),
    )
    kept = CohortAudit.of(cohort, result.rules, by=session.groupings()).methods[name]
    with st.container(key="quality-effect"):
        headline(f"The limits drop {int(dropped[rows].sum()):,} of {counted(len(rows), 'face')}.")
        draw([_effect(method, kept)])
    shown = rows[sample(dropped[rows], FACES, 0)]
    used = {name: signal for name, signal in SIGNALS.items() if limits[name] != signal.open_limit}
    tiles = [
        Tile(
            face["image"],
            jpeg,
            "#999",
            [
                f"{each.title} {each.text(face[name])}"
                for name, each in used.items()
                if face[name] >= 0
            ],
        )
        for (_, face), jpeg in zip(
            faces.iloc[shown].iterrows(), study.thumbnails(shown), strict=True
        )
    ]
    gallery(tiles, FACES)


def _effect(every: MethodAudit, kept: MethodAudit) -> Table:
    rows: list[list[Cell]] = []
    for group in every.grouping.compared:
        size = every.sizes[group]
        lost = max(size - kept.sizes.get(group, 0), 0)
        before = float(every.by_group[group].accuracy)
        after = float(kept.by_group[group].accuracy) if size > lost else None
        share = lost / size if size else None
        rows.append([group, size, lost, percent(share), percent(before), percent(after)])
    if every.cube.any():
        rows.append(["Gap", "", "", "", *(points(x.gaps["accuracy"].value) for x in (every, kept))])
    columns = ["Group", "Faces", "Dropped", "Share dropped", "Accuracy, all", "Accuracy, kept"]
    title, note = (
        f"What the limits do, by {every.title}",
        every.coverage.note if every.coverage else "",
    )
    return Table("quality", title, columns, rows, note).without_empty_columns()


result, view = session.audit(), PageView()
study, in_split = result.cohort.study, result.cohort.chosen

st.title("Who was left out", anchor=False)
above_controls = st.container()
view.controls_here()
opening, *rest = exclusion_section(result, view)
with above_controls:
    show_then_tell([opening])
show_then_tell(rest)
if (in_split & ~study.measured).any():
    found = exclusion_of(result.cohort)
    st.header("The images", anchor=False)
    grouping = found.groups[counted_by(found.groups, found.uneven, view)] if found.groups else None
    show_images(study, in_split, grouping)
elif len(result.cohort.rows) and not result.groups.implausible.any():
    face_rows([by_lightness.result(result, view)])
if result.groups.implausible.any():
    st.header("Set aside as implausible", anchor=False)
    gallery(tone_tiles(result, sample(result.groups.implausible, PER_PAGE, 0)), COLUMNS)

if study.manifest.settings is not None and len(result.cohort.rows):
    box = url_widgets.expander("quality", "What if poor photos were left out too?")
    if box:
        with box:
            filter_by_quality(result)
view.finish()
