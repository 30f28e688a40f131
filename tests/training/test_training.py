import shutil

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from benchmarks.london_accuracy import held_out_accuracies
from trustskin_core.models.card import Card
from trustskin_core.training.holdout import training_rows


def people(n=40, **columns):
    table = pd.DataFrame({"subject": np.repeat(np.arange(n), 2), "label": ["happy", "sad"] * n})
    lightness = np.where(table["subject"] < 4, 30, 60 + table["subject"] / 4)
    return ts.Study.from_table(table.assign(lab_l=lightness, lab_a=10, lab_b=15, **columns))


@pytest.mark.parametrize("seed", range(5))
def test_the_split_is_by_person_and_a_rare_tone_lands_on_both_sides(seed):
    study = people()
    trained = study.labels["subject"].iloc[training_rows(study, None, seed)].astype(int)
    assert trained.value_counts().tolist() == [2] * 28
    assert 0 < trained[trained < 4].nunique() < 4


def test_copies_of_one_photo_stay_on_one_side():
    study = people()
    twins = study.faces.assign(digest=[f"d{at % 40}" for at in range(80)])
    rows = training_rows(study.with_columns(digest=twins["digest"]), None, 0)
    assert set(twins["digest"].iloc[rows].value_counts()) == {2}


def test_the_users_split_is_kept_less_people_who_are_also_in_the_test():
    study = people(3, split=["train", "train", "train", "test", "test", "validation"])
    assert training_rows(study, None, 0).tolist() == [0, 1]


def test_training_leaves_the_study_as_it_was(london, london_model):
    reopened = ts.Study.open(london.folder.path)
    assert (reopened.splits, reopened.models) == ((), ())


def test_the_saved_model_carries_its_classes_and_loads_in_plain_keras(london_model):
    from trustskin_core.models.backend import keras

    card = Card.read(london_model)
    assert (card.classes, card.input.scale, len(card.trained_on)) == (
        ("neutral", "happy"),
        (0, 255),
        142,
    )
    assert keras.saving.load_model(london_model).output_shape == (None, 2)


def test_nobody_that_the_model_saw_is_predicted_or_audited(london_explained, london_model):
    table = ts.export(london_explained)
    seen = table["digest"].isin(Card.read(london_model).trained_on)
    assert table["prediction"].isna().equals(seen)
    assert not set(table["subject"][seen]) & set(table["subject"][~seen])
    assert ts.audit(london_explained).overall.n == 62


def test_nor_are_they_under_other_names_in_another_study(
    shared, london_explained, london_model, tmp_path
):
    table = ts.export(london_explained)
    seen, unseen = (
        table[table["trained_on"]]["image"].iloc[0],
        table[~table["trained_on"]]["image"].iloc[0],
    )
    (tmp_path / "photos").mkdir()
    for name, image in (
        ("seen.jpg", seen),
        ("unseen.jpg", unseen),
        ("same-person.jpg", table["image"][~table["trained_on"]].iloc[1]),
    ):
        shutil.copyfile(shared / "london" / image, tmp_path / "photos" / name)
    labels = pd.DataFrame(
        {"image": ["seen.jpg", "unseen.jpg", "same-person.jpg"], "label": "happy"}
    )
    study = ts.predict(
        ts.measure(tmp_path / "photos", tmp_path / "study", labels=labels), london_model
    )
    assert ts.audit(study).overall.n == 2
    study = ts.add_labels(study, labels.assign(subject=["x", "y", "x"]))
    assert ts.audit(study).overall.n == 1


@pytest.mark.slow
def test_the_model_reaches_80_percent_on_people_it_never_saw(shared):
    assert held_out_accuracies(shared / "london", ["mobilenet-0.25"])[0] >= 0.8
