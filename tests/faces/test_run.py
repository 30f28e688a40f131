"""The measuring run: resuming, settings, and what its workers may do."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

import trustskin_core as ts


@pytest.fixture
def photos(shared, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for name in ("001_03.jpg", "002_03.jpg"):
        shutil.copyfile(shared / "london" / "neutral_front" / name, folder / name)
    return folder


def test_a_second_run_reads_only_what_changed_and_marks_what_has_gone(photos, tmp_path, capsys):
    first = ts.export(ts.measure(photos, tmp_path / "study")).set_index("image")
    ts.measure(photos, tmp_path / "study")
    assert len(list((tmp_path / "study" / "faces").iterdir())) == 1

    (photos / "002_03.jpg").replace(photos / "001_03.jpg")
    (photos / "bad.jpg").write_text("<html>")
    second = ts.export(ts.measure(photos, tmp_path / "study")).set_index("image")
    assert second["status"].to_dict() == {
        "001_03.jpg": "ok",
        "002_03.jpg": "missing",
        "bad.jpg": "unreadable",
    }
    assert second["lab_l"]["001_03.jpg"] == first["lab_l"]["002_03.jpg"]


def test_other_photos_or_settings_never_mix_into_a_study(photos, shared, tmp_path, trustskin):
    study = tmp_path / "study"
    before = ts.export(ts.measure(photos, study))
    assert trustskin("measure", photos, "-o", study, "--mask", "paper").refused(
        "mask", "--overwrite"
    )
    assert trustskin("measure", shared / "photos-as-saved", "-o", study).refused("other photos")
    assert ts.export(ts.Study.open(study)).equals(before)

    moved = photos.rename(tmp_path / "moved")
    assert trustskin("measure", moved, "-o", study).code == 0
    (study / "notes.txt").write_text("mine")
    assert trustskin("measure", moved, "-o", study, "--mask", "paper", "--overwrite").code == 0
    assert ts.export(ts.Study.open(study))["r"].equals(before["paper_r"].rename("r"))
    assert (study / "notes.txt").read_text() == "mine"


def test_with_no_model_file_auto_says_so_in_one_line_and_stays_with_mtcnn(
    photos, tmp_path, trustskin, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.delenv("TRUSTSKIN_MODELS")
        asked = trustskin("measure", photos, "-o", tmp_path / "study", "--detector", "mediapipe")
        assert asked.refused("face_landmarker.task", "TRUSTSKIN_MODELS")
        outcome = trustskin("measure", photos, "-o", tmp_path / "study")
    assert sum("MTCNN" in line for line in outcome.err.splitlines()) == 1
    study = ts.measure(photos, tmp_path / "study")
    assert study.manifest.settings.detector == "mtcnn"
    assert study.faces["status"].tolist() == ["ok", "ok"]


def test_the_paper_preset_is_mtcnn_with_the_papers_mask_whose_ranges_can_be_set():
    from trustskin_core.faces.settings import Options

    settings = Options(preset="paper", paper_ranges=["cr=133,173"]).settle()
    assert (settings.detector, settings.fallback, settings.mask) == ("mtcnn", None, "paper")
    assert (settings.paper_ranges.cr, settings.paper_ranges.cb) == ((133, 173), (90, 120))


WORKER = """
import sys
from trustskin_core.faces.settings import Options
from trustskin_core.faces.task import Measurer
measurer = Measurer.using("mediapipe", Options("mediapipe").settle())
assert measurer.measure(open(sys.argv[1], "rb").read()).status == "ok"
assert not sys.modules.get("tensorflow") and not sys.modules.get("keras")
assert "pandas" not in sys.modules and "matplotlib" not in sys.modules
if sys.argv[2:]:
    import os
    os.environ["https_proxy"] = sys.argv[2]
measurer.prepare()._landmarker.close()
"""


@pytest.mark.parametrize("guarded", [True, False])
def test_a_mediapipe_worker_has_no_tensorflow_and_sends_no_usage_report(photos, guarded):
    """Our own proxy catches the report. The unguarded case shows that there is one to catch."""
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        command = [
            sys.executable,
            "-c",
            WORKER,
            photos / "001_03.jpg",
            *([] if guarded else [address]),
        ]
        worker = subprocess.Popen(command, env=os.environ | {"https_proxy": address})
        proxy.settimeout(0.1)
        requests = []
        while worker.poll() is None:
            try:
                with proxy.accept()[0] as connection:
                    requests.append(connection.recv(100))
            except TimeoutError:
                continue
    assert worker.returncode == 0
    assert bool(requests) != guarded, requests
