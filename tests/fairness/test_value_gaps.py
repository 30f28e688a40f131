"""`compare` and the gate under valence."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import trustskin_core as ts
from benchmarks.value_change import CASES, LEAST, Case, coverage
from tests.fairness.faces import LIGHTNESS, audited, random_faces
from tests.rating.studies import rate_guided
from trustskin_core.errors import InputError
from trustskin_core.output.sections import Verdict, View
from trustskin_core.questions.comparison.sections import comparison_section
from trustskin_core.questions.gaps.gate import check_gaps


def faces(scale=1, **case):
    """The model `new` is fair. By default, `valence_pred` is noisier and lower in Dark."""
    case = Case(**{"noise": (0.4, 0.2), "shift": (-0.2, 0)} | case)
    groups, people, *values = case.faces(np.random.default_rng(1), case.sizes)
    table = pd.DataFrame(scale * np.transpose(values), columns=["valence", "valence_pred", "new"])
    return table.assign(
        image=[
            f"{name:012x}.jpg"
            for name in np.random.default_rng(0).integers(1 << 48, size=len(table))
        ],
        subject=[f"p{each}" for each in people],
        lab_l=np.array([*LIGHTNESS.values()])[groups],
        lab_a=10.0,
        lab_b=18.0,
    )


def add(study, table, name, values):
    ts.add_predictions(
        study, table[["image"]].assign(valence_pred=values).dropna(), model_name=name
    )


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    table = faces()
    table.loc[::26, "new"] = np.nan
    study = ts.import_table(
        table.drop(columns=["new", "valence_pred"]), tmp_path_factory.mktemp("values") / "study"
    )
    add(study, table, "old", table["valence_pred"])
    add(study, table.sample(frac=1, random_state=0), "new", table["new"])
    add(study, table, "shifted", table["valence_pred"] + 0.05)
    return study, table


def rmse(table, column):
    return np.sqrt(((table[column] - table["valence"]) ** 2).mean())


def test_changes_are_those_by_hand_on_the_shared_faces(models):
    study, table = models[0], models[1].dropna()
    found = ts.compare(study, "old", "new", target="valence", draws=199).to_dict()
    assert json.dumps(found, allow_nan=False) and found["n"] == 1250
    gap = found["methods"]["hl"]["gaps"]["rmse"]
    for key, column in (("first", "valence_pred"), ("second", "new")):
        assert found["overall"]["rmse"][key] == pytest.approx(rmse(table, column), abs=1e-6)
        by_hand = np.ptp([rmse(own, column) for _, own in table.groupby("lab_l")])
        assert gap[key] == pytest.approx(by_hand, abs=1e-6)
    assert gap["ci"][1] < 0 and "RMSE gap falls" in gap["verdict"]
    assert "no verdict" in found["methods"]["hl"]["gaps"]["ccc"]["verdict"]
    paired = stats.ttest_rel(table["new"], table["valence_pred"]).confidence_interval()
    assert found["overall"]["mean_error"]["ci"] == pytest.approx(tuple(paired), abs=1e-4)


def test_a_shift_of_every_prediction_changes_no_gap_in_mean_error(models):
    both = ts.compare(models[0], "old", "new", "shifted", target="valence", draws=199)
    shifted = both.to_dict()["by_model"]["shifted"]
    assert shifted["overall"]["mean_error"]["change"]["ci"] == pytest.approx([0.05] * 2, abs=1e-5)
    assert shifted["methods"]["hl"]["mean_error"]["change"]["change"] == pytest.approx(0, abs=1e-6)
    assert both.to_frame()["Model"].tolist() == ["old", "new", "shifted"]
    assert both.figures["models-hl"] and "ccura" not in both._repr_html_()


def test_the_models_page_compares_values(models):
    result = ts.audit(models[0], target="valence", draws=199)
    items = comparison_section(result, View(against="new", method="hl"))
    said = " ".join(text for each in items if isinstance(each, Verdict) for text in each.sentences)
    assert said.startswith("'new' has a narrower RMSE gap by H*-L* than 'old'.")
    assert "The overall RMSE falls" in said and "The mean error gap falls" in said


def test_a_group_of_one_face_leaves_a_gap_in_doubt_but_not_undefined(tmp_path):
    table = faces(sizes=(60, 60, 10))[:121]
    study = ts.import_table(table.drop(columns=["new", "valence_pred"]), tmp_path / "study")
    add(study, table, "old", table["valence_pred"])
    add(study, table, "new", table["new"])
    items = comparison_section(ts.audit(study, target="valence", draws=39), View(method="hl"))
    said = next(each for each in items if isinstance(each, Verdict)).sentences
    assert said[0].startswith("There are too few faces to tell") and "has 1 face)" in said[0]
    assert "There are too few faces to judge the change in the RMSE gap." in said


def test_a_model_that_lacks_the_target_is_told_which_have_it(tmp_path):
    table = faces(sizes=(20, 20, 20)).assign(label="happy")
    study = ts.import_table(table.drop(columns=["new", "valence_pred"]), tmp_path / "study")
    add(study, table, "dimensions", table["new"])
    said = [each.text for each in ts.audit(study, draws=39).warnings]
    assert any("add --target valence" in each for each in said)
    ts.add_predictions(study, table[["image"]].assign(prediction="happy"), model_name="classes")
    with pytest.raises(InputError, match=r"'classes' has no .* valence.* those of 'dimensions'"):
        ts.audit(study, model="classes", target="valence")
    with pytest.raises(InputError, match="has expressions from 'classes'"):
        ts.audit(study, model="dimensions")


@pytest.mark.slow
def test_after_guided_rating_compare_and_the_gate_use_the_audits_figures(tmp_path):
    table = faces(sizes=(300, 300, 200))
    steps = pd.Series(table["lab_l"].map({80: 2, 64: 5, 30: 8}).to_numpy(), table["image"])
    table["lab_l"] += np.random.default_rng(0).normal(0, 7, len(table)).clip(-12, 12)
    study = ts.import_table(table.drop(columns=["new", "valence_pred"]), tmp_path / "study")
    add(study, table, "old", table["valence_pred"])
    add(study, table, "new", table["new"])
    rate_guided(study, steps, 250, at_once=125)
    result = ts.audit(study, target="valence", draws=199)
    own = result.to_dict()["methods"]["rated"]["gaps"]["rmse"]["value"]
    both = ts.compare(study, "old", "new", target="valence", draws=199).to_dict()
    change = both["methods"]["rated"]["gaps"]["rmse"]
    assert change["first"] == own and change["ci"][1] < 0
    [failed] = [each for each in check_gaps(result, "rmse=0.05").checks if each.failed]
    assert (failed.method, failed.judged) == ("rated", own)


def outcome(table, limit, judge="test"):
    gate = check_gaps(audited(table, target="valence", draws=399), limit, judge)
    return 0 if gate.passed else 1 if gate.failed else 3


FAIR = {"noise": (0.2, 0.2), "shift": (0, 0)}


@pytest.mark.parametrize(
    ("case", "limit", "judge", "code"),
    [
        ({}, "rmse=0.05", "test", 1),
        ({}, "mean_error=0.05", "test", 1),
        ({}, "ccc=0.05", "test", 1),
        ({}, "rmse=0.3", "test", 0),
        (FAIR, "rmse=0.025", "upper", 1),
        (FAIR, "rmse=0.05", "test", 0),
        (FAIR, "rmse=0.001", "test", 3),
        (FAIR, "rmse=0.001", "value", 1),
        (FAIR, "rmse=0.001", "lower", 0),
        (FAIR | {"spread": 0.1}, "ccc=0.05", "test", 3),
        (FAIR | {"spread": 0.1}, "ccc=0.05", "value", 1),
        (FAIR | {"sizes": (600, 500, 15)}, "rmse=0.2", "test", 3),
        ({"scale": 100}, "rmse=5", "test", 1),
        ({"scale": 100}, "rmse=30", "test", 0),
    ],
)
def test_the_gate_passes_fails_or_cannot_tell(case, limit, judge, code):
    assert outcome(faces(**case), limit, judge) == code


def test_the_gate_never_passes_what_it_could_not_see():
    table = faces(**FAIR)
    shuffled = table.assign(valence_pred=table["valence_pred"].to_numpy()[::-1])
    lacking = table.assign(valence_pred=table["valence_pred"].mask(table.index > 1200))
    for each in (shuffled, lacking, table.drop(columns="valence_pred")):
        assert outcome(each, "rmse=1") == 3


def test_a_limit_of_the_wrong_kind_is_refused():
    with pytest.raises(InputError, match=r"valence has no gap in f1\. Its gaps are ccc, rmse"):
        outcome(faces(), "f1=0.05")
    with pytest.raises(InputError, match="the expression has no gap in rmse"):
        check_gaps(audited(random_faces()), "rmse=0.05")


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_interval_of_a_change_holds_the_true_one(case):
    assert min(coverage(CASES[case], 300)[:2]) >= LEAST
