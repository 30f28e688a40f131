"""Run TrustSkin beside each peer or floor, and print the figures as a Markdown table.

    python -m benchmarks PHOTOS [--only NAME...] [--work FOLDER]

PHOTOS is the London Set, from `trustskin download london`. The exit code is 1 if a target is
missed. Use a quiet machine: each module's docstring gives its method.
"""

import argparse
import platform
import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import loky
import psutil

from benchmarks.row import Row
from trustskin_core import __version__

NAMES = ("measuring", "predicting", "auditing", "reporting", "opening", "redrawing")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.split("\n")[0])
    parser.add_argument("photos", type=Path, metavar="PHOTOS", help="the London Set's folder")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--work", type=Path, help="keep inputs and environments here for next time")
    given = parser.parse_args()
    if not given.photos.exists():
        parser.error(f"{given.photos} does not exist. Fetch it with `trustskin download london`.")

    print(f"TrustSkin {__version__} on {hardware()}\n")
    print("| Work | Beside | Ours | Theirs | Ratio | Target | Met |\n" + "|---" * 7 + "|")
    met = True
    with tempfile.TemporaryDirectory(prefix="trustskin-benchmarks-") as scratch:
        work = (given.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        for name in given.only:
            for row in import_module(f"benchmarks.{name}").rows(given.photos.resolve(), work):
                print(_line(row), flush=True)
                met &= row.met
    return 0 if met else 1


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{processor}, {loky.cpu_count()} cores, {memory:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def _line(row: Row) -> str:
    ours, theirs = (f"{_figure(value)} {row.unit}" for value in (row.ours, row.theirs))
    met = "yes" if row.met else "**no**"
    cells = (row.work, row.beside, ours, theirs, _figure(row.ratio), row.target, met)
    return f"| {' | '.join(cells)} |"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


if __name__ == "__main__":
    sys.exit(main())
