"""A model whose predicting was stopped has no final figures."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.report.saved_talk import talk_html

MODEL = {"classes": "happy,sad", "size": 8, "scale": "0,1", "model_name": "net", "workers": 1}
FACES, NOT_FINAL = 200, "not final"


def happy(images):
    return np.tile([0.9, 0.1], (len(images), 1))


def stopped_after(faces):
    seen = []

    def model(images):
        if len(seen) >= faces:
            raise KeyboardInterrupt
        seen.extend(images)
        return happy(images)

    return model


def add_photos(folder, numbers):
    """Light and dark skin by turns, with a little noise."""
    folder.mkdir(exist_ok=True)
    for number in numbers:
        colour = np.array([(225, 185, 160), (90, 60, 45)][number % 2])
        pixels = colour + np.random.default_rng(number).integers(-6, 7, (48, 48, 3))
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number:03d}.png")


def measured(folder, numbers, **columns):
    add_photos(folder / "photos", numbers)
    images = [f"{number:03d}.png" for number in numbers]
    labels = pd.DataFrame({"image": images, "label": "happy", **columns})
    ts.measure(folder / "photos", folder / "study", labels=labels, detector="none", workers=1)
    return folder / "study"


@pytest.fixture(scope="module")
def _stopped(tmp_path_factory):
    study = measured(tmp_path_factory.mktemp("stopped"), range(FACES))
    with pytest.raises(KeyboardInterrupt):
        ts.predict(study, stopped_after(100), **MODEL)
    return study


@pytest.fixture
def stopped(_stopped, tmp_path):
    return shutil.copytree(_stopped, tmp_path / "study")


def test_every_output_says_that_the_figures_are_not_final(stopped, trustskin, tmp_path):
    left = int(ts.Study.open(stopped).predictions().predicted.isna().sum())
    assert 0 < left < FACES
    words = f"Predicting with 'net' is unfinished, with {left} images to go"
    gate = trustskin("audit", stopped, "--max-gap", "accuracy=1")
    assert gate.code == 3 and words in gate.err
    for command in ("audit", "faces-needed", "calibration"):
        assert words in " ".join(trustskin(command, stopped).out.split())
        assert json.loads(trustskin(command, stopped, "--json").out)["unfinished"] == left
    result = ts.audit(stopped, draws=39)
    assert result.to_dict()["warnings"][0]["level"] == "error"
    answer = result.to_dict()["answer"]
    assert answer["verdict"] == "withheld" and words in answer["sentence"]
    assert words in trustskin("export", stopped, "-o", tmp_path / "faces.csv").err
    assert NOT_FINAL in result.tables["groups-hl"].title
    assert NOT_FINAL in result.figures["accuracy"].layout.title.text
    assert NOT_FINAL in talk_html(result).partition('class="source"')[2].partition("</span>")[0]


def test_a_comparison_with_it_is_not_final_but_another_models_audit_is(stopped):
    ts.predict(stopped, happy, **MODEL | {"model_name": "whole"})
    assert ts.audit(stopped, model="whole").to_dict()["unfinished"] == 0
    compared = ts.compare(stopped, "whole", "net", draws=39)
    assert compared.to_dict()["unfinished"] > 0
    assert NOT_FINAL in compared.tables["two-models-hl"].title


def test_the_same_command_finishes_it(stopped, trustskin):
    ts.predict(stopped, happy, **MODEL)
    outcome = trustskin("audit", stopped, "--max-gap", "accuracy=0.05")
    assert outcome.code == 0 and NOT_FINAL not in outcome.out


def test_a_photo_that_the_model_failed_on_is_not_waited_for(tmp_path, trustskin):
    def fails_on_dark_skin(images):
        if images.mean(axis=(1, 2, 3)).min() < 0.4:
            raise ValueError("no face")
        return happy(images)

    study = measured(tmp_path, range(6))
    ts.predict(study, fails_on_dark_skin, **MODEL)
    assert not ts.audit(study).cohort.unfinished
    outcome = trustskin("audit", study, "--max-gap", "accuracy=1")
    assert outcome.code == 3 and "3 of 3 faces in Dark" in outcome.err


def test_a_split_left_out_on_purpose_is_finished_and_a_later_photo_is_not(tmp_path):
    study = measured(tmp_path, range(8), split=["train"] * 4 + ["test"] * 4)
    ts.predict(study, happy, split="test", **MODEL)
    for split in ("test", "train", "all"):
        assert not ts.audit(study, split=split).cohort.unfinished
    (tmp_path / "photos" / "009.png").write_text("not a photo")
    measured(tmp_path, range(9), split=["train"] * 4 + ["test"] * 5)
    assert ts.audit(study).cohort.images_to_go == 1
