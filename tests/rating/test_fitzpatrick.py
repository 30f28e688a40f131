"""Fitzpatrick types make the rated groups, and are never called Monk steps."""

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.rating.studies import rate_guided, toned_faces
from trustskin_core.runtime.progress import noted

TABLE = toned_faces(240)[0]
TYPES = np.resize(["I", "2", "Type III", "iv", "5.0", "FST VI"], len(TABLE))
GROUPS = np.resize(["Light", "Light", "Medium", "Medium", "Dark", "Dark"], len(TABLE)).tolist()


@pytest.fixture
def study(tmp_path):
    return ts.import_table(TABLE, tmp_path / "study")


def by(rater, **ratings):
    return TABLE[["image"]].assign(rater=rater, **ratings)


@pytest.mark.parametrize("rater", [None, "ann"])
def test_types_make_the_groups_and_every_output_names_their_scale(study, rater):
    ts.add_labels(study, by(rater, Fitzpatrick=TYPES).dropna(axis="columns"))
    table = ts.export(study)
    assert table["rated_group"].tolist() == GROUPS and "rated_step" not in table
    assert table["rated_fitzpatrick"].tolist() == [1, 2, 3, 4, 5, 6] * 40
    assert ts.ratings_table(study)["monk"].isna().all()
    result = ts.audit(study, by="rated", draws=99)
    right = (TABLE["label"] == TABLE["prediction"]).groupby(GROUPS).mean()
    dark = result.to_dict()["methods"]["rated"]["groups"]["Dark"]
    assert dark["accuracy"] == pytest.approx(right["Dark"])
    compared = ts.check_measurement(study).to_dict()["ratings"].values()
    assert [(each["scale"], each["n"]) for each in compared] == [("Fitzpatrick", 240)]
    if rater:
        html = ts.Report(result).html()
        assert "median Fitzpatrick type" in html and "Dark is V to VI" in html
        assert not any(words in html for words in ("Monk step", "Monk scale", "Monk rating"))


def test_raters_types_meet_at_their_median_and_survive_a_table_and_a_copy(study, tmp_path):
    first, second = ["II", "IV", "V", "cannot tell"], ["III", "V", "VI", "-1"]
    images = TABLE["image"][:4].tolist()
    raters = ["ann"] * 4 + ["bo"] * 4
    ts.add_labels(
        study, pd.DataFrame({"image": images * 2, "rater": raters, "fst": first + second})
    )
    other = ts.add_labels(ts.import_table(TABLE, tmp_path / "other"), ts.ratings_table(study))
    for each in (study, other, ts.copy_study(study, tmp_path / "copy", faces=False)):
        table = ts.export(each)[:4].fillna({"rated_fitzpatrick": 0, "rated_group": ""})
        assert table["rated_fitzpatrick"].tolist() == [2.5, 4.5, 5.5, 0]
        assert table["rated_group"].tolist() == ["Medium", "Medium", "Dark", ""]
        assert ts.ratings_table(each)["cannot_tell"].sum() == 2
    with pytest.raises(ts.InputError, match="'7' is not a Fitzpatrick type"):
        ts.add_labels(study, by("ann", fitzpatrick=7))


def test_monk_ratings_of_as_many_faces_win_and_can_still_be_asked_for(study):
    ts.add_labels(study, by("ann", fitzpatrick=TYPES)[-100:])
    assert len(ts.next_to_rate(study, "ann", 5)) == 5
    with noted() as notices:
        ts.add_labels(study, by("ann", monk=9)[:100])
    assert "never mixed" in notices[-1]
    table = ts.export(study)
    assert table["rated_group"].value_counts().to_dict() == {"Dark": 100}
    assert "rated_fitzpatrick" not in table and len(ts.ratings_table(study)) == 200
    assert "Fitzpatrick ratings play no part" in str(
        ts.audit(study, by="rated", draws=99).to_dict()
    )


@pytest.mark.parametrize("rater", [None, "ann"])
def test_fewer_monk_ratings_leave_the_answer_by_types_as_it_was(study, rater):
    def audited():
        return ts.audit(study, draws=99).to_dict()

    ts.add_labels(study, by(rater, fitzpatrick=TYPES).dropna(axis="columns"))
    before = audited()
    assert before["answer"]["by"] == "rated"
    for more in (1, 40):
        rate_guided(study, toned_faces(240)[1], more, "bo")
        after = audited()
        assert after["answer"]["sentence"] == before["answer"]["sentence"]
        assert after["methods"]["rated"]["groups"] == before["methods"]["rated"]["groups"]
        assert "Monk ratings are of fewer faces, so they play no part" in str(after)
    assert ts.export(study)["rated_group"].tolist() == GROUPS


@pytest.mark.parametrize(("others", "column"), [("test", "rated_step"), ("x", "rated_fitzpatrick")])
def test_the_faces_that_are_audited_by_default_choose_the_scale(study, others, column):
    ts.add_labels(study, TABLE[["image"]].assign(split=["train"] * 200 + [others] * 40))
    ts.add_labels(study, by("ann", fitzpatrick=TYPES)[:210])
    ts.add_labels(study, by("bo", monk=9)[200:])
    assert column in ts.export(study)
