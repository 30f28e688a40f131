"""What version 2.0.0 added must open whole. Its photos are rendered and its ratings simulated.

Beside its study lie a study with no colours, a stopped run, a photo that the study has lost, and a
batch's late results. The stopped run's paths were made relative to that folder.
"""

import shutil

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.released.stored import RELEASE_2_0, figures, holds
from trustskin_core.models.resume import resume
from trustskin_core.study.ties import applied_corrections
from trustskin_core.study.unfinished import can_resume

EXPECTED = RELEASE_2_0.expected


@pytest.fixture
def study(tmp_path, monkeypatch):
    study = RELEASE_2_0.study(tmp_path)
    monkeypatch.chdir(study.folder.path.parent)
    return study


@pytest.mark.parametrize("command", EXPECTED["commands"])
def test_stored_results_give_the_same_figures_without_photos_or_models(command, study, trustskin):
    name, which, *options = command.split()
    asked = " ".join([name, *options, "--rules rules.toml"])
    found = figures(trustskin, study.folder.path.with_name(which), asked)
    holds(found, EXPECTED["commands"][command])


@pytest.mark.parametrize("name", ["tiny", "handcrafted"])
def test_a_stored_model_keeps_its_settings(name, study):
    before = study.predictions(name)
    shutil.rmtree(study.model_store(name).predictions.folder)
    now = ts.predict("study", f"study/keras/{name}.keras", workers=1).predictions(name)
    assert np.isfinite(before.probabilities).any()
    assert now.probabilities == pytest.approx(before.probabilities, abs=1e-3, nan_ok=True)
    assert now.info.targets == before.info.targets
    for target in before.info.targets:
        expected = pytest.approx(before.values_of(target), abs=1e-3, nan_ok=True)
        assert now.values_of(target) == expected


def test_each_label_keeps_its_source(study, shared):
    """A new edition of the table replaces only what the table said."""
    table = study.labels[["label", "split", "subject"]].assign(image=study.images)
    corrected = applied_corrections(study).set_index("image")
    table["label"] = table["image"].map(corrected["was"]).fillna(table["label"])
    now = ts.measure("study/photos", "study", labels=table, workers=1).labels
    assert len(corrected) and study.labels["valence"].notna().all() and "valence" not in now
    pd.testing.assert_frame_equal(now[["label", "site"]], study.labels[["label", "site"]])


def test_a_lost_photo_returns_with_its_label_mark_and_model(study, shared):
    shutil.copy("gone.jpg", "study/photos")
    now = ts.measure("study/photos", "study", workers=1, overwrite=True)
    row = now.images.get_loc("gone.jpg")
    assert now.labels["label"][row] == now.predictions("of a lost photo").predicted[row] == "sad"
    assert ts.marks_table(now).set_index("image")["current"]["gone.jpg"]


def test_a_batchs_late_results_count(study):
    late = pd.read_csv("late-results.csv")
    before = ts.ratings_table(study)
    now = ts.ratings_table(ts.add_labels(study, "late-results.csv"))
    added = now.merge(before, how="left", indicator=True).query("_merge == 'left_only'")
    assert added[["monk", "queue"]].to_numpy().tolist() == [[late["monk"].item(), "guided"]]


def test_a_removed_rater_can_be_restored(study):
    before = len(ts.ratings_table(study))
    ts.restore_rater(study, "simulated, removed")
    assert len(ts.ratings_table(study)) == before + 3


def test_a_study_with_no_colours_takes_another_run(study):
    before = ts.export("no-colours", model="cnn-r1")
    ts.add_predictions("no-colours", before[["image", "prediction"]], model_name="cnn-r2")
    for model in ("cnn-r1", "cnn-r2"):
        pd.testing.assert_frame_equal(ts.export("no-colours", model=model), before)


def test_the_stopped_run_resumes(study, shared):
    assert can_resume(ts.Study.open("stopped"))
    resume("stopped")
    done = ts.Study.open("stopped")
    assert not can_resume(done) and done.measured.tolist() == [True, True]
    assert done.predictions(done.models[0]).predicted.tolist() == ["sad", "happy"]
    same = study.predictions("tiny").values_of("valence")[study.images.get_indexer(done.images)]
    assert done.predictions("tiny").values_of("valence") == pytest.approx(same, abs=0.05)
