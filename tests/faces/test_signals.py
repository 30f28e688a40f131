"""Head pose, sharpness, size and the backdrop, on photos whose changes are known."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFilter

import trustskin_core as ts
from data.renderer.plan import plan_set
from trustskin_core.faces.detectors.mtcnn_cascade import turn_of_points
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.numbers import numbers_of, numeric_columns
from trustskin_core.tone.light import Light

BACKDROP = ["backdrop_r", "backdrop_g", "backdrop_b"]


def painted(photo, shape, box, colour):
    """The photo with something that leaves its face uncovered."""
    covered = photo.copy()
    getattr(ImageDraw.Draw(covered), shape)(box, colour)
    face = Image.new("L", photo.size)
    ImageDraw.Draw(face).ellipse((140, 110, 310, 340), 255)
    return Image.composite(photo, covered, face)


@pytest.fixture(scope="module")
def poses():
    shots = [shot for shot in plan_set("test")[::70] if shot.portrait]
    return {"test_" + shot.image.split("/")[-1]: shot.portrait.pose for shot in shots}


@pytest.fixture(scope="module")
def study(shared, poses, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in poses:
        (folder / name).write_bytes((DEMO / "photos" / name).read_bytes())
    photo = Image.open(shared / "london" / "neutral_front" / "114_03.jpg").reduce(3)
    versions = {
        "plain": photo,
        "leaning": photo.rotate(25, Image.Resampling.BICUBIC, fillcolor=(220, 220, 220)),
        "on its side": photo.rotate(90),
        "half": photo.reduce(2),
        "blurred": photo.filter(ImageFilter.GaussianBlur(2)),
        "dim": photo.point(Light(-2).levels().ravel().tolist()),
        "big hair": painted(photo, "ellipse", (25, 15, 425, 380), (235, 200, 130)),
        "white shirt": painted(photo, "rectangle", (0, 290, 450, 450), "white"),
        "tight": photo.crop((125, 100, 325, 350)),
    }
    for name, version in versions.items():
        version.save(folder / f"{name}.png")
    return ts.measure(folder, tmp_path_factory.mktemp("study"), workers=1)


@pytest.fixture(scope="module")
def table(study):
    table = ts.export(study)
    return table.set_index(table["image"].str.removesuffix(".png"))


def test_angles_are_those_that_were_rendered(table, poses):
    true = pd.DataFrame(map(vars, poses.values()), index=list(poses))
    found = table.loc[true.index]
    assert true["yaw"].abs().max() > 12
    assert (found["yaw"] - true["yaw"].abs()).abs().max() < 4
    assert (found["roll"] - true["roll"].abs()).abs().max() < 4
    assert np.polyfit(true["pitch"], found["pitch"], 1)[0] > 0.5


def test_five_points_give_much_the_same_angles(study, table, poses):
    faces = study.faces[study.images.isin(poses)]
    stored = study.folder.faces.fetch(faces, ["landmarks"])
    rough = np.array([turn_of_points(np.reshape(each["landmarks"], (-1, 2))) for each in stored])
    found = table.loc[faces["image"]]
    assert np.abs(np.abs(rough[:, 0]) - found["yaw"]).mean() < 3
    assert np.abs(rough[:, 1] - found["pitch"]).mean() < 6


def test_a_roll_of_the_photo_changes_roll_alone(table):
    plain = table.loc["plain"]
    # Each turn is the way that this head already leans.
    for name, degrees in (("leaning", 25), ("on its side", 90)):
        assert table.loc[name, "roll"] == pytest.approx(plain["roll"] + degrees, abs=3)
        for angle in ("yaw", "pitch"):
            assert table.loc[name, angle] == pytest.approx(plain[angle], abs=4)


def test_size_follows_the_photo_and_sharpness_does_not_follow_the_light(table):
    assert table.loc["half", "face_size"] == pytest.approx(
        table.loc["plain", "face_size"] / 2, 0.05
    )
    sharpness = table["sharpness"]
    assert sharpness["blurred"] < sharpness["plain"] - 0.15
    assert sharpness["dim"] == pytest.approx(sharpness["plain"], abs=0.03)


def test_neither_hair_nor_clothes_count_as_backdrop(table):
    backdrop = table[BACKDROP]
    assert backdrop.loc["white shirt"].tolist() == pytest.approx(backdrop.loc["plain"], abs=2)
    # Only the corners are left, which are darker and no less grey.
    change = backdrop.loc["big hair"] - backdrop.loc["plain"]
    assert np.ptp(change) < 4 and -15 < change.mean() < 0
    assert backdrop.loc["tight"].isna().all()


def test_shine_on_dark_skin_is_not_overexposure(table):
    assert table.loc["plain", "overexposure"] < 0.05


def test_a_tables_own_column_keeps_its_name_and_outranks_the_signal(study, tmp_path):
    copy = ts.copy_study(study, tmp_path / "copy")
    given = pd.DataFrame({"image": copy.images, "yaw": -7, "age": "31", "site": "a"})
    copy = ts.add_labels(copy, given)
    assert set(numbers_of(copy, "yaw")) == {-7} == set(ts.export(copy)["yaw"])
    assert ts.export(copy)["measured_yaw"].equals(ts.export(study)["yaw"])
    assert {"age", "pitch"} <= set(numeric_columns(copy)) and "site" not in numeric_columns(copy)


def test_a_signal_that_a_study_lacks_is_refused_with_the_cure():
    study = ts.Study.from_table(pd.DataFrame({"image": ["a"], "hex": ["#a07e56"]}))
    with pytest.raises(ts.InputError, match="came from a table"):
        numbers_of(study, "yaw")
