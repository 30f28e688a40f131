"""The index and the stored results change no number, whatever happens to them or to the study."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import trustskin_core as ts
from trustskin_core import compute
from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.compute import Deferred, cached, deferring
from trustskin_core.errors import Message, Remedy
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study import disk_cache, journal
from trustskin_core.study.shards import Shards
from trustskin_core.study.study import Study
from trustskin_core.study.tone_choice import under_tone

TABLE = pd.DataFrame(
    {
        "image": ["d.jpg", "b.jpg", "c.jpg", "a.jpg"],
        "lab_l": [70, 60, 30, 25],
        "lab_a": 10,
        "lab_b": 18,
        "label": ["happy", "sad", "happy", "sad"],
        "prediction": ["happy", "sad", "sad", "sad"],
        "subject": ["ann", "ann", "bo", "bo"],
        "split": "test",
    }
)
COMPUTED = []


@dataclass(frozen=True)
class Result:
    calls: int
    values: tuple[float | None, ...] = (0.1 + 0.2, float("inf"), None)


@cached(slow=True, meanwhile=lambda owner, seed=0: Result(-1), stored=True)
def counted(owner, seed=0) -> Result:
    COMPUTED.append(seed)
    return Result(len(COMPUTED))


@pytest.fixture(autouse=True)
def _every_study_is_large(monkeypatch):
    monkeypatch.setattr(disk_cache, "INDEXED_ABOVE", 0)
    # An editor may save a source file while the tests run.
    monkeypatch.setattr(compute, "code_stamp", lambda: compute.LOADED_CODE)


@pytest.fixture
def path(tmp_path):
    return ts.import_table(TABLE, tmp_path / "study").folder.path


def content(study):
    frames = [study.faces, study.labels, pd.DataFrame(study.colours.lab)]
    for model in map(study.predictions, study.models):
        arrays = (model.probabilities, model.trained_on, model.fold, model.stated_confidence)
        frames += [model.predicted.to_frame(), *map(pd.DataFrame, arrays)]
        cohort = select_cohort(study, model.info.name)
        frames += map(pd.DataFrame, (cohort.rows, cohort.true, cohort.predicted, cohort.people))
    return frames


def assert_is_as_without_an_index(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(disk_cache, "INDEXED_ABOVE", 10**9)
        expected = content(Study.open(path))
    for _ in ("building", "reading"):
        for found, frame in zip(content(Study.open(path)), expected, strict=True):
            pd.testing.assert_frame_equal(found, frame, check_exact=True)


def entries(path):
    return sorted(path.glob(".cache/*/*"))


def test_an_indexed_study_is_the_same_and_opens_without_reading_its_shards(tmp_path, monkeypatch):
    path = shutil.copytree(DEMO, tmp_path / "study", ignore=shutil.ignore_patterns("photos"))
    assert_is_as_without_an_index(path)
    monkeypatch.delattr(Shards, "columns")
    assert content(Study.open(path))


def test_the_run_that_builds_the_index_maps_it_and_keeps_no_copy(path):
    shutil.rmtree(path / ".cache", ignore_errors=True)
    study = Study.open(path)
    columns = [study.column(name) for name in ("image", "stamp")]
    for column in (*columns, study.labels["label"], study.predictions().predicted):
        assert not pa.array(column).buffers()[1].is_mutable


def test_a_small_study_has_no_index(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "INDEXED_ABOVE", len(TABLE))
    content(ts.import_table(TABLE, tmp_path / "study"))
    assert not (tmp_path / "study" / ".cache").exists()


def edit_labels_in_place(path):
    file = path / "labels.parquet"
    before = file.stat()
    pd.read_parquet(file).assign(label="sad").to_parquet(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def copy_another_over(path):
    other = ts.import_table(TABLE.assign(lab_l=50), path.with_name("other"))
    ts.copy_study(other, path, overwrite=True)


ANSWERS = TABLE[["image", "prediction"]].assign(prediction="happy")
WRITES = {
    "labels": lambda path: ts.add_labels(path, TABLE[["image"]].assign(label="sad")),
    "ratings": lambda path: ts.add_labels(path, TABLE[["image"]].assign(monk=3, rater="cy")),
    "a new model": lambda path: ts.add_predictions(path, ANSWERS, model_name="second"),
    "a model again": lambda path: ts.add_predictions(path, ANSWERS, overwrite=True),
    "import": lambda path: ts.import_table(TABLE[::-1].assign(lab_a=9), path, overwrite=True),
    "copy": copy_another_over,
    "a face": lambda path: Study.open(path).folder.faces.append(
        [{"image": "a.jpg", "digest": "", "status": "missing"}]
    ),
    "maps": lambda path: Study.open(path).model_store().maps("gradcam").append([{"image": "a"}]),
    "a mark": lambda path: journal.append(Study.open(path), [{"image": "a.jpg"}]),
    "another program": edit_labels_in_place,
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_nothing_stale_is_used_after_a_write(path, write):
    content(Study.open(path))
    before = counted(Study.open(path))
    assert counted(Study.open(path)) == before
    write(path)
    assert counted(Study.open(path)) != before
    assert_is_as_without_an_index(path)
    assert len([*path.glob(".cache/*/")]) == 1


def test_a_study_that_was_opened_before_a_write_stores_nothing(path):
    earlier = Study.open(path)
    WRITES["a model again"](path)
    kept = entries(path)
    content(earlier)
    assert counted(earlier) and entries(path) == kept
    assert_is_as_without_an_index(path)


def test_edited_code_makes_a_result_stale(path, monkeypatch):
    before = counted(Study.open(path))
    monkeypatch.setattr(compute, "LOADED_CODE", [("edited.py",)])
    assert counted(Study.open(path)) != before


def test_the_code_stamp_changes_when_any_source_file_does(tmp_path, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(compute, "__file__", str(tmp_path / "compute.py"))
    (tmp_path / "stats").mkdir()
    (tmp_path / "stats" / "draws.py").write_text("DRAWS = 999")
    before = compute.code_stamp()
    (tmp_path / "stats" / "draws.py").write_text("DRAWS = 1999")
    assert compute.code_stamp() != before


def test_each_tone_model_split_filter_and_argument_has_its_own_result(path):
    WRITES["a new model"](path)

    def results():
        study = Study.open(path)
        choices = ({}, {"model": "second"}, {"split": "all"}, {"where": "subject=bo"})
        cohorts = [select_cohort(study, **each) for each in (*choices, {"beside": ("second",)})]
        owners = [study, under_tone(study, "person"), *cohorts, cohorts[0].under("person")]
        return [counted(owner, seed) for owner in owners for seed in (0, 1)]

    first = results()
    assert len(set(first)) == len(first) and results() == first


def test_an_altered_study_or_one_in_memory_has_no_storage(path):
    study, assigned = Study.open(path), Study.open(path)
    assigned.labels.loc[0, "label"] = "sad"
    altered = study.with_columns(lab_l=study.column("lab_l") + 1)
    cohort = select_cohort(study)
    owners = [Study.from_table(TABLE), assigned, altered, under_tone(altered, "person")]
    owners += [select_cohort(altered), replace(cohort, true=cohort.predicted)]
    assert study.storage and cohort.storage and not any(owner.storage for owner in owners)


def test_a_page_does_not_wait_for_a_stored_result_and_stores_no_provisional_one(path):
    with deferring(Deferred()):
        assert counted(Study.open(path)) == Result(-1)
    final = counted(Study.open(path))
    with deferring(Deferred()):
        assert counted(Study.open(path)) == final != Result(-1)


def test_a_result_that_would_not_read_back_exactly_is_not_stored(path):
    @cached(stored=True)
    def advice(study) -> str:
        return Message("It is empty.", Remedy("fill it", command="predict"))

    @cached(stored=True)
    def whole(study) -> float:
        return 1

    for _ in range(2):
        assert advice(Study.open(path)).remedies and repr(whole(Study.open(path))) == "1"


def flipped(stored):
    changed = np.frombuffer(stored, np.uint8).copy()
    changed[len(changed) // 2] ^= 1
    return changed.tobytes()


@pytest.mark.parametrize("spoil", [flipped, lambda stored: stored[:-9], lambda stored: b""])
def test_damaged_entries_are_made_again(path, spoil):
    assert_is_as_without_an_index(path)
    before, whole = counted(Study.open(path)), {file: file.read_bytes() for file in entries(path)}
    for file, stored in whole.items():
        file.unlink()
        file.write_bytes(spoil(stored))
    assert counted(Study.open(path)) == Result(before.calls + 1)
    assert_is_as_without_an_index(path)
    assert all(file.read_bytes() != spoil(stored) for file, stored in whole.items())


def test_an_open_study_outlives_its_cache_and_a_file_in_its_place_is_ignored(path):
    expected, study = content(Study.open(path)), Study.open(path)
    shutil.rmtree(path / ".cache", ignore_errors=True)
    if not (path / ".cache").exists():  # Windows cannot delete a file that is mapped
        (path / ".cache").touch()
    assert all(a.equals(b) for a, b in zip(content(study), expected, strict=True))
    assert counted(study)
    assert_is_as_without_an_index(path)


def test_several_readers_may_build_the_index_while_a_command_writes(path):
    with ThreadPoolExecutor(3) as readers:
        reading = [readers.submit(lambda: content(Study.open(path))) for _ in range(6)]
        WRITES["labels"](path)
    assert all(each.result() for each in reading)
    assert_is_as_without_an_index(path)


@pytest.mark.skipif(os.name == "nt", reason="a folder has no mode there")
def test_nothing_is_written_for_a_read_only_study(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TRUSTSKIN_CACHE", str(tmp_path / "cache"))
    shutil.rmtree(path / ".cache", ignore_errors=True)
    path.chmod(0o500)
    assert_is_as_without_an_index(path)
    assert counted(Study.open(path)) != counted(Study.open(path))
    assert not (path / ".cache").exists() and not (tmp_path / "cache").exists()
    path.chmod(0o700)


def test_the_demo_stores_its_results_in_the_users_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUSTSKIN_CACHE", str(tmp_path / "cache"))
    assert counted(Study.open("demo")) == counted(Study.open(DEMO))
    assert [*Path(tmp_path / "cache").rglob("result-*")] and not (DEMO / ".cache").exists()


def test_the_cache_is_no_revision_is_not_copied_and_goes_with_the_study(path, tmp_path):
    folder = Study.open(path).folder
    shutil.rmtree(folder.cache)
    before = folder.revision()
    counted(Study.open(path))
    assert entries(path) and folder.revision() == before
    assert not ts.copy_study(path, tmp_path / "copy").folder.cache.exists()
    assert folder.delete() == [] and not path.exists()
