import itertools
import math

import numpy as np
import pytest

from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import Rules

NUDGE = 1e-6
CAUGHT = (115, 90, 80)
OPEN = Rules().set(
    *(f"override.brown.{channel}=0,255" for channel in "rgb"),
    "override.brown.hue=0,360",
    "override.brown.descending=false",
    "override.brown.max_r_minus_g=256",
    "override.brown.max_g_minus_b=256",
    "plausible.enabled=false",
)


def group(method, colours, rules=None):
    return assign_groups(colours, rules or Rules()).methods[method].labels()[0]


def polar(lightness, hue, chroma):
    angle = math.radians(hue)
    return Colours.from_lab([lightness, chroma * math.cos(angle), chroma * math.sin(angle)])


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(30, ["Dark", "Medium", "Medium"]), (55, ["Medium", "Medium", "Light"])],
)
def test_ita_just_under_on_and_just_over_each_threshold(threshold, expected):
    angles = np.radians([threshold - NUDGE, threshold, threshold + NUDGE])
    assert [
        group("ita", Colours.from_lab([50 + 17 * t, 10, 17])) for t in np.tan(angles)
    ] == expected


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(37, ["Dark", "Medium", "Medium"]), (67, ["Medium", "Medium", "Light"])],
)
def test_lightness_just_under_on_and_just_over_each_threshold(threshold, expected):
    found = [group("hl", polar(threshold + step, 60, 20)) for step in (-NUDGE, 0, NUDGE)]
    assert found == expected


@pytest.mark.parametrize(
    ("colour", "expected"),
    [
        (lambda step: polar(55, 0 + step, 20), [False, True, True]),
        (lambda step: polar(55, 100 + step, 20), [True, True, False]),
        (lambda step: polar(55, 60, 2 + step), [False, True, True]),
    ],
)
def test_plausibility_just_under_on_and_just_over_each_bound(colour, expected):
    assert [group("hl", colour(step)) != "Implausible" for step in (-NUDGE, 0, NUDGE)] == expected


@pytest.mark.parametrize(
    ("setting", "colour", "expected"),
    [
        ("r=100,170", lambda d: Colours.from_rgb([100 + d, 9, 9]), [0, 1, 1]),
        ("r=100,170", lambda d: Colours.from_rgb([170 + d, 9, 9]), [1, 1, 0]),
        ("g=60,110", lambda d: Colours.from_rgb([9, 60 + d, 9]), [0, 1, 1]),
        ("g=60,110", lambda d: Colours.from_rgb([9, 110 + d, 9]), [1, 1, 0]),
        ("b=40,85", lambda d: Colours.from_rgb([9, 9, 40 + d]), [0, 1, 1]),
        ("b=40,85", lambda d: Colours.from_rgb([9, 9, 85 + d]), [1, 1, 0]),
        ("max_r_minus_g=30", lambda d: Colours.from_rgb([120.1 + d, 90.1, 9]), [1, 0, 0]),
        ("max_g_minus_b=25", lambda d: Colours.from_rgb([9, 95.1 + d, 70.1]), [1, 0, 0]),
        ("descending=true", lambda d: Colours.from_rgb([90 + d, 90, 9]), [0, 0, 1]),
        ("descending=true", lambda d: Colours.from_rgb([200, 90 + d, 90]), [0, 0, 1]),
        ("hue=20,50", lambda d: polar(45, 20 + d, 15), [0, 1, 1]),
        ("hue=20,50", lambda d: polar(45, 50 + d, 15), [1, 1, 0]),
    ],
)
def test_override_just_under_on_and_just_over_each_bound(setting, colour, expected):
    rules = OPEN.set(f"override.brown.{setting}")
    assert [assign_groups(colour(d), rules).caught["brown"] for d in (-NUDGE, 0, NUDGE)] == expected


def test_the_published_override_catches_1933_integer_colours_none_redder_than_126():
    rgb = np.array(list(itertools.product(range(95, 176), range(55, 116), range(35, 91))))
    groups = assign_groups(Colours.from_rgb(rgb), Rules())
    assert groups.caught == {"brown": 1933}
    assert rgb[groups.override == 0, 0].max() == 126


def test_implausible_comes_first_then_the_override_then_lightness():
    colour = Colours.from_rgb(CAUGHT)
    assert group("hl", colour, Rules().set("plausible.min_chroma=30")) == "Implausible"
    assert group("hl", colour) == "Dark"
    assert group("hl", colour, Rules().set("override.brown.enabled=false")) == "Medium"


def test_pale_skin_in_blue_light_is_dark_only_by_the_papers_formula():
    colour = Colours.from_lab([78, 6, -3])
    assert group("ita", colour) == "Implausible"
    assert group("ita", colour, Rules.paper()) == "Light"
    assert group("ita", colour, Rules.paper().set("ita.formula=arctan")) == "Dark"
