import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.color import deltaE_cie76, rgb2lab

from trustskin_core import InputError, Rules
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import BROWN, Override
from trustskin_core.tone.scales import PRESETS, Scale

MONK = "f6ede4 f3e7db f7ead0 eadaba d7bd96 a07e56 825c43 604134 3a312a 292420"
OWN = ("scale.own.measure=lightness", "scale.own.cuts=50", "scale.own.groups=1,no")


def grouping(name, colours):
    return assign_groups(colours, Rules().set(f"scale.{name}=true")).methods[name]


@pytest.mark.parametrize(
    ("name", "cuts"),
    [
        ("del_bino", [55, 41, 28, 10, -30]),
        ("kinyanjui", [55, 48, 41, 34.5, 28, 19, 10]),
        ("groh", [40, 23, 12, 0, -25]),
    ],
)
def test_an_ita_scale_changes_group_at_its_cuts_which_belong_to_the_darker_band(name, cuts):
    angles = np.radians(np.add.outer(cuts, [0.01, 0]).ravel())
    lab = np.column_stack([50 + 20 * np.sin(angles), np.full(len(angles), 9), 20 * np.cos(angles)])
    expected = [code for band in range(len(cuts)) for code in (band, band + 1)]
    assert grouping(name, Colours.from_lab(lab)).codes.tolist() == expected


def test_thongs_quadrants_cross_lightness_with_hue_and_set_aside_what_has_no_skin_hue():
    lab = [[70, 5, 20], [70, 20, 10], [40, 5, 20], [60, 20, 10], [70, 20, -3]]
    expected = ["Light yellow", "Light red", "Dark yellow", "Dark red", "Implausible"]
    assert grouping("thong", Colours.from_lab(lab)).labels().tolist() == expected


def test_monk_takes_the_nearest_swatch():
    swatches = rgb2lab(np.array([list(bytes.fromhex(each)) for each in MONK.split()]) / 255)
    lab = np.random.default_rng(0).uniform([10, 0, 0], [98, 15, 30], (500, 3))
    expected = np.array([deltaE_cie76(lab, swatch[None]) for swatch in swatches]).argmin(axis=0)
    assert grouping("monk", Colours.from_lab(lab)).codes.tolist() == expected.tolist()


def test_a_file_adds_presets_and_scales_of_its_own_after_the_papers_methods(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text(
        '[scale.monk]\n[scale.own]\nmeasure = "lightness"\ncuts = [50]\ngroups = ["1", "no"]\n'
    )
    rules = Rules.load(path)
    assert rules == Rules.paper().set("scale.monk=true", *OWN)
    methods = assign_groups(Colours.from_lab([[51, 9, 9], [50, 9, 9]]), rules).methods
    assert list(methods) == ["ita", "hl", "monk", "own"]
    assert methods["own"].labels().tolist() == ["1", "no"]
    assert rules.set("scale.monk=false", "scale.own.remove=true") == Rules.paper()


def test_the_first_override_in_the_chosen_order_wins():
    brown, rules = Colours.from_rgb([[110, 85, 78]]), Rules().set("override.all.group=Light")
    for changed, expected in (
        (rules, "Dark"),
        (rules.set("override_order=all"), "Light"),
        (rules.set("override.brown.remove=true"), "Light"),
        (Rules().set("override.brown.remove=true"), "Medium"),
    ):
        assert assign_groups(brown, changed).methods["hl"].labels()[0] == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["scale.mnok=true"], "Did you mean 'monk'"),
        (["scale.own.cuts=5", "scale.own.groups=a,b"], "scale.own.measure"),
        ([*OWN, "scale.own.cuts=30,60"], "highest down"),
        ([*OWN, "scale.own.cuts=60,30"], "3 groups.*names 2"),
        ([*OWN, "scale.own.cuts=160"], "between 0 and 100"),
        ([*OWN, "scale.own.groups=a,a"], "must all differ"),
        ([*OWN, "scale.own.groups=a,Implausible"], "must all differ"),
        ([*OWN, "scale.own.cut=3"], "Did you mean 'scale.own.cuts'"),
        (["scale.hl.measure=ita"], "hide"),
        (["scale.monk.cuts=3"], "no cuts"),
        (["scale.monk.swatches=red,blue"], "sRGB"),
        (["override.brwon.remove=true"], "no override"),
        (["override_order=brwon"], "Did you mean 'brown'"),
        (["override.a,b.group=Dark"], "letters"),
    ],
)
def test_bad_scales_and_orders_are_refused_with_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        Rules().set(*changes)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (["ita.formula=arctan", *(f"scale.{name}=true" for name in PRESETS)], ()),
        (["override.off.group=Dark", "override.off.enabled=false"], ()),
        (["ita.dark=28"], ("ita",)),
        (["override.brown.r=90,170"], ("hl",)),
        (["plausible.min_chroma=5", "scale.thong=true", "scale.groh=true"], ("hl", "thong")),
        (["scale.thong.cuts=61", *OWN], ("thong", "own")),
    ],
)
def test_only_methods_with_unpublished_rules_are_exploratory(changes, expected):
    assert Rules.paper().set(*changes).exploratory_methods() == expected


def test_a_tuned_filter_makes_every_method_that_uses_it_exploratory():
    tuned = Rules().set("plausible.min_chroma=5", "scale.groh=true")
    assert tuned.exploratory_methods() == ("ita", "hl", "groh")


OVERRIDES = [BROWN, Override("brown", r=(1, 2.5)), Override("1", group="Light"), Override("no")]
SCALES = [
    *PRESETS.values(),
    Scale("monk", "hue", (40.5,), ("on", "007")),
    Scale("thong", "swatch", groups=("a b", "c=d"), swatches=("604134", "1e5000")),
    Scale("own", "chroma", (20, 10), ("x", "y", "z")),
]


def some_of(rules):
    return st.lists(st.sampled_from(rules), unique_by=lambda rule: rule.name).map(tuple)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(some_of(OVERRIDES), some_of(SCALES))
def test_any_overrides_and_scales_survive_a_file_and_settings(overrides, scales):
    rules = Rules(overrides=overrides, scales=scales)
    assert Rules().update(tomllib.loads(rules.to_toml())) == rules
    assert Rules().set(*rules.changes()) == rules
