"""What everyday photos hold: side light, bystanders, things, useless boxes and turned faces."""

import io
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import trustskin_core as ts
from benchmarks.robustness import cropped, lit, side_lit
from trustskin_core.faces.face import Face
from trustskin_core.faces.subject import prominence
from trustskin_core.study.box import Box

DARK, LIGHT = "neutral_front/114_03.jpg", "neutral_front/001_03.jpg"
LAB = ["lab_l", "lab_a", "lab_b"]


def measured(image, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=92)
    return ts.measure_image(file.getvalue(), **options)


def distance(one, other):
    return np.linalg.norm(np.asarray(one, float) - other)


@pytest.fixture(scope="module")
def people(shared):
    photos = {name: Image.open(shared / "london" / name).reduce(3) for name in (DARK, LIGHT)}
    return {name: (photo, measured(photo)) for name, photo in photos.items()}


@pytest.mark.parametrize("name", [DARK, LIGHT])
@pytest.mark.parametrize("stops", [2, 3])
def test_under_side_light_the_colour_is_nearer_the_lit_sides_than_the_shades(people, name, stops):
    photo, plain = people[name]
    shade = measured(lit(photo, plain.face, (2**-stops,) * 3)).lab[0]
    found = measured(side_lit(photo, plain.face, stops)).lab[0]
    assert (shade + plain.lab[0]) / 2 < found < plain.lab[0] + 1


def test_shine_does_not_lighten_dark_skin(people):
    photo, plain = people[DARK]
    shiny = photo.copy()
    draw = ImageDraw.Draw(shiny, "RGBA")
    for patch in ("left_cheek", "right_cheek", "forehead"):
        outline = plain.face.outline(patch)
        middle = outline.mean(axis=0)
        draw.polygon((middle + (outline - middle) / 2).ravel().tolist(), (255, 255, 255, 70))
    assert measured(shiny).lab[0] < plain.lab[0] + 1


@pytest.mark.parametrize("worn", ["frames", "mask"])
def test_something_white_on_dark_skin_is_not_taken_for_its_lit_side(people, worn):
    photo, plain = people[DARK]
    (x, _, width, height), nose = plain.face.box, plain.face.landmarks[2, 1]
    top, depth = (-0.15, 0.05) if worn == "frames" else (-0.05, 0.45)
    covered = photo.copy()
    corners = (x, nose + top * height, x + width, nose + (top + depth) * height)
    ImageDraw.Draw(covered).rectangle(corners, (228, 232, 238))
    found = measured(covered)
    assert found.status == "ok" and found.portrait[found.mask][:, 2].max() < 200


def test_the_wall_behind_a_dark_profile_is_not_taken_for_its_lit_side():
    profile = Image.open(Path(__file__).parent / "profile.jpg")  # rendered, with L* 26
    assert measured(profile).lab[0] == pytest.approx(26, abs=3)


@pytest.mark.parametrize("stops", np.arange(0.5, 2, 0.125))
def test_an_overexposed_face_is_not_lost(people, stops):
    photo, plain = people[LIGHT]
    assert measured(lit(photo, plain.face, (2**stops,) * 3)).lab[0] > plain.lab[0]


def head(person, side):
    photo, plain = person
    x, y, width, _ = plain.face.box.square(1.3)
    return photo.resize((side, side), box=(x, y, x + width, y + width))


@pytest.mark.parametrize(("subject", "bystander"), [(DARK, LIGHT), (LIGHT, DARK)])
def test_a_larger_bystander_at_the_edge_is_not_the_subject(people, subject, bystander):
    photo = Image.new("RGB", (480, 400), "white")
    photo.paste(head(people[bystander], 220), (310, 60))
    photo.paste(head(people[subject], 170), (150, 115))
    found = measured(photo)
    assert (found.faces_found, found.close_call) == (2, False)
    assert distance(found.lab, people[subject][1].lab) < 3


@pytest.fixture(scope="module")
def study(people, tmp_path_factory):
    """One run for all, since the second detector takes long to start."""
    folder = tmp_path_factory.mktemp("photos")
    dark = people[DARK][0]
    pair = Image.new("RGB", (440, 300), "white")
    pair.paste(head(people[DARK], 200), (15, 50))
    pair.paste(head(people[LIGHT], 200), (225, 50))
    wall = Image.fromarray(np.random.default_rng(0).integers(150, 200, (200, 200, 3), np.uint8))
    room = Image.new("RGB", (900, 600), (225, 205, 185))
    room.paste(dark, (420, 120))
    photos = {"pair": pair, "whole": dark, "loose": room, "wall": wall}
    for name in ("coffee.png", "color.png", "motorcycle_left.png", "rocket.jpg"):
        photos[f"thing-{name}"] = Image.open(files("skimage.data") / name).convert("RGB")
    photos["thing-flower"] = Image.open(files("sklearn.datasets.images") / "flower.jpg")
    for name, image in photos.items():
        image.save(folder / f"{name}.jpg", quality=90)
    boxes = {"whole": (0, 0, 450, 450), "loose": (200, 50, 690, 540), "wall": (0, 0, 200, 200)}
    table = pd.DataFrame(boxes.values(), columns=list("xywh")).assign(image=list(boxes))
    return ts.measure(folder, tmp_path_factory.mktemp("study"), labels=table, workers=1)


def test_two_equal_faces_are_a_close_call(study):
    table = ts.export(study)
    assert table["image"][table["close_call"].eq(True).fillna(False)].tolist() == ["pair.jpg"]


def test_things_have_no_face(study):
    things = study.faces[study.faces["image"].str.startswith("thing")]
    assert things["status"].tolist() == ["no_face"] * 5


@pytest.mark.parametrize("image", ["whole.jpg", "loose.jpg"])
def test_a_box_around_more_than_the_face_gives_the_face(study, people, image):
    row = study.faces.set_index("image").loc[image]
    assert row["detector"] == "mediapipe"
    assert distance(row[LAB], people[DARK][1].lab) < 2


def test_a_box_of_the_whole_photo_is_never_itself_the_face(study):
    row = study.faces.set_index("image").loc["wall.jpg"]
    assert row["status"] == "no_face" and "whole photo" in row["reason"]


@pytest.mark.parametrize("name", [DARK, LIGHT])
@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("tight", [False, True])
def test_a_turned_photo_has_the_upright_ones_colour(people, name, degrees, tight):
    photo, plain = people[name]
    photo = cropped(photo, plain.face, 128) if tight else photo.crop((0, 20, 450, 430))
    found = measured(photo.rotate(degrees, expand=True))
    assert distance(found.lab, plain.lab) < 2
    assert "upside down" in found.reason and plain.reason is None


def test_mtcnn_too_reads_an_upside_down_face(people):
    photo = people[DARK][0]
    upright, turned = (measured(each, detector="mtcnn") for each in (photo, photo.rotate(180)))
    assert distance(turned.lab, upright.lab) < 2


def test_a_dark_face_too_blurred_to_confirm_is_kept_with_a_remark(shared):
    photo = Image.open(shared / "london" / "neutral_front/126_03.jpg").reduce(3)
    plain = measured(photo)
    found = measured(cropped(photo, plain.face, 96, blur=0.06))
    assert plain.lab[0] < 50 and found.status == "ok" and "too blurred" in found.reason


@given(st.integers(0, 29), st.integers(0, 19))
def test_a_turned_face_follows_its_pixels(x, y):
    pixels = np.zeros((20, 30))
    pixels[y, x] = 1
    face = Face(Box(x, y, 1, 1), np.array([(x + 0.5, y + 0.5)])).turned_clockwise(20)
    ((row, column),) = np.argwhere(np.rot90(pixels, -1))
    assert face.box == (column, row, 1, 1)
    assert face.landmarks.tolist() == [[column + 0.5, row + 0.5]]


def test_a_large_face_at_the_side_outranks_a_speck_in_the_middle():
    frame = Box(0, 0, 1000, 600)
    assert prominence(Box(20, 100, 300, 300), frame) > prominence(Box(460, 260, 80, 80), frame)
