"""The face that a reviewer has opened: its mask, its maps and the model's probabilities."""

import io
from html import escape

import numpy as np
import streamlit as st
from PIL import Image

from pages.widgets.gallery import Tile, gallery
from pages.widgets.text import plain
from trustskin_core.explanations.overlay import overlay
from trustskin_core.measurement.close_up import close_up
from trustskin_core.report.audit import Audit

MOST_CLASSES = 5
_BAR = "height:.7em;border-radius:2px;background:#3aa9bb"


def open_face(result: Audit, row: int, opacity: float) -> None:
    study, model = result.cohort.study, result.cohort.model
    assert model is not None
    rows, at = np.array([row]), int(np.searchsorted(result.cohort.rows, row))
    true, predicted = study.labels["label"][row], model.predicted[row]
    image, jpeg, colour = study.images[row], study.thumbnails(rows)[0], study.colours[rows]
    groups = [
        f"{grouping.names[grouping.codes[at]]} by {grouping.title}"
        for grouping in (result.methods[name].grouping for name in ("ita", "hl"))
    ]
    st.markdown(f"**{plain(image)}**")
    st.caption(plain(f"Labelled {true}, read as {predicted}. {', '.join(groups)}."))

    swatch = colour.hex()[0]
    tiles = [Tile(image, jpeg, swatch, [f"L* {colour.lightness[0]:.1f}"])]
    if jpeg and (mask := study.skin_mask(row)) is not None:
        portrait = np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB"))
        tiles.append(Tile(image, close_up(portrait, mask), swatch, ["Skin mask"]))
    for of_label in dict.fromkeys((False, true != predicted)):
        maps, box = study.maps(result.model, of_label=of_label), study.boxes(rows)[0]
        heat = maps.fetch(rows)[0] if maps else None
        if jpeg and box and heat:
            caption = [f"For {heat.target}", *(["(empty map)"] if heat.empty else [])]
            tiles.append(Tile(image, overlay(jpeg, box.portrait(), heat, opacity), swatch, caption))
    gallery(tiles, 4)
    if model.probabilities is not None and model.info.classes:
        _probabilities(dict(zip(model.info.classes, model.probabilities[row], strict=True)), true)


def _probabilities(chances: dict[str, float], true: str) -> None:
    likeliest = sorted(chances, key=lambda name: (name != true, -chances[name]))[:MOST_CLASSES]
    bars = [
        (f"<b>{escape(name)} (label)</b>" if name == true else f"<span>{escape(name)}</span>")
        + f'<span style="{_BAR};width:{chances[name]:.1%}"></span>'
        f'<span style="text-align:right">{chances[name]:.2f}</span>'
        for name in sorted(likeliest, key=lambda name: -chances[name])
        if not np.isnan(chances[name])
    ]
    st.html(
        '<div style="display:grid;grid-template-columns:auto 1fr auto;gap:0 .6em;'
        f'align-items:center;font-size:.85rem;line-height:1.3">{"".join(bars)}</div>'
    )
