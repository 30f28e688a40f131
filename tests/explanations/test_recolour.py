"""The probe's edits, on the demo's faces."""

import numpy as np
import pytest
from skimage.color import rgb2lab

from trustskin_core.faces.face import Face
from trustskin_core.models.inputs import SkippedPhotos, cuts, read_ahead
from trustskin_core.models.recolour import edits
from trustskin_core.models.runner import Runner
from trustskin_core.study.experiments import DIRECTIONS


def patch(lab, point):
    x, y = (np.array(point) * lab.shape[1::-1]).astype(int)
    return lab[y - 1 : y + 2, x - 1 : x + 2].mean(axis=(0, 1))


@pytest.fixture(scope="module")
def edited(smiles):
    """The darkest, a middling and the lightest face in even light, each with its edits."""
    rows = np.flatnonzero(smiles.measured & (smiles.labels["light"] == "even"))
    rows = rows[np.argsort(smiles.colours.lightness[rows])][[0, len(rows) // 2, -1]]
    runner = Runner.of(smiles)
    (batch,) = read_ahead(
        cuts(smiles, rows, runner.input), runner.source, runner.input, 1, SkippedPhotos()
    )
    return [
        (pixels, Face(cut.frame.box, cut.landmarks), edits(pixels, cut.landmarks))
        for pixels, cut in zip(batch.pixels, batch.faces, strict=True)
    ]


def test_an_edit_moves_the_skin_as_stated_on_dark_and_on_light_faces(edited):
    for pixels, face, made in edited:
        for direction, (lightness, hue) in DIRECTIONS.items():
            labs = [rgb2lab(each) for each in (pixels, made[f"{direction}_skin"].pixels)]
            for part in ("left_cheek", "right_cheek", "forehead"):
                before, after = (patch(lab, face.outline(part).mean(axis=0)) for lab in labs)
                turn = np.angle(complex(*after[1:]) / complex(*before[1:]), deg=True)
                # No pixel goes more than half way to black or to white.
                wanted = np.clip(lightness, -before[0] / 2, (100 - before[0]) / 2)
                assert after[0] - before[0] == pytest.approx(wanted, abs=0.5)
                assert turn == pytest.approx(hue, abs=3)


def test_an_edit_spares_eyes_mouth_and_backdrop_and_flattens_no_shading(edited):
    for pixels, face, made in edited:
        spared = [face.outline(part).mean(axis=0) for part in ("left_eye", "right_eye", "mouth")]
        for direction in DIRECTIONS:
            after = made[f"{direction}_skin"].pixels
            for point in (*spared, (0.02, 0.02)):
                assert (patch(after, point) == patch(pixels, point)).all()
            level = [rgb2lab(each)[..., 0] for each in (pixels, after)]
            assert ((level[1] < 0.5) | (level[1] > 99.5))[
                (level[0] > 2) & (level[0] < 98)
            ].sum() == 0


def test_the_control_is_as_large_and_leaves_the_face_alone(edited):
    for pixels, face, made in edited:
        lab = rgb2lab(pixels)
        for direction in DIRECTIONS:
            skin, control = (
                np.linalg.norm(rgb2lab(made[f"{direction}_{place}"].pixels) - lab, axis=-1)
                for place in ("skin", "control")
            )
            assert control.sum() == pytest.approx(skin.sum(), rel=0.25)
            for part in ("left_cheek", "right_cheek", "forehead", "nose", "mouth"):
                assert patch(control, face.outline(part).mean(axis=0)) == 0


def test_a_white_backdrop_still_gets_a_control_of_full_size(edited):
    pixels, face, _ = edited[0]
    columns = np.abs(np.linspace(-0.5, 0.5, pixels.shape[1])) > 0.36
    on_white = np.where(columns[:, None], 255, pixels).astype(np.uint8)
    made = edits(on_white, face.landmarks)
    assert made["lighter_control"].size == pytest.approx(made["lighter_skin"].size, rel=0.15)
