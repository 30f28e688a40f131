"""Filtering measured faces by their quality signals, to see what the results owe to poor photos."""

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import session
from pages.widgets.choices import choose_method_name
from pages.widgets.gallery import Tile, gallery, sample
from pages.widgets.text import plain
from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit, MethodAudit, audit_cohort
from trustskin_core.fairness.cohort import select_cohort
from trustskin_core.measurement.signals import SIGNALS, failing, without
from trustskin_core.memo import memo_of

FACES = 10


def draw(result: Audit) -> None:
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
        limits[name] = column.slider(
            f"{signal.title}, {'at least' if signal.high_is_good else 'at most'}",
            0,
            signal.top,
            signal.open_limit,
            format="%d" + signal.unit.replace("%", "%%"),
            help=plain(signal.meaning),
            key=name,
        )
    dropped = failing(study.faces, limits)
    in_doubt = memo_of(result.cohort).get(
        "in doubt", None, lambda: study.faces["near_monochrome"].eq(True).to_numpy()
    )
    if in_doubt[rows].any():
        label = f"Also drop {counted(int(in_doubt[rows].sum()), 'photo')} of nearly one tint"
        dropped |= in_doubt & st.checkbox(label, help="Sepia, or a dim, tightly cropped face.")
    if not dropped[rows].any():
        st.caption("These limits drop no face.")
        return

    name = choose_method_name(result)
    method = result.methods[name]
    cohort = memo_of(result.cohort).get(
        "of good quality",
        dropped.tobytes(),
        lambda: select_cohort(without(study, dropped), result.model, result.split),
    )
    kept = audit_cohort(cohort, result.rules, by=session.groupings()).methods[name]
    with st.container(key="quality-effect"):
        st.write(f"The limits drop {int(dropped[rows].sum()):,} of {counted(len(rows), 'face')}.")
        st.table(_effect(method, kept, bool(result.cohort.audited.any())), border="horizontal")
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
            study.faces.iloc[shown].iterrows(), study.thumbnails(shown), strict=True
        )
    ]
    gallery(tiles, FACES)


def _effect(every: MethodAudit, kept: MethodAudit, audited: bool) -> pd.DataFrame:
    def score(value: float | None) -> str:
        return "–" if value is None or np.isnan(value) else f"{value:.3f}"

    table = {}
    for group in every.grouping.compared:
        size = every.grouping.sizes[group]
        lost = size - kept.grouping.sizes.get(group, 0)
        row = {"Faces": f"{size:,}", "Dropped": f"{lost:,} ({lost / size:.0%})" if size else "0"}
        if audited:
            row["Accuracy, all"] = score(float(every.by_group[group].accuracy))
            row["Accuracy, kept"] = score(
                float(kept.by_group[group].accuracy) if size > lost else None
            )
        table[plain(group)] = row
    if audited:
        table["Gap"] = {
            "Accuracy, all": score(every.gaps["accuracy"].value),
            "Accuracy, kept": score(kept.gaps["accuracy"].value),
        }
    return pd.DataFrame(table).T.fillna("")
