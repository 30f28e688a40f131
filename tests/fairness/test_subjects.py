"""People as well as faces."""

import hashlib
import uuid
from itertools import product

import pandas as pd
import pytest

from tests.fairness.faces import audited, caveats, counted_faces, happy
from trustskin_core.cohorts.subjects import names_like_people
from trustskin_core.questions.answer import model_sentence
from trustskin_core.questions.gaps.caveats import independence
from trustskin_core.questions.gaps.figures import method_figures
from trustskin_core.questions.gaps.tables import group_table
from trustskin_core.report.prose import methods_paragraph
from trustskin_core.tables.names import EMOTIONS

NAMES = [f"{first}_{last}" for first, last in product(("Ada", "Bo", "Cy"), ("Li", "Okafor", "Roy"))]
DIGESTS = [hashlib.md5(bytes([at])).hexdigest() for at in range(250)]
OTHER_CLASSES = ("bored", "pain", "smiling", "calm", "tired", "awe")


def guessed(images, labels=None):
    labels = labels or [EMOTIONS[at % 3] for at in range(len(images))]
    found = names_like_people(pd.Series(images, dtype=str), pd.Series(labels, dtype=str))
    return found and found.people


@pytest.mark.parametrize(
    "images",
    [
        [f"{name}/{name}_{at:04}.jpg" for name in NAMES for at in (1, 2)],
        [f"{name}_{at:04}.jpg" for name in NAMES for at in (1, 2)],
        [f"i{who:03}{light}a-mn.jpg" for who in range(9) for light in "qrs"],
        [f"{each[0]}_front/{who:03}_{each[1]}.jpg" for each in ("n3", "s8") for who in range(9)],
        [f"test/{name}/{at}.png" for name in NAMES for at in (1, 2)],
        [f"n{who:06}/{at:04}_01.jpg" for who in range(9) for at in (1, 2, 3)],
    ],
    ids=lambda images: images[0],
)
def test_names_that_repeat_as_people_do_are_noticed(images):
    assert guessed(images) == 9


@pytest.mark.parametrize(
    "images",
    [
        [f"img/{at:06}.jpg" for at in range(300)],
        [f"IMG_{at:04}.JPG" for at in range(300)],
        [f"test_{at:04}_aligned.jpg" for at in range(300)],
        [f"{at // 20:05}/{at:05}.png" for at in range(300)],
        [f"batch_{at // 20}/{at}.png" for at in range(300)],
        [f"{digest[:2]}/{digest}.jpg" for digest in DIGESTS],
        [f"{digest[:8]}.jpg" for digest in DIGESTS],
        [f"{uuid.UUID(digest)}.jpg" for digest in DIGESTS],
        [f"IMG_202401{at % 28:02}_{at:06}.jpg" for at in range(300)],
        [f"{name}/{name}_{at}.jpg" for name in EMOTIONS for at in range(20)],
        [f"{name}/{at:03}_crop.jpg" for name in EMOTIONS for at in range(20)],
        [f"{name}/{name}_0001.jpg" for name in NAMES],
        [str(at) for at in range(300)],
    ],
    ids=lambda images: images[-1],
)
def test_serial_numbers_hashes_and_folders_of_other_things_are_not(images):
    assert guessed(images) is None


@pytest.mark.parametrize("form", ["{0}/{1}.jpg", "{0}/{0}_{1}.jpg"])
def test_folders_that_go_with_the_label_are_classes_whatever_their_names(form):
    labels, numbers = zip(*product(OTHER_CLASSES, range(20)), strict=True)
    assert guessed(list(map(form.format, labels, numbers)), labels) is None


@pytest.fixture
def table():
    faces = counted_faces(Light=happy(30, 40), Dark=happy(20, 40))
    return faces.assign(image=[f"{at // 2:03}_{at % 2:02}.jpg" for at in range(80)])


def test_without_subjects_the_verdict_says_so_and_how_to_supply_them(table, tmp_path, trustskin):
    table.to_csv(tmp_path / "faces.csv", index=False)
    trustskin("import", tmp_path / "faces.csv", "-o", tmp_path / "study")
    text = trustskin("audit", tmp_path / "study").out
    assert "\nPhotos were taken as independent" in text.partition("== Verdicts ==")[0]
    assert "suggest only 40 people" in text and "'NUMBER_a.jpg' and 'NUMBER_b.jpg'" in text
    table.assign(subject=table.image.str[:3])[["image", "subject"]].to_csv(
        tmp_path / "people.csv", index=False
    )
    assert "`trustskin labels`" in text
    trustskin("labels", tmp_path / "study", tmp_path / "people.csv")
    text = trustskin("audit", tmp_path / "study").out
    assert "independent" not in text and "80 faces of 40 people" in text


def test_photos_with_no_subject_are_not_counted_as_people(table):
    result = audited(table.assign(subject=[*"aabb" * 10, *"cc", *[None] * 38]), draws=39)
    plain = result.to_dict()
    assert plain["subjects"] == {"people": 3, "without_subject": 38, "people_by_names": 19}
    dark = plain["methods"]["hl"]["groups"]["Dark"]
    assert (dark["n"], dark["people"], dark["without_subject"]) == (40, 1, 38)
    assert [row[-1] for row in group_table(method_figures(result, "ita")).rows] == [2, 0, 1]
    assert "3 known people, and 38 faces with no subject" in model_sentence(result)
    assert "42 images show 3 people" in methods_paragraph(result)
    assert "38 photos with no subject" in independence(result.cohort)
    assert any("few people in Light (2) that" in note for note in caveats(result))
