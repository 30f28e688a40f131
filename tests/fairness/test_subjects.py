"""People as well as faces."""

import hashlib
import uuid
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.fairness.faces import audited, caveats, counted_faces, happy
from trustskin_core.cohorts.repeats.names import sets_by_name
from trustskin_core.questions.gaps.caveats import independence
from trustskin_core.questions.gaps.figures import method_figures, model_sentence
from trustskin_core.questions.gaps.tables import group_table
from trustskin_core.report.prose import methods_paragraph
from trustskin_core.study.study import Codes
from trustskin_core.tables.names import EMOTIONS

NAMES = [f"{first}_{last}" for first, last in product(("Ada", "Bo", "Cy"), ("Li", "Okafor", "Roy"))]
DIGESTS = [hashlib.md5(bytes([at])).hexdigest() for at in range(250)]
OTHER_CLASSES = ("bored", "pain", "smiling", "calm", "tired", "awe")


def guessed(images, labels=None):
    labels = labels or [EMOTIONS[at % 3] for at in range(len(images))]
    sets = sets_by_name(pd.Series(images, dtype=str), Codes.of(pd.Series(labels, dtype=str)))
    return int(sets.max() + 1 + np.sum(sets < 0)) if len(sets) else None


@pytest.mark.parametrize(
    "images",
    [
        [f"{name}/{name}_{at:04}.jpg" for name in NAMES for at in (1, 2)],
        [f"{name}_{at:04}.jpg" for name in NAMES for at in (1, 2)],
        [f"i{who:03}{light}a-mn.jpg" for who in range(9) for light in "qrs"],
        [f"{each[0]}_front/{who:03}_{each[1]}.jpg" for each in ("n3", "s8") for who in range(9)],
        [f"test/{name}/{at}.png" for name in NAMES for at in (1, 2)],
        [f"n{who:06}/{at:04}_01.jpg" for who in range(9) for at in (1, 2, 3)],
        [f"{name}_{label}.jpg" for name in NAMES for label in EMOTIONS],
        [f"{name}_{label}_{at}.jpg" for name in NAMES for label in EMOTIONS for at in (1, 2)],
    ],
    ids=lambda images: images[0],
)
def test_names_that_repeat_as_people_do_are_noticed(images):
    assert guessed(images) == 9


@pytest.mark.parametrize(
    "form",
    [
        "p{who:03}_{at}.jpg",
        "p{who}_{at}",
        "clip{who:02}_frame{at:04}.jpg",
        "clip{who:02}/{at:04}.jpg",
        "clip{who:02}/frame_{at:04}.jpg",
        "video_{who}_{at:04}.png",
        "frames/{who}/{at:05}.jpg",
        "test/{label}/{who:03}-{at}.jpg",
        "{label}/s{who}/{at}.jpg",
        "S{who:03}/00{take}/S{who:03}_00{take}_{at:08}.png",
        "S{who:03}_00{take}_{at:08}.png",
        "day{take}_p{who}_{at}.jpg",
        "{digest}_{at:04}.jpg",
        "Rafd{take}45_{who:02}_{label}_frontal.jpg",
        "angle_{batch}/{who:03}_{at:02}.jpg",
        "batch_{batch}/p{who}_{at}.jpg",
    ],
)
def test_people_and_clips_are_found_at_the_coarsest_level_that_repeats(form):
    images = [
        form.format(
            who=who,
            at=at,
            take=at % 6 * form.startswith(("S", "R")),
            label=EMOTIONS[at % 3],
            digest=DIGESTS[who],
            batch=who // 5 if form.startswith("batch") else at,
        )
        for who, at in product(range(100), range(12))
    ]
    assert guessed(images) == 100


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
        [f"file{at:04}.jpg" for at in range(300)],
        [f"img_{at}.jpg" for at in range(300)],
        [f"row-{at}" for at in range(300)],
        [f"{split}_{at:04}_aligned.jpg" for split in ("train", "test") for at in range(200)],
        [f"{split}_set/images/{at}.jpg" for split in ("train", "val") for at in range(200)],
        [f"{at // 10}/{digest}.jpg" for at, digest in enumerate(DIGESTS)],
        [f"test/{name}/PrivateTest_{at * 7919}.jpg" for name in EMOTIONS for at in range(30)],
        [f"{name}/{kind}{at:07}.jpg" for name in EMOTIONS for kind in "xy" for at in range(20)],
        [f"{at % 60}_{at % 2}_{at % 5}_20170116174{at:06}.jpg" for at in range(300)],
        [f"monk_{step}/{at}.jpg" for step in range(1, 11) for at in range(30)],
        [f"{step}/{at}.jpg" for step in range(1, 11) for at in range(30)],
        [f"{a}_{b}_{at}.jpg" for a in ("light", "dark") for b in EMOTIONS for at in range(9)],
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


def test_the_answer_says_that_it_resampled_by_names_until_subjects_are_given(
    table, tmp_path, trustskin
):
    table.to_csv(tmp_path / "faces.csv", index=False)
    trustskin("import", tmp_path / "faces.csv", "-o", tmp_path / "study")
    for _ in ("computed", "stored"):
        text = " ".join(trustskin("audit", tmp_path / "study").out.split())
        assert "Going by file names, they were resampled as 40 people or clips." in text
        assert "`trustskin labels`" in text and "independent" not in text
    table.assign(subject=table.image.str[:3])[["image", "subject"]].to_csv(
        tmp_path / "people.csv", index=False
    )
    trustskin("labels", tmp_path / "study", tmp_path / "people.csv")
    text = " ".join(trustskin("audit", tmp_path / "study").out.split())
    assert "Going by" not in text and "80 faces of 40 people" in text


def test_people_by_names_give_the_intervals_of_subjects_and_nothing_about_the_tone(table):
    named, inferred = (audited(each) for each in (table.assign(subject=table.image.str[:3]), table))
    assert inferred.methods["hl"].uncertainty.gaps == named.methods["hl"].uncertainty.gaps
    plain = inferred.to_dict()
    assert plain["by_person"] and plain["tone_reliability"]["icc"] is None
    assert (plain["tone"], plain["answer"]["about"]) == ("photo", "photos")
    assert "80 photos with no subject were resampled as 40 people" in methods_paragraph(inferred)


def test_a_subject_for_each_photo_overrides_the_names(table):
    assert audited(table.assign(subject=range(80))).cohort.people is None


def test_photos_with_no_subject_are_not_counted_as_people(table):
    result = audited(table.assign(subject=[*"aabb" * 10, *"cc", *[None] * 38]), draws=39)
    plain = result.to_dict()
    assert plain["subjects"] == {
        "people": 3,
        "without_subject": 38,
        "people_by_names": 19,
        "inferred": {"faces": 38, "sets": 19, "signs": ["names"]},
    }
    assert result.cohort.people.max() + 1 == 3 + 19
    dark = plain["methods"]["hl"]["groups"]["Dark"]
    assert (dark["n"], dark["people"], dark["without_subject"]) == (40, 1, 38)
    assert [row[-1] for row in group_table(method_figures(result, "ita")).rows] == [2, 0, 1, 0]
    assert "3 known people, and 38 faces with no subject" in model_sentence(result)
    assert "42 images show 3 people" in methods_paragraph(result)
    assert "38 photos with no subject" in independence(result.cohort)
    assert any("few people in Light (2) that" in note for note in caveats(result))
