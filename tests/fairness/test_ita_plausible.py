"""Colours that no skin has, under ITA."""

import numpy as np
import pandas as pd
import pytest

from tests.fairness.faces import audited, counted_faces, happy, random_faces
from trustskin_core import InputError, Rules
from trustskin_core.questions.thresholds.smooth import smooth_curves
from trustskin_core.report.audit import Audit
from trustskin_core.report.prose import methods_paragraph


@pytest.fixture(scope="module")
def table():
    """Half of Light is in blue light, at an ITA of 153°, and the model misses all of those."""
    blue = counted_faces(Light=happy(0, 20)).assign(lab_l=60.0, lab_b=-20.0)
    return pd.concat([counted_faces(Light=happy(20, 20), Dark=happy(30, 30)), blue])


def test_by_the_papers_rules_ita_keeps_them_and_says_where(table):
    result = audited(table, rules="paper", draws=39)
    plain = result.to_dict()
    groups = plain["methods"]["ita"]["groups"]
    found = {name: (each["faces"], each["implausible"]) for name, each in groups.items()}
    assert found == {"Light": (40, 20), "Medium": (0, 0), "Dark": (30, 0)}
    assert plain["methods"]["ita"]["gaps"]["accuracy"]["value"] == 0.5
    (note,) = (each for each in plain["notes"] if "implausible for skin" in each)
    assert "20 of 40 in Light" in note and "ita.plausible=true" in note
    assert "kept under ITA (20 Light)" in methods_paragraph(result)


def test_by_default_they_are_set_aside_under_ita_and_the_scales_that_cut_on_it(table):
    plain = audited(table, rules=Rules().set("scale.groh=true"), draws=39).to_dict()
    for method in (plain["methods"][name] for name in ("ita", "groh")):
        assert method["groups"]["Implausible"]["faces"] == 20
        assert method["gaps"]["accuracy"]["value"] == 0 and not method["exploratory"]
    assert plain["funnel"]["grouped"]["ita"] == 50
    assert not any("implausible for skin" in each for each in plain["notes"])


def test_the_rule_is_a_switch_that_a_file_keeps(tmp_path):
    (tmp_path / "rules.toml").write_text(Rules().set("ita.plausible=false").to_toml())
    assert Rules.load(tmp_path / "rules.toml").changes() == ["ita.plausible=false"]
    with pytest.raises(InputError, match="true or false"):
        Rules().set("ita.plausible=3")


def test_curves_equal_those_of_a_table_without_such_faces():
    table = random_faces()
    before = audited(table, draws=39)
    before.thresholds("ita")
    result = Audit.of(before.cohort, Rules(), draws=39)
    skin = (table.lab_b >= 0) & (np.hypot(table.lab_a, table.lab_b) >= 2)
    assert not skin.all()
    clean = audited(table[skin], draws=39)
    curves = [each.thresholds("ita").curve("light").gaps["f1"] for each in (result, clean)]
    np.testing.assert_allclose(*curves)
    np.testing.assert_allclose(*(smooth_curves(x, "ita").accuracy.value for x in (result, clean)))
