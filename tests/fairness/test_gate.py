import json

import pytest

import trustskin_core as ts
from tests.fairness.faces import audited, counted_faces, happy, not_run_on_absent
from trustskin_core import InputError
from trustskin_core.questions.gaps.gate import check_gaps


@pytest.fixture(scope="module")
def result():
    """An accuracy gap of 0.05, whose interval runs from 0 to about 0.19."""
    return audited(counted_faces(Light=happy(55, 100), Dark=happy(50, 100)))


@pytest.mark.parametrize(
    ("limit", "judge", "passed"),
    [
        ("accuracy=0.05", "value", True),
        ("accuracy=0.049", "value", False),
        ("accuracy=0.01", "lower", True),
        ("accuracy=0.1", "upper", False),
        ("accuracy=0.25", "upper", True),
        ("demographic_parity=0.1", "upper", False),
    ],
)
def test_the_gate_judges_the_chosen_figure_and_says_which(result, limit, judge, passed):
    gate = check_gaps(result, limit, judge)
    assert gate.passed is passed
    assert all(judge in check.sentence for check in gate.checks)


@pytest.mark.parametrize(
    ("dark", "limit", "code"), [(78, 0.05, 0), (72, 0.05, 3), (50, 0.05, 1), (50, 0.4, 0)]
)
def test_by_default_a_gap_fails_only_if_it_is_too_large_and_beyond_chance(
    dark, limit, code, tmp_path, trustskin
):
    ts.import_table(counted_faces(Light=happy(80, 100), Dark=happy(dark, 100)), tmp_path / "study")
    assert trustskin("audit", tmp_path / "study", "--max-gap", f"accuracy={limit}").code == code


def test_the_gate_speaks_in_points_and_never_rounds_across_its_limit(result):
    (check,) = check_gaps(result, "hl.accuracy=0.0499", "value").checks
    assert check.sentence.startswith(
        "Failed: the accuracy gap by H*-L*, judged by its value, is 5.0 points, above the limit of "
        "4.99 points."
    )
    third = audited(counted_faces(Light=happy(300, 300), Dark=happy(200, 300)))
    (check,) = check_gaps(third, "hl.accuracy=0.333", "value").checks
    assert "is 33.33 points, above the limit of 33.3 points" in check.sentence


def test_a_further_grouping_by_tone_fails_only_on_clearer_evidence():
    # The z of 80% against 65% is 2.4, so p lies between 0.01 and 0.05.
    result = audited(counted_faces(Light=happy(80, 100), Dark=happy(65, 100)))
    checks = check_gaps(result, ["accuracy=0.05", "ita.accuracy=0.05"]).checks
    outcomes = [(check.method, check.passed, check.failed) for check in checks]
    assert outcomes == [("ita", False, False), ("hl", False, True), ("ita", False, True)]


def test_a_limit_holds_for_every_method_unless_it_names_one(result):
    gate = check_gaps(result, ["f1=1", "hl.eod=0"])
    assert [(check.method, check.passed) for check in gate.checks] == [
        ("ita", True),
        ("hl", True),
        ("hl", False),
    ]
    assert gate.to_dict()["passed"] is False


@pytest.mark.parametrize("judge", ["value", "lower", "upper"])
def test_an_undefined_gap_never_passes(judge):
    gate = check_gaps(audited(counted_faces(Light=happy(5, 9))), "f1=1", judge)
    assert not gate.passed and "undefined" in gate.checks[0].sentence


@pytest.mark.parametrize("limit", ["f1", "0.05", "f1=", "f1=nan", "f1=5", "f2=0.1", "monk.f1=0.1"])
def test_a_bad_limit_is_refused(result, limit):
    with pytest.raises(InputError):
        check_gaps(result, limit)


@pytest.mark.parametrize("judge", ["value", "lower", "upper"])
@pytest.mark.parametrize(
    ("dark", "limit", "outcome"),
    [
        ({"happy>no_face": 3000}, 0.05, "Failed"),
        ({"happy>no_face": 3000}, 1, "Cannot tell"),
        ({"happy>absent": 3000}, 0.05, "Cannot tell"),
        (happy(960, 1200) | {"happy>no_face": 1800}, 0.05, "Failed"),
        (happy(960, 1200) | {"happy>absent": 1800}, 1, "Cannot tell"),
        (happy(960, 1200) | {"happy>no_face": 1800}, 1, "Cannot tell"),
        # Were these 4% all wrong, Dark would be 3.2 points behind.
        (happy(2304, 2880) | {"happy>absent": 120}, 0.03, "Cannot tell"),
        (happy(2392, 2990) | {"happy>absent": 10}, 0.05, "Passed"),
        (happy(2392, 2990) | {"happy>": 10}, 0.05, "Passed"),
        # Were the absent ones all right, Dark would be level here, and 10 points behind below.
        (happy(600, 1200) | {"happy>absent": 1800}, 0.05, "Cannot tell"),
        (happy(300, 1200) | {"happy>absent": 1800}, 0.05, "Failed"),
        (happy(600, 1200) | {"happy>no_face": 1800}, 0.05, "Failed"),
    ],
)
def test_a_group_that_is_unanswered_in_good_part_never_passes(dark, limit, outcome, judge):
    table = counted_faces(Light=happy(2400, 3000), Medium=happy(2400, 3000), Dark=dark)
    gate = check_gaps(audited(not_run_on_absent(table)), f"accuracy={limit}", judge)
    assert (gate.passed, gate.failed) == (outcome == "Passed", outcome == "Failed")
    assert all(check.sentence.startswith(outcome) for check in gate.checks)


def test_the_gate_exits_3_and_names_the_unanswered_group(tmp_path, trustskin):
    table = counted_faces(Light=happy(24, 30), Medium=happy(24, 30), Dark={"happy>absent": 30})
    table["image"] = [f"{row}.jpg" for row in table.index]
    study = ts.import_table(table.drop(columns="prediction"), tmp_path / "study")
    ts.add_predictions(study, table[["image", "prediction"]].query("prediction != 'absent'"))
    outcome = trustskin("audit", tmp_path / "study", "--max-gap", "accuracy=0.05", "--json")
    assert outcome.code == 3 and "no prediction for 30 of 30 faces in Dark" in outcome.err
    gate = json.loads(outcome.out)["gate"]
    assert not gate["passed"] and gate["checks"][0]["unanswered"] == {"Dark": [30, 30]}
