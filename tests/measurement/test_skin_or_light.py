"""The three slopes, and the verdict that follows from them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import trustskin_core as ts
from benchmarks.photo_sets import PhotoSet
from tests.fairness.faces import audited
from trustskin_core.output.sections import View
from trustskin_core.output.style import CHANCE_COLOUR
from trustskin_core.questions.measurement.one_person import one_person
from trustskin_core.questions.measurement.skin_or_light import (
    cause_of,
    skin_or_light,
    slopes_summary,
)


def table(**options):
    return PhotoSet(**options).table(np.random.default_rng(1))


def slopes(faces):
    return skin_or_light(audited(faces).cohort)


def test_each_slope_is_that_of_a_regression_with_indicators():
    faces = table(people=60, skin=0.05, light=0.05)
    x, y = faces["lab_l"] / 10, (faces["label"] == faces["prediction"]).astype(float)
    album = x.groupby(faces["subject"])
    others = (album.transform("sum") - x) / (album.transform("size") - 1)

    def first(column, *kinds):
        design = pd.get_dummies(faces[list(kinds)].astype(str)).astype(float)
        return lambda of: np.linalg.lstsq(np.c_[column, design], of)[0][0]

    found = slopes(faces)
    assert found.photo.slope == pytest.approx(first(x, "label")(y), rel=1e-4)
    assert found.light.slope == pytest.approx(first(x, "label", "subject")(y), rel=1e-4)
    on_others = first(others, "label")
    assert found.skin.slope == pytest.approx(on_others(y) / on_others(x), rel=1e-4)

    z, x, y = (each - each.groupby(faces["label"]).transform("mean") for each in (others, x, y))
    # Accuracy has half of the 5%, and the classes' recalls have the other half.
    for slope, p_value in ((0, found.skin.p_value / 2), *((end, 0.025) for end in found.skin.ci)):
        by_person = (z * (y - slope * x)).groupby(faces["subject"]).sum()
        assert stats.ttest_1samp(by_person, 0).pvalue == pytest.approx(p_value, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "verdict", "words"),
    [
        ({"skin": 0.06}, "skin", "Skin matters, and light is not"),
        ({"light": 0.06}, "light", "Light matters, and skin is not"),
        ({"skin": 0.06, "light": 0.06}, "both", "Both"),
        ({}, "neither", "Neither"),
        ({"light": 0.06, "photos": (1, 1)}, "unknown", "Nobody is known to have two"),
        ({"skin": 0.06, "light_sd": 0.5}, "unknown", "only if everyone was lit alike"),
        ({"people": 3}, "unknown", "Too few people"),
        ({"accuracy": 1}, "unknown", "vary too little"),
    ],
)
def test_the_verdict_names_the_planted_cause_or_says_why_it_cannot(options, verdict, words):
    found = cause_of(audited(table(**options))).to_dict()
    assert found["verdict"] == verdict and words in found["sentence"]
    assert all({"slope", "ci", "p_value"} <= found[name].keys() for name in ("skin", "light"))


@pytest.mark.parametrize(("light_between", "verdict"), [(0, "skin"), (8, "unknown")])
def test_under_steady_light_skin_is_tested_only_if_people_were_lit_alike(light_between, verdict):
    faces = table(skin=0.06, light_sd=0.5)
    lit = np.random.default_rng(0).normal(0, light_between, len(faces))[faces["subject"]]
    skin = faces.groupby("subject")["lab_l"].transform("mean") - lit
    faces = faces.assign(ref_l=skin.clip(5, 95), ref_a=10, ref_b=10)
    assert cause_of(audited(faces, rules="paper")).verdict == verdict


def test_other_photos_that_say_nothing_of_the_skin_give_no_slope():
    faces = table(people=30)
    faces["lab_l"] = np.random.default_rng(0).normal(60, 8, len(faces))
    found = slopes(faces)
    assert found.skin.ci is None and found.light.ci
    assert "too little about the skin" in cause_of(audited(faces)).sentence


def test_copies_of_a_photo_change_no_slope():
    faces = table(people=60, light=0.06)
    assert slopes(pd.concat([faces, faces[::2]], ignore_index=True)).slopes == slopes(faces).slopes


def test_one_persons_photos_run_from_dim_to_bright_with_the_models_answers():
    faces = table(people=20)
    (shown,) = one_person(audited(faces), View(person="7"))
    own = faces[faces["subject"] == 7].sort_values("lab_l")
    assert shown.rows == own.index.tolist()
    for caption, (said, true) in zip(
        shown.captions, own[["prediction", "label"]].values, strict=True
    ):
        assert caption[1].startswith(f"{'✓' if said == true else '✗'} {said}")


def test_the_terminal_gives_the_verdict_and_the_picture(trustskin, tmp_path):
    table(light=0.08, people=300).to_csv(tmp_path / "faces.csv", index=False)
    trustskin("import", tmp_path / "faces.csv", "-o", tmp_path / "study")
    assert "the light affects it" in trustskin("audit", tmp_path / "study").out
    printed = trustskin("audit", tmp_path / "study", "--full").out
    assert "Light matters, and skin is not shown to" in printed and "ICC of L*" in printed
    light = next(line for line in printed.splitlines() if line.startswith("Light: same person"))
    assert light.index("|") < light.index("=") < light.index("O")


def test_the_slopes_and_the_probes_give_one_statement():
    """Dimming costs this model, though too little light varies within people to show it."""
    cause = cause_of(ts.audit("demo", model="light-only"))
    assert cause.slopes.skin.significant and not cause.slopes.light.significant
    assert cause.verdict == "both" and cause.sentence.startswith("Both skin and light matter.")
    assert "Dimming" in cause.sentence and "Recolouring the skin" in cause.sentence

    assert cause.opening == (
        "Both skin and light matter: the model does worse on darker people, and on photos once "
        "they are dimmed."
    )
    # Dimming from L* 76 to 30 costs 12 of 159 photos, and the picture gives that for each 10 L*.
    skin, light, dimmed = cause.evidence
    assert [skin.counts, light.counts, dimmed.counts] == [True, False, True]
    assert dimmed.change.value == pytest.approx(12 / 159 / 4.6, rel=0.03)


@pytest.mark.parametrize(
    ("options", "ending", "shown"),
    [
        ({"skin": 0.06}, "does worse on darker people.", {"Skin"}),
        ({"skin": -0.06}, "does worse on lighter people.", {"Skin"}),
        ({"light": 0.06}, "does worse on one person's dimmer photos.", {"Light"}),
        ({"light": -0.06}, "does worse on one person's brighter photos.", {"Light"}),
        ({}, "Neither skin nor light is shown to matter.", set()),
        ({"light": 0.06, "photos": (1, 1)}, "is known to have two different photos.", set()),
        ({"skin": 0.06, "light_sd": 0.5}, "varies too little among each person's photos.", set()),
    ],
)
def test_the_first_sentence_and_the_picture_show_the_same_planted_cause(options, ending, shown):
    result = audited(table(**options))
    verdict, plot = slopes_summary(result, View())
    assert verdict.sentences[0].endswith(ending)
    assert " ".join(verdict.sentences).count(ending) == 1
    rows = plot.draw().layout.yaxis.ticktext
    dots = [each for each in plot.draw().data if each.mode == "markers"]
    marked = [rows[each.y[0]] for each in dots if each.marker.color == CHANCE_COLOUR]
    assert {each.partition(":")[0] for each in marked} == shown
