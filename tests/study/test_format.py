"""The study on disk."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trustskin_core as ts
from trustskin_core import InputError, Study, audit
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study import face_columns, schema
from trustskin_core.study.shards import Shards, latest_places

TABLE = pd.DataFrame(
    {"image": ["b.jpg", "a.jpg"], "r": [200, 90], "g": [160, 60], "b": [140, 45]}
).assign(label="happy", prediction=["happy", "sad"], subject=["007", "008"])


@pytest.fixture
def study(tmp_path):
    ts.import_table(TABLE, tmp_path / "study")
    return tmp_path / "study"


def test_a_saved_study_equals_the_same_table_in_memory(study):
    saved, in_memory = ts.Study.open(study), ts.Study.from_table(TABLE)
    assert ts.audit(saved).to_dict() == ts.audit(in_memory).to_dict()
    assert ts.export(saved)["subject"].tolist() == ["007", "008"]


def test_a_study_is_versioned_json_and_parquet_and_stores_no_groups(london_explained):
    folder = london_explained.folder.path
    files = [path for path in folder.rglob("[!.]*") if path.is_file()]
    files = [path for path in files if not path.is_relative_to(folder / ".cache")]
    assert {path.suffix for path in files} == {".json", ".parquet"}
    assert json.loads((folder / "manifest.json").read_text())["format"] == 1
    assert not pd.read_parquet(folder / "faces").filter(like="group").shape[1]


def test_a_moved_study_opens_whole(london_explained, tmp_path):
    moved = ts.Study.open(shutil.copytree(london_explained.folder.path, tmp_path / "é moved"))
    assert ts.export(moved).equals(ts.export(london_explained))
    rows = np.flatnonzero(moved.maps().available)[:3]
    assert all(jpeg.startswith(b"\xff\xd8") for jpeg in moved.thumbnails(rows))
    assert [heat.values.shape for heat in moved.maps().fetch(rows)] == [(7, 7)] * 3


def test_a_study_from_a_newer_version_is_neither_read_nor_overwritten(study):
    manifest = study / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    with pytest.raises(ts.InputError, match="Upgrade"):
        ts.Study.open(study)
    with pytest.raises(ts.InputError, match="Upgrade"):
        ts.import_table(TABLE, study, overwrite=True)


@pytest.mark.parametrize(
    "part", ["manifest.json", "labels.parquet", "faces/000001.parquet", "models/001/model.json"]
)
def test_a_damaged_file_is_named(study, part):
    (study / part).write_bytes((study / part).read_bytes()[:40])
    with pytest.raises(ts.InputError, match=f"{part.split('/')[-1]} is damaged"):
        ts.Study.open(study)


def test_a_draft_left_by_a_killed_run_is_ignored(study):
    (study / "faces" / ".0a1b2c3d.draft.parquet").write_bytes(b"PAR1 cut short")
    assert len(ts.Study.open(study)) == 2


def test_an_unfinished_study_says_so(study):
    manifest = study / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"found": 5}))
    assert "3 images to go" in ts.audit(ts.Study.open(study)).to_dict()["notes"][0]


def test_a_second_writer_is_refused_but_a_reader_is_not(study):
    with ts.Study.open(study).folder.locked():
        assert len(ts.Study.open(study)) == 2
        with pytest.raises(ts.InputError, match="Another TrustSkin command"):
            ts.add_labels(study, TABLE[["image", "label"]])


def test_every_write_changes_the_revision_that_the_dashboard_watches(study):
    folder = ts.Study.open(study).folder
    seen = [folder.revision()]
    ts.add_labels(study, TABLE[["image", "label"]].assign(label="sad"))
    seen.append(folder.revision())
    ts.add_predictions(study, TABLE[["image", "prediction"]], model_name="second")
    assert len({*seen, folder.revision()}) == 3


def test_a_study_given_to_a_command_is_not_left_stale(study):
    opened = ts.Study.open(study)
    assert ts.audit(opened).overall.accuracy == 0.5
    ts.add_labels(opened, pd.DataFrame({"image": ["a.jpg"], "label": ["sad"]}))
    assert ts.audit(opened).overall.accuracy == 1


def test_a_large_study_reads_only_what_an_audit_needs_and_the_rest_is_the_same(
    tmp_path, monkeypatch
):
    shutil.copytree(DEMO, tmp_path / "study", ignore=shutil.ignore_patterns("photos"))
    whole = Study.open(tmp_path / "study")
    monkeypatch.setattr(face_columns, "WHOLE_UP_TO", 0)
    asked, read = set(), Shards.columns

    def noted(shards, names, numbers=None):
        asked.update(names if shards.schema is schema.FACES else ())
        return read(shards, names, numbers)

    monkeypatch.setattr(Shards, "columns", noted)
    study, stale = (Study.open(tmp_path / "study") for _ in range(2))
    assert audit(study, draws=39).to_dict() == audit(whole, draws=39).to_dict()
    assert not asked & {"stamp", "given_box", "paper_r"}
    study.folder.faces.append([{"image": "later.jpg", "status": "missing"}])
    pd.testing.assert_frame_equal(study.faces, whole.faces)
    shutil.rmtree(study.folder.faces.folder)
    with pytest.raises(InputError, match="made anew"):
        stale.column("stamp")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(*[st.lists(st.tuples(*[st.sampled_from(["a", "b", "ab", "", None])] * 2), max_size=12)] * 2)
def test_each_face_gets_the_last_row_with_its_keys(rows, faces):
    last = {keys: at for at, keys in enumerate(rows) if None not in keys}
    tables = (pd.DataFrame(each, columns=["image", "digest"], dtype=str) for each in (rows, faces))
    found = latest_places(*tables, ["image", "digest"])
    assert found.tolist() == [last.get(keys, -1) for keys in faces]


@pytest.mark.parametrize("rows", [3, 5, 6, 7])
def test_colours_are_each_faces_own_when_there_are_as_many_faces_as_channels(rows):
    rgb = np.arange(100, 100 + 3 * rows).reshape(rows, 3)
    study = ts.Study.from_table(pd.DataFrame(rgb, columns=list("rgb")))
    assert study.colours.rgb.tolist() == rgb.tolist()
