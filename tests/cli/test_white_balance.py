"""`measure --white-balance`, against the skin colour that a face was rendered with."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

import trustskin_core as ts

DEMO_PHOTOS = Path(__file__).parents[2] / "data/demo/photos"
EVENLY_LIT = "test_s0000_0.jpg"


def test_white_balance_recovers_the_skin_colour_under_warm_light(tmp_path, trustskin):
    labels = pd.read_csv(DEMO_PHOTOS / "labels.csv", index_col="image")
    truth = labels.loc[EVENLY_LIT, ["ref_a", "ref_b"]].to_numpy(float)
    before_a_wall = ImageOps.expand(Image.open(DEMO_PHOTOS / EVENLY_LIT), 40, (240, 240, 240))
    warm = np.asarray(before_a_wall) * (1, 0.9, 0.75)
    (tmp_path / "photos").mkdir()
    Image.fromarray(warm.round().astype(np.uint8)).save(tmp_path / "photos/warm.png")

    def error(study, *options):
        outcome = trustskin("measure", tmp_path / "photos", "-o", tmp_path / study, *options)
        assert outcome.code == 0, outcome.err
        measured = ts.export(tmp_path / study)[["lab_a", "lab_b"]].to_numpy(float)[0]
        return np.linalg.norm(measured - truth)

    assert error("plain") > 10
    assert error("balanced", "--white-balance") < 3
