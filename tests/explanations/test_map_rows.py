"""The numbers that a map gets when it is made."""

import numpy as np
import pytest

import trustskin_core as ts
from trustskin_core.faces.face import Face
from trustskin_core.models.inputs import cuts
from trustskin_core.models.map_rows import map_row
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.schema import AREAS, SHARES


@pytest.fixture(scope="module")
def faces():
    """The boxes and landmarks of some of the demo's faces, which turn and pull faces."""
    demo = ts.Study.open("demo")
    rows = np.flatnonzero(demo.measured & demo.in_split("test"))[::50]
    return [cut for part in cuts(demo, rows, ModelInput((8, 8), (0, 1), "face")) for cut in part]


def row_of(values, face, points=None):
    landmarks = face.landmarks.copy()
    landmarks[points:] = landmarks[points:] if points is None else np.nan
    return map_row(face._replace(landmarks=landmarks), values, "happy")


def spot(x, y, shape=(60, 45)):
    values = np.zeros(shape)
    values[int(y * shape[0]), int(x * shape[1])] = 1
    return values


@pytest.mark.parametrize("points", [None, 5], ids=["outlines", "five points"])
def test_a_spot_on_a_part_of_the_face_counts_for_that_part(faces, points):
    shares = []
    for face in faces:
        left_eye, right_eye, nose, *corners = face.landmarks[:5]
        places = {
            "eyes": left_eye,
            "nose": (3 * nose + (left_eye + right_eye) / 2) / 4,
            "mouth": Face(face.frame.box, face.landmarks).outline("mouth").mean(axis=0),
            "skin": (right_eye + corners[1]) / 2 + (0.04, 0.03),
            "background": (0.02, 0.98),
        }
        shares.append(
            [row_of(spot(*at), face, points)[f"share_{key}"] for key, at in places.items()]
        )
        assert row_of(spot(0.5, 0.5), face, points)["outlined"] == (points is None)
    assert np.mean(shares, axis=0).min() > 0.85


@pytest.mark.parametrize("shape", [(1, 1), (7, 7), (14, 9), (224, 224)])
def test_an_even_map_has_the_regions_areas_for_shares_and_full_spread(faces, shape):
    row = row_of(np.ones(shape), faces[0])
    shares = [row[name] for name in SHARES]
    assert shares == pytest.approx([row[name] for name in AREAS], abs=2e-4)
    assert sum(shares) == pytest.approx(1, abs=1e-3) and row["spread"] == 1


def test_spread_is_the_share_of_the_crop_covered_on_any_grid(faces):
    quarter = np.array([[1.0, 0], [0, 0]])
    for times in (1, 4, 50):
        assert row_of(np.kron(quarter, np.ones((times, times))), faces[0])["spread"] == 0.25


def test_an_empty_map_is_flagged_and_gets_no_numbers(faces):
    row = row_of(np.zeros((7, 7)), faces[0])
    assert row["empty"] and not {"spread", *SHARES} & {*row}


def test_without_landmarks_there_is_a_spread_but_no_region(faces):
    row = row_of(np.ones((7, 7)), faces[0], 0)
    assert row["spread"] == 1 and row["placing"] is None and not {*SHARES} & {*row}
