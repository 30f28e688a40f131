"""What the sets hold, checked without rendering."""

import csv
import math
from collections import Counter
from functools import cache

import pytest
from scipy.stats import kruskal, spearmanr

from data.renderer import LABELS, plan_set
from data.renderer.sets import labels_csv
from data.renderer.shot import Shot

COLUMNS = "image,label,subject,split,ref_l,ref_a,ref_b,light,exposure_ev,kelvin,strength"


@cache
def shots(name: str) -> list[Shot]:
    return plan_set(name)


def rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(labels_csv(name, shots(name)).splitlines()))


def lightness_group(row: dict[str, str]) -> str:
    lightness = float(row["ref_l"])
    return "dark" if lightness < 37 else "light" if lightness > 67 else "medium"


def test_the_seed_decides_the_plan() -> None:
    assert plan_set("test", seed=0) == shots("test")
    assert plan_set("test", seed=1) != shots("test")


def test_an_unknown_set_is_refused_with_the_choices() -> None:
    with pytest.raises(ValueError, match="test, train, lighting"):
        plan_set("validation")


@pytest.mark.parametrize(
    ("name", "extra"), [("test", ""), ("lighting", ""), ("train", ",in_skewed,in_balanced")]
)
def test_each_image_has_one_row_with_the_documented_columns(name: str, extra: str) -> None:
    table = rows(name)
    assert ",".join(table[0]) == COLUMNS + extra
    assert len({row["image"] for row in table}) == len(table)


def test_the_test_set_balances_classes_and_fills_every_tone_group() -> None:
    faces = [row for row in rows("test") if row["ref_l"]]
    assert Counter(row["label"] for row in faces) == dict.fromkeys(LABELS, 170)
    assert len(rows("test")) - len(faces) == 8 + 6
    assert min(Counter(map(lightness_group, faces)).values()) >= 200
    ita = [math.degrees(math.atan2(float(r["ref_l"]) - 50, float(r["ref_b"]))) for r in faces]
    assert min(Counter((angle >= 30) + (angle > 55) for angle in ita).values()) >= 200
    assert sum(row["light"] == "even" for row in faces) / 1360 == pytest.approx(1 / 3, abs=0.03)


@pytest.mark.parametrize(("column", "dark_share"), [("in_skewed", 0.02), ("in_balanced", 1 / 3)])
def test_training_sets_differ_in_tone_but_not_in_size(column: str, dark_share: float) -> None:
    chosen = [row for row in rows("train") if row[column] == "1"]
    assert Counter(row["label"] for row in chosen) == dict.fromkeys(LABELS, 252)
    dark = Counter(map(lightness_group, chosen))["dark"]
    assert dark / len(chosen) == pytest.approx(dark_share, abs=0.001)


def test_nobody_is_in_both_training_and_test() -> None:
    test, train = ({s.portrait.person for s in shots(n) if s.portrait} for n in ("test", "train"))
    assert not test & train


def test_only_the_light_changes_within_a_lighting_series() -> None:
    series = Counter((s.subject, s.portrait, s.backdrop_seed) for s in shots("lighting"))
    assert list(series.values()) == [9] * 48
    known = {(s.subject, s.portrait.person, s.portrait.tone) for s in shots("test") if s.portrait}
    assert all(face and (subject, face.person, face.tone) in known for subject, face, _ in series)


@pytest.mark.parametrize("name", ["test", "train"])
def test_nothing_else_about_a_photo_predicts_its_skin_colour(name: str) -> None:
    first = list({s.subject: (s, s.portrait) for s in shots(name) if s.portrait}.values())
    lightness = [face.tone[0] for _, face in first]
    amounts = [
        (f.person.seed, f.person.age, f.person.masculinity, f.expression.strength, s.backdrop_seed)
        for s, f in first
    ]
    for values in zip(*amounts, strict=True):
        assert spearmanr(lightness, values).pvalue > 0.001
    kinds = [
        (f.person.hair_style, f.person.hair_colour, f.person.eye_colour, f.person.clothes, s.label)
        for s, f in first
    ]
    for names in zip(*kinds, strict=True):
        pairs = list(zip(names, lightness, strict=True))
        groups = [[value for kind, value in pairs if kind == each] for each in set(names)]
        assert kruskal(*groups).pvalue > 0.001
