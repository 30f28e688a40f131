"""What version 1.0.0 stored must open whole in every later one. Never edit or remake format-1/.

Its photos are rendered. expected.json holds what that version read from these files.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts

STORED = Path(__file__).parent / "format-1"
EXPECTED = json.loads((STORED / "expected.json").read_text("utf-8"))
# This sentence gave the gap as a fraction, and now gives the same figures in points.
NO_BALANCING = "Without balancing the gap is"
STORED_GAP = re.compile(rf"{NO_BALANCING} (\S+) \(95% interval (\S+) to (\S+)\)\.")


@pytest.fixture
def study(tmp_path):
    return ts.Study.open(shutil.copytree(STORED / "study", tmp_path / "study"))


def holds(found, expected):
    """Later versions may add keys, and may round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            holds(*pair)
    elif isinstance(expected, str) and (gap := STORED_GAP.fullmatch(expected)):
        value, low, high = (f"{100 * float(each):.1f}" for each in gap.groups())
        assert found == f"{NO_BALANCING} {value} points (95% interval {low} to {high})."
    else:
        assert found == (pytest.approx(expected, abs=1e-6) if type(expected) is float else expected)


def test_the_rules_keep_their_meaning():
    holds(ts.Rules.load(STORED / "rules.toml").to_dict(), EXPECTED["rules"])


def test_every_row_of_every_model_is_there(study):
    rules = ts.Rules.load(STORED / "rules.toml")
    assert list(study.models) == list(EXPECTED["export"])
    for model, expected in EXPECTED["export"].items():
        table = ts.export(study, rules=rules, model=model)
        holds(table.astype(object).where(table.notna(), None).to_dict("list"), expected)


def test_thumbnails_masks_and_maps_are_there(study):
    rows = np.flatnonzero(study.measured)
    assert [len(each) for each in study.thumbnails(rows)] == EXPECTED["thumbnail_bytes"]
    assert [int(study.skin_mask(row).sum()) for row in rows] == EXPECTED["mask_pixels"]
    for method, expected in EXPECTED["map_sums"].items():
        maps = study.maps("tiny", method).fetch(rows)
        holds([each and [each.target, each.values.sum()] for each in maps], expected)


@pytest.mark.parametrize("command", EXPECTED["commands"])
def test_stored_results_give_the_same_figures_without_photos_or_models(command, study, trustskin):
    for folder in ("photos", "keras"):
        shutil.rmtree(study.folder.path / folder)
    name, *options = command.split()
    outcome = trustskin(name, study.folder.path, *options, "--rules", "paper", "--json")
    assert outcome.code == 0, outcome.err
    holds(json.loads(outcome.out), EXPECTED["commands"][command])


def test_the_marks_are_there(study, tmp_path, trustskin):
    assert trustskin("marks", study.folder.path, "-o", tmp_path / "marks.csv").code == 0
    marks = pd.read_csv(tmp_path / "marks.csv", dtype=str, keep_default_na=False)
    holds(marks.to_dict("list"), EXPECTED["marks"])


@pytest.mark.parametrize("name", ["tiny", "handcrafted"])
def test_a_stored_model_still_gives_its_predictions(name, study):
    ts.predict(study, study.folder.path / "keras" / f"{name}.keras", model_name="again")
    before, now = (study.predictions(each).probabilities for each in (name, "again"))
    assert np.isfinite(before).any()
    assert now == pytest.approx(before, abs=1e-3, nan_ok=True)
