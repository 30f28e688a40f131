"""Predictions that are missing, or that no label matches."""

import pytest

import trustskin_core as ts
from tests.fairness.faces import audited, caveats, counted_faces, happy
from trustskin_core.output.sections import View
from trustskin_core.questions.gaps.gate import check_gaps
from trustskin_core.questions.gaps.sections import funnel_section


def test_faces_with_no_prediction_are_counted_by_group(tmp_path, trustskin):
    table = counted_faces(Light=happy(8, 10) | {"sad>": 1}, Dark=happy(3, 5) | {"happy>": 4})
    result = ts.audit(ts.import_table(table, tmp_path / "study"), draws=39)
    found = result.to_dict()["funnel"]["no_prediction"]
    assert found["ita"] == {"Light": 1, "Medium": 0, "Dark": 4}
    for text in (
        funnel_section(result, View())[0].note,
        trustskin("audit", tmp_path / "study").out,
    ):
        assert "by ITA: 1 Light, 4 Dark; by H*-L*: 1 Light, 4 Dark" in text


def test_a_predicted_class_that_is_never_a_label_gets_a_note():
    known = {"happy>happy": 5, "sad>sad": 5}
    notes = caveats(audited(counted_faces(Light=known, Dark=known | {"sad>fear": 3})))
    assert any("predicts 'fear' for 3 faces" in note for note in notes)
    assert not any("predicts" in note for note in caveats(audited(counted_faces(Light=known))))


@pytest.mark.parametrize("policy", [None, "keep", "drop"])
def test_no_accuracy_is_stated_when_no_label_is_a_class_of_the_model(policy, tmp_path, trustskin):
    outcomes = {"front>neutral": 6, "side>happy": 5}
    table = counted_faces(Light=outcomes, Dark=outcomes)
    table.loc[0, ["lab_l", "lab_a", "lab_b"]] = None
    study = ts.import_table(table, tmp_path / "study", unknown_labels=policy)
    result = ts.audit(study, draws=39)
    plain = result.to_dict()
    assert plain["overall"]["accuracy"] is plain["funnel"]["excluded_accuracy"] is None
    assert plain["methods"]["hl"]["gaps"]["accuracy"]["value"] is None
    assert not check_gaps(result, "accuracy=1").passed
    text = trustskin("audit", tmp_path / "study").out
    assert "No label is a class" in text and "'front', 'side'" in text and "0.000" not in text
    assert trustskin("thresholds", tmp_path / "study").refused("No label is a class")


def test_groupings_are_named_in_any_letter_case():
    table = counted_faces(Light=happy(8, 10), Dark=happy(3, 10)).assign(site=["a", "b"] * 10)
    result = audited(table, by=["SITE", "HL + Site", "site"])
    assert result.by == ("site", "hl+site")
    assert check_gaps(result, "Site.accuracy=1").passed
