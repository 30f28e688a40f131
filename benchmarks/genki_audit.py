"""A worked audit: mini-XCEPTION on GENKI-4K, for smile against no smile.

    python -m benchmarks.genki_audit GENKI WORK [--workers N]

GENKI is the folder with `files/` and `labels.txt` (http://mplab.ucsd.edu, The MPLab GENKI-4K
Dataset). Line N of `labels.txt` belongs to file N, and its first number is the smile. Files 1-1000
and 3001-4000 are used. WORK receives copies of them, their labels and the study.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

USED = [*range(1, 1001), *range(3001, 4001)]
LABELS = {"1": "smile", "0": "non-smile"}


def trustskin(arguments: list[str]) -> int:
    return subprocess.call([sys.executable, "-m", "trustskin_core", *arguments])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    for name in ("genki", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--workers")
    given = parser.parse_args()
    photos, table, study = (given.work / name for name in ("photos", "labels.csv", "study"))
    lines = (given.genki / "labels.txt").read_text(encoding="utf-8").splitlines()
    labels = {f"file{at:04d}.jpg": LABELS[lines[at - 1].split()[0]] for at in USED}
    photos.mkdir(parents=True, exist_ok=True)
    for image in labels:
        shutil.copy2(given.genki / "files" / image, photos)
    pd.DataFrame(labels.items(), columns=["image", "label"]).to_csv(table, index=False)
    run = ["run", str(photos), "--labels", str(table), "-o", str(study), "--no-maps", "--no-view"]
    run += ["--model", "mini-xception", "--class-map", "happy=smile", "--class-map", "*=non-smile"]
    run += ["--workers", given.workers] if given.workers else []
    return trustskin(run) or trustskin(["audit", str(study)])


if __name__ == "__main__":
    sys.exit(main())
