"""What there is to judge a face by: its pictures, its groups and the models' answers."""

import io
from html import escape

import numpy as np
from PIL import Image

from pages.widgets import address
from pages.widgets.gallery import Tile, gallery_html
from trustskin_core.output.style import GUIDE_COLOUR
from trustskin_core.output.units import in_percent
from trustskin_core.questions.explanations.overlay import overlay
from trustskin_core.questions.explanations.stored_maps import map_kinds
from trustskin_core.questions.measurement.close_up import close_up
from trustskin_core.questions.review.values import face_values
from trustskin_core.report.audit import Audit
from trustskin_core.study.maps import Maps

MOST_CLASSES = 4
_MASK = "mask"


def description(result: Audit, row: int) -> str:
    cohort, model = result.cohort, result.cohort.model
    assert model is not None
    true, predicted = cohort.study.labels["label"][row], model.answers[row]
    said = f"Labelled {true}" if isinstance(true, str) else "No label"
    said += f", read as {predicted}." if isinstance(predicted, str) else ", no prediction."
    if cohort.study.is_continuous:
        said = f"{', '.join(face_values(cohort.study, result.model).said(row))}."
    if cohort.study.target:
        said = f"For {cohort.study.target}: {said[0].lower()}{said[1:]}"
    groups = []
    for method in (result.methods[name].counted for name in result.swept):
        grouping, at = method.grouping, np.flatnonzero(method.cohort.rows == row)
        groups += [grouping.in_full(grouping.names[code]) for code in grouping.codes[at]]
    return f"{said} {', '.join(groups)}." if groups else said


def pictures(
    result: Audit, row: int, wanted: str, opacity: float
) -> tuple[list[tuple[str, str]], str, str]:
    """The name and title of each view of the face, the chosen view's name, and its HTML."""
    from trustskin_core.faces.pictures import large_portrait

    study, rows = result.cohort.study, np.array([row])
    image, colour, box = study.images[row], study.colours[rows], study.boxes(rows)[0]
    has_colour = study.has_colours and study.measured[row]
    swatch = colour.hex()[0] if has_colour else GUIDE_COLOUR
    jpeg = large_portrait(study.as_photographed, row)
    measured = f"L* {colour.lightness[0]:.1f}" if has_colour else "Not measured"
    tiles = [Tile(image, jpeg, swatch, [measured])]
    mask = study.skin_mask(row) if jpeg else None
    maps = _maps(result, row) if jpeg and box else {}
    titles = {name: title for name, (title, _) in maps.items()}
    titles |= {} if mask is None else {_MASK: "Skin mask"}
    asked = (wanted, wanted.partition(":")[0], address.value("map"), *titles)
    view = next((each for each in asked if each in titles), "")
    if jpeg and view == _MASK:
        portrait = np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB"))
        tiles.append(Tile(image, close_up(portrait, mask, len(portrait)), swatch, [titles[view]]))
    elif jpeg and box and view and (heat := maps[view][1].fetch(rows)[0]):
        caption = [
            f"{maps[view][1].title} for {heat.target}" + (" (empty map)" if heat.empty else "")
        ]
        tiles.append(Tile(image, overlay(jpeg, box.portrait(), heat, opacity), swatch, caption))
    return list(titles.items()), view, gallery_html(tiles, 2)


def _maps(result: Audit, row: int) -> dict[str, tuple[str, Maps]]:
    study, found = result.cohort.study, {}
    wrong = study.labels["label"][row] != study.predictions(result.model).predicted[row]
    for kind in map_kinds(result.cohort):
        for of_label in dict.fromkeys((False, bool(wrong))):
            maps = study.maps(result.model, kind, of_label=of_label)
            if maps and maps.available[row]:
                if of_label:
                    found[f"{kind}:label"] = f"{maps.title}, for the label", maps
                else:
                    found[kind] = maps.title, maps
    return found


def answers_html(result: Audit, row: int) -> str:
    """This model's likeliest classes, and the answers of the study's other models."""
    study, model = result.cohort.study, result.cohort.model
    assert model is not None
    true, parts = study.labels["label"][row], []
    if model.probabilities is not None and model.info.classes:
        chances = dict(zip(model.info.classes, model.probabilities[row], strict=True))
        likeliest = sorted(chances, key=lambda name: (name != true, -chances[name]))[:MOST_CLASSES]
        bars = [
            (f"<b>{escape(name)} (label)</b>" if name == true else f"<span>{escape(name)}</span>")
            + f'<i style="width:{chances[name]:.1%}"></i><span>{in_percent(chances[name])}</span>'
            for name in sorted(likeliest, key=lambda name: -chances[name])
            if not np.isnan(chances[name])
        ]
        parts.append(f'<div class="bars">{"".join(bars)}</div>')
    answers = {name: study.predictions(name).answers[row] for name in study.models}
    if study.is_continuous:
        answers = {name: face_values(study, name).said(row)[1] for name in study.models}
    others = [
        f"<div>{escape(name)}: <b>{escape(answer)}</b>{' ✓' if answer == true else ''}</div>"
        for name, answer in answers.items()
        if name != result.model and isinstance(answer, str)
    ]
    if others:
        parts.append(f'<div class="models"><small>Other models</small>{"".join(others)}</div>')
    return "".join(parts)
