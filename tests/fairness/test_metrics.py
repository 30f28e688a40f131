"""Every metric against scikit-learn and fairlearn, and the gaps against the paper's tables."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import trustskin_core as ts
from trustskin_core.stats.gaps import find_gaps

LIGHTNESS = {"Light": 75, "Medium": 55, "Dark": 30}
CLASSES = ["happy", "sad", "fear", "anger"]
close = partial(pytest.approx, abs=1e-9)

faces = st.lists(
    st.tuples(st.sampled_from([*LIGHTNESS]), st.sampled_from(CLASSES), st.sampled_from(CLASSES)),
    min_size=1,
    max_size=40,
).map(lambda rows: pd.DataFrame(rows, columns=["tone", "label", "prediction"]))


def audited(table):
    colours = table.assign(lab_l=table["tone"].map(LIGHTNESS), lab_a=10, lab_b=20)
    return ts.audit(ts.Study.from_table(colours), draws=100).to_dict()


def macro(score, true, predicted):
    return score(true, predicted, labels=sorted(set(true)), average="macro", zero_division=0)


def check_metrics(found, table):
    true, predicted = table["label"], table["prediction"]
    assert found["n"] == len(table)
    if table.empty:
        assert found["accuracy"] is found["macro_f1"] is found["macro_recall"] is None
        return
    assert found["accuracy"] == close(metrics.accuracy_score(true, predicted))
    labels = sorted(set(true))
    score = partial(
        metrics.precision_recall_fscore_support, true, predicted, labels=labels, zero_division=0
    )
    for mean in ("macro", "weighted"):
        ours = [found[f"{mean}_{name}"] for name in ("precision", "recall", "f1")]
        assert ours == close(list(score(average=mean)[:3]))
    for label, *expected in zip(labels, *score(), strict=True):
        assert [
            found["per_class"][label][name] for name in ("precision", "recall", "f1", "n")
        ] == close(expected)
    for label in set(found["per_class"]) - set(labels):
        assert found["per_class"][label]["recall"] is found["per_class"][label]["f1"] is None


@settings(max_examples=25)
@given(faces)
def test_metrics_and_gaps_agree_with_scikit_learn_and_fairlearn(table):
    result = audited(table)
    method = result["methods"]["hl"]
    check_metrics(result["overall"], table)
    for tone in LIGHTNESS:
        check_metrics(method["groups"][tone], table[table["tone"] == tone])

    def difference(score, rows):
        if rows["tone"].nunique() < 2:
            return None
        frame = MetricFrame(
            metrics=score,
            y_true=rows["label"],
            y_pred=rows["prediction"],
            sensitive_features=rows["tone"],
        )
        return close(frame.difference())

    gaps = method["gaps"]
    assert gaps["accuracy"]["value"] == difference(metrics.accuracy_score, table)
    assert gaps["f1"]["value"] == difference(lambda t, p: macro(metrics.f1_score, t, p), table)
    assert gaps["tpr"]["value"] == difference(lambda t, p: macro(metrics.recall_score, t, p), table)
    per_class = gaps["eod"]["per_class"]
    for label, gap in per_class.items():
        assert gap == difference(metrics.accuracy_score, table[table["label"] == label])
    defined = [gap for gap in per_class.values() if gap is not None]
    assert gaps["eod"]["value"] == max(defined, default=None)


def test_a_large_sample_with_an_empty_group_and_an_absent_class_agrees_too():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.choice(CLASSES, 5000) for name in ("label", "prediction")})
    table["tone"] = np.where(
        table["label"] == "fear", "Light", random.choice(["Light", "Dark"], 5000)
    )
    method = audited(table)["methods"]["hl"]
    for tone in LIGHTNESS:
        check_metrics(method["groups"][tone], table[table["tone"] == tone])
    assert method["absent_classes"] == {"Dark": ["fear"]}


@pytest.mark.parametrize(("method", "tpr_gap"), [("ita", 0.094), ("hl", 0.106)])
def test_the_papers_recalls_give_its_tpr_gaps(shared, method, tpr_gap):
    tables = pd.read_csv(shared / "reference" / "paper_tables.csv")
    recalls = tables[tables["method"] == method].pivot(
        index="group", columns="emotion", values="recall"
    )
    right = (recalls.to_numpy() * 100).round().astype(int)[..., None]
    cube = right * np.eye(8, dtype=int) + (100 - right) * np.roll(np.eye(8, dtype=int), 1, axis=1)
    gaps = find_gaps(cube, list(recalls.index), list(recalls.columns))
    assert round(gaps["tpr"].value, 3) == tpr_gap
