"""The gate, and the commands that look closer at an audit."""

import json

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import counted_faces, happy


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """In `two`, the first model gets 80% of Light and 70% of Dark right, and the second all."""
    folder = tmp_path_factory.mktemp("audited")
    table = counted_faces(Light=happy(80, 100), Dark=happy(70, 100))
    table["image"] = [f"{row}.jpg" for row in range(200)]
    table["site"] = ["north", "south"] * 100
    table["p_happy"] = np.where(table["prediction"] == "happy", 0.9, 0.1)
    table["p_sad"] = 1 - table["p_happy"]
    ts.import_table(table, folder / "two", model_name="old")
    right = pd.DataFrame({"image": table["image"], "prediction": "happy"})
    ts.add_predictions(folder / "two", right, model_name="new")
    ts.import_table(counted_faces(Light=happy(9, 10)), folder / "light")
    ts.import_table(table[["lab_l", "lab_a", "lab_b"]], folder / "tones")
    return folder


@pytest.fixture
def run(studies, trustskin, monkeypatch):
    monkeypatch.chdir(studies)
    return lambda command: trustskin(*command.split())


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (
            "two --max-gap accuracy=0.1",
            0,
            "judged by its value and its test, is 10.0 points, within",
        ),
        ("two --max-gap accuracy=0.09", 3, "10.0 points, but a gap of that size could be chance"),
        (
            "two --max-gap accuracy=0.09 --judge value",
            1,
            "judged by its value, is 10.0 points, above",
        ),
        ("two --max-gap accuracy=0.09 --judge lower", 0, "lower bound"),
        ("two --max-gap accuracy=0.15 --judge upper", 1, "upper bound"),
        (
            "two --max-gap tpr=1 --max-gap hl.accuracy=0.09 --judge value",
            1,
            "does not cover Medium",
        ),
        ("light --max-gap f1=1", 3, "undefined"),
        ("tones --max-gap f1=1 --judge lower", 3, "undefined"),
    ],
)
def test_the_gate_sets_the_exit_code_and_leaves_the_json_whole(run, options, code, words):
    outcome = run(f"audit {options} --json")
    assert outcome.code == code and words in outcome.err
    assert json.loads(outcome.out)["gate"]["passed"] == (code == 0)


def test_the_full_audit_covers_added_groupings_and_names_an_empty_group(run):
    text = run("audit two --full --by hl+site --set scale.monk=true").out
    assert "Gaps by H*-L* × site" in text and "Confusion in Dark & north" in text
    assert "no audited face is in Medium" in text and "Other gaps by Monk" in text


def test_a_curve_passes_through_the_audits_gap(run):
    found = json.loads(run("thresholds two --method hl --json").out)
    curve = found["methods"]["hl"]["curves"]["dark"]
    assert curve["gaps"]["accuracy"][curve["dark"].index(37)] == pytest.approx(0.1)
    assert set(found["smooth"]) == {"lightness", "hue", "ita"}
    text = run("thresholds two --method hl --gap accuracy").out
    now = next(line for line in text.splitlines() if line.startswith("37 (now)"))
    assert now.split()[2:6] == ["100", "0", "100", "10.0"]
    assert f"p = {found['methods']['hl']['searched']['accuracy']['p_value']:.3f}" in text


def test_faces_needed_are_near_the_textbook_figure(run):
    needed = json.loads(run("faces-needed two --size 0.05 --json").out)["methods"]["hl"]
    # Two proportions, 0.75 against 0.70, at 5% and 80% power.
    assert needed["each_needs"] == pytest.approx(1251, rel=0.01)
    assert f"{needed['more']:,} more faces" in run("faces-needed two --size 0.05").out


def test_calibration_is_confidence_less_accuracy(run):
    dark = json.loads(run("calibration two --json").out)["methods"]["hl"]["Dark"]
    assert dark["ece"] == pytest.approx(0.9 - 0.7)
    assert "20.0 pts" in run("calibration two").out


def test_agreement_needs_no_model(run):
    found = json.loads(run("agreement tones --error 8 --json").out)
    # Dark has L* 30, which is 7 under its threshold, and Light is 13 over its own.
    assert found["near_boundary"]["hl"] == {"Light": 0, "Medium": 0, "Dark": 100}
    assert "100.0% of 200 faces" in run("agreement tones").out


def test_a_comparison_runs_from_the_first_model_named_to_the_second(run):
    change = json.loads(run("compare two new old --json").out)["methods"]["hl"]["gaps"]["accuracy"]
    assert change["change"] == pytest.approx(0.1)
    assert "accuracy rises from 75.0% to 100.0%" in run("compare two").out


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("audit two --max-gap 0.05", "looks like f1=0.05"),
        ("audit two --max-gap f2=0.05", "Unknown gap"),
        ("audit two --max-gap f1=0.05 --judge top", "'top'"),
        ("audit two --judge upper", "--max-gap"),
        ("audit two --by sight", "Did you mean 'site'"),
        ("thresholds two --method monk", "two thresholds"),
        ("thresholds tones", "trustskin predict"),
        ("faces-needed two --size 5", "between"),
        ("calibration two --model-name new", "no probabilities"),
        ("agreement two --error -1", "between"),
        ("compare light", "needs two models"),
        ("compare two old", "Name two"),
    ],
)
def test_bad_input_is_refused_and_is_not_a_failed_gate(run, command, words):
    assert run(command).refused(words)
