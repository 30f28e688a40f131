"""A real Dask cluster on loopback, and small photos to measure."""

import json
import os
import subprocess
import sys
import time

import psutil
import pytest
from PIL import Image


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
