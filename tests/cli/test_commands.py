import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import trustskin_core as ts

COLOURS = "image,r,g,b,label\na.jpg,220,180,160,happy\nb.jpg,160,120,90,sad\nc.jpg,80,55,40,sad\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, trustskin):
    monkeypatch.chdir(tmp_path)
    Path("colours.csv").write_text(COLOURS)
    Path("predictions.csv").write_text("file,pred\na.jpg,happy\nb.jpg,sad\nc.jpg,happy\n")
    Path("useless.csv").write_text("foo,bar\n1,2\n")
    Path("crossed.toml").write_text("ita.dark = 60")
    Path("model.onnx").touch()
    Path("empty").mkdir()
    Path("photos").mkdir()
    Path("photos/a.jpg").write_bytes(b"")
    assert trustskin("import", "colours.csv", "-o", "study").code == 0


def test_someone_with_only_tables_can_audit_correct_and_export(trustskin):
    assert "3 rows matched" in trustskin("predict", "study", "--table", "predictions.csv").err
    printed = json.loads(trustskin("audit", "study", "--json").out)
    assert printed == ts.audit(ts.Study.open("study")).to_dict()
    gap = printed["methods"]["hl"]["gaps"]["accuracy"]
    assert (printed["model"], gap["value"], gap["worst"]) == ("predictions", 1, "Dark")
    assert "right on 67% of 3 faces" in trustskin("audit", "study").out

    Path("fix.csv").write_text("image,label,site\nc.jpg,happy,north\n")
    assert trustskin("labels", "study", "fix.csv").code == 0
    assert trustskin("export", "study", "-o", "out.csv", "--set", "hl.dark=60").code == 0
    table = pd.read_csv("out.csv")
    assert ",".join(table.columns[:16]) == (
        "image,status,r,g,b,lab_l,lab_a,lab_b,ita,hue,ita_group,hl_group,override,label,prediction,split"
    )
    assert table["hl_group"].tolist() == ["Light", "Dark", "Dark"]
    assert table["label"].tolist() == ["happy", "sad", "happy"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("measure nowhere -o new", "nowhere does not exist"),
        ("measure empty -o new", "no photos in empty"),
        ("measure photos -o empty/../photos", "not a study"),
        ("measure photos -o colours.csv", "not a study"),
        ("measure photos -o study", "--overwrite"),
        ("measure photos -o new --labels nowhere.csv", "nowhere.csv does not exist"),
        ("measure photos -o new --labels useless.csv", "no image column"),
        ("measure photos -o new --detector haar", "'haar'"),
        ("measure photos -o new --workers 0", "--workers"),
        ("import useless.csv -o new", "no colour columns"),
        ("import colours.csv -o study", "--overwrite"),
        ("import colours.csv -o photos --overwrite", "not a study"),
        ("labels study useless.csv", "no image column"),
        ("predict study", "--model FILE or --table"),
        ("predict study --table colours.csv", "no prediction column"),
        ("predict study --model nowhere.keras", "does not exist"),
        ("predict study --model colours.csv", "not a model"),
        ("predict study --model model.onnx", "no photos"),
        ("predict study --model a.keras --column image=file", "--column"),
        ("explain study", "trustskin predict"),
        ("train study -o colours.csv", "already exists"),
        ("train study -o new.keras", "no photos"),
        ("audit nowhere", "no study at nowhere"),
        ("audit photos", "not a study"),
        ("audit study --set hl.dark=70", "crossed"),
        ("audit study --rules crossed.toml", "crossed.toml: The thresholds are crossed"),
        ("audit study --split test", "Unknown split"),
        ("audit study --model-name x", "no predictions"),
        ("export study -o colours.csv", "already exists"),
        ("export study -o new.xls", ".csv or .parquet"),
        ("export study -o nowhere/new.csv", "nowhere does not exist"),
        ("view nowhere", "no study at nowhere"),
    ],
)
def test_bad_input_gets_one_clear_message_and_changes_nothing(trustskin, command, words):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("[!.]*")}

    before = contents()
    assert trustskin(*command.split()).refused(words)
    assert contents() == before


def test_the_list_of_commands_cuts_no_line_short(trustskin, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = trustskin("--help").out.partition("Everyday commands:\n")[2].splitlines()
    assert lines[0].split()[0] == "run"
    assert [line for line in lines if line[:1] == " " and not re.search(r"\w\.$", line)] == []


def test_a_port_in_use_is_named(trustskin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert trustskin("view", "study", "--port", port).refused(port, "--port")


def test_auditing_works_where_the_heavy_libraries_are_broken_and_predicting_says_why(
    london_explained, london_model, tmp_path
):
    for name in ("tensorflow", "keras", "mediapipe", "mtcnn", "cv2"):
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    broken = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    def run(*arguments):
        command = [sys.executable, "-m", "trustskin_core", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=broken)

    folder = london_explained.folder.path
    assert json.loads(run("audit", folder, "--json").stdout)["overall"]["n"] == 62
    failed = run("predict", folder, "--model", london_model, "--model-name", "again")
    assert failed.returncode == 2 and "pip install tensorflow" in failed.stderr
