import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from tests.training.tiny import tiny_resnet, tiny_vit

SKINS = {"light": (215, 175, 150), "dark": (100, 72, 55)}


def draw_stripes(folder, people, seed):
    """Two photos of each person: `happy` is striped across, and `sad` is plain."""
    random, rows = np.random.default_rng(seed), []
    folder.mkdir()
    for at, (tone, split) in enumerate(people):
        for label in ("happy", "sad"):
            stripes = (np.arange(64) // 4 % 2 - 0.5)[:, None, None] * (label == "happy")
            # Not on the cheeks and forehead, where they would pass for shine and shade.
            stripes = stripes * ~np.isin(np.arange(64) // 4, (1, 2, 3, 8, 9))[:, None, None]
            pixels = SKINS[tone] + 70 * stripes + random.normal(0, 2, (64, 64, 1))
            # A backdrop, or the picture would be dropped as all of one tint.
            pixels[:, :6], pixels[:, -6:] = (40, 120, 220), (220, 60, 60)
            image = f"{split}-{at:02}-{label}.png"
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / image)
            rows.append((image, label, f"{seed}-{at}", split, tone))
    return pd.DataFrame(rows, columns=["image", "label", "subject", "split", "tone"])


@pytest.fixture(scope="session")
def stripes(tmp_path_factory):
    """A task that any backbone can learn. Few of the training faces are dark."""
    root = tmp_path_factory.mktemp("stripes")
    people = 9 * [("light", "train")] + 3 * [("dark", "train")]
    people += 4 * [("light", "test"), ("dark", "test")]
    labels = draw_stripes(root / "photos", people, 0)
    study = ts.measure(root / "photos", root / "study", labels=labels, detector="none", workers=1)
    assert study.measured.all()
    return study


@pytest.fixture
def own_stripes(stripes, tmp_path):
    return shutil.copytree(stripes.folder.path, tmp_path / "study")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    root = tmp_path_factory.mktemp("weights")
    return {"resnet18": tiny_resnet(root / "resnet"), "vit": tiny_vit(root / "vit")}
