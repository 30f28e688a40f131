import tracemalloc

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.study.model_warnings import misordered, warn_of_class_order
from trustskin_core.tables.names import EMOTIONS


def test_a_table_in_alphabetical_order_read_in_affectnets_is_flagged(tmp_path, trustskin):
    random = np.random.default_rng(0)
    labels = random.choice(EMOTIONS, 400)
    meant = np.where(random.random(400) < 0.6, labels, random.choice(EMOTIONS, 400))
    codes = [sorted(EMOTIONS).index(name) for name in meant]
    table = pd.DataFrame({"r": 150, "g": 110, "b": 90, "label": labels, "prediction": codes})
    table.rename_axis("image").to_csv(tmp_path / "table.csv")
    command = ("import", tmp_path / "table.csv", "-o", tmp_path / "study", "--overwrite")

    fix = f"--classes {','.join(sorted(EMOTIONS))}"
    assert fix in trustskin(*command, "--classes", ",".join(EMOTIONS)).err
    assert fix in " ".join(ts.audit(tmp_path / "study").to_dict()["notes"])
    assert "class order" not in trustskin(*command, *fix.split()).err


@pytest.mark.parametrize("faces", [16, 60, 400, 5000])
@pytest.mark.parametrize("classes", [2, 8])
def test_a_model_that_only_guesses_is_not_blamed_on_the_order(faces, classes):
    random, warnings = np.random.default_rng(0), 0
    for _ in range(200):
        labelled, answered = random.dirichlet(np.ones(classes), 2)
        counts = random.multinomial(faces, np.outer(labelled, answered).ravel())
        warnings += bool(misordered(counts.reshape(classes, -1), EMOTIONS[:classes], None))
    assert warnings <= 4


def test_two_swapped_classes_are_named_and_the_others_left():
    counts = np.array([[90, 5, 5], [5, 10, 85], [5, 80, 15]])
    warning = misordered(counts, ["neutral", "happy", "sad"], ["sad", "neutral", "happy"])
    assert (
        "38.3%, but would be 85.0% if the prediction happy meant sad, sad meant happy." in warning
    )
    assert "--classes happy,neutral,sad" in warning


def test_two_rare_classes_that_are_exchanged_are_named_though_little_is_gained():
    counts = np.array([[900, 20, 20], [5, 4, 30], [5, 30, 4]])
    warning = misordered(counts, ["happy", "disgust", "anger"], None)
    assert "89.2%, but would be 94.3% if the prediction disgust meant anger, anger" in warning


def test_a_class_that_is_merely_mistaken_for_another_is_no_exchange():
    counts = np.array([[900, 20, 20], [5, 4, 80], [5, 4, 20]])
    assert misordered(counts, ["happy", "fear", "surprise"], None) is None


def test_columns_of_ids_are_not_crossed_with_each_other():
    ids = [f"face {number}" for number in range(2000)]
    table = pd.DataFrame({"r": 150, "g": 110, "b": 90, "label": ids, "prediction": ids})
    study = ts.Study.from_table(table)
    tracemalloc.start()
    try:
        warn_of_class_order(study)
        assert tracemalloc.get_traced_memory()[1] < len(ids) ** 2
    finally:
        tracemalloc.stop()
