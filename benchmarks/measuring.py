"""`measure` beside `stone`, beside the least that any such tool must do, and beside itself.

The input is 1,020 JPEGs: copies of the given photos, each with a comment of its own, so that
no two files are alike. Every figure is the wall time of a whole process with two workers,
after a small run of the same command has warmed the disk cache.

- `stone` runs with its defaults, in an environment of its own that is made on first use.
- The floor is benchmarks/floor.py: reduced JPEG decoding and MediaPipe's detector, and no more.
- The second run finds nothing changed. Its figure is the median of five.
"""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import trustskin_core as ts
from benchmarks.row import Row, at_least, at_most
from trustskin_core.datasets.model_files import FACE_LANDMARKER
from trustskin_core.datasets.sources import open_source

PHOTOS = 1020
WARM_UP = 16
WORKERS = 2
STONE = ("skin-tone-classifier==1.2.6", "opencv-python<5")
TRUSTSKIN = (sys.executable, "-m", "trustskin_core")


def rows(photos: Path, work: Path) -> Iterator[Row]:
    few = distinct_photos(photos, work, WARM_UP)
    study, stone = work / "measured", install_stone(work / "stone")
    _stone(stone, few, work)
    _floor(few)
    for count, times in ((WARM_UP, 0), (PHOTOS, 6.5)):
        folder, task = distinct_photos(photos, work, count), f"`measure`, {count:,} photos"
        shutil.rmtree(study, ignore_errors=True)
        first = measure(folder, study)
        assert ts.Study.open(study).measured.sum() == count, "some photos were not measured"
        if times:
            theirs = count / _stone(stone, folder, work)
            yield at_least(times, task, "`stone` 1.2.6", count / first, theirs, "photos/s")
    beside, floor = "decoding and the detector alone", PHOTOS / _floor(folder)
    yield at_least(0.8, task, beside, PHOTOS / first, floor, "photos/s")
    again = statistics.median(measure(folder, study) for _ in range(5))
    yield at_most(0.05, "`measure` again, nothing changed", "the first run", again, first)


def distinct_photos(photos: Path, work: Path, count: int) -> Path:
    source, folder = open_source(photos), work / f"photos-{count}"
    found, _ = source.listing()
    names = [name for name in found if name.lower().endswith((".jpg", ".jpeg"))]
    if not names:
        raise ts.InputError(f"There are no JPEG photos in {photos}.")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, name in enumerate(islice(cycle(names), count)):
        content = source.read(name)
        after_header = 4 + int.from_bytes(content[4:6])
        comment = b"\xff\xfe\x00\x08%06d" % number
        copy = content[:after_header] + comment + content[after_header:]
        (folder / f"{number:06d}.jpg").write_bytes(copy)
    return folder


def measure(photos: Path, study: Path) -> float:
    return seconds(*TRUSTSKIN, "measure", photos, "-o", study, "--workers", WORKERS)


def seconds(*command: object, **environment: str) -> float:
    started = time.perf_counter()
    ran = subprocess.run(
        [*map(str, command)], capture_output=True, input=b"", env=os.environ | environment
    )
    if ran.returncode:
        raise RuntimeError(f"{command} failed:\n{ran.stderr.decode(errors='replace')}")
    return time.perf_counter() - started


def _floor(photos: Path) -> float:
    script = Path(__file__).with_name("floor.py")
    return seconds(sys.executable, "-P", script, photos, FACE_LANDMARKER.locate(), WORKERS)


def install_stone(folder: Path) -> Path:
    programs = folder / ("Scripts" if sys.platform == "win32" else "bin")
    if not shutil.which("stone", path=programs):
        venv.create(folder, clear=True, with_pip=True)
        seconds(programs / "python", "-m", "pip", "install", *STONE)
    return programs / "stone"


def _stone(stone: Path, photos: Path, work: Path) -> float:
    output = work / "stone-output"
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    # Without this flag it asks the internet for its latest version, which would count as its time.
    offline = {"STONE_UPGRADE_FLAG": "1"}
    taken = seconds(stone, "-i", photos, "-o", output, "--n_workers", WORKERS, **offline)
    with (output / "result.csv").open(encoding="utf-8") as results:
        done = {row[0] for row in csv.reader(results) if row}
    assert len(done) > len(list(photos.iterdir())), "stone left photos out"
    return taken
