"""Small photos and models, commands that can be watched and harmed, and a real Dask cluster."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from loky import ProcessPoolExecutor
from PIL import Image

import trustskin_core as ts

# A shell's background job ignores Ctrl-C, and would pass that on.
SHORT_SHARDS = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from trustskin_core.cli import main
from trustskin_core.study import shards
shards.ROWS_PER_SHARD = 64
main()
"""


@pytest.fixture
def fresh_workers(monkeypatch):
    """Every run starts its own workers, which therefore see the test's environment."""
    monkeypatch.setattr("loky.ProcessPoolExecutor", ProcessPoolExecutor)


class Cluster:
    """A scheduler, and the workers that a test adds, each a process of its own."""

    def __init__(self, folder):
        self._folder, self._processes = folder, []
        file = folder / "scheduler.json"
        options = ["--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
        self.scheduler = self._start("scheduler", *options)
        for _ in range(1200):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, *options, **environment):
        usual = ["--nthreads", "1", "--local-directory", self._folder]
        dashboard = ["--dashboard-address", "127.0.0.1:0"]
        return self._start("worker", self.address, *usual, *dashboard, *options, **environment)

    def stop(self):
        for process in self._processes:
            if process.poll() is None:
                for child in process.children(recursive=True):
                    child.kill()
                process.kill()
            process.wait()

    def _start(self, role, *options, **environment):
        module = f"distributed.cli.dask_{role}"
        process = psutil.Popen(
            [sys.executable, "-m", module, "--host", "127.0.0.1", "--no-dashboard", *options],
            env=os.environ | environment,
            cwd=self._folder,
            stderr=subprocess.DEVNULL,
        )
        self._processes.append(process)
        return process


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler with no workers yet."""
    pytest.importorskip("distributed")
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.stop()


@pytest.fixture(scope="session")
def small_photos(shared, tmp_path_factory):
    """96 real faces, small enough to be quick, in a folder for each of two classes."""
    folder = tmp_path_factory.mktemp("small") / "photos"
    for kind, label in (("neutral_front", "neutral"), ("smiling_front", "happy")):
        (folder / label).mkdir(parents=True)
        for file in sorted((shared / "london" / kind).glob("[!.]*.jpg"))[:48]:
            with Image.open(file) as photo:
                photo.thumbnail((200, 200))
                photo.save(folder / label / file.name)
    return folder


def _noise(folder, count):
    random = np.random.default_rng(0)
    for number in range(count):
        file = folder / ("happy", "sad")[number % 2] / f"{number:04d}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        pixels = random.normal(random.uniform(60, 190, 3), 20, (32, 32, 3))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, quality=95)
    return folder


@pytest.fixture(scope="session")
def noise_photos(tmp_path_factory):
    """300 tiny pictures, for `--detector none`."""
    return _noise(tmp_path_factory.mktemp("noise") / "photos", 300)


@pytest.fixture(scope="session")
def noise_study(tmp_path_factory):
    """3,000 of those, measured."""
    folder = tmp_path_factory.mktemp("noise")
    return ts.measure(
        _noise(folder / "photos", 3000), folder / "study", detector="none"
    ).folder.path


@pytest.fixture(scope="session")
def noise_model(tmp_path_factory):
    from trustskin_core.models.backend import keras

    keras.utils.set_random_seed(0)
    layers = keras.layers
    body = [layers.Conv2D(8, 3, 2, activation="relu"), layers.GlobalAveragePooling2D()]
    file = tmp_path_factory.mktemp("noise") / "model.keras"
    keras.Sequential([keras.Input((16, 16, 3)), *body, layers.Dense(2)]).save(file)
    return file


@pytest.fixture(scope="session")
def stored():
    """Every row of every table in a study, read without TrustSkin, in an order of its own."""

    def rows_in(study):
        tables = defaultdict(list)
        for file in study.rglob("[!.]*.parquet"):
            name = (file.parent if file.stem.isdigit() else file).relative_to(study).as_posix()
            tables[name] += map(repr, pq.read_table(file).to_pylist())
        return {name: sorted(rows) for name, rows in tables.items()}

    return rows_in


class Watched:
    """The real command in a session of its own, with shards of 64 rows and with mishaps/ loaded."""

    def __init__(self, folder, arguments, mishaps, prefix):
        self._reads, self._errors = folder / "reads", folder / "errors"
        self._reads.touch()
        watch = {"PYTHONPATH": Path(__file__).with_name("mishaps"), "READS": self._reads} | mishaps
        with self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                [*prefix, sys.executable, "-c", SHORT_SHARDS, *arguments],
                env=os.environ | {name: str(value) for name, value in watch.items()},
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            )

    @property
    def reads(self):
        """The photos that it has opened, as `folder/name`."""
        return self._reads.read_text().split()

    @property
    def errors(self):
        return self._errors.read_text()

    def await_reads(self, count):
        while len(self.reads) < count:
            assert self.process.poll() is None, self.errors
            time.sleep(0.002)

    def survivors(self):
        """The processes of its session that do not end by themselves."""
        for _ in range(400):
            if not self.session():
                break
            time.sleep(0.05)
        return self.session()

    def session(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.NoSuchProcess, OSError):
                if os.getsid(process.pid) == self.process.pid and process.status() != "zombie":
                    found.append(process)
        return found


@pytest.fixture
def watched(tmp_path_factory):
    if os.name != "posix":
        pytest.skip("needs signals and sessions")
    runs = []

    def start(*arguments, prefix=(), **mishaps):
        runs.append(Watched(tmp_path_factory.mktemp("run"), arguments, mishaps, prefix))
        return runs[-1]

    yield start
    for run in runs:
        for process in run.session():
            process.kill()
        run.process.wait()
