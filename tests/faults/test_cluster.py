"""Runs on a real Dask cluster."""

import os
import shutil
import signal
import socket
import sys
import threading
import time
from contextlib import contextmanager

import psutil
import pytest

import trustskin_core as ts
from trustskin_core.runtime import cluster as on_cluster
from trustskin_core.runtime.dispatch import run_all
from trustskin_core.study import shards


def squaring(faults=(), begun=None):
    faults = dict(faults)

    class Squaring:
        def prepare(self):
            pass

        def run(self, item):
            if begun:
                (begun / str(item)).touch()
            if faults.get(item) == "hang":
                time.sleep(600)
            if faults.get(item) == "kill the worker":
                os.kill(os.getppid(), signal.SIGKILL)
            if item in faults:
                os.abort()
            return item**2

        def failed(self, item, cause):
            return cause

    return Squaring()


def results(task, items, cluster, **options):
    batches = run_all(task, items, 1, scheduler=cluster.address, **options)
    return [each for batch in batches for each in batch]


@contextmanager
def killing(workers, folder):
    """Kill and drop a worker that is at work once a shard is in. Check that more came after."""
    written = []

    def watch():
        while not list(folder.glob("[0-9]*.parquet")):
            time.sleep(0.01)
        doomed = next(worker for worker in workers if worker.children())
        doomed.kill()
        workers.remove(doomed)
        written.append(len(list(folder.glob("[0-9]*.parquet"))))

    threading.Thread(target=watch, daemon=True).start()
    yield
    assert written and written[0] < len(list(folder.glob("[0-9]*.parquet")))


def two_workers(cluster):
    from distributed import Client

    workers = [cluster.add_worker("--no-nanny") for _ in range(2)]
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    return workers


def test_a_study_measured_by_two_workers_of_which_one_is_killed_equals_the_local_one(
    cluster, small_photos, stored, tmp_path, trustskin, monkeypatch
):
    monkeypatch.setattr(shards, "ROWS_PER_SHARD", 8)
    workers = two_workers(cluster)
    local = ts.measure(small_photos, tmp_path / "local")
    with killing(workers, tmp_path / "study" / "faces"):
        outcome = trustskin(
            "measure", small_photos, "-o", tmp_path / "study", "--scheduler", cluster.address
        )
    assert "96 of 96 images measured" in outcome.out, outcome.err
    study = ts.Study.open(tmp_path / "study")
    assert stored(tmp_path / "study") == stored(tmp_path / "local")
    assert ts.export(study).equals(ts.export(local))
    # MediaPipe ran in a process that had its reports blocked, and never in the worker itself.
    assert not any("mediapipe" in part.path for part in workers[0].memory_maps())


@pytest.mark.slow
def test_predictions_by_two_workers_of_which_one_is_killed_equal_the_local_ones(
    cluster, noise_study, noise_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(shards, "ROWS_PER_SHARD", 32)
    workers = two_workers(cluster)
    local, study = (shutil.copytree(noise_study, tmp_path / name) for name in ("local", "study"))
    stated = {"classes": "happy,sad", "scale": "0,1"}
    expected = ts.predict(local, noise_model, **stated).predictions()
    with killing(workers, study / "models" / "001" / "predictions"):
        found = ts.predict(study, noise_model, scheduler=cluster.address, **stated).predictions()
    assert found.predicted.notna().all() and found.predicted.equals(expected.predicted)
    assert (found.probabilities == expected.probabilities).all()


@pytest.mark.slow
def test_a_photo_that_crashes_a_predicting_worker_costs_only_itself(
    cluster, noise_study, noise_model, tmp_path, capsys
):
    study = ts.Study.open(shutil.copytree(noise_study, tmp_path / "study"))
    culprit = study.images[40]
    mishaps = os.path.join(os.path.dirname(__file__), "mishaps")
    cluster.add_worker(CRASH_ON=os.path.basename(culprit), PYTHONPATH=mishaps)
    ts.predict(study, noise_model, classes="happy,sad", scale="0,1", scheduler=cluster.address)
    assert study.images[study.predictions().predicted.isna()].tolist() == [culprit]
    assert culprit in capsys.readouterr().err


@pytest.mark.slow
def test_an_item_that_crashes_hangs_or_kills_the_worker_itself_costs_only_itself(cluster):
    cluster.add_worker()
    faults = {1: "crash", 4: "hang", 7: "kill the worker"}
    found = results(squaring(faults), range(10), cluster, seconds_per_batch=5, per_batch=2)
    crashed, hung = "reading it crashed", "reading it took too long"
    assert found == [0, crashed, 4, 9, hung, 25, 36, crashed, 64, 81]


@pytest.mark.slow
def test_little_is_sent_ahead_and_a_run_that_is_stopped_leaves_nothing_at_work(cluster, tmp_path):
    worker = cluster.add_worker("--no-nanny")
    batches = run_all(squaring(begun=tmp_path), range(10_000), 1, scheduler=cluster.address)
    assert next(batches) == [item**2 for item in range(8)]
    time.sleep(1)
    assert len(list(tmp_path.iterdir())) <= 24
    at_work = [child for child in worker.children() if "tracker" not in str(child.cmdline())]
    batches.close()
    assert at_work and not psutil.wait_procs(at_work, timeout=20)[1]


@pytest.mark.parametrize(
    ("package", "words"),
    [
        ("raise ModuleNotFoundError", "lacks TrustSkin"),
        ("__version__ = '0.0.1'", "TrustSkin 0.0.1"),
    ],
)
def test_a_worker_without_this_trustskin_is_refused(cluster, tmp_path, package, words):
    (tmp_path / "trustskin_core.py").write_text(package)
    cluster.add_worker("--no-nanny", PYTHONPATH=str(tmp_path))
    with pytest.raises(ts.InputError, match=f"{words}. Start it from an environment"):
        results(squaring(), range(3), cluster)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
def test_a_worker_that_cannot_see_the_photos_stops_the_run_and_marks_none_missing(
    cluster, small_photos, tmp_path, trustskin, monkeypatch
):
    from trustskin_core.datasets import dataset
    from trustskin_core.datasets.sources import Folder

    # Like a disk that only one machine has, this path leads to the photos for this process alone.
    only_here = type(small_photos)("/proc/self/cwd")
    monkeypatch.chdir(small_photos)
    monkeypatch.setattr(dataset, "open_source", lambda _: Folder(only_here))
    cluster.add_worker("--no-nanny")
    command = ["measure", small_photos, "-o", tmp_path / "study", "--detector", "none"]
    assert trustskin(*command, "--scheduler", cluster.address).refused("cannot see", "same path")
    assert len(ts.Study.open(tmp_path / "study")) == 0


@pytest.mark.slow
def test_no_workers_and_a_lost_scheduler_each_get_a_message(cluster, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ts.InputError, match="has no workers"):
        patch.setattr(on_cluster, "SECONDS_WITHOUT_WORKERS", 0.5)
        results(squaring(), range(3), cluster)
    cluster.add_worker("--no-nanny")
    with pytest.raises(ts.InputError, match="was lost"):
        for _ in run_all(squaring(), range(10_000), 1, scheduler=cluster.address):
            if cluster.scheduler.poll() is None:
                cluster.scheduler.kill()


def test_no_dask_and_no_scheduler_each_get_a_message(
    small_photos, tmp_path, trustskin, monkeypatch
):
    pytest.importorskip("distributed")
    monkeypatch.setattr(on_cluster, "SECONDS_TO_CONNECT", 0.3)
    command = ["measure", small_photos, "-o", tmp_path / "study", "--scheduler"]
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{refusing.getsockname()[1]}"
        for wrong in (address, address.replace("tcp", "nonsense"), "", "tcp://127.0.0.1:port"):
            assert trustskin(*command, wrong).refused("No Dask scheduler", repr(wrong))
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert trustskin(*command, address).refused("pip install distributed")
