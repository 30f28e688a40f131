import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustskin_core import InputError, Rules

PAPER = """
format = 1
ita = { light = 55, dark = 30, formula = "atan2" }
hl = { light = 67, dark = 37 }
plausible = { hue = [0, 100], min_chroma = 2 }

[override.brown]
enabled = true
group = "Dark"
r = [100, 170]
g = [60, 110]
b = [40, 85]
descending = true
max_r_minus_g = 30
max_g_minus_b = 25
hue = [20, 50]
"""


def loaded(folder, text):
    (folder / "rules.toml").write_text(text, encoding="utf-8")
    return Rules.load(folder / "rules.toml")


def test_the_defaults_are_the_papers_values_but_for_the_tone_and_implausible_colours(tmp_path):
    assert loaded(tmp_path, PAPER) == Rules.paper() == Rules.load("paper")
    assert Rules.paper().changes() == ["tone=photo", "ita.plausible=false"]


def test_a_file_gives_only_what_it_changes(tmp_path):
    rules = loaded(tmp_path, "[hl]\ndark = 40.5\n[override.brown]\nr = [90, 170]")
    assert rules == Rules.paper().set("hl.dark=40.5", "override.brown.r=90,170") != Rules.paper()


def test_settings_apply_together_so_both_thresholds_can_pass_each_other():
    assert Rules().set("hl.dark=70", "hl.light=80").hl.dark == 70


@given(st.lists(st.floats(0, 100), min_size=2, max_size=2).map(sorted), st.booleans())
def test_rules_survive_a_file_and_a_list_of_settings(tmp_path_factory, pair, enabled):
    changes = {"hl": {"dark": pair[0], "light": pair[1]}}
    rules = Rules().update(changes | {"override": {"brown": {"hue": pair, "enabled": enabled}}})
    assert loaded(tmp_path_factory.mktemp("rules"), rules.to_toml()) == rules
    assert Rules().set(*rules.changes()) == rules


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("hl.dark=70", r"crossed: hl.dark \(70\) is above hl.light \(67\)"),
        ("ita.light=10", "crossed"),
        ("override.brown.r=170,100", "crossed"),
        ("hl.drak=40", "Did you mean 'hl.dark'"),
        ("hl.dark=low", "must be one number"),
        ("hl.dark=37,5", "must be one number"),
        ("hl.dark=nan", "must be one number"),
        ("hl.light=255", "between 0 and 100"),
        ("hl=40", "several values"),
        ("hl.dark", "looks like hl.dark=40"),
        ("override.brwn.r=1,2", "no override 'brwn'"),
        ("override.brown.enabled=maybe", "true or false"),
        ("format=2", "Upgrade"),
    ],
)
def test_a_bad_setting_names_its_cause(setting, words):
    with pytest.raises(InputError, match=words):
        Rules().set(setting)
