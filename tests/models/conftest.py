import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.models.explainers import Options, explainer, stored_form
from trustskin_core.models.model import Model
from trustskin_core.models.origin import Origin
from trustskin_core.study.model_store import ModelInfo, ModelInput


@pytest.fixture(scope="session")
def maps_of():
    """Explain 8-bit images with a model in memory that takes them from 0 to 1."""

    def run(method, network, pixels, targets, *, classes=3, raw=False, **options):
        wanted = ModelInput(pixels.shape[1:3], (0, 1), "none")
        info = ModelInfo("model", "", tuple("abcdefgh"[:classes]), wanted)
        model = Model(Origin.of(network).load(), info)
        nowhere = np.full((len(pixels), 5, 2), np.nan)
        maps = explainer(method, model, Options(**options))(pixels, nowhere, np.array(targets))
        return maps if raw else stored_form(maps)

    return run


@pytest.fixture(scope="session")
def _noise_study(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("noise"), np.random.default_rng(0)
    (folder / "photos").mkdir()
    rows = []
    for number in range(45):
        pixels = random.integers(40, 150, (32, 32, 3), dtype=np.uint8)
        pixels[..., number % 3] += 100
        Image.fromarray(pixels).save(folder / "photos" / f"{number:02d}.png")
        rows.append((f"{number:02d}.png", ("red", "green", "blue")[number % 3]))
    labels = pd.DataFrame(rows, columns=["image", "label"])
    return ts.measure(folder / "photos", folder / "study", labels=labels, detector="none")


@pytest.fixture
def noise(_noise_study, tmp_path):
    """A study of 45 noisy pictures of 32 pixels, each labelled with its strongest channel."""
    return ts.copy_study(_noise_study, tmp_path / "noise")


@pytest.fixture
def noise_pixels(_noise_study):
    photos = sorted((_noise_study.folder.path.parent / "photos").iterdir())
    return np.array([Image.open(photo) for photo in photos])
