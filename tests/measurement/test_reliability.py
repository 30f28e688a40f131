"""Whether the groups can be trusted, and what the verdicts then say."""

import json

import numpy as np
import pandas as pd
import pingouin
import pytest
from statsmodels.stats.inter_rater import fleiss_kappa

import trustskin_core as ts
from benchmarks.photo_sets import PhotoSet
from tests.fairness.faces import audited
from trustskin_core.output.sections import View
from trustskin_core.questions.measurement.reliability import reliability_section
from trustskin_core.questions.measurement.tones import groups_sentence
from trustskin_core.stats.icc import icc, recurrence

PERSON = ts.Rules().set("tone=person")


def table(**options):
    return PhotoSet(**{"people": 200, "dark_cost": 0.3} | options).table(np.random.default_rng(0))


def test_the_icc_equals_pingouins_and_its_interval_is_no_narrower():
    faces = table(photos=(4, 4)).assign(take=lambda each: each.groupby("subject").cumcount())
    theirs = pingouin.intraclass_corr(faces, "subject", "take", "lab_l").iloc[0]
    ours = audited(faces, rules="paper").to_dict()["tone_reliability"]
    assert ours["icc"] == pytest.approx(theirs["ICC"], abs=1e-6)
    low, high = theirs.filter(like="CI95").iloc[0]  # rounded to two places
    assert low - 0.06 < ours["ci"][0] <= low + 0.005 and high - 0.005 <= ours["ci"][1] < high + 0.06


def test_the_icc_of_unequal_albums_follows_from_an_independent_anova():
    faces = table()
    between, within = pingouin.anova(faces, "lab_l", "subject", detailed=True)["MS"]
    sizes = faces.groupby("subject").size()
    typical = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    found = icc(faces["lab_l"].to_numpy(), faces["subject"].to_numpy())
    assert found.value == pytest.approx((between - within) / (between + (typical - 1) * within))
    assert found.within_sd == pytest.approx(within**0.5)


def test_recurrence_counts_each_faces_other_photos_and_gives_fleiss_kappa():
    codes, people = np.array([0, 0, 1, 1, 1, 1, 0, 1, 2]), np.repeat([0, 1, 2], 3)
    found = recurrence(codes, 4, people)
    assert found.again == pytest.approx([1 / 3, 3 / 5, 0, np.nan], nan_ok=True)
    assert found.kappa == pytest.approx(fleiss_kappa(pd.crosstab(people, codes)))


@pytest.mark.parametrize(
    ("faces", "level"),
    [
        (table(light_sd=3), "high"),
        (table(light_sd=14), "low"),
        (table(light_sd=3).drop(columns="subject"), "unknown"),
    ],
)
def test_verdicts_speak_of_photos_unless_the_tone_is_shown_to_be_reliable(faces, level):
    result = audited(faces, rules="paper", by="glasses", contrast="Dark,Light", draws=99)
    found = result.to_dict()
    assert json.dumps(found, allow_nan=False) and found["tone_reliability"]["level"] == level
    hl = found["methods"]["hl"]
    said = [
        found["answer"]["sentence"],
        *(each["verdict"] for each in (*hl["gaps"].values(), hl["other_gaps"]["fpr"])),
        result.methods["ita"].uncertainty.gaps["f1"].verdict,
    ]
    assert {"photos that measure" in each.lower() for each in said} == {level != "high"}
    assert "measure" not in found["methods"]["glasses"]["gaps"]["accuracy"]["verdict"]


def test_without_repeats_it_says_what_news_photos_showed_and_how_to_find_out():
    found = audited(table(photos=(1, 1)), draws=39).to_dict()["tone_reliability"]
    assert (found["icc"], found["ci"], found["people"]) == (None, None, 0)
    assert found["methods"]["hl"]["kappa"] is found["methods"]["hl"]["again"]["Dark"] is None
    assert all(word in found["sentence"] for word in ("unknown", "news photos", "subject"))


def reliability(faces, rules="paper"):
    return audited(faces, draws=39, rules=rules).to_dict()["tone_reliability"]


def test_copies_of_a_photo_are_no_evidence_of_reliability():
    faces = table()
    assert reliability(pd.concat([faces] * 3, ignore_index=True)) == reliability(faces)
    assert reliability(pd.concat([table(photos=(1, 1))] * 3, ignore_index=True))["icc"] is None


def test_light_that_a_session_shares_is_not_taken_for_the_person():
    photos = PhotoSet(2000, light_sd=12, shared=0.9)
    faces = photos.table(np.random.default_rng(0))
    low, high = reliability(faces)["ci"]
    assert low < photos.icc < high < reliability(faces.drop(columns="session"))["icc"]


def test_a_persons_median_is_as_reliable_as_two_sets_of_photos_show_and_not_perfectly():
    faces = table(people=1500, photos=(6, 6), light_sd=14)
    second = faces.groupby("subject").cumcount() >= 3
    medians = faces.groupby([second, "subject"])["lab_l"].median().unstack(0)
    found = reliability(faces[second], rules=PERSON)
    assert found["icc"] == pytest.approx(medians.corr().iloc[0, 1], abs=0.04)
    assert found["methods"]["hl"]["again"]["Dark"] < 0.8


def test_the_sources_stand_side_by_side_with_the_figures_of_their_own_audits():
    study = ts.Study.from_table(table(light_sd=12))
    found = ts.tone_sources(ts.audit(study, draws=39)).to_dict()
    own = ts.audit(study, rules=PERSON, draws=39).to_dict()
    person, gap = found["sources"]["person"], own["methods"]["hl"]["gaps"]["accuracy"]
    assert found["recommended"] == "person" and person["icc"] == own["tone_reliability"]["icc"]
    assert person["methods"]["hl"]["accuracy_gap"].items() <= gap.items()
    assert person["methods"]["hl"]["faces"]["Dark"] == own["methods"]["hl"]["groups"]["Dark"]["n"]
    assert "table" in found["sources"]["backdrop"]["refused"]


@pytest.mark.parametrize(("with_reference", "best"), [(200, "reference"), (100, "photo")])
def test_a_source_is_recommended_only_if_it_covers_the_faces_and_gains(with_reference, best):
    faces = table(light_sd=1)
    given = faces.groupby("subject")["lab_l"].transform("mean") + 8
    faces = faces.assign(ref_l=given.where(faces["subject"] < with_reference), ref_a=10, ref_b=10)
    assert ts.tone_sources(audited(faces, draws=39)).to_dict()["recommended"] == best


def test_the_picture_pairs_two_photos_of_each_person():
    faces = table(photos=(2, 2)).sample(frac=1, random_state=0).reset_index(drop=True)
    _, dots = reliability_section(audited(faces, rules="paper"), View())[1].draw().data
    pairs = faces.groupby("subject")["lab_l"].agg(["first", "last"]).round(1).to_numpy()
    assert sorted(zip(dots.x, dots.y, strict=True)) == sorted(map(tuple, pairs))


def test_with_one_photo_each_the_groups_are_of_photos_and_the_darkest_are_shown():
    faces = table(photos=(1, 1))
    result = audited(faces, rules="paper")
    assert reliability_section(result, View())[1].rows == faces["lab_l"].nsmallest(8).index.tolist()
    light = (faces["lab_l"] > 67).sum()
    assert f"{light} photos measure Light" in groups_sentence(result.methods["hl"])
