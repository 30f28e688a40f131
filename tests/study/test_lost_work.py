"""Commands that make a whole study, when they meet each other, a kill or a reader on Windows."""

import os
import shutil
from itertools import count

import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.runtime import files
from trustskin_core.study import from_tables


def table(label):
    return pd.DataFrame(
        {"image": ["a.jpg", "b.jpg"], "hex": "#825c43", "label": label, "prediction": label}
    )


def content(study):
    return ts.export(study)[["label", "prediction"]].to_numpy().ravel().tolist()


def test_the_slower_of_two_imports_into_one_folder_is_refused(tmp_path, monkeypatch):
    read = from_tables.read_imported

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        ts.import_table(table("sad"), tmp_path / "study")
        return read(*arguments, **options)

    monkeypatch.setattr(from_tables, "read_imported", overtaken)
    with pytest.raises(ts.InputError, match="already a study"):
        ts.import_table(table("happy"), tmp_path / "study")
    assert content(tmp_path / "study") == ["sad"] * 4


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("command", ["import", "copy"])
def test_a_kill_at_any_step_leaves_a_whole_study_or_none(tmp_path, monkeypatch, command, overwrite):
    source, target = ts.import_table(table("happy"), tmp_path / "source"), tmp_path / "target"
    (source.folder.path / "reviews").mkdir()
    (source.folder.path / "reviews" / "marks.jsonl").touch()
    if overwrite:
        ts.import_table(table("sad"), target)

    def make(folder):
        if command == "import":
            return ts.import_table(table("happy"), folder, overwrite=overwrite)
        return ts.copy_study(source, folder, overwrite=overwrite)

    numbers, left = count(), []

    def after_a_snapshot(step):
        """What is on disk before a step is what a kill there would leave."""

        def stepping(*arguments, **options):
            left.append(shutil.copytree(target, tmp_path / f"killed-{next(numbers)}"))
            return step(*arguments, **options)

        return stepping

    with monkeypatch.context() as patch:
        for name in ("replace", "rename"):
            patch.setattr(os, name, after_a_snapshot(getattr(os, name)))
        make(target)

    advice = []
    for folder in left:
        try:
            assert content(folder) == ["sad"] * 4
        except ts.InputError as error:
            advice.append(str(error))
        assert content(make(folder)) == ["happy"] * 4
        assert sorted(folder.glob("[!.]*")) == [
            folder / each.name for each in sorted(target.glob("[!.]*"))
        ]
        assert {each.name for each in folder.glob(".*")} <= {".lock"}
    assert any("run it again" in each for each in advice)


@pytest.fixture
def held_open(monkeypatch):
    """Refuse to replace a file so many times, as Windows does while a reader has it open."""
    replace = os.replace

    def hold(times):
        tries = count()

        def refusing(source, target):
            if next(tries) < times:
                raise PermissionError(13, "Access is denied")
            replace(source, target)

        monkeypatch.setattr(os, "replace", refusing)
        monkeypatch.setattr(files.time, "sleep", lambda seconds: None)

    return hold


def test_a_file_that_is_being_read_is_replaced_a_moment_later(tmp_path, held_open):
    study = ts.import_table(table("sad"), tmp_path / "study")
    held_open(3)
    assert ts.add_labels(study, table("fear")).labels["label"].tolist() == ["fear", "fear"]


def test_a_file_that_stays_open_is_named_and_kept(tmp_path, held_open):
    study = ts.import_table(table("sad"), tmp_path / "study")
    held_open(1000)
    with pytest.raises(ts.InputError, match=r"label_sources\.parquet cannot be replaced.*open"):
        ts.add_labels(study, table("fear"))
    assert content(study.folder.path) == ["sad"] * 4
