"""Face masks, scarves, veils and hands are not skin. Beards, hats and shade do not cover a face."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from benchmarks.coverings import CLOTHS, COVERINGS, HATS, hat
from benchmarks.robustness import ALTERATIONS
from tests.fairness.faces import caveats
from trustskin_core.faces.one_photo import measure_with
from trustskin_core.faces.settings import Options
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.schema import PARTLY_COVERED, REASONS, Status

pytestmark = pytest.mark.usefixtures("shared")
TONES = ("dark", "light")


def saved(photo):
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=92)
    return file.getvalue()


@cache
def bare(tone):
    """The demo's evenly lit, frontal render whose true L* is nearest to 28 or to 72."""
    renders = pd.read_csv(DEMO / "photos" / "labels.csv")
    renders = renders.query("split == 'lighting' and exposure_ev == 0 and kelvin == 6504")
    nearest = (renders["ref_l"] - {"dark": 28, "light": 72}[tone]).abs().idxmin()
    photo = Image.open(DEMO / "photos" / renders["image"][nearest])
    return photo, ts.measure_image(saved(photo))


def altered(tone, name):
    photo, plain = bare(tone)
    return ALTERATIONS[name](photo, plain.face)


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("worn", ["face mask", "scarf"])
@pytest.mark.parametrize("cloth", CLOTHS)
def test_the_skin_above_a_mask_or_scarf_is_measured(tone, worn, cloth):
    found = ts.measure_image(saved(altered(tone, f"{cloth} {worn}")))
    assert found.status == "ok" and abs(found.face.roll) < 30
    assert found.lab == pytest.approx(bare(tone)[1].lab, abs=5)


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("name", [name for name in COVERINGS if "hand" in name])
def test_a_hand_does_not_change_the_tone(tone, name):
    found = ts.measure_image(saved(altered(tone, name)))
    assert found.lab[0] == pytest.approx(bare(tone)[1].lab[0], abs=5)


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("cloth", ["white", "black", "blue"])
def test_a_veil_that_leaves_only_the_eyes_gives_no_colour(tone, cloth):
    """Detectors often miss such a face, so it comes with a box, as in most data sets."""
    photo = saved(altered(tone, f"{cloth} veil"))
    found = measure_with(photo, Options("mediapipe").settle(), bare(tone)[1].face.box)
    assert found.status == "covered" and "too little" in found.reason
    assert found.lab is None and not found.mask_colours


@pytest.mark.parametrize(
    "options", [{"mask": "paper"}, {"detector": "mtcnn"}, {"detector": "none"}], ids=str
)
def test_no_mask_or_detector_takes_beige_cloth_for_dark_skin(options):
    photos = [bare("dark")[0], altered("dark", "beige face mask")]
    if options.get("detector") == "none":
        x, y, width, height = bare("dark")[1].face.box
        photos = [photo.crop((x, y, x + width, y + height)) for photo in photos]
    plain, masked = (ts.measure_image(saved(photo), **options) for photo in photos)
    assert masked.reason == PARTLY_COVERED
    assert masked.lab[0] == pytest.approx(plain.lab[0], abs=5)


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize(
    "name",
    [
        *("black beard", "brown beard", "black fringe", "fair fringe", "glasses", "sunglasses"),
        *("side light, 3 stops", "96 px crop, 3 stops darker", "96 px crop, blurred", *HATS),
    ],
)
def test_hair_glasses_hats_and_poor_light_do_not_cover_a_face(tone, name):
    found = ts.measure_image(saved(altered(tone, name)))
    assert found.status == "ok" and PARTLY_COVERED not in (found.reason or "")


@pytest.mark.parametrize("tone", TONES)
def test_the_deep_shade_of_a_cap_does_not_lose_a_face(tone):
    photo, plain = bare(tone)
    pixels, brim = np.array(photo), round(plain.face.landmarks[:2, 1].max()) + 5
    pixels[:brim] = pixels[:brim] * (0.55, 0.33, 0.3)
    capped = hat(Image.fromarray(pixels), plain.face, CLOTHS["white"])
    found = ts.measure_image(saved(capped))
    assert found.reason is None and found.lab[0] == pytest.approx(plain.lab[0], abs=5)


@pytest.mark.parametrize("colour", [(22, 20, 20), (200, 190, 190)])
def test_a_band_over_the_eyes_and_forehead_leaves_the_cheeks_to_be_measured(colour):
    photo, plain = bare("dark")
    pixels = np.array(photo)
    pixels[: round(plain.face.landmarks[:2, 1].max()) + 3] = colour
    found = measure_with(
        saved(Image.fromarray(pixels)), Options("mediapipe").settle(), plain.face.box
    )
    assert found.lab == pytest.approx(plain.lab, abs=5)


def test_a_bare_face_that_is_upside_down_is_still_turned():
    _, plain = bare("dark")
    found = ts.measure_image(saved(altered("dark", "black fringe").rotate(180)))
    assert "upside down" in found.reason and found.lab[0] == pytest.approx(plain.lab[0], abs=3)


@pytest.mark.parametrize("name", ["001_black", "042_white", "061_blue", "061_white"])
def test_photos_of_masked_people_read_as_their_bare_ones(shared, name):
    folder = shared / "hard-inputs" / "face_masks"
    masked = ts.measure_image(folder / f"{name}.jpg")
    plain = ts.measure_image(folder / f"{name[:3]}_bare.jpg")
    assert masked.reason == PARTLY_COVERED and plain.reason is None
    assert masked.lab[0] == pytest.approx(plain.lab[0], abs=5)


def test_every_status_that_leaves_a_face_out_has_a_title():
    assert set(REASONS) == set(Status) - {Status.OK}


def test_an_audit_counts_covered_faces_and_an_export_keeps_them(tmp_path, trustskin):
    photos, names = tmp_path / "photos", ("glasses", "blue face mask", "red veil")
    photos.mkdir()
    rows = []
    for tone in TONES:
        for name in names:
            altered(tone, name).save(photos / f"{tone} {name}.png")
            rows.append({"image": f"{tone} {name}.png", "label": tone, "prediction": tone})
    table = pd.DataFrame(rows)
    study = ts.measure(photos, tmp_path / "study", labels=table[["image", "label"]], workers=1)
    table[["image", "prediction"]].to_csv(tmp_path / "model.csv", index=False)
    trustskin("predict", tmp_path / "study", "--table", tmp_path / "model.csv")

    result = ts.audit(tmp_path / "study")
    assert result.cohort.funnel.excluded == {"covered": 2}
    assert "Something covers part of the face in 2 photos" in " ".join(caveats(result))
    exported = ts.export(study).set_index("image")
    assert exported.loc["dark red veil.png", "status"] == "covered"
    assert pd.isna(exported.loc["dark red veil.png", "lab_l"])
