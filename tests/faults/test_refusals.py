"""Bad photos, a full disk, other writers, damage and limits, as `measure` meets them."""

import json
import random
import shutil
import subprocess
import zipfile
from functools import partial
from pathlib import Path

import pytest

import trustskin_core as ts
from trustskin_core.datasets import archive, sources
from trustskin_core.faces import detector_rounds, run
from trustskin_core.study.folder import StudyFolder

QUICK = ("--detector", "none", "--workers", "2")


@pytest.fixture(scope="module")
def unbroken(noise_photos, tmp_path_factory):
    study = tmp_path_factory.mktemp("unbroken") / "study"
    return ts.measure(noise_photos, study, detector="none").folder.path


@pytest.fixture
def study(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "study")


@pytest.mark.usefixtures("fresh_workers")
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("CRASH_ON", "crashed"), pytest.param("HANG_ON", "took too long", marks=pytest.mark.slow)],
)
def test_a_photo_that_crashes_or_hangs_its_worker_is_named_and_tried_again_next_time(
    noise_photos, unbroken, tmp_path, trustskin, monkeypatch, fault, cause
):
    command = ("measure", noise_photos, "-o", tmp_path / "study", *QUICK)
    with monkeypatch.context() as patch:
        patch.setattr(
            detector_rounds, "run_all", partial(detector_rounds.run_all, seconds_per_batch=10)
        )
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("mishaps")))
        patch.setenv(fault, "0100.jpg")
        assert "unreadable: 1 ('happy/0100.jpg')" in trustskin(*command).out
    found, expected = (ts.export(ts.Study.open(each)) for each in (tmp_path / "study", unbroken))
    hit = found["image"] == "happy/0100.jpg"
    assert found["reason"][hit].item() == f"reading it {cause}"
    assert found[~hit].to_csv() == expected[~hit].to_csv()
    assert "299 images already" in trustskin(*command).err
    assert ts.export(ts.Study.open(tmp_path / "study")).equals(expected)


def test_a_full_disk_gets_one_message_and_what_fitted_is_kept(
    watched, stored, noise_photos, unbroken, tmp_path, trustskin
):
    disk, study = tmp_path / "disk", tmp_path / "study"
    disk.mkdir()
    # A real, small file system that only this command sees. Its content is copied out at the end.
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size=500k tmpfs '{disk}'"
    if not shutil.which("unshare") or subprocess.run([*private, mount]).returncode:
        pytest.skip("needs a mount namespace")
    script = f"{mount} && \"$@\"; code=$?; cp -r '{disk}/study' '{study}'; exit $code"
    command = ("measure", noise_photos, *QUICK, "-o")
    full = watched(*command, disk / "study", prefix=[*private, script, "sh"])
    assert full.process.wait() == 2 and not full.survivors()
    message = full.errors.splitlines()[-1]
    assert message.startswith(f"Error: {disk}/study/faces/0") and "Free some space" in message
    assert "Traceback" not in full.errors and not list(study.rglob(".*.draft*"))
    assert 0 < ts.Study.open(study).unfinished < 300
    assert trustskin(*command, study).code == 0
    assert stored(study) == stored(unbroken)


def test_while_one_process_writes_another_may_read_but_not_write(
    watched, noise_photos, tmp_path, trustskin
):
    command = ("measure", noise_photos, "-o", tmp_path / "study", *QUICK)
    first = watched(*command, HANG_ON="0299.jpg")
    first.await_reads(300)
    assert trustskin(*command).refused("Another TrustSkin command")
    assert trustskin(*command, "--overwrite").refused("Another TrustSkin command")
    assert len(ts.Study.open(tmp_path / "study")) >= 192


def test_a_study_made_while_the_photos_were_being_listed_is_not_mixed_with_other_settings(
    noise_photos, unbroken, stored, tmp_path, trustskin, monkeypatch
):
    plan_run = run.plan_run

    def overtaken(*arguments, **options):
        shutil.copytree(unbroken, tmp_path / "study")
        return plan_run(*arguments, **options)

    monkeypatch.setattr(run, "plan_run", overtaken)
    command = ("measure", noise_photos, "-o", tmp_path / "study", *QUICK, "--mask", "paper")
    assert trustskin(*command).refused("Another TrustSkin command")
    assert ts.Study.open(tmp_path / "study").manifest.settings.mask == "landmarks"


def test_a_damaged_shard_is_named_and_once_it_is_deleted_only_its_photos_are_measured(
    noise_photos, unbroken, stored, tmp_path, trustskin, monkeypatch
):
    study = tmp_path / "study"
    monkeypatch.setattr("trustskin_core.study.shards.ROWS_PER_SHARD", 100)
    command = ("measure", noise_photos, "-o", study, *QUICK)
    trustskin(*command)
    shard = study / "faces" / "000002.parquet"
    shard.write_bytes(shard.read_bytes()[:-9])
    assert trustskin(*command).refused(shard, "damaged", "delete it")
    shard.unlink()
    assert ts.Study.open(study).unfinished == 100
    assert "200 images already" in trustskin(*command).err
    assert stored(study) == stored(unbroken)


def test_a_flipped_bit_is_refused_or_harmless_and_never_changes_a_value(study):
    faces, chance = StudyFolder(study).faces, random.Random(0)
    shard, columns = study / "faces" / "000001.parquet", faces.schema.names
    content, expected, refused = shard.read_bytes(), faces.read(columns), 0
    footer = int.from_bytes(content[-8:-4], "little")
    for trial in range(150):
        damaged = bytearray(content)
        damaged[-chance.randint(1, footer if trial % 3 else len(content))] ^= 1 << trial % 8
        shard.write_bytes(damaged)
        try:
            found = faces.read(columns)
        except ts.InputError as error:
            refused += "000001.parquet is damaged" in str(error)
        else:
            assert found.drop(columns="landmarks").equals(expected.drop(columns="landmarks"))
    assert refused >= 50


def test_measure_leaves_a_study_from_a_newer_version_as_it_is(
    noise_photos, study, unbroken, stored, trustskin
):
    manifest = study / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert trustskin("measure", noise_photos, "-o", study, "--overwrite").refused("Upgrade")
    assert stored(study) == stored(unbroken)


def test_only_our_own_drafts_are_cleared_away(study):
    ours = [study / ".0a1b2c3d.draft.json", study / "faces" / ".0a1b2c3d.draft.parquet"]
    theirs = [study / ".my.draft.txt", study / "reviews" / ".0a1b2c3d.draft.json"]
    for file in ours + theirs:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    with StudyFolder(study).locked():
        assert [file for file in ours + theirs if file.exists()] == theirs


def test_too_many_files_are_refused_before_anything_is_written(
    noise_photos, tmp_path, trustskin, monkeypatch
):
    monkeypatch.setattr("trustskin_core.runtime.limits.MOST_ROWS", 299)
    assert trustskin("measure", noise_photos, "-o", tmp_path / "study").refused("at most 299")
    monkeypatch.setattr(sources, "MOST_FILES", 299)
    assert trustskin("measure", noise_photos, "-o", tmp_path / "study").refused("over 299 files")

    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)  # as if there were over 65,535
    monkeypatch.setattr(archive, "MOST_MEMBERS", 2)
    with zipfile.ZipFile(tmp_path / "many.zip", "w") as many:
        for name in "abc":
            many.writestr(f"{name}.jpg", b"")
    outcome = trustskin("measure", tmp_path / "many.zip", "-o", tmp_path / "study")
    assert outcome.refused("holds 3 files", "Unzip it")
    assert not (tmp_path / "study").exists()


def test_a_file_over_a_gigabyte_is_too_large_and_is_not_read(tmp_path):
    (tmp_path / "photos").mkdir()
    with (tmp_path / "photos" / "film.jpg").open("wb") as sparse:
        sparse.truncate(2**30 + 1)
    faces = ts.measure(tmp_path / "photos", tmp_path / "study", detector="none").faces
    assert faces[["status", "reason"]].values.tolist() == [["too_large", "the file is over 1 GB"]]
