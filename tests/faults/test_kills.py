"""SIGKILL and Ctrl-C."""

import os
import random
import shutil
import signal
import time

import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.faces import detector_rounds

WORKERS, SHARD = 2, 64
STATED = ("--classes", "happy,sad", "--scale", "0,1")


def finished(study, *tables):
    """The images that have a row in these tables."""
    files = [file for table in tables for file in study.glob(f"{table}/[0-9]*.parquet")]
    return {image for file in files for image in pd.read_parquet(file, columns=["image"])["image"]}


def kill_repeatedly(watched, command, study, tables, kills, steps=None, trial=0):
    """Kill the command in mid-work and in mid-write by turns, then let it finish.

    No finished photo is read again, except the same `trial` photos in every run.
    """
    chance, drafts, resumed, again = random.Random(0), 0, 0, set()
    steps = steps or [chance.randint(1, 9) for _ in range(kills)]
    for kill in range(kills):
        before = finished(study, *tables)
        if kill % 2:
            run = watched(*command)
            run.await_reads(chance.randint(1, 2 * SHARD))
            time.sleep(chance.uniform(0, 0.02))
            run.process.kill()
        else:
            run = watched(*command, KILL_AT_STEP=steps.pop(0))
        assert run.process.wait() == -signal.SIGKILL, run.errors
        assert not run.survivors()

        after = finished(study, *tables)
        if after:
            opened = ts.Study.open(study)
            assert len(ts.export(opened)) == len(opened)
            for model in opened.models:
                if maps := opened.maps(model):
                    assert set(opened.images[maps.available]) == after
        assert before <= after
        again |= before & set(run.reads)
        assert len(again) <= trial
        assert len(set(run.reads) - after) <= WORKERS * SHARD + trial
        drafts += any(study.rglob(".*.draft*"))
        resumed += bool(before)
    assert drafts and resumed
    last = watched(*command)
    assert last.process.wait() == 0, last.errors
    assert last.reads and not list(study.rglob(".*.draft*"))


def test_a_killed_measure_resumes_to_the_same_study(watched, stored, noise_photos, tmp_path):
    study = tmp_path / "study"
    command = ("measure", noise_photos, "-o", study, "--detector", "none", "--workers", "2")
    kill_repeatedly(watched, command, study, ["faces"], kills=4, steps=[8, 8])
    ts.measure(noise_photos, tmp_path / "unbroken", detector="none")
    assert stored(study) == stored(tmp_path / "unbroken")


@pytest.mark.slow
def test_measure_outlives_twenty_kills(watched, stored, small_photos, tmp_path):
    photos, study = tmp_path / "photos", tmp_path / "study"
    for copy in range(14):
        for file in small_photos.glob("*/*.jpg"):
            (photos / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, photos / file.parent.name / f"{copy:02d}_{file.name}")
        Image.new("RGB", (99, 99), (9 * copy, 90, 200)).save(photos / "happy" / f"{copy:02d}.jpg")
    command = ("measure", photos, "-o", study, "--workers", "2")
    kill_repeatedly(watched, command, study, ["faces", ".faceless"], kills=20)
    unbroken = ts.measure(photos, tmp_path / "unbroken")
    assert unbroken.faces["status"].value_counts().to_dict() == {"ok": 14 * 96, "no_face": 14}
    assert stored(study) == stored(tmp_path / "unbroken")
    assert ts.Study.open(study).manifest == unbroken.manifest


@pytest.fixture(params=["predict", "explain"])
def modelling(request, noise_study, noise_model, tmp_path, trustskin):
    """A command, its study, a copy on which it has run unbroken, and where its rows go."""
    study = shutil.copytree(noise_study, tmp_path / "study")
    command, table = ("predict", study, "--model", noise_model, *STATED), "models/001/predictions"
    if request.param == "explain":
        assert trustskin(*command).code == 0
        command, table = ("explain", study), "models/001/maps/gradcam"
    unbroken = shutil.copytree(study, tmp_path / "unbroken")
    assert trustskin(command[0], unbroken, *command[2:]).code == 0
    return command, study, unbroken, table


@pytest.mark.slow
def test_predict_and_explain_outlive_twenty_kills(watched, stored, modelling):
    command, study, unbroken, table = modelling
    # Each run of `predict` first checks its faster runtime on 12 faces.
    trial = 12 if command[0] == "predict" else 0
    kill_repeatedly(watched, command, study, [table], kills=20, trial=trial)
    assert len(finished(study, table)) == 3000
    assert stored(study) == stored(unbroken)


def test_photos_that_await_the_second_detector_get_no_second_first_look(
    shared, tmp_path, monkeypatch, trustskin
):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (99, 99), "blue").save(tmp_path / "photos" / "sky.jpg")

    class Stopping:
        def using(detector, settings):
            raise KeyboardInterrupt

    monkeypatch.setattr(detector_rounds, "Measurer", Stopping)
    command = ("measure", tmp_path / "photos", "-o", tmp_path / "study")
    first, second = trustskin(*command), trustskin(*command)
    assert (first.code, second.code) == (130, 130)
    assert "Measuring" in first.err and "Measuring" not in second.err
    assert ts.Study.open(tmp_path / "study").unfinished == 1
    Image.new("RGB", (98, 98), "red").save(tmp_path / "photos" / "sky.jpg")
    assert "Measuring" in trustskin(*command).err


def interrupt(run):
    """As a terminal does, to every process of the command."""
    os.killpg(run.process.pid, signal.SIGINT)
    assert run.process.wait(timeout=60) == 130, run.errors
    assert not run.survivors()
    assert "Traceback" not in run.errors and "Warning" not in run.errors


def test_ctrl_c_does_not_wait_for_a_photo_and_keeps_what_is_done(watched, noise_photos, tmp_path):
    options = ("--detector", "none", "--workers", "1")
    run = watched("measure", noise_photos, "-o", tmp_path / "study", *options, HANG_ON="0100.jpg")
    run.await_reads(51)
    interrupt(run)
    # Fewer than a shard were done, so only the interruption itself can have saved them.
    assert 24 <= len(ts.Study.open(tmp_path / "study")) <= 50


@pytest.mark.slow
def test_ctrl_c_stops_predict_and_explain_and_they_resume(watched, stored, modelling, trustskin):
    command, study, unbroken, table = modelling
    run = watched(*command)
    run.await_reads(200)
    interrupt(run)
    assert 0 < len(finished(study, table)) < 3000
    assert trustskin(*command).code == 0
    assert stored(study) == stored(unbroken)
