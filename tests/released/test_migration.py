"""A released study can be added to, and keeps all that it holds when today's commands write."""

import shutil

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.released.stored import FORMAT_1, RELEASES, for_each
from trustskin_core.questions.review.marks import add_mark
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.experiments import deletion_shards, probe_shards, relit_shards
from trustskin_core.study.maps import map_methods
from trustskin_core.study.mitigation import MitigationStore
from trustskin_core.study.ratings.store import ratings_of
from trustskin_core.study.ties import applied_corrections

NEW_PHOTO = "test_s0000_0.jpg"
# Measuring again may change the colours, and then removes the lighting experiment.
MEASURED = ("colours", "lighting")


def held(study):
    """All that a study holds, as tables by name."""
    study = ts.Study.open(study)
    parts = {
        "labels": study.labels.sort_index(axis=1).assign(image=study.images),
        "ratings": ts.ratings_table(study),
        "walk": ratings_of(study).walk.entries.drop(columns="row"),
        "marks": ts.marks_table(study),
        "corrections": applied_corrections(study).drop(columns="row"),
        "models": pd.DataFrame({"name": list(study.all_models)}),
        "colours": study.columns("image", "status", "r", "g", "b"),
        "lighting": relit_shards(study.folder).read(["image", "digest", "r", "g", "b"]),
    }
    mitigation = MitigationStore(study.folder.mitigation)
    if experiment := mitigation.experiment():
        runs = {each: mitigation.read(each, 0) for each in experiment.strategies}
        parts["mitigation"] = mitigation.faces().assign(**runs)
    for model in study.all_models:
        parts |= {f"{model}: {name}": table for name, table in results_of(study, model)}
    return parts


def results_of(study, model):
    store, given = study.model_store(model), study.predictions(model)
    numbers = [
        pd.DataFrame(each) for each in (given.probabilities, given.values) if each is not None
    ]
    table = pd.concat([given.predicted, *numbers], axis=1, ignore_index=True)
    yield "predictions", table.set_axis(study.images).dropna(how="all").reset_index()
    yield "probe", probe_shards(store).read(["image", "digest", "unedited"])
    for method in map_methods(store):
        maps = zip(
            study.images, study.maps(model, method).fetch(np.arange(len(study))), strict=True
        )
        yield method, pd.DataFrame([(image, each.values.sum()) for image, each in maps if each])
        yield f"deletion of {method}", deletion_shards(store, method).read(["image", "digest"])


def assert_nothing_is_lost(before, study, but=()):
    after = held(study.folder.path)
    for part in before.keys() - but:
        was, now = (
            set(each[before[part].columns].map(str).itertuples(index=False, name=None))
            for each in (before[part], after[part])
        )
        assert was <= now, part


@for_each(*RELEASES)
def test_a_study_is_whole_after_it_is_copied_added_to_and_measured_afresh(
    release, tmp_path, shared
):
    study = release.study(tmp_path).folder.path
    before = held(study)
    assert len(before["marks"]) and before["labels"]["label"].notna().any()
    copy = ts.copy_study(study, tmp_path / "copy").folder.path
    ts.add_labels(study, ts.export(study)[["image", "label"]].dropna()[:1])
    steps = [held(copy), held(study)]
    ts.measure(study / "photos", study, workers=1, overwrite=True)
    for after in (*steps, held(study)):
        for part in ("labels", "ratings", "walk", "marks", "corrections", "models"):
            pd.testing.assert_frame_equal(after[part], before[part], obj=part)
    other_crops = ts.measure(study / "photos", study, detector="none", workers=1, overwrite=True)
    assert list(other_crops.all_models) == before["models"]["name"].tolist()


def add_labels(study, image, _):
    ts.add_labels(study, pd.DataFrame({"image": [image], "camera": "new"}))
    assert study.labels["camera"].dropna().tolist() == ["new"]


def add_a_table_of_ratings(study, image, _):
    ts.add_labels(study, pd.DataFrame({"image": [image], "rater": "simulated anew", "monk": 8}))
    assert ts.ratings_table(study).query("rater == 'simulated anew'")["monk"].tolist() == [8]


def add_a_rating(study, image, _):
    # Guided rating has nothing to ask where every face is rated already.
    (asked,) = ts.next_to_rate(study, "simulated anew", 1) or [image]
    ts.rate(study, "simulated anew", {asked: 8})
    assert ts.ratings_table(study).query("rater == 'simulated anew'")["monk"].tolist() == [8]


def add_a_mark(study, image, _):
    add_mark(study, study.images.get_loc(image), "bad_mask", reviewer="third", model="tiny")
    assert ts.marks_table(study).query("reviewer == 'third'")["image"].tolist() == [image]


def add_a_table_of_predictions(study, image, _):
    table = pd.DataFrame({"image": [image], "prob_happy": 0.25, "prob_sad": 0.75})
    ts.add_predictions(study, table, model_name="new")
    assert study.predictions("new").predicted.dropna().tolist() == ["sad"]


def add_imported_maps(study, image, tmp_path):
    np.savez(tmp_path / "maps.npz", images=[image], maps=np.eye(4)[None])
    ts.explain(study, model_name="tiny", maps=tmp_path / "maps.npz")
    maps = ts.Study.open(study.folder.path).maps("tiny", "imported")
    assert study.images[maps.available].tolist() == [image]


def add_a_model_and_its_maps(study, image, _):
    ts.predict(study, FORMAT_1.folder / "study/keras/tiny.keras", model_name="new", workers=1)
    ts.explain(study, model_name="new", workers=1)
    assert ts.Study.open(study.folder.path).maps("new").available[study.images.get_loc(image)]


@for_each(*RELEASES)
@pytest.mark.parametrize(
    "add",
    [
        add_labels,
        add_a_table_of_ratings,
        add_a_rating,
        add_a_mark,
        add_a_table_of_predictions,
        add_imported_maps,
        add_a_model_and_its_maps,
    ],
)
def test_a_study_loses_nothing_whatever_is_added_first(release, add, tmp_path):
    study = release.study(tmp_path)
    before = held(study.folder.path)
    mapped = study.maps("tiny").available & study.measured
    add(study, study.images[mapped][0], tmp_path)
    assert_nothing_is_lost(before, study)


@for_each(*RELEASES)
def test_a_new_photo_is_measured_predicted_and_explained_beside_the_old(release, tmp_path, shared):
    study = release.study(tmp_path)
    folder, before = study.folder.path, held(study.folder.path)
    shutil.copy(DEMO / "photos" / NEW_PHOTO, folder / "photos")
    ts.measure(folder / "photos", folder, workers=1)
    ts.add_labels(study, pd.DataFrame({"image": [NEW_PHOTO], "label": "sad", "split": "test"}))
    ts.predict(study, folder / "keras/tiny.keras", workers=1)
    ts.explain(study, model_name="tiny", workers=1)
    study = ts.Study.open(folder)
    row = study.images.get_loc(NEW_PHOTO)
    assert study.measured[row] and study.maps("tiny").available[row]
    assert study.predictions("tiny").predicted[row] in ("happy", "sad")
    assert_nothing_is_lost(before, study, but=MEASURED)
