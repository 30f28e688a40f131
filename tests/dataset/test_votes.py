"""Labellers' votes are kept, and say where the labels are in doubt."""

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import LIGHTNESS
from trustskin_core.report.short_audit import short_sections

VOTES = pd.DataFrame(
    [[8, 2, 0], [4, 6, 0], [5, 5, 0], [0, 1, 9]], columns=["Happiness", "sadness", "fear"]
).assign(image=[*"abcd"], hex="#825c43")
KEPT = {"votes_happy": [8, 4, 5, 0], "votes_sad": [2, 6, 5, 1], "votes_fear": [0, 0, 0, 9]}
MAJORITY, LEADING = ["happy", "sad", "", "fear"], ["happy", "sad", "happy", "fear"]


def votes_in(study):
    return study.labels.filter(regex="^votes_").astype(int).to_dict("list")


def labels_in(study):
    return study.labels["label"].fillna("").tolist()


@pytest.mark.parametrize(
    ("beside", "labels"),
    [
        ({}, MAJORITY),
        ({"prediction": "sad"}, MAJORITY),
        ({"p_happy": 0.2, "p_sad": 0.7, "p_fear": 0.1}, MAJORITY),
        ({"label": LEADING, "prediction": LEADING}, LEADING),
        ({"label": "sad"}, ["sad"] * 4),
    ],
)
def test_counts_are_kept_as_votes_and_are_neither_scores_nor_attributes(beside, labels):
    study = ts.Study.from_table(VOTES.assign(**beside))
    assert (votes_in(study), labels_in(study)) == (KEPT, labels)
    assert ts.audit(study).cohort.attributes == ("split", "subject")
    if "prediction" in beside:
        assert study.predictions().probabilities is None


@pytest.mark.parametrize(
    "table",
    [
        VOTES.assign(prediction=LEADING),
        VOTES.assign(prediction=LEADING, label="sad").rename(
            columns={"fear": "votes_fear", "sadness": "votes_sad", "Happiness": "votes_happy"}
        ),
        VOTES.assign(label="sad", Happiness=[80, 40, 50, 0], sadness=[20, 60, 50, 91]),
        VOTES.assign(label="sad", fear=[3, 1, 7, 2]),
        VOTES[["hex"]].assign(label="sad", votes_up=3, votes_down=1),
        VOTES[["hex"]].assign(label="sad", votes_sad=0.75, votes_happy=0.25),
    ],
    ids=["a forest's", "named so", "percentages", "intensities", "attributes", "shares"],
)
def test_other_numbers_are_not_taken_for_votes(table):
    assert ts.audit(ts.Study.from_table(table)).to_dict()["methods"]["hl"]["votes"] is None


def test_a_cell_that_spoils_the_votes_is_not_passed_over_in_silence(capsys):
    ts.Study.from_table(VOTES.assign(prediction="sad", fear=["#DIV/0!", "0", "0", "9"]))
    assert "If they are labellers' votes" in capsys.readouterr().err


def test_a_table_of_predictions_brings_its_votes_and_bare_scores_stay_scores(tmp_path):
    study = ts.import_table(VOTES[["image", "hex"]], tmp_path / "study")
    ts.add_predictions(study, VOTES.drop(columns="hex"), model_name="scores")
    assert (votes_in(study), study.predictions().predicted.tolist()) == ({}, LEADING)
    ts.add_predictions(study, VOTES.drop(columns="hex").assign(prediction="sad"))
    assert (votes_in(study), labels_in(study)) == (KEPT, MAJORITY)


def test_labellers_rows_are_counted_once_each():
    rows = pd.DataFrame(
        {
            "image": [*"aaaabbc"],
            "annotator": ["ann", "bo", "cy", "Ann", "ann", "bo", "bo"],
            "label": ["Happiness", "happy", "sad", "happy", "sad", "happy", "sad"],
            "hex": "#825c43",
        }
    )
    study = ts.Study.from_table(rows)
    assert votes_in(study) == {"votes_happy": [2, 1, 0], "votes_sad": [1, 1, 1]}
    assert labels_in(study) == ["happy", "", "sad"]
    with pytest.raises(ts.InputError, match="same labeller's earlier row"):
        ts.Study.from_table(rows.assign(annotator="ann"))


def test_a_copy_and_an_export_keep_the_votes(tmp_path, trustskin):
    study, copy, table = (tmp_path / name for name in ("study", "copy", "faces.csv"))
    ts.import_table(VOTES.assign(prediction="sad"), study)
    trustskin("copy", study, "-o", copy)
    trustskin("export", study, "-o", table)
    for again in (ts.Study.open(copy), ts.Study.from_table(table)):
        assert (votes_in(again), labels_in(again)) == (KEPT, MAJORITY)


def voted(**groups):
    """From counts like `Dark={(3, 1, "happy"): 5}`: votes for happy, for sad, and the answer."""
    rows = [
        (LIGHTNESS[group], 10.0, 18.0, *kind)
        for group, kinds in groups.items()
        for kind, n in kinds.items()
        for _ in range(n)
    ]
    columns = ["lab_l", "lab_a", "lab_b", "votes_happy", "votes_sad", "prediction"]
    return ts.Study.from_table(pd.DataFrame(rows, columns=columns))


def test_disagreement_counts_the_faces_that_no_label_won():
    light = {(2, 0, "happy"): 90, (0, 2, "sad"): 50, (1, 1, "sad"): 10, (2, 0, "sad"): 10}
    study = voted(Light=light, Dark={(2, 0, "happy"): 30, (0, 2, "sad"): 20, (1, 1, "sad"): 30})
    votes = ts.audit(study, draws=39).to_dict()["methods"]["hl"]["votes"]
    assert votes["groups"]["Dark"]["disagreement"] == pytest.approx(30 / 80)
    assert votes["groups"]["Light"]["disagreement"] == pytest.approx(10 / 160)
    assert (votes["difference"]["higher"], votes["p_value"] < 0.001) == ("Dark", True)


def test_a_group_with_more_of_a_disputed_label_is_not_more_disputed():
    def kinds(happy, sad):
        return {(4, 0, "sad"): happy, (3, 1, "happy"): happy, (1, 3, "sad"): sad}

    study = voted(Light=kinds(200, 40), Dark=kinds(20, 400))
    votes = ts.audit(study, draws=39).to_dict()["methods"]["hl"]["votes"]
    assert votes["groups"]["Dark"]["disagreement"] > votes["groups"]["Light"]["disagreement"] + 0.2
    assert (votes["difference"]["value"], votes["p_value"]) == pytest.approx((0, 1))


def test_the_result_on_clear_faces_stands_beside_that_on_all():
    clear = {(4, 0, "happy"): 45, (1, 3, "sad"): 45, (3, 1, "sad"): 10}
    study = voted(Light=clear, Dark=clear | {(3, 2, "sad"): 100})
    result = ts.audit(study, draws=199)
    found = result.to_dict()
    assert (found["answer"]["verdict"], found["clear_faces"]["answer"]["verdict"]) == (
        "gap",
        "chance",
    )
    assert found["clear_faces"]["groups"]["Dark"]["accuracy"] == pytest.approx(0.9)
    said = " ".join(
        np.concatenate([getattr(each, "sentences", []) for each in short_sections(result)[0].items])
    )
    assert "right on 90.0% of 200, against 60.0% of all 300" in said
    assert result.to_frame("votes-hl").shape[0] == 3
    assert ts.audit(study, where="vote_share>=0.75").overall.n == 200
