import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.questions.review.marks import add_mark, add_note, marks_table
from trustskin_core.questions.review.queue import Filters, MarkFilters, review_queue
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.home import review_folders

TABLE = pd.DataFrame(
    [
        ("a.jpg", 30, "happy", 0.1, "north"),
        ("b.jpg", 30, "happy", 0.9, "north"),
        ("c.jpg", 55, "sad", 0.6, "south"),
        ("d.jpg", 80, "sad", 0.99, "south"),
        ("e.jpg", 80, "sad", 0.3, "north"),
    ],
    columns=["image", "lab_l", "label", "p_happy", "site"],
).assign(
    lab_a=10,
    lab_b=16,
    p_sad=lambda rows: 1 - rows["p_happy"],
    prediction=lambda rows: np.where(rows["p_happy"] > 0.5, "happy", "sad"),
)


@pytest.fixture
def study(tmp_path):
    return ts.import_table(TABLE, tmp_path / "study")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "dac"),
        ({"outcome": "All"}, "daceb"),
        ({"outcome": "Correct", "order": "Darkest first"}, "be"),
        ({"order": "By name"}, "acd"),
        ({"order": "Least confident"}, "cad"),
        ({"group": ("hl", "Dark")}, "a"),
        ({"true": "sad"}, "dc"),
        ({"predicted": "sad"}, "a"),
        ({"confidence": (0.5, 0.95)}, "ac"),
        ({"attribute": ("site", "north")}, "a"),
        ({"methods_disagree": True}, "c"),
    ],
)
def test_the_queue_is_filtered_and_ordered(study, filters, expected):
    rows = review_queue(ts.audit(study), Filters(**filters))
    assert "".join(image[0] for image in study.images[rows]) == expected


def test_a_quality_signal_filters_the_queue():
    demo = ts.Study.open("demo")
    rows = review_queue(ts.audit(demo), Filters("All", quality=("left_right_l", (8, 100))))
    uneven = ts.export(demo, split="test").query("status == 'ok' and left_right_l >= 8")
    assert len(uneven) and set(demo.images[rows]) == set(uneven["image"])


def test_a_reviewer_replaces_or_withdraws_only_their_own_mark(study):
    add_mark(study, 0, "bad_mask", reviewer="one")
    add_mark(study, 0, "wrong_label", reviewer="two", note="sad, surely")
    add_mark(study, 0, "bad_lighting", reviewer="one")
    assert marks_table(study)["kind"].tolist() == ["wrong_label", "bad_lighting"]
    add_mark(study, 0, None, reviewer="one")
    assert marks_table(study)["note"].tolist() == ["sad, surely"]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([("", "dim"), ("dim", "di"), ("di", "")], []),
        ([("", "di"), ("di", "dim")] * 2, ["dim"]),
        ([("", "dim"), ("", "bl"), ("bl", "blurred"), ("bl", "blurred")], ["dim / blurred"]),
        ([("", "dim"), ("", "blurred"), ("blurred", "")], ["dim"]),
    ],
    ids=["one tab", "sent twice", "two tabs", "one tab's part deleted"],
)
def test_a_note_replaces_only_the_text_that_its_writer_saw(study, edits, expected):
    for was, note in edits:
        add_note(study, 0, note, was=was, reviewer="one", model=None)
    assert marks_table(study)["note"].tolist() == expected


MARKER = """
import sys, trustskin_core as ts
from trustskin_core.questions.review.marks import add_mark
study = ts.Study.open(sys.argv[1])
for turn in range(100):
    add_mark(study, turn % 5, "bad_mask", reviewer=f"{sys.argv[2]}-{turn}")
"""


def test_reviewers_at_the_same_time_lose_nothing_even_while_the_study_is_being_written(study):
    with study.folder.locked():
        both = [
            subprocess.Popen([sys.executable, "-c", MARKER, study.folder.path, name])
            for name in "ab"
        ]
        assert [each.wait() for each in both] == [0, 0]
    assert len(marks_table(study)) == 200


def test_a_line_cut_short_spoils_no_other_mark(study):
    add_mark(study, 0, "bad_mask", reviewer="one")
    (file,) = review_folders(study.folder)[0].iterdir()
    file.write_bytes(file.read_bytes() + b'\n{"format": 1, "ima')
    add_mark(study, 1, "bad_mask", reviewer="one")
    assert marks_table(study)["image"].tolist() == ["a.jpg", "b.jpg"]


def test_on_a_read_only_study_marks_go_to_the_users_own_folder(study, monkeypatch, tmp_path):
    """Root ignores permissions, so the refusal of a read-only disk is put in by hand."""
    monkeypatch.setenv("TRUSTSKIN_HOME", str(tmp_path / "home"))
    mkdir = Path.mkdir

    def refusing(folder, *given, **options):
        if folder.is_relative_to(study.folder.path):
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(folder, *given, **options)

    monkeypatch.setattr(Path, "mkdir", refusing)
    for each in (study, ts.Study.open("demo")):
        add_mark(each, 0, "bad_mask", reviewer="one")
        assert len(marks_table(each)) == 1
    assert len(list((tmp_path / "home").rglob("*.jsonl"))) == 2
    assert not (DEMO / "reviews").exists()


def test_the_audit_gives_both_results_until_a_wrong_label_is_corrected(study, trustskin, tmp_path):
    add_mark(study, 0, "wrong_label", reviewer="one", note="=SUM(A1)")
    add_mark(study, 3, "model_error", reviewer="one")
    command = ("audit", study.folder.path, "--leave-out", "wrong_label,bad_mask")
    printed = json.loads(trustskin(*command, "--json").out)
    without = printed["without_marked"]
    assert (printed["overall"]["accuracy"], without["overall"]["accuracy"]) == (2 / 5, 2 / 4)
    assert without["removed_by_group"]["hl"] == {
        "Light": 0,
        "Medium": 0,
        "Dark": 1,
        "Implausible": 0,
    }
    assert "Without 1 face" in trustskin(*command).out
    assert trustskin(*command[:-1], "model_error").refused("model_error")
    trustskin("marks", study.folder.path, "-o", tmp_path / "marks.csv")
    assert pd.read_csv(tmp_path / "marks.csv")["note"][0] == "'=SUM(A1)"

    ts.add_labels(study, pd.DataFrame({"image": ["a.jpg"], "label": ["sad"]}))
    assert json.loads(trustskin(*command, "--json").out)["without_marked"]["removed"] == 0


def test_a_copy_takes_the_marks_of_its_own_faces_unless_it_has_no_faces(study, tmp_path):
    ts.add_labels(study, TABLE[["image"]].assign(split=["train", *["test"] * 4]))
    for row in (0, 1):
        add_mark(study, row, "bad_mask", reviewer="one")
    copy = ts.copy_study(study, tmp_path / "test", split="test")
    assert marks_table(copy)["image"].tolist() == ["b.jpg"]
    assert marks_table(ts.copy_study(study, tmp_path / "bare", faces=False)).empty


def test_an_audit_discloses_a_correction_whatever_becomes_of_its_mark(study, tmp_path):
    add_mark(study, 0, "wrong_label", reviewer="one", right_label="sad")
    study = ts.add_labels(study, ts.corrections_table(study))
    add_mark(study, 0, None, reviewer="one")
    for each in (study, ts.copy_study(study, tmp_path / "bare", faces=False)):
        warnings = ts.audit(each, draws=39).warnings
        assert any("corrected 1 label, and 1 new label agrees" in found.text for found in warnings)


def test_names_that_differ_in_case_or_unicode_form_are_one_reviewer(study):
    add_mark(study, 0, "bad_mask", reviewer="Zo\u00eb")
    add_mark(study, 0, "bad_lighting", reviewer="ZOE\u0308")
    add_mark(study, 1, "bad_mask", reviewer="zo\u00eb")
    add_mark(study, 1, "bad_mask", reviewer="Zoe")
    found = MarkFilters(reviewer="zoe\u0308").marks(marks_table(study))
    assert found[["image", "kind", "reviewer"]].to_numpy().tolist() == [
        ["a.jpg", "bad_lighting", "Zo\u00eb"],
        ["b.jpg", "bad_mask", "Zo\u00eb"],
    ]
