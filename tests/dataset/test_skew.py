"""With labels and no model, the audit says whether the data set is skewed."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from scipy.stats.contingency import association
from sklearn.metrics import mutual_info_score

import trustskin_core as ts
from benchmarks.data_sets import rates
from tests.fairness.faces import LIGHTNESS
from tests.rating.studies import rate_guided, toned_faces
from trustskin_core.output.sections import Plot, Verdict
from trustskin_core.output.table import Table
from trustskin_core.report.short_audit import short_sections

SKEWED = {
    "Light": {"happy": 310, "sad": 140, "fear": 50},
    "Medium": {"happy": 150, "sad": 120, "fear": 30},
    "Dark": {"happy": 22, "sad": 68, "fear": 10},
}
EVEN = {"Light": {"happy": 120, "sad": 80}, "Dark": {"happy": 60, "sad": 40}}


def faces(counts, **columns):
    rows = [
        (LIGHTNESS[group], 10.0, 18.0, label)
        for group, labels in counts.items()
        for label, n in labels.items()
        for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["lab_l", "lab_a", "lab_b", "label"]).assign(**columns)


def audited(table, **options):
    return ts.audit(ts.Study.from_table(table), draws=39, **options)


@pytest.fixture(scope="module")
def skewed():
    return audited(faces(SKEWED)).to_dict()


def test_cramers_v_is_scipys_and_the_shares_are_counted(skewed):
    labels = skewed["methods"]["hl"]["labels"]
    assert labels["cramers_v"] == pytest.approx(association(pd.DataFrame(SKEWED), "cramer"))
    assert labels["shares"]["Dark"] == {"happy": 0.22, "sad": 0.68, "fear": 0.1}
    assert labels["group_shares"] == pytest.approx({"Light": 5 / 9, "Medium": 3 / 9, "Dark": 1 / 9})
    assert labels["cells"]["Dark"]["fear"]["ci"] == pytest.approx(
        binomtest(10, 100).proportion_ci(), abs=0.003
    )


def test_npmi_gives_back_scikit_learns_mutual_information(skewed):
    """Each cell's PMI, times its probability, is its term of the mutual information."""
    cells, counts = skewed["methods"]["hl"]["labels"]["cells"], pd.DataFrame(SKEWED)
    joint = counts / counts.sum(axis=None)
    found = pd.DataFrame(cells).map(lambda cell: cell["npmi"])
    terms = found * -np.log(joint) * joint
    assert terms.sum(axis=None) == pytest.approx(mutual_info_score(None, None, contingency=counts))
    assert found["Dark"]["sad"] == pytest.approx(np.log(68 * 900 / (100 * 328)) / np.log(900 / 68))


def test_the_answer_names_the_clearest_difference_and_what_it_is_about(skewed):
    answer = skewed["answer"]
    assert [answer[key] for key in ("about", "by", "verdict")] == ["photos", "hl", "gap"]
    assert [answer[key] for key in ("class", "better", "worse")] == ["happy", "Light", "Dark"]
    assert answer["value"] == pytest.approx(0.62 - 0.22)
    assert answer["ci"][0] < answer["value"] < answer["ci"][1]
    assert answer["sentence"].startswith("This is about photos, not skin")
    assert "55.6% Light, 33.3% Medium and 11.1% Dark" in answer["sentence"]
    assert answer["next_step"]
    json.dumps(skewed, allow_nan=False)


def test_the_short_audit_has_one_picture_and_one_table_of_what_stands_out_and_lacks():
    items = short_sections(audited(faces(SKEWED)))[0].items
    assert [type(each) for each in items[:3]] == [Verdict, Plot, Table]
    assert sum(isinstance(each, Table | Plot) for each in items) == 2
    dark = {row[1]: row[-2:] for row in items[2].rows if row[0] == "Dark"}
    assert dark == {"(all)": ["", 28], "happy": ["rare", 8], "sad": ["common", 0], "fear": ["", 20]}


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        (EVEN, "chance"),
        (EVEN | {"Dark": {"happy": 6, "sad": 4}}, "too_few"),
        ({"Light": EVEN["Light"], "Medium": EVEN["Dark"]}, "too_few"),
        ({"Light": {"happy": 50}, "Dark": {"happy": 50}}, "too_few"),
        ({"Dark": {"happy": 1}}, "too_few"),
    ],
)
def test_only_enough_dark_faces_can_show_that_there_is_no_skew(counts, verdict):
    assert audited(faces(counts)).to_dict()["answer"]["verdict"] == verdict


def test_a_few_people_with_many_photos_make_no_skew():
    table = faces({"Light": {"happy": 200, "sad": 200}, "Dark": {"happy": 60}})
    assert audited(table).to_dict()["answer"]["verdict"] == "gap"
    by_person = audited(table.assign(subject=[f"p{at // 20}" for at in range(len(table))]))
    assert by_person.to_dict()["answer"]["verdict"] == "too_few"


def test_a_model_changes_no_figure_about_the_labels_and_gets_a_note(skewed):
    table = faces(SKEWED)
    result = audited(table.assign(prediction=table["label"].mask(table.index % 5 == 0, "sad")))
    found = result.to_dict()
    assert found["methods"]["hl"]["labels"] == skewed["methods"]["hl"]["labels"]
    assert found["answer"]["metric"] != "share"
    assert [each["level"] for each in found["warnings"] if "skewed" in each["text"]] == ["note"]
    assert "labels-hl" in result.tables


def test_all_splits_are_compared_although_one_is_audited():
    train = faces({"Light": {"happy": 360, "sad": 240}, "Dark": {"happy": 8, "sad": 52}})
    table = pd.concat([train.assign(split="train"), faces(EVEN, split="test")])
    found = audited(table).to_dict()
    splits = found["methods"]["hl"]["labels"]["splits"]
    assert (found["split"], found["answer"]["verdict"]) == ("test", "chance")
    assert splits["faces"]["train"] == {"Light": 600, "Medium": 0, "Dark": 60}
    assert splits["group_shares"]["test"]["Dark"] == pytest.approx(1 / 3)
    assert max(splits[each]["p_value"] for each in ("in_groups", "in_labels")) < 0.001
    said = (
        "60.0% of photos that measure Dark are labelled happy in 'test', against 13.3% in 'train'"
    )
    assert said in found["answer"]["sentence"]
    alike = audited(pd.concat([faces(EVEN, split=name) for name in ("train", "test")]))
    assert "The splits show no difference" in alike.to_dict()["answer"]["sentence"]


def test_attributes_and_action_units_are_asked_the_same():
    table = faces(SKEWED)
    table = table.assign(
        AU12=(table["label"] == "happy") * 1, site=np.where(table["lab_l"] > 70, *"ab")
    )
    found = audited(table, target="AU12", by="site").to_dict()
    assert found["methods"]["site"]["labels"]["shares"]["b"]["present"] == pytest.approx(172 / 400)
    assert "62.0% of photos that measure Light show AU12" in found["answer"]["sentence"]


def test_with_no_labels_there_is_no_answer():
    found = audited(faces(EVEN).drop(columns="label")).to_dict()
    assert found["answer"] is None
    assert found["methods"]["hl"]["labels"] is None
    assert found["methods"]["hl"]["groups"]["Dark"]["faces"] == 100


def test_after_guided_rating_the_shares_are_of_all_faces(tmp_path):
    table, steps = toned_faces(1200)
    dark = steps.to_numpy() > 6
    table = table.drop(columns="prediction").assign(label=table["label"].mask(dark, "sad"))
    study = ts.import_table(table, tmp_path / "study")
    rate_guided(study, steps, 300, at_once=100)
    found = ts.audit(study, draws=39).to_dict()
    answer, labels = found["answer"], found["methods"]["rated"]["labels"]
    assert [answer[key] for key in ("about", "by", "verdict")] == ["skin", "rated", "gap"]
    assert labels["group_shares"]["Dark"] == pytest.approx(dark.mean(), abs=0.04)


def test_the_report_answers_without_a_model():
    html = ts.Report(audited(faces(SKEWED))).html()
    assert "the labels are skewed" in html
    assert "NPMI" in html


@pytest.mark.parametrize(
    "case", ["100 people, 8 Dark, 10 photos with one label", "Guided: 2,000 faces, 200 rated"]
)
def test_false_answers_are_rare_and_intervals_hold(case):
    """The limits allow for the few runs. `benchmarks.data_sets` has many more."""
    found = rates(case, 60)
    assert found.filter(like="False").mean() <= 7
    assert found.filter(like="Covers").mean() >= 93
