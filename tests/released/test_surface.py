"""What programs may rely on. A line of surface.txt is never changed or removed."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

import trustskin_core as ts
from pages.widgets.navigation import NAVIGATION
from trustskin_core.cli import app

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
METHODS = (
    *("Study.open", "Study.from_table", "Study.predictions", "Audit.to_dict", "Audit.thresholds"),
    *("Rules.load", "Rules.set", "Rules.changes", "Rules.to_dict", "Rules.to_toml", "Report.save"),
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
    pages = (f"page /{name}" for section in NAVIGATION.values() for name in section)
    present = {*commands(), *functions(), *pages}
    released = set((HERE / "surface.txt").read_text("utf-8").splitlines())
    assert sorted(released - present) == [], "these were released, and must keep working"
    assert sorted(present - released) == [], "add these to surface.txt"


@pytest.mark.parametrize("page", ["audit", "commands", "explanations", "rules", "statistics"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch, request):
    text = (DOCS / f"{page}.md").read_text("utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    assert examples
    if "measure_image" in "".join(examples):
        request.getfixturevalue("shared")
    (tmp_path / "data").symlink_to(DOCS.parent / "data")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
