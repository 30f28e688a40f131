"""Auditing beside release 1.0.0, which is checked out and installed in an environment of its own.

Both open the same studies, which have subjects and no thumbnails, maps or ratings. Today's audit
gives more: the tone's reliability, the three slopes and every warning. Each audits its own demo,
and that figure is the median of five processes. The loop is the median of five new thresholds,
after one that is not counted.
"""

import json
import statistics
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import seconds
from benchmarks.processes import seconds_and_megabytes
from benchmarks.row import Row, at_most
from benchmarks.tiling import AFFECTNET, tiled_study

COMMIT = "4c4dbf6"
_ROOT = Path(__file__).parents[1]
_NOT_FOR_AUDITS = ("tensorflow", "keras", "mediapipe", "mtcnn", "opencv", "#")
_LOOP = """
import statistics, sys, time, trustskin_core as ts
study, taken = ts.Study.open(sys.argv[1]), []
for dark in range(38, 44):
    start = time.perf_counter()
    ts.audit(study, rules=ts.Rules().set(f"hl.dark={dark}")).to_dict()
    taken.append(time.perf_counter() - start)
print(statistics.median(taken[1:]))
"""


def rows(photos: Path, work: Path) -> Iterator[Row]:
    pythons = [(sys.executable, "-P"), (_installed(work / "1.0.0"), "-I")]
    commands = [(*python, "-m", "trustskin_core", "audit") for python in pythons]
    ours, theirs = (
        statistics.median(seconds(*each, "demo") for _ in range(5)) for each in commands
    )
    yield at_most(0.5, "`trustskin audit demo`", "1.0.0", ours, theirs)

    study = _for_both(work, AFFECTNET)
    ours, theirs = (float(subprocess.check_output([*each, "-c", _LOOP, study])) for each in pythons)
    yield at_most(0.2, f"`to_dict()` in a loop, {AFFECTNET:,} faces", "1.0.0", ours, theirs)

    study = _for_both(work, 10 * AFFECTNET)
    now, then = (seconds_and_megabytes(*each, study, "--json") for each in commands)
    for what, unit, ours, theirs in zip(("time", "memory"), ("s", "MB"), now, then, strict=True):
        title = f"{what} to open and audit {10 * AFFECTNET:,} rows"
        yield at_most(0.25, title, "1.0.0", ours, theirs, unit)


def _for_both(work: Path, size: int) -> Path:
    """Without what 1.0.0 did not yet say of a model, and takes for damage."""
    study = tiled_study(work, size, pictures=False)
    for file in study.glob("models/*/model.json"):
        model = json.loads(file.read_text("utf-8"))
        for part in (model, model["input"]):
            for key in ("published", "training_data", "padded", "resample", "through", "ignored"):
                part.pop(key, None)
        file.write_text(json.dumps(model), "utf-8")
    return study


def _installed(folder: Path) -> str:
    python, source = (
        folder / ("Scripts" if sys.platform == "win32" else "bin") / "python",
        folder / "src",
    )
    if not (folder / "installed").exists():
        venv.create(folder, clear=True, with_pip=True)
        seconds("git", "clone", "--no-checkout", _ROOT, source)
        seconds("git", "-C", source, "checkout", COMMIT)
        pins = (source / "requirements.txt").read_text("utf-8").splitlines()
        seconds(
            python, "-m", "pip", "install", *(p for p in pins if not p.startswith(_NOT_FOR_AUDITS))
        )
        seconds(python, "-m", "pip", "install", "--no-deps", source)
        (folder / "installed").touch()
    return str(python)
