"""What the tests of every release share."""

import json
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

import trustskin_core as ts

# This sentence gave the gap as a fraction, and now gives the same figures in points.
NO_BALANCING = "Without balancing the gap is"
STORED_GAP = re.compile(rf"{NO_BALANCING} (\S+) \(95% interval (\S+) to (\S+)\)\.")


@dataclass(frozen=True)
class Release:
    """A folder of what one release stored. Never edit or remake it."""

    name: str

    @property
    def folder(self):
        return Path(__file__).parent / self.name

    @cached_property
    def expected(self):
        """What that release read from these files."""
        return json.loads((self.folder / "expected.json").read_text("utf-8"))

    def rules(self):
        return ts.Rules.load(self.folder / "rules.toml")

    def study(self, tmp_path):
        """A copy of its study, with the release's other files beside it."""
        return ts.Study.open(shutil.copytree(self.folder, tmp_path / self.name) / "study")


RELEASES = FORMAT_1, RELEASE_1_1, RELEASE_2_0 = tuple(
    map(Release, ("format-1", "release-1.1", "release-2.0"))
)


def for_each(*releases):
    return pytest.mark.parametrize("release", releases, ids=[each.name for each in releases])


def holds(found, expected):
    """Later versions may add keys, and may round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            holds(*pair)
    elif isinstance(expected, str) and (gap := STORED_GAP.fullmatch(expected)):
        value, low, high = (f"{100 * float(each):.1f}" for each in gap.groups())
        assert found == f"{NO_BALANCING} {value} points (95% interval {low} to {high})."
    else:
        assert found == (pytest.approx(expected, abs=1e-6) if type(expected) is float else expected)


def columns(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


def figures(trustskin, study, command):
    """A command's JSON, once the study has lost its photos and models."""
    for folder in ("photos", "keras"):
        shutil.rmtree(study / folder, ignore_errors=True)
    name, *options = command.split()
    outcome = trustskin(name, study, *options, "--json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)
