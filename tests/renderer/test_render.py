"""Whole renders, which need the packages in data/requirements.txt."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from skimage.color import rgb2lab

from data.renderer import plan_set, render_set
from data.renderer.arrays import Triple

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _renderer() -> None:
    pytest.importorskip("numba")
    from data.renderer.assets import asset_folder

    # Importing anny would need PyTorch; only its data is used.
    try:
        asset_folder()
    except ModuleNotFoundError:
        pytest.skip("anny is not installed")


@pytest.mark.parametrize("tone", [(24, 10, 12), (50, 15, 21), (78, 9, 13)])
def test_evenly_lit_cheeks_and_forehead_are_near_their_albedo(tone: Triple) -> None:
    from data.renderer.photo import develop

    shot = plan_set("lighting")[0]
    assert shot.portrait
    image = np.asarray(develop(replace(shot, portrait=replace(shot.portrait, tone=tone))))
    patches = [image[130:142, 76:88], image[130:142, 136:148], image[70:82, 106:118]]
    assert rgb2lab(np.mean(patches, axis=(0, 1, 2)) / 255) == pytest.approx(tone, abs=3)


def test_a_greyscale_shot_has_no_colour_and_a_still_life_has_some() -> None:
    from data.renderer.photo import develop

    shots = plan_set("test")
    grey = next(shot for shot in shots if shot.greyscale)
    still = next(shot for shot in shots if shot.portrait is None)
    assert np.ptp(np.asarray(develop(grey)), axis=2).max() == 0
    assert np.ptp(np.asarray(develop(still)), axis=2).max() > 50


def test_resuming_keeps_finished_images_and_repeats_missing_ones(tmp_path: Path) -> None:
    render_set("test", tmp_path, limit=2)
    kept, lost = sorted(tmp_path.glob("images/*"))
    original = lost.read_bytes()
    kept.write_bytes(b"finished")
    lost.unlink()
    render_set("test", tmp_path, limit=2, workers=2)
    assert (kept.read_bytes(), lost.read_bytes()) == (b"finished", original)


def test_a_folder_is_not_resumed_with_another_seed(tmp_path: Path) -> None:
    render_set("test", tmp_path, limit=1)
    with pytest.raises(ValueError, match="test, seed 0"):
        render_set("test", tmp_path, limit=1, seed=1)
