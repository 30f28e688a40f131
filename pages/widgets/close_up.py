"""One face, from the study or just measured: its masks, its colour and its groups."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from PIL import Image

from pages.widgets import session, url_widgets
from pages.widgets.gallery import Tile, gallery, group_heading
from pages.widgets.results import DETAILS, draw, headline, say
from pages.widgets.text import plain
from trustskin_core.cohorts.signals import POSE_AND_DETAIL, SIGNALS
from trustskin_core.compute import cached
from trustskin_core.faces.measurement import Measurement
from trustskin_core.output.sections import Item
from trustskin_core.questions.measurement.close_up import close_up, reasons
from trustskin_core.study import schema
from trustskin_core.study.face_columns import STORED
from trustskin_core.study.schema import REASONS
from trustskin_core.study.stored_masks import unpack_masks
from trustskin_core.study.study import Study, stored_folder
from trustskin_core.study.tone_choice import under_tone
from trustskin_core.tone.colour import Colours

# JPEGs of the photo, and of it under each mask.
Pictures = dict[str, bytes]
_PHOTO = "The photo"
_MASK_TITLES = {"landmarks": "Cheeks and forehead", "paper": "The paper's mask"}


def of_study(study: Study, row: int, said: str, known: Sequence[Item]) -> None:
    """`said` stands under the pictures, and what else is `known` among the details."""
    settings = study.manifest.settings
    toned, face = under_tone(study, session.cohort().tone), _face(study, row)
    if toned.tone and study.measured[row]:
        own = f"In this photo its L* is {study.colours.lightness[row]:.1f}."
        said = f"{said} {toned.tone.sentence} {own}"
        colour = [*toned.colours.rgb[row], *toned.colours.lab[row]]
        face = face | toned.columns("status", "reason").iloc[row].to_dict()
        face |= dict(zip(schema.COLOUR, colour, strict=True))
    _draw(face, _stored(study, row), settings.mask if settings else None, said, known)


@cached(8)
def _face(study: Study, row: int) -> dict[Any, Any]:
    """Read from the face's shard, since `study.faces` would keep all of every column in memory."""
    place = study.columns("shard", "row").iloc[[row]]
    return stored_folder(study).faces.fetch(place, STORED)[0]


@cached(8)
def _stored(study: Study, row: int) -> Pictures:
    if not (study.folder and study.manifest.settings):
        return {}
    place = study.columns("shard", "row").iloc[[row]]
    (stored,) = study.folder.faces.fetch(place, ["thumbnail", "masks"])
    if not stored["thumbnail"]:
        return {}
    thumbnail = Image.open(io.BytesIO(stored["thumbnail"]), formats=["JPEG"])
    masks = unpack_masks(stored["masks"]) if stored["masks"] else {}
    return _pictures(np.asarray(thumbnail.convert("RGB")), masks)


def _pictures(portrait: np.ndarray | None, masks: Mapping[str, np.ndarray]) -> Pictures:
    if portrait is None:
        return {}
    return {name: close_up(portrait, mask) for name, mask in {_PHOTO: None, **masks}.items()}


def of_photo(measured: Measurement, mask: str) -> None:
    _draw(measured.to_row(), _pictures(measured.portrait, measured.masks), mask)


def _draw(
    row: Mapping[str, Any],
    pictures: Pictures,
    used: str | None,
    said: str = "",
    known: Sequence[Item] = (),
) -> None:
    face = {name: value for name, value in row.items() if np.ndim(value) or pd.notna(value)}
    colour, tiles = None, []
    for name, jpeg in pictures.items():
        title = _MASK_TITLES.get(name, name) + (" (used)" if name == used else "")
        caption = [title] if name == _PHOTO else [title, _under(face, name)]
        tiles.append(Tile(title, jpeg, "", caption, page=None))
    if face["status"] == schema.Status.OK:
        values = np.array([[face[name] for name in schema.COLOUR]], dtype=float)
        colour = Colours(values[:, :3], values[:, 3:])
        groups = [f"{each.group} by {each.method}" for each in reasons(colour, session.rules())]
        headline(f"This face measures {', '.join(groups[:-1])} and {groups[-1]}.")
        rgb = ", ".join(f"{value:.0f}" for value in colour.rgb[0])
        tiles.append(
            Tile("The colour", None, colour.hex()[0], ["The colour", f"RGB {rgb}"], page=None)
        )
    else:
        why = face.get("reason") or REASONS[face["status"]].lower()
        st.warning(plain(f"This photo was not measured: {why}."))
    if tiles:
        with st.container(key="close-up"):
            gallery(tiles, len(schema.MASKS) + 2)
    if said:
        say(said)
    if colour is not None:
        _doubts(face)
    if (colour is not None or known) and (box := url_widgets.expander("details", DETAILS)):
        with box:
            if colour is not None:
                _colour(colour)
                _quality(face)
            draw(known)


def _under(face: Mapping[str, Any], mask: str) -> str:
    if schema.MASK_COLOURS[mask][0] not in face:
        return "Found no skin"
    colour = Colours.from_rgb([face[name] for name in schema.MASK_COLOURS[mask]])
    return f"L* {colour.lightness[0]:.1f}, ITA {colour.ita(session.rules().ita.formula)[0]:.1f}°"


def _colour(colour: Colours) -> None:
    rules = session.rules()
    with st.container(border=True, horizontal=True, key="colour"):
        for name, value in zip(("L*", "a*", "b*"), colour.lab[0], strict=True):
            st.metric(plain(name), f"{value:.1f}")
        st.metric("ITA", f"{colour.ita(rules.ita.formula)[0]:.1f}°")
        st.metric(plain("Hue H*"), f"{colour.hue[0]:.1f}°")
    for at, reason in enumerate(reasons(colour, rules)):
        if at % 2 == 0:
            columns = st.columns(2, gap="medium")
        with columns[at % 2].container(gap="xsmall", key=f"why-{at}"):
            group_heading(reason.group, f"by {reason.method}", reason.groups)
            st.write(plain(reason.why))


def _quality(face: Mapping[str, Any]) -> None:
    for key, among in (("signals", SIGNALS), ("pose", POSE_AND_DETAIL)):
        if signals := {name: signal for name, signal in among.items() if name in face}:
            with st.container(border=True, horizontal=True, key=key):
                for name, signal in signals.items():
                    st.metric(signal.title, signal.text(face[name]), help=plain(signal.meaning))


def _doubts(face: Mapping[str, Any]) -> None:
    notes = [f"Note: {face['reason']}."] if "reason" in face else []
    if face.get("faces_found", 1) > 1:
        notes.append(f"The photo has {face['faces_found']:.0f} faces.")
    if face.get("close_call"):
        notes.append("Another of them could be the one that was meant. A face box settles it.")
    if face.get("detector") == schema.GIVEN_BOX:
        notes.append("No detector found this face, so its given box was taken for it.")
    if face.get("near_monochrome"):
        notes.append("The photo is nearly all one tint, as sepia photos and dim, tight crops are.")
    if notes:
        st.caption(plain(" ".join(notes)))
