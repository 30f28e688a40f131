"""What is published by default names no person and no file, and an old report leaves nothing."""

import base64
import errno
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import trustskin_core as ts
from tests.fairness.faces import random_faces
from trustskin_core.output.table_files import latex_figure
from trustskin_core.questions.review.marks import add_mark

MARKER = "zqxj"
FACES = 240


def marked_study(folder, subjects):
    """Every name holds the marker. One person's photos are lost, and one rater's are misread."""
    person = pd.Series([f"{MARKER}{chr(97 + at // 12)}" for at in range(FACES)])
    table = random_faces(FACES, dark_deficit=0.3).assign(
        image=[f"{MARKER}dir/{name}_{at % 12:04}.jpg" for at, name in enumerate(person)],
        annotator=[f"{MARKER} {chr(97 + at % 3)}" for at in range(FACES)],
        taken_from=[f"/data/{MARKER}/film{at % 4}.mp4" for at in range(FACES)],
        site=["north", "south"] * (FACES // 2),
        **{"subject": person, "visit": person + " in May"} if subjects else {"Full name": person},
    )
    for column in ("annotator", "taken_from"):
        table.loc[table[column] == table[column][0], "prediction"] = "fear"
    table.loc[:10, ["lab_l", "lab_a", "lab_b"]] = np.nan
    study = ts.import_table(table, folder / f"{MARKER}home" / "study")
    raters = pd.DataFrame({"rater": [f"{MARKER} one", f"{MARKER} two"], "monk": [4, 7]})
    study = ts.add_labels(study, table[["image"]][20:60].merge(raters, how="cross"))
    label = "sad" if table["label"][30] != "sad" else "happy"
    add_mark(study, 30, "wrong_label", reviewer=MARKER, note=MARKER, right_label=label)
    return ts.add_labels(study, ts.corrections_table(study))


@pytest.mark.parametrize("subjects", [False, True], ids=["no subjects", "subjects"])
def test_no_name_of_a_file_or_person_is_published(tmp_path, subjects):
    (tmp_path / f"{MARKER}home").mkdir()
    report = ts.Report(ts.audit(marked_study(tmp_path, subjects), draws=39))
    html = report.html()
    expected = ["Exclusion is uneven", "corrected 1 label", "2 raters", "worse than like faces"]
    for words in expected if subjects else [*expected, "as 19 people or clips, and the other 1"]:
        assert words in html
    published = {"report": html, "talk": report.talk()}
    for name, page in list(published.items()):
        pictures = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", page)
        published[f"{name}'s figures"] = "".join(base64.b64decode(x).decode() for x in pictures)
        published[name] = re.sub(r"base64,[^\"]+", "", page)
    published |= {name: name + text.decode() for name, text in report.table_files().items()}
    published["names of figures"] = " ".join(report.plots)
    leaks = {
        name: found
        for name, text in published.items()
        if (found := re.findall(rf".{{0,60}}(?:{MARKER}|{tmp_path.name}).{{0,20}}", text))
    }
    assert leaks == {}


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def test_overwriting_leaves_only_the_new_tables_and_the_users_own_files(tmp_path):
    study = ts.Study.from_table(random_faces(60).assign(site=["north", "south"] * 30))
    ts.Report(ts.audit(study, by="site", draws=39)).save(tables=tmp_path)
    for kind in ("csv", "tex"):
        shutil.copy(tmp_path / f"gaps-site.{kind}", tmp_path / f"gaps-site-final.{kind}")
    (tmp_path / "table-v-ours.csv").write_text("a,b")
    (tmp_path / "paper.tex").write_text(r"\label{tab:paper} \input{gaps-site}")
    (tmp_path / "drafts.tex").mkdir()
    own = {"gaps-site-final.csv", "gaps-site-final.tex", "table-v-ours.csv", "paper.tex"}

    report = ts.Report(ts.audit(study, draws=39))
    report.save(tables=tmp_path, overwrite=True)
    assert {each.name for each in tmp_path.iterdir()} == {*report.table_files(), *own, "drafts.tex"}


def test_overwriting_without_faces_leaves_no_earlier_figure(tmp_path):
    unscored = random_faces(30).drop(columns="prediction")
    earlier = ts.Study.from_table(unscored.reindex(range(31)).fillna({"label": "sad"}))
    report = ts.Report(ts.audit(ts.Study.from_table(unscored), draws=39))
    figures = tmp_path / "figures"
    ts.Report(ts.audit(earlier, draws=39)).save(figures=figures)
    assert (figures / "left-out.png").exists() and "left-out" not in report.plots
    for kind in ("svg", "png", "pdf"):
        # 1.1.0 left these in place, and no longer listed them, when it was run without --faces.
        (figures / f"fig-3-faces-ita.{kind}").write_bytes(b"faces")
        shutil.copy(figures / f"left-out.{kind}", figures / f"poster.{kind}")
        Figure().savefig(figures / f"ours.{kind}")
    with (figures / "figures.tex").open("a") as floats:
        floats.write(latex_figure("ours", "Added by the user", wide=False))

    report.save(figures=figures, overwrite=True)
    stems = (*report.plots, "poster", "ours")
    assert {each.name for each in figures.iterdir()} == {
        "figures.tex",
        *(f"{stem}.{kind}" for stem in stems for kind in ("svg", "png", "pdf")),
    }


@pytest.fixture
def saved(tmp_path):
    """A report that differs from the one whose talk and tables are already in the folder."""
    study = ts.Study.from_table(random_faces(30).drop(columns="prediction"))
    ts.Report(ts.audit(study, draws=39)).save(tables=tmp_path / "tables")
    (tmp_path / "tables" / "fig-8-gradcam.png").write_bytes(b"faces")
    (tmp_path / "talk.html").write_text("the earlier talk")
    return ts.Report(ts.audit(study, rules=ts.Rules().set("hl.dark=50"), draws=39))


@pytest.mark.parametrize(
    ("figures", "talk", "words"),
    [("talk.html/figures", "talk.html", "is a file"), ("new.html", "new.html", "both a file")],
)
def test_a_refused_report_changes_nothing(saved, tmp_path, monkeypatch, figures, talk, words):
    monkeypatch.chdir(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ts.InputError, match=words):
        saved.save(talk=talk, tables="tables", figures=figures, overwrite=True)
    assert contents(tmp_path) == before


def test_a_disk_that_fills_up_leaves_the_earlier_report_whole(saved, tmp_path, monkeypatch):
    before, write = contents(tmp_path), Path.write_bytes

    def until_full(path, content):
        if b"tab:versions" in content:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_full)
    with pytest.raises(OSError, match="No space"):
        saved.save(talk=tmp_path / "talk.html", tables=tmp_path / "tables", overwrite=True)
    assert contents(tmp_path) == before
