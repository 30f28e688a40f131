"""Renaming and merging a model's classes."""

import numpy as np
import pandas as pd
import pytest

from trustskin_core import InputError
from trustskin_core.study.imported import read_imported
from trustskin_core.study.table_content import TableContent
from trustskin_core.tables.class_map import parse_class_map
from trustskin_core.tables.table import read_table

IMAGES = ["a.jpg", "b.jpg", "c.jpg"]
SCORES = pd.DataFrame(
    [[0.4, 0.35, 0.25], [0.1, 0.7, 0.2], [0.2, 0.3, 0.5]], columns=["Happiness", "sad", "fear"]
).assign(image=IMAGES)


def model(frame, class_map, labels=(), classes=None):
    table = read_table(frame, ("image", "prediction", "confidence"))
    content = TableContent.read(
        table, classes, predictions_needed=True, known_labels=labels, class_map=class_map
    )
    return content.model(np.arange(len(frame)), IMAGES, None, None)


@pytest.mark.parametrize(
    ("class_map", "labels"),
    [
        ({"*": "not_happy"}, ("happy", "not_happy")),
        ({"JOY": "Smile", "*": "non-smile"}, ("smile", "non-smile")),
        ({"Sadness": "other", "fear": "other"}, ("happy", "other")),
    ],
)
def test_the_top_class_is_renamed_and_merged_probabilities_add(class_map, labels):
    found = model(SCORES, class_map, labels)
    assert found.info.classes == labels
    assert found.predicted.tolist() == [labels[0], labels[1], labels[1]]
    assert found.probabilities == pytest.approx(np.array([[0.4, 0.6], [0.1, 0.9], [0.2, 0.8]]))


def test_logits_are_added_as_probabilities():
    logits = np.log(SCORES.set_index("image")).reset_index()
    found = model(logits, {"fear": "sad"})
    assert found.probabilities[:, 1] == pytest.approx([0.6, 0.9, 0.8])


def test_a_vendors_score_columns_are_known_through_the_map():
    scores = pd.DataFrame(
        {"RELAXED": [90.5, 2.5, 10], "HAPPY": [5, 95, 20.5], "PUZZLED": [4.5, 2.5, 69.5]}
    ).assign(image=IMAGES, yaw=[3.2, 40.1, 7.7])
    found = model(scores, {"relaxed": "neutral"}, ("neutral", "happy"))
    assert found.predicted.tolist() == ["neutral", "happy", "puzzled"]
    assert found.confidence() == pytest.approx([0.905, 0.95, 0.695])


def test_a_column_of_predictions_is_mapped_but_not_its_failures_or_the_labels():
    table = pd.DataFrame(
        {"hex": "#825c43", "label": ["sad", "happy", "sad"], "pred": ["sad", "zen", "no_face"]}
    )
    read = read_imported(table, None, None, None, class_map={"zen": "happy", "sad": "low"})
    assert read.predictions.predicted.fillna("").tolist() == ["low", "happy", ""]
    assert read.labels["label"].tolist() == ["sad", "happy", "sad"]


def test_codes_are_named_before_they_are_mapped():
    table = pd.DataFrame({"image": IMAGES, "prediction": [0, 1, 2]})
    found = model(table, {"calm": "neutral"}, classes=("sad", "calm", "neutral"))
    assert found.predicted.tolist() == ["sad", "neutral", "neutral"]
    assert found.info.classes == ("sad", "neutral")


def test_one_classs_confidence_is_not_that_of_a_merged_class():
    table = pd.DataFrame({"image": IMAGES, "prediction": ["sad", "fear", "happy"], "conf": 0.5})
    assert model(table, {"sad": "low"}).confidence().tolist() == [0.5] * 3
    assert np.isnan(model(table, {"fear": "sad"}).confidence()).all()


@pytest.mark.parametrize(
    ("class_map", "words"),
    [
        ({"clam": "neutral"}, "names 'clam', but the model's classes are 'happy', 'sad', 'fear'"),
        ({"anger": "sad"}, "names 'anger'"),
        ({"*": "other"}, "into one class"),
    ],
)
def test_a_map_that_does_not_fit_the_model_is_refused(class_map, words):
    with pytest.raises(InputError, match=words):
        model(SCORES, class_map)


@pytest.mark.parametrize("options", [["calm"], ["calm="], ["a=b=c"], ["a=*"], ["joy=a", "happy=b"]])
def test_a_malformed_map_is_refused(options):
    with pytest.raises(InputError, match=r"class map (takes|gives)"):
        parse_class_map(options)
