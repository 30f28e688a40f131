"""What programs may rely on: the names that the README and the manual show."""

import inspect
import re
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest
import typer

import trustskin_core as ts
from pages.widgets.navigation import JOB_OF, TAB_ADDRESSES
from trustskin_core.cli import application

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
RELEASED = (HERE / "surface.txt").read_text("utf-8").splitlines()
ATTRIBUTE = "attribute "
METHODS = (
    *("Study.open", "Study.from_table", "Audit.to_dict", "Audit.thresholds"),
    *("Rules.load", "Rules.paper", "Rules.set", "Rules.changes", "Rules.to_toml", "Report.save"),
)


def commands():
    for name, command in typer.main.get_command(application()).commands.items():
        yield f"trustskin {name}"
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for place, each in enumerate(arguments):
            yield f"trustskin {name} argument {place}{' required' * each.required}"
        for each in command.params:
            for flag in each.opts if each not in arguments else ():
                yield f"trustskin {name} {flag}{' required' * each.required}"


def functions():
    names = [f"trustskin_core:{name}" for name in (*ts.__all__, *METHODS)]
    for name in names:
        yield name
        found = resolve_name(name)
        if inspect.isroutine(found) or found is ts.Report:
            for place, each in enumerate(inspect.signature(found).parameters.values()):
                where = "keyword" if each.kind is each.KEYWORD_ONLY else place
                yield f"{name} {where} {each.name}{' required' * (each.default is each.empty)}"


def test_every_released_command_flag_function_and_page_is_still_there():
    pages = (f"page /{name}" for name in (*JOB_OF, *TAB_ADDRESSES))
    present = {*commands(), *functions(), *pages}
    released = {line for line in RELEASED if not line.startswith(ATTRIBUTE)}
    assert sorted(released - present) == [], "these were released, and must keep working"
    assert sorted(present - released) == [], "add these to surface.txt"


def test_every_released_attribute_is_still_there(shared):
    """A line is `attribute NAME.PATH`, where NAME is one of these results."""
    study = ts.Study.open("demo")
    audit = ts.audit(study, draws=99)
    method, thresholds = audit.methods["hl"], audit.thresholds("hl")
    probe = ts.probe(study)
    results = {
        "audit": audit,
        "method": method,
        "evidence": method.uncertainty.gaps["eod"],
        "thresholds": thresholds,
        "searched": thresholds.searched["f1"],
        "probe": probe,
        "flips": probe.overall["darker"]["skin"],
        "measurement": ts.measure_image(DOCS.parent / "data/demo/photos/test_s0000_0.jpg"),
    }
    paths = [line.removeprefix(ATTRIBUTE) for line in RELEASED if line.startswith(ATTRIBUTE)]
    assert {path.split(".")[0] for path in paths} == set(results)
    attrgetter(*paths)(SimpleNamespace(**results))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param("audit", marks=pytest.mark.slow),
        "commands",
        "explanations",
        "rules",
        "statistics",
    ],
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch, request):
    text = (DOCS / f"{page}.md").read_text("utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    assert examples
    if "measure_image" in "".join(examples):
        request.getfixturevalue("shared")
    (tmp_path / "data").symlink_to(DOCS.parent / "data")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
