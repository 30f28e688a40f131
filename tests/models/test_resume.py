"""A stopped run can be finished from the study alone, as if it had never been stopped."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from tests.fairness.test_unfinished import add_photos, measured
from tests.models.stand_ins import mean_colour_network
from trustskin_core.datasets.uploads import Intake
from trustskin_core.errors import InputError
from trustskin_core.faces import run as measuring
from trustskin_core.models.resume import resume
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.pending import Measuring, Predicting, note_pending, pending
from trustskin_core.study.unfinished import can_resume
from trustskin_core.tables.table import TableFile

GREEN, LIGHT, DARK = (20, 100, 60), (225, 185, 160), (90, 60, 45)
TABLE = b"""image,label,prediction,split,x,y,w,h
0.png,happy,happy,test,96,0,96,96
1.png,sad,sad,test,96,0,96,96
2.png,sad,happy,test,96,0,96,96
3.png,sad,happy,train,96,0,96,96
"""


@pytest.fixture
def stop(monkeypatch):
    """The next run is stopped after one photo."""
    measure_all = measuring.measure_all

    def one_photo(folder, task, due, *rest):
        monkeypatch.setattr(measuring, "measure_all", measure_all)
        measure_all(folder, task, due[:1], *rest)
        raise KeyboardInterrupt

    monkeypatch.setattr(measuring, "measure_all", one_photo)
    return pytest.raises(KeyboardInterrupt)


def test_it_keeps_the_boxes_the_split_the_predictions_and_the_uploaded_model(
    stop, tmp_path, monkeypatch
):
    monkeypatch.setenv("TRUSTSKIN_HOME", str(tmp_path / "home"))
    (photos := tmp_path / "photos").mkdir()
    for number in range(4):
        pixels = np.repeat([[GREEN, LIGHT, DARK]], 96, 0).repeat([48, 48, 96], 1)
        noise = np.random.default_rng(number).integers(-4, 5, pixels.shape)
        Image.fromarray((pixels + noise).astype(np.uint8)).save(photos / f"{number}.png")
    network = mean_colour_network(tmp_path / "net.onnx", 3, 8, np.array([[1, 0], [0, 0], [0, 1]]))
    intake = Intake(folder := tmp_path / "study", tmp_path)
    how = {"labels": TableFile("table.csv", TABLE), "detector": "none", "split": "test"}
    model = {"models": intake.keep("model", [network]), "classes": "happy,sad", "scale": "0,1"}
    with stop:
        ts.run(photos, folder, workers=1, **how, **model)
    intake.settle()  # as when the dashboard next starts
    assert can_resume(ts.Study.open(folder))
    for kind in (Measuring, Predicting):  # a stored cluster must be ignored
        step = pending(StudyFolder(folder), kind)
        step.options["scheduler"] = "unknown://cluster"
        note_pending(StudyFolder(folder), step)

    resume(folder)
    study = ts.Study.open(folder)
    assert not can_resume(study)
    colours = ts.export(study, model="net")[list("rgb")].to_numpy()
    assert colours == pytest.approx(np.array([DARK] * 3), abs=3)
    assert study.predictions("table").predicted.tolist() == ["happy", "sad", "happy"]
    assert study.predictions("net").predicted.tolist() == ["happy"] * 3


def test_it_does_not_guess_at_a_table_that_only_the_caller_has(stop, tmp_path):
    with stop:
        measured(tmp_path, range(3))
    assert not can_resume(ts.Study.open(tmp_path / "study"))
    with pytest.raises(InputError, match="Measuring is unfinished"):
        resume(tmp_path / "study")


def test_missing_photos_are_called_missing_every_time_and_never_unchanged(tmp_path, capsys):
    add_photos(photos := tmp_path / "photos", range(3))
    labels = pd.DataFrame({"image": ["000.png"], "label": "happy"})
    ts.measure(photos, tmp_path / "study", labels=labels, detector="none", workers=1)
    (photos / "001.png").unlink()
    for _ in range(2):
        capsys.readouterr()
        measuring.measure_again(tmp_path / "study")
        said = capsys.readouterr().err
        assert "2 images already in the study, unchanged" in said
        assert f"Missing from {photos}: 1 photo ('001.png')" in said
