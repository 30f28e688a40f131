"""Peak memory of `measure`, `predict` and `explain` as the photos and the study's rows grow.

    python -m benchmarks.memory [--sizes PHOTOS,ROWS...]

The photos are the demo's, repeated. A study with more rows than photos has empty files for the
rest: `measure` lists, reads and stores each, and then no command has more to do with them than to
keep their rows. The model is a MobileNet of a quarter width at 96 pixels. A figure is the largest
sum, looked at 20 times a second, of the resident memory of the command and all its workers.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measuring import TRUSTSKIN, WORKERS, distinct_photos
from benchmarks.predicting import CLASSES, STATED, save_mobilenet
from benchmarks.processes import seconds_and_megabytes
from trustskin_core.runtime.bundle import DEMO

SIZES = ("1000,1000", "5000,5000", "1000,450000")


def peaks(photos: int, rows: int, work: Path) -> list[float]:
    folder, study = distinct_photos(DEMO / "photos", work, photos), work / "study"
    for label in CLASSES:
        (folder / label).mkdir()
    for number in range(rows):
        file = folder / CLASSES[number % len(CLASSES)] / f"{number:06d}.jpg"
        if number < photos:
            (folder / file.name).rename(file)
        else:
            file.touch()
    measure = ("measure", folder, "-o", study, "--detector", "mediapipe", "--workers", WORKERS)
    predict = ("predict", study, "--model", save_mobilenet(work / "model.keras", 96, 0.25), *STATED)
    explain = ("explain", study, "--workers", WORKERS)
    return [
        seconds_and_megabytes(*TRUSTSKIN, *command)[1] for command in (measure, predict, explain)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="PHOTOS,ROWS")
    sizes = [[*map(int, size.split(","))] for size in parser.parse_args().sizes]
    print("| Photos | Rows | `measure` | `predict` | `explain` |\n" + "|---" * 5 + "|")
    for photos, rows in sizes:
        with tempfile.TemporaryDirectory() as work:
            cells = [f"{peak:,.0f} MB" for peak in peaks(photos, rows, Path(work))]
        print(f"| {photos:,} | {rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
