"""The report, against what `audit --json` prints."""

import base64
import io
import json
import os
import re
import subprocess
import sys
from html import unescape

import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import audited, counted_faces, happy, random_faces
from trustskin_core.output.sections import Verdict
from trustskin_core.output.static import render

RULES = ("--set", "hl.dark=45", "--by", "site", "--seed", "3")
WITHOUT_HEAVY_LIBRARIES = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "mediapipe", "mtcnn", "cv2"]))
from trustskin_core.cli import main
main(sys.argv[1:])
"""


def pictures(html):
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', html)
    return [base64.b64decode(each).decode() for each in found]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study, and the report and tables that another process made of it."""
    folder = tmp_path_factory.mktemp("report")
    table = random_faces(300, dark_deficit=0.3).assign(site=["<script>x</script>", "../up"] * 150)
    ts.import_table(table, folder / "study")
    manifest = folder / "study" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"note": ""', '"note": "Made <b>up</b>"'))
    command = ["report", "study", "-o", "report.html", "--tables", "tables", *RULES]
    subprocess.run(
        [sys.executable, "-c", WITHOUT_HEAVY_LIBRARIES, *command],
        cwd=folder,
        env=os.environ | {"PYTHONHASHSEED": "1"},
        check=True,
    )
    return folder


def test_the_report_its_tables_and_the_terminal_show_the_numbers_of_the_json(folder, trustskin):
    values = json.loads(trustskin("audit", folder / "study", "--json", *RULES).out)
    text = trustskin("audit", folder / "study", "--full", *RULES).out
    html = unescape((folder / "report.html").read_text(encoding="utf-8"))
    for name, method in values["methods"].items():
        table = pd.read_csv(folder / "tables" / f"gaps-{name}.csv")
        saved = table[["Value", "Value low", "Value high", "p", "Chance"]].to_numpy().tolist()
        gaps = method["gaps"].values()
        assert saved == [[gap["value"], *gap["ci"], gap["p_value"], gap["chance"]] for gap in gaps]
        assert all(gap["verdict"] in text and gap["verdict"] in html for gap in gaps)
    paper = values["under_paper_rules"]["hl"]["gaps"]["f1"]
    assert f"Under the published thresholds this gap is {100 * paper['value']:.1f} points" in html
    beside = next(
        line for line in text.split("beside the published")[1].splitlines() if "F1" in line
    )
    searched = values["methods"]["hl"]["gaps"]["f1"]["p_searched"]
    assert f"{100 * paper['value']:.1f} pts" in beside and f"{searched:.3f}" in beside


def test_the_same_study_rules_and_seed_give_the_same_bytes(folder):
    rules = ts.Rules().set("hl.dark=45")
    report = ts.Report(ts.audit(ts.Study.open(folder / "study"), rules=rules, by="site", seed=3))
    assert report.html().encode() == (folder / "report.html").read_bytes()
    assert report.table_files() == {
        path.name: path.read_bytes() for path in (folder / "tables").iterdir()
    }


def test_it_opens_offline_with_figures_and_tables_in_order_and_users_text_as_text(folder, page):
    page.goto((folder / "report.html").as_uri())
    images = page.locator("img").evaluate_all("all => all.map(i => [i.alt, i.naturalWidth])")
    assert all(width for _, width in images)
    text = page.locator("body").inner_text()
    # The style sheet numbers them, so only the drawn text has the numbers.
    drawn = page.context.new_cdp_session(page).send(
        "DOMSnapshot.captureSnapshot", {"computedStyles": []}
    )
    words = "".join(
        drawn["strings"][at] for at in drawn["documents"][0]["layout"]["text"] if at >= 0
    )
    for kind in ("Figure", "Table"):
        numbers = [int(each) for each in re.findall(rf"{kind} (\d+)\. ", words)]
        assert len(numbers) > 10 and numbers == list(range(1, len(numbers) + 1))
    assert "Made <b>up</b>" in text and "<script>x</script>" in text
    assert page.locator("script").count() == 0
    (folder / "rules.toml").write_text(page.locator("pre").inner_text())
    assert ts.Rules.load(folder / "rules.toml") == ts.Rules().set("hl.dark=45")


def test_faces_appear_only_when_asked_for(london_explained):
    result = ts.audit(london_explained, draws=39)
    without, asked = ts.Report(result).plots, ts.Report(result, faces=True).plots
    shown = {name: len(plot.draw().layout.images) for name, plot in asked.items()}
    # The mean maps lie on a line drawing, which is nobody's face.
    added = {name for name, faces in shown.items() if faces} - {"mean-maps-gradcam"}
    assert added == {"fig-3-faces-ita", "fig-4-faces-hl", "fig-8-gradcam"} == {*asked} - {*without}


def test_the_demos_report_holds_the_commands_attention_faithfulness_and_probe(trustskin):
    report = ts.Report(ts.audit("demo", draws=39))
    items = [item for each in report.sections for item in each.items]
    said = [text for item in items if isinstance(item, Verdict) for text in item.sentences]
    for command in ("faithfulness", "probe"):
        assert json.loads(trustskin(command, "demo", "--json").out)["verdict"] in " ".join(said)
    mouth = json.loads(trustskin("attention", "demo", "--json").out)["methods"]["hl"]["Dark"]
    table = pd.read_csv(io.BytesIO(report.table_files()["attention-gradcam-h-l.csv"]), index_col=0)
    expected = mouth["wrong"]["mouth"]
    row = table.loc["Dark, wrong", ["Mouth", "Mouth low", "Mouth high"]]
    assert row.tolist() == pytest.approx([expected["value"], *expected["ci"]])
    for name in ("mean-maps-gradcam", "attention-gradcam", "probe"):
        assert render(report.plots[name].draw(), ["svg"])[0].startswith(b"<?xml")


def test_a_study_without_predictions_gets_a_report_on_its_tones(tmp_path, trustskin):
    ts.import_table(random_faces(50).drop(columns="prediction"), tmp_path / "study")
    options = ("-o", tmp_path / "r.html", "--figures", tmp_path / "figures")
    assert trustskin("report", tmp_path / "study", *options).code == 0
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "trustskin predict" in html and "P-values come" not in html
    assert "Share of the group" in pictures(html)[0]
    assert "Individual typology angle" in html and "ITA" in pictures(html)[1]
    assert (tmp_path / "figures" / "fig-1-ita.png").read_bytes().startswith(b"\x89PNG")
    assert trustskin("report", tmp_path / "study", *options[2:]).refused("--overwrite")


@pytest.mark.parametrize(
    ("hue_b", "gaps"), [(18.0, 7), (-18.0, 6)], ids=["one group", "every colour implausible"]
)
def test_undefined_gaps_are_called_undefined(hue_b, gaps):
    """Each method judges six gaps, and one of them again if there are thresholds to move."""
    table = counted_faces(Light=happy(2, 3)).assign(lab_b=hue_b)
    html = ts.Report(audited(table, draws=39)).html()
    assert html.count("gap is undefined, because") == 2 * gaps
    assert not re.search(r"\b(nan|None)\b", re.sub(r'src="[^"]+"', "", html))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "-o FILE.html"),
        ("-o report.html", "already exists"),
        ("-o new.pdf", "must end in .html"),
        ("-o new.html --faces", "no pictures"),
        ("-o new.html --against other", "Unknown model"),
        ("-o new.html --gap f2", "Unknown gap"),
        ("-o new.html --tables report.html", "is a file"),
    ],
)
def test_bad_options_save_nothing(folder, trustskin, monkeypatch, options, words):
    monkeypatch.chdir(folder)
    assert trustskin("report", "study", *options.split()).refused(words)
    assert not list(folder.glob("new.*"))
