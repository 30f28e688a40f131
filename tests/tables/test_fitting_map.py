"""Labels such as smile and non-smile are offered the class map that fits them."""

import re
import shlex

import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import caveats, counted_faces
from trustskin_core.questions.answer.finding import compute_finding
from trustskin_core.tables.fitting_map import fitting_map
from trustskin_core.tables.names import EMOTIONS


def smiles(yes, no):
    """A smile against the rest is right for 90% of these faces."""
    outcomes = {f"{yes}>happy": 18, f"{yes}>sad": 2, f"{no}>happy": 2}
    outcomes |= {f"{no}>neutral": 10, f"{no}>sad": 8}
    return counted_faces(Light=outcomes, Dark=outcomes)


def offered(text):
    return shlex.split(re.search(r"--class-map \S*'[^']*'", " ".join(text.split()))[0])


@pytest.mark.parametrize("listed", [[], ["--classes", "happy,sad,neutral"]])
@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("smile", "non-smile"),
        ("Smiling", "not smiling"),
        ("positive", "negative"),
        ("happy", "not_happy"),
        ("yes", "no"),
    ],
)
def test_the_offered_map_gives_the_true_accuracy(yes, no, listed, tmp_path, trustskin):
    smiles(yes, no).to_csv(tmp_path / "net.csv", index=False)
    command = ["import", tmp_path / "net.csv", "-o", tmp_path / "study", *listed]
    refusal = trustskin(*command)
    assert refusal.code == 2 and "--unknown-labels" not in refusal.err
    assert trustskin(*command, *offered(refusal.err)).code == 0
    assert ts.audit(tmp_path / "study").overall.accuracy == 0.9


@pytest.mark.parametrize(
    ("classes", "labels", "expected"),
    [
        (EMOTIONS, ["0", "1"], {"happy": "1", "*": "0"}),
        (EMOTIONS, ["not_happy"], {"happy": "happy", "*": "not_happy"}),
        (EMOTIONS, ["anger", "not angry"], {"*": "not angry"}),
        (EMOTIONS, ["neutral", "smiling"], {"happy": "smiling"}),
        (["smile", "no_smile"], ["happy", "unhappy"], {"smile": "happy", "*": "unhappy"}),
        (EMOTIONS, ["0", "1", "2"], {}),
        (EMOTIONS, ["happy", "sad", "other", "none", "not sure"], {}),
        (["smile"], ["non-smile", "smile"], {}),
        (["sad", "fear"], ["non-smile", "smile"], {}),
    ],
)
def test_a_map_is_offered_only_where_it_is_clear(classes, labels, expected):
    assert fitting_map(classes, labels) == expected


def test_half_a_map_is_completed(tmp_path):
    with pytest.raises(ts.InputError, match=re.escape("'happy=smile,*=non-smile'")):
        ts.import_table(smiles("smile", "non-smile"), tmp_path / "s", class_map={"happy": "smile"})


@pytest.mark.parametrize("policy", [None, "keep"])
def test_a_label_that_needs_a_map_withholds_the_verdict(policy):
    result = ts.audit(ts.Study.from_table(smiles("happy", "not_happy"), unknown_labels=policy))
    found = compute_finding(result)
    assert found.outcome.verdict == "withheld"
    assert offered(found.next_step) == ["--class-map", "*=not_happy"]


@pytest.mark.parametrize("labels", [("happy", "not_happy"), ("smile", "non-smile")])
def test_leaving_such_labels_out_still_offers_the_map(labels):
    result = ts.audit(ts.Study.from_table(smiles(*labels), unknown_labels="drop"), draws=39)
    assert any(f"*={labels[1]}'" in text for text in caveats(result))


def test_labels_that_come_later_are_offered_the_map_too(tmp_path, trustskin):
    table = smiles("smile", "non-smile").rename_axis("image").reset_index()
    study = ts.import_table(table.drop(columns="label"), tmp_path / "s", classes=EMOTIONS)
    ts.add_labels(study, pd.DataFrame(table[["image", "label"]]))
    said = " ".join(trustskin("audit", tmp_path / "s").err.split())
    assert "import TABLE -o STUDY --overwrite --class-map 'happy=smile,*=non-smile'" in said


def test_a_tables_model_records_its_map(tmp_path):
    ts.import_table(smiles("happy", "not_happy"), tmp_path / "s", class_map={"*": "not_happy"})
    info = ts.Study.open(tmp_path / "s").predictions().info
    assert info.class_map == {"*": "not_happy"}
    assert info.renamed == {"happy": "happy", "sad": "not_happy", "neutral": "not_happy"}
