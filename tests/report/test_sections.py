"""An answer is described once, and every output draws it."""

import json
import os
import re
from pathlib import Path

import nbformat
import plotly.graph_objects as go
import pytest
from nbclient import NotebookClient
from streamlit.testing.v1 import AppTest

import trustskin_core as ts
from pages.widgets import access
from tests.fairness.faces import audited, counted_faces, happy, random_faces
from trustskin_core.output.sections import Level, Verdict
from trustskin_core.output.table import Table
from trustskin_core.questions.gaps.sections import TABS

ROOT = Path(__file__).parents[2]


def _fairness(root):
    import runpy

    from pages.widgets import address, notices, session

    address.follow("fairness")
    notices.here()
    session.refresh()
    runpy.run_path(str(root / "pages/fairness.py"))


def fairness_page(study, monkeypatch):
    monkeypatch.setenv("TRUSTSKIN_STUDY", str(study))
    monkeypatch.setattr(access, "has_token", lambda: True)
    page = AppTest.from_function(_fairness, args=(ROOT,), default_timeout=120).run()
    assert not page.exception
    kinds = ("markdown", "error", "warning", "info")
    shown = [each.value for kind in kinds for each in page.get(kind)]
    return " ".join(shown + [each.proto.body for each in page.get("html")]).replace("\\", "")


@pytest.fixture
def outputs(trustskin, monkeypatch):
    def of(study):
        result = ts.audit(study)
        return {
            "terminal": trustskin("audit", study, "--full").out,
            "page": fairness_page(study, monkeypatch),
            "report": ts.Report(result).html(),
            "notebook": result._repr_html_(),
        }

    return of


def test_a_section_added_in_one_file_is_in_every_output(tmp_path, monkeypatch, outputs):
    def tally(result, view):
        yield Verdict("tally", [f"A new section counts {result.overall.n} faces"])
        yield Table("tally", "A new table", ["What", "Faces"], [["All", int(result.overall.n)]])

    table = random_faces(120).assign(site=["north", "south"] * 60)
    table.loc[table["site"] == "north", ["lab_l", "lab_a", "lab_b"]] = None
    ts.import_table(table, tmp_path / "study")
    monkeypatch.setitem(TABS, "By emotion", {"Tally": tally})  # A page opens its first tab.
    for name, text in outputs(tmp_path / "study").items():
        assert "A new section counts 60 faces" in text and "A new table" in text, name
        assert "Exclusion is uneven" in text, name


def test_all_that_the_study_knows_stands_beside_the_finding(trustskin):
    result = ts.audit("demo")
    levels = [each.level for each in result.warnings]
    assert levels == sorted(levels)
    opening, _, rest = trustskin("audit", "demo", "--full").out.partition("== Verdicts ==")
    assert "By skin tone, the model" in " ".join(opening.splitlines()[:8])
    for each in result.warnings:
        assert each.text in (rest if each.level is Level.NOTE else opening)
    in_json = json.dumps(result.to_dict()["warnings"])
    for known in ("Exclusion is uneven", "kappa", "lighting", "reference", "balancing"):
        assert known in in_json


@pytest.mark.parametrize(
    "ask",
    [
        ts.audit,
        ts.agreement,
        ts.attention,
        ts.calibration,
        ts.check_measurement,
        ts.faces_needed,
        ts.probe,
        lambda study: ts.compare(study, "skewed", "balanced", draws=99),
        lambda study: ts.faithfulness(study, method="lrp"),
        lambda study: ts.threshold_sensitivity(ts.audit(study, draws=99), method="hl"),
        ts.Study.open,
    ],
)
def test_every_result_shows_itself_in_a_notebook(ask):
    result = ask("demo")
    assert re.fullmatch(r"<\w+.{5,260}>", repr(result))
    assert "<table" in result._repr_html_()
    assert len(result.to_frame())
    for name in list(getattr(result, "figures", ()))[:2]:
        assert isinstance(result.figures[name], go.Figure)


@pytest.mark.slow
def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "docs/example.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path)
    shown = [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", [])]
    assert any("By skin tone, the model" in each.get("text/html", "") for each in shown)
    assert any("application/vnd.plotly.v1+json" in each for each in shown)


def test_a_searched_p_value_is_never_below_the_gaps_own():
    """With all faces at two colours, a search finds nothing new, so only the family differs."""
    dark, light = happy(30, 60) | {"sad>sad": 50, "sad>happy": 10}, happy(42, 60) | {"sad>sad": 60}
    result = audited(counted_faces(Dark=dark, Light=light), draws=199)
    own = result.methods["hl"].uncertainty.gaps
    for name, searched in result.thresholds("hl").searched.items():
        assert searched.p_value >= own[name].p_value
