"""Real photos. Ethnicity is self-reported, and serves only as a sanity check on the measuring."""

import numpy as np
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.tone.colour import linear_to_srgb, srgb_to_linear
from trustskin_core.tone.light import Light


@pytest.fixture(scope="module", params=["mediapipe", "mtcnn"])
def table(request, shared, london, tmp_path_factory):
    study = london
    if request.param == "mtcnn":
        folder, photos = tmp_path_factory.mktemp("mtcnn"), shared / "london"
        study = ts.measure(photos, folder, labels=photos / "labels.csv", detector="mtcnn")
    table = ts.export(study)
    assert set(table["detector"]) == {request.param}
    return table


def test_all_204_photos_are_measured(table):
    assert table["status"].tolist() == ["ok"] * 204


def test_no_black_participant_is_excluded_or_light(table):
    black = table[table["ethnicity"] == "black"]
    assert len(black) == 26
    assert {*black["ita_group"], *black["hl_group"]} <= {"Medium", "Dark"}


def test_black_participants_are_at_least_18_darker_than_white_ones(table):
    medians = table.groupby("ethnicity")["lab_l"].median()
    assert medians["white"] - medians["black"] >= 18


def test_one_persons_two_photos_agree(table):
    assert table.groupby("subject")["lab_l"].agg(np.ptp).median() <= 1.5


def test_the_papers_mask_takes_the_face_and_not_the_white_backdrop(table):
    black = table[table["ethnicity"] == "black"]
    assert (black["paper_r"] < 170).all()


def test_one_photo_measures_as_it_does_in_a_study(shared, london):
    row = ts.export(london).iloc[0]
    measured = ts.measure_image(shared / "london" / row["image"])
    assert measured.status == "ok"
    assert (*measured.rgb, measured.ita, measured.hue) == tuple(row[["r", "g", "b", "ita", "hue"]])
    assert measured.portrait[measured.mask].mean(axis=0) == pytest.approx(measured.rgb)


def test_the_backdrop_keeps_black_and_white_participants_apart(london):
    table = ts.export(london, rules=ts.Rules(tone="backdrop"))
    medians = table.groupby("ethnicity")["lab_l"].median()
    assert set(table["status"]) == {"ok"} and medians["white"] - medians["black"] >= 28


def test_the_backdrop_undoes_dimming_and_tint_for_every_tone(shared, london, tmp_path):
    ordered = ts.export(london).sort_values("lab_l")["image"]
    lights = [Light(0, 6500), Light(-1.5, 6500), Light(-0.7, 4500)]
    for person, image in enumerate(ordered.iloc[[0, 5, 15, 60, 120, 200]]):
        linear = srgb_to_linear(np.asarray(Image.open(shared / "london" / image)))
        for at, light in enumerate(lights):
            relit = linear_to_srgb(linear * light.gains() / max(light.gains().max(), 1))
            Image.fromarray(relit.round().astype("uint8")).save(tmp_path / f"{person}{at}.jpg")
    study = ts.measure(tmp_path, tmp_path / "study", workers=1)

    def ranges(tone):
        table = ts.export(study, rules=ts.Rules(tone=tone))
        assert set(table["status"]) == {"ok"}
        return table.groupby(table["image"].str[0])[["lab_l", "lab_b"]].agg(np.ptp)

    assert ranges("photo")["lab_l"].min() > 10
    assert ranges("backdrop").max(axis=None) < 2.5
