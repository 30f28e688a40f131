"""What version 1.0.0 stored must open whole in every later one. Its photos are rendered."""

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.released.stored import FORMAT_1, figures, holds

EXPECTED = FORMAT_1.expected


@pytest.fixture
def study(tmp_path):
    return FORMAT_1.study(tmp_path)


@pytest.mark.parametrize("command", EXPECTED["commands"])
def test_stored_results_give_the_same_figures_without_photos_or_models(command, study, trustskin):
    found = figures(trustskin, study.folder.path, f"{command} --rules paper")
    holds(found, EXPECTED["commands"][command])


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
