"""What version 1.1.0 added must open whole. Its photos are rendered and its ratings simulated."""

import shutil
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.released.stored import RELEASE_1_1, figures, holds

EXPECTED = RELEASE_1_1.expected


@pytest.fixture
def study(tmp_path):
    return RELEASE_1_1.study(tmp_path)


@pytest.mark.parametrize("command", EXPECTED["commands"])
def test_stored_results_give_the_same_figures_without_photos_or_models(command, study, trustskin):
    found = figures(trustskin, study.folder.path, f"{command} --rules paper")
    expected = deepcopy(EXPECTED["commands"][command])
    if command == "audit":
        # The changelog's changes to these figures. No rating is asked for of the one unrated
        # image, which has no picture. The lead is now at a common class mix.
        expected["ratings"]["needed"] = {"more": 0, "left": 0}
        headline = found["methods"]["ita"]["gaps"]["accuracy"]["headline"]
        lead = lead_at_a_common_mix(study, headline["better"], headline["worse"])
        expected["methods"]["ita"]["gaps"]["accuracy"]["headline"]["value"] = lead
    holds(found, expected)


def lead_at_a_common_mix(study, better, worse):
    faces = ts.export(study, rules="paper", split=study.audit_split())
    faces = faces.dropna(subset=["ita_group", "label", "prediction"])
    design = pd.get_dummies(faces[["ita_group", "label"]], prefix="", prefix_sep="").astype(float)
    fit = np.linalg.lstsq(design, (faces["label"] == faces["prediction"]).astype(float))[0]
    effects = dict(zip(design.columns, fit.tolist(), strict=True))
    return effects[better] - effects[worse]


def test_a_stored_model_keeps_its_crop_and_resampling(study):
    stored = study.predictions("aligned")
    shutil.rmtree(study.model_store("aligned").predictions.folder)
    again = ts.predict(
        study.folder.path, study.folder.path / "keras/tiny.keras", model_name="aligned"
    )
    assert np.isfinite(stored.probabilities).any()
    assert again.predictions("aligned").probabilities == pytest.approx(
        stored.probabilities, abs=1e-3, nan_ok=True
    )
