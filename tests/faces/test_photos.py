"""Real detectors on photos as they come: any format, tight, blurred, dim, crowded or occluded."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from benchmarks.robustness import ALTERATIONS, WARM, expected, lit
from trustskin_core.study.manifest import Settings

# One of the darkest faces of the London Set, and a light one.
DARK, LIGHT = "neutral_front/114_03.jpg", "neutral_front/001_03.jpg"
# Rendered by data/renderer under even light, so their skin's colour is known.
TURNED = Path(__file__).parent / "turned"
LAB = ["lab_l", "lab_a", "lab_b"]


def jpeg(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()


def distance(one, other):
    return np.linalg.norm(np.subtract(one, other, dtype=float), axis=-1)


@pytest.fixture(scope="module")
def people(shared):
    """Each photo at 450 px, with its unaltered measurement."""
    photos = {name: Image.open(shared / "london" / name).reduce(3) for name in (DARK, LIGHT)}
    return {name: (photo, ts.measure_image(jpeg(photo))) for name, photo in photos.items()}


@pytest.fixture(scope="module")
def measured(shared, tmp_path_factory):
    """One run for both sets, since the second detector takes long to start."""
    folder = tmp_path_factory.mktemp("photos")
    for photo in [*(shared / "photos-as-saved").iterdir(), *TURNED.iterdir()]:
        shutil.copyfile(photo, folder / photo.name)
    study = ts.measure(folder, tmp_path_factory.mktemp("study"), workers=1)
    return ts.export(study).set_index("image")


@pytest.mark.parametrize("degrees", [60, 75])
@pytest.mark.parametrize(("name", "skin"), [("dark", (26, 10, 12)), ("light", (72, 10, 14))])
def test_a_turned_head_is_measured_without_its_backdrop(measured, name, skin, degrees):
    assert distance(measured.loc[f"{name}-{degrees}.jpg", LAB], skin) < 3


def test_every_saved_form_has_its_expected_status_and_colour(shared, measured):
    wanted = pd.read_csv(shared / "photos-as-saved" / "expected.csv", index_col="image")
    table = measured.drop([photo.name for photo in TURNED.iterdir()])
    assert table["status"].to_dict() == wanted["status"].to_dict()
    same = table.loc[wanted.index[wanted["same_colour_as_reference"] == "yes"], LAB]
    assert distance(same, table.loc["reference.png", LAB].to_numpy()).max() < 2
    assert table["reason"][table["status"] != "ok"].notna().all()
    assert table["faces_found"]["two-faces.jpg"] == 2


@pytest.mark.parametrize("name", [DARK, LIGHT])
@pytest.mark.parametrize(
    ("alteration", "tolerance"),
    [
        *((f"{side} px crop", 2) for side in (64, 96, 224)),
        *((name, 4) for name in ("64 px crop, blurred", "black beard", "fair fringe", "glasses")),
        ("96 px crop, 3 stops darker", 4),
        ("sunglasses", 6),
    ],
)
def test_an_altered_face_keeps_its_colour(people, name, alteration, tolerance):
    photo, plain = people[name]
    altered = ts.measure_image(jpeg(ALTERATIONS[alteration](photo, plain.face)))
    assert altered.status == "ok"
    assert distance(altered.lab, expected(plain.lab, alteration)) < tolerance


@pytest.mark.parametrize("name", [DARK, LIGHT])
def test_sepia_and_a_grey_face_are_low_colour_and_dim_warm_light_is_not(people, name):
    photo, plain = people[name]
    framed = Image.new("RGB", (600, 600), "teal")
    framed.paste(photo.convert("L"), (75, 75))
    sepia = ALTERATIONS["sepia"](photo, plain.face)
    dim = ALTERATIONS["96 px crop, warm, 2 stops darker"](photo, plain.face)
    statuses = [ts.measure_image(jpeg(each)).status for each in (sepia, framed, dim)]
    assert statuses == ["low_colour", "low_colour", "ok"]


@pytest.mark.parametrize("name", [DARK, LIGHT])
def test_white_balance_takes_out_a_cast_only_when_asked(people, name):
    photo, plain = people[name]
    warm, neutral = jpeg(lit(photo, plain.face, WARM)), expected(plain.lab, "warm light")
    as_it_is = ts.measure_image(warm)
    assert distance(as_it_is.lab, neutral) > 4
    assert as_it_is.quality.colour_cast > 10 > plain.quality.colour_cast
    assert distance(ts.measure_image(warm, white_balance=True).lab, neutral) < 2


def test_white_balance_never_takes_skin_for_white(people):
    photo, plain = people[LIGHT]
    crop = jpeg(ALTERATIONS["224 px crop"](photo, plain.face))
    balanced = ts.measure_image(crop, white_balance=True)
    assert balanced.rgb == ts.measure_image(crop).rgb and "not corrected" in balanced.reason


def test_white_balance_is_off_in_a_study_that_does_not_mention_it():
    stored = {"detector": "mtcnn", "fallback": None, "mask": "paper", "paper_ranges": {}}
    assert Settings.from_dict(stored).white_balance is False


def test_quality_signals_answer_to_clipping_and_side_light(people):
    photo, plain = people[LIGHT]
    burnt = ts.measure_image(jpeg(lit(photo, plain.face, (3, 3, 3)))).quality
    side = np.asarray(photo) * np.where(np.arange(450) < 225, 0.7, 1)[:, None]
    sidelit = ts.measure_image(jpeg(Image.fromarray(side.astype(np.uint8)))).quality
    assert burnt.clipped_share > 0.5 > plain.quality.clipped_share
    assert sidelit.left_right_l > 10 > plain.quality.left_right_l


def test_a_box_chooses_the_face_stands_in_for_it_and_is_remembered(people, tmp_path, capsys):
    (dark, of_dark), (light, of_light) = people[DARK], people[LIGHT]
    crowd = Image.new("RGB", (1800, 900), "white")
    crowd.paste(light.resize((900, 900)))
    crowd.paste(dark.reduce(3), (1500, 600))
    x, y, width, height = of_dark.face.box.scaled(1 / 3)
    box = (1500 + x, 600 + y, width, height)
    faceless = Image.fromarray(
        np.random.default_rng(0).integers(-25, 25, (99, 99, 3), np.int8).view(np.uint8)
        + np.uint8((110, 80, 60))
    )
    cases = {
        "largest.jpg": (crowd, (None,) * 4),
        "boxed.jpg": (crowd, box),
        "fractions.jpg": (crowd, np.divide(box, crowd.size * 2)),
        "outside.jpg": (crowd, (4000, 0, 90, 90)),
        "undetected.jpg": (faceless, (10, 10, 80, 80)),
    }
    photos = tmp_path / "photos"
    photos.mkdir()
    for name, (image, _) in cases.items():
        image.save(photos / name, quality=95)
    labels = pd.DataFrame([box for _, box in cases.values()], columns=list("xywh"))
    options = {"detector": "mediapipe", "workers": 1}
    study = ts.measure(photos, tmp_path / "s", labels=labels.assign(image=list(cases)), **options)

    table = ts.export(study).set_index("image")
    assert distance(table.loc["largest.jpg", LAB], of_light.lab) < 2
    assert distance(table.loc[["boxed.jpg", "fractions.jpg"], LAB], of_dark.lab).max() < 3
    assert table["faces_found"]["boxed.jpg"] == 2
    assert table["reason"]["outside.jpg"] == "its face box lies outside the photo"
    assert table.loc["undetected.jpg", ["status", "detector"]].tolist() == ["ok", "box"]
    assert table.loc["undetected.jpg", list("rgb")].tolist() == pytest.approx((110, 80, 60), abs=3)
    ts.measure(photos, tmp_path / "s", **options)
    assert "5 images already in the study, unchanged" in capsys.readouterr().err
