"""What programs may rely on. A line of surface.txt is never changed or removed."""

import inspect
import re
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest
import typer

import trustskin_core as ts
from pages.widgets.navigation import JOB_OF, MERGED
from trustskin_core.cli import app
from trustskin_core.fairness.calibration import calibration
from trustskin_core.fairness.departures import departures
from trustskin_core.fairness.gate import check_gaps
from trustskin_core.fairness.power import faces_needed
from trustskin_core.fairness.smooth import smooth_curves
from trustskin_core.tone.agreement import agreement, near_boundary

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
RELEASED = (HERE / "surface.txt").read_text("utf-8").splitlines()
ATTRIBUTE = "attribute "
METHODS = (
    *("Study.open", "Study.from_table", "Study.predictions", "Audit.to_dict", "Audit.thresholds"),
    *("Rules.load", "Rules.set", "Rules.changes", "Rules.to_dict", "Rules.to_toml", "Report.save"),
)
IN_EARLIER_MANUALS = (
    *("fairness.calibration:calibration", "fairness.compare:compare", "fairness.gate:check_gaps"),
    *("fairness.departures:departures", "fairness.power:faces_needed", "tone.agreement:agreement"),
    *("fairness.smooth:smooth_curves", "tone.agreement:near_boundary"),
)


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"trustskin {name}"
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for place, each in enumerate(arguments):
            yield f"trustskin {name} argument {place}{' required' * each.required}"
        for each in command.params:
            for flag in each.opts if each not in arguments else ():
                yield f"trustskin {name} {flag}{' required' * each.required}"


def functions():
    names = [f"trustskin_core:{name}" for name in (*ts.__all__, *METHODS)]
    names += [f"trustskin_core.{name}" for name in IN_EARLIER_MANUALS]
    for page in DOCS.glob("*.md"):
        imports = re.findall(
            r"^from (trustskin_core\S+) import (.+)", page.read_text("utf-8"), re.M
        )
        names += [f"{module}:{name}" for module, listed in imports for name in listed.split(", ")]
    for name in names:
        yield name
        found = resolve_name(name)
        if inspect.isroutine(found) or found is ts.Report:
            for place, each in enumerate(inspect.signature(found).parameters.values()):
                where = "keyword" if each.kind is each.KEYWORD_ONLY else place
                yield f"{name} {where} {each.name}{' required' * (each.default is each.empty)}"


def test_every_released_command_flag_function_and_page_is_still_there():
    pages = (f"page /{name}" for name in (*JOB_OF, *MERGED))
    present = {*commands(), *functions(), *pages}
    released = {line for line in RELEASED if not line.startswith(ATTRIBUTE)}
    assert sorted(released - present) == [], "these were released, and must keep working"
    assert sorted(present - released) == [], "add these to surface.txt"


def test_every_released_attribute_is_still_there(shared):
    """A line is `attribute NAME.PATH`, where NAME is one of these results."""
    study = ts.Study.open("demo")
    audit = ts.audit(study, draws=99)
    method, thresholds = audit.methods["hl"], audit.thresholds("hl")
    comparison = ts.compare(study, "skewed", "balanced")
    gate, probe = check_gaps(audit, ["f1=0.05"]), ts.probe(study)
    results = {
        "audit": audit,
        "method": method,
        "evidence": method.uncertainty.gaps["eod"],
        "class_evidence": method.uncertainty.gaps["eod"].per_class["happy"],
        "group_intervals": method.uncertainty.by_group["Dark"],
        "faces_needed": faces_needed(audit, "hl"),
        "thresholds": thresholds,
        "curve": thresholds.curve("dark"),
        "searched": thresholds.searched["f1"],
        "smooth_curves": smooth_curves(audit, "lightness"),
        "agreement": agreement(*(audit.groups.methods[name] for name in ("ita", "hl"))),
        "near_boundary": near_boundary(audit.cohort.colours, audit.groups)["ita"],
        "calibration": calibration(audit, "hl")["Dark"],
        "comparison": comparison,
        "change": comparison.gaps("hl")["f1"],
        "gate": gate,
        "check": gate.checks[0],
        "departure": departures(study)[0],
        "probe": probe,
        "flips": probe.overall["darker"]["skin"],
        "faithfulness": ts.faithfulness(study, method="lrp"),
        "measurement": ts.measure_image(DOCS.parent / "data/demo/photos/test_s0000_0.jpg"),
        "rules": ts.Rules(),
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
