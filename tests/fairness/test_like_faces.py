"""`--adjust`, `--contrast` and `slices`."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import trustskin_core as ts
from benchmarks.photo_sets import PhotoSet
from tests.fairness.faces import audited, counted_faces, happy
from trustskin_core.errors import InputError
from trustskin_core.questions.gaps.slices import in_slice, slices_of

POSED = {"people": 2400, "turned": 15, "pose_cost": 0.35}


def table(**options):
    return PhotoSet(**options).table(np.random.default_rng(2))


def hl(faces, **options):
    return audited(faces, rules="paper", draws=199, **options).to_dict()["methods"]["hl"]


def test_a_contrast_is_the_first_group_less_the_second_whatever_the_third_does():
    faces = counted_faces(Light=happy(160, 200), Medium=happy(10, 200), Dark=happy(120, 200))
    found = hl(faces, contrast="dark, LIGHT")["contrast"]["accuracy"]
    assert (found["groups"], found["value"]) == (["Dark", "Light"], pytest.approx(-0.2))
    half = 1.96 * np.sqrt(0.8 * 0.2 / 200 + 0.6 * 0.4 / 200)
    assert found["ci"] == pytest.approx([-0.2 - half, -0.2 + half], abs=0.005)
    assert found["p_value"] < 0.01
    assert hl(faces, contrast=("Light", "Dark"))["contrast"]["accuracy"]["value"] > 0
    level = counted_faces(Light=happy(160, 200), Medium=happy(10, 200), Dark=happy(158, 200))
    assert hl(level, contrast="Dark,Light")["contrast"]["accuracy"]["p_value"] > 0.5


def test_a_contrast_with_an_empty_group_is_null_and_so_is_one_not_asked_for():
    faces = counted_faces(Light=happy(8, 10), Medium=happy(5, 10))
    found = hl(faces, contrast="Dark,Light")
    assert found["contrast"]["accuracy"]["value"] is found["adjusted"] is None
    assert hl(faces)["contrast"] is None


def test_a_gap_through_pose_alone_vanishes_and_a_real_one_stays():
    asked = {"adjust": "yaw,sharpness", "contrast": "Dark,Light"}
    posed = hl(table(**POSED), **asked)
    assert posed["contrast"]["accuracy"]["ci"][1] < 0
    low, high = posed["adjusted"]["accuracy"]["ci"]
    assert low < 0 < high < low + 0.1
    low, high = hl(table(**POSED, dark_cost=0.15), **asked)["adjusted"]["accuracy"]["ci"]
    assert low < -0.15 < high < 0


def test_adjusting_for_a_kind_is_least_squares_with_its_indicators():
    faces = table(people=150, dark_cost=0.1)
    faces["camera"] = np.where(faces["yaw"] > 10, "phone", "webcam")
    found = hl(faces, adjust="camera", contrast="Dark,Light")["adjusted"]["accuracy"]
    two = faces[(faces["lab_l"] < 37) | (faces["lab_l"] > 67)]
    design = np.c_[two["lab_l"] < 37, pd.get_dummies(two[["label", "camera"]])].astype(float)
    right = (two["label"] == two["prediction"]).astype(float)
    assert found["value"] == pytest.approx(np.linalg.lstsq(design, right)[0][0])


def test_groups_that_do_not_overlap_get_a_warning_and_no_figure():
    asked = {"rules": "paper", "adjust": "yaw", "contrast": "Dark,Light"}
    found = audited(table(turned=90), draws=39, **asked).to_dict()
    assert found["methods"]["hl"]["adjusted"]["accuracy"]["value"] is None
    assert any("do not overlap enough in yaw" in each for each in found["notes"])


def test_brightness_under_another_name_is_not_adjusted_for():
    faces = table(people=100, dark_cost=0.2)
    found = hl(faces.assign(meter=faces["lab_l"] * 2 + faces["yaw"] / 2), adjust="meter")
    assert [each["value"] for each in found["adjusted"]["pairs"]] == [None] * 3


def test_faces_without_the_value_are_left_out_and_counted():
    faces = table(people=100)
    dark = faces.index[faces["lab_l"] < 37]
    faces.loc[dark[:4], "yaw"] = np.nan
    assert hl(faces, adjust="yaw")["adjusted"]["no_value"] == {"Dark": 4}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"adjust": "L*"}, "own brightness"),
        ({"adjust": "yaw,ita"}, "own brightness"),
        ({"adjust": "clipped_share"}, "own brightness"),
        ({"adjust": "yaww"}, "yaw"),
        ({"adjust": "face_size"}, "No face of this study has face_size"),
        ({"contrast": "Dark"}, "two groups"),
        ({"contrast": "Dark,dark"}, "two groups"),
        ({"contrast": "Dark,Pale"}, "The groups are"),
    ],
)
def test_what_cannot_be_asked_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        audited(table(people=10), **options)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return ts.import_table(table(slice_cost=0.4), tmp_path_factory.mktemp("planted") / "study")


def test_a_planted_slice_comes_first_and_names_exactly_its_faces(planted):
    faces, result = table(slice_cost=0.4), ts.audit(planted, rules="paper")
    tested = slices_of(result, "hl")
    own = faces[(faces["lab_l"] < 37) & (faces["label"] == "sad")]
    assert (tested[0].title, tested[0].found, tested[0].n) == ("Dark, labelled sad", True, len(own))
    assert tested[0].accuracy == pytest.approx((own["label"] == own["prediction"]).mean())
    assert all(in_slice(result, each.parts).sum() == each.n for each in tested)
    adjusted = multipletests([each.p_value for each in tested], method="fdr_bh")[1]
    assert [each.p_adjusted for each in tested] == pytest.approx(adjusted)


def test_one_hard_person_with_many_photos_is_no_slice():
    faces = table(people=200)
    hard = faces.iloc[:1].assign(subject=-1, label="sad", prediction="happy")
    hard = pd.concat([hard] * 40).assign(lab_l=np.linspace(25, 30, 40))
    together = pd.concat([faces, hard], ignore_index=True)

    def found(table):
        return [each["title"] for each in ts.slices(audited(table)).to_dict()["slices"]]

    assert not [title for title in found(together) if "Dark" in title or "sad" in title]
    assert "Dark, labelled sad" in found(together.drop(columns="subject"))


@pytest.mark.parametrize("cost", [0, 0.4])
def test_slices_say_at_once_that_their_tones_are_not_the_rated_ones(cost):
    faces = table(slice_cost=cost)[:600]
    rated = audited(faces.assign(monk=np.resize([2, 5, 9], 600)))
    first = ts.slices(rated).to_dict()["sentence"].partition(".")[0]
    assert first.endswith("with tones by H*-L* and not by people's ratings")
    assert "ratings" not in ts.slices(audited(faces)).to_dict()["sentence"]


def test_the_commands_print_what_the_functions_give(planted, trustskin):
    folder = planted.folder.path
    assert json.loads(trustskin("slices", folder, "--json").out) == ts.slices(planted).to_dict()
    assert "The clearest is Dark, labelled sad" in trustskin("slices", folder).out
    assert trustskin("slices", folder, "--method", "hue").refused("hue", "hl")
    printed = trustskin(
        "audit", folder, "--adjust", "yaw,sharpness", "--contrast", "Dark,Light"
    ).out
    assert "The chosen contrast" in printed and "alike in label and yaw, sharpness" in printed
