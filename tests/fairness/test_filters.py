"""`--where`, and numbers in `--by`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trustskin_core as ts
from tests.fairness.faces import audited, random_faces
from trustskin_core.cohorts.attributes import banded
from trustskin_core.errors import InputError


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    return random_faces().assign(
        yaw=np.where(rng.random(600) < 0.1, np.nan, rng.integers(-50, 50, 600)),
        site=rng.choice(["North", "South", "a, b", None], 600),
    )


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("yaw<20", "yaw < 20"),
        ("|Yaw| <= 20", "-20 <= yaw <= 20"),
        ("abs(yaw)≥20", "yaw <= -20 or yaw >= 20"),
        ("-5 < yaw <= 7,5", "-5 < yaw <= 7.5"),
        ("yaw=3.0,4", "yaw in (3, 4)"),
        ("yaw!=3", "yaw < 3 or yaw > 3"),
        ("site==north,South", "site in ('North', 'South')"),
        ("site=a, b", "site == 'a, b'"),
        (["site!=North", "yaw>0"], "site in ('South', 'a, b') and yaw > 0"),
    ],
)
def test_a_filter_gives_the_audit_of_those_rows_alone(table, where, query):
    result, rows = audited(table, where=where), table.query(query)
    assert np.array_equal(result.methods["hl"].cube, audited(rows).methods["hl"].cube)
    assert result.cohort.funnel.filtered_out == len(table) - len(rows)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("yaw", "quotes"),
        ("yav<3", "yaw"),
        ("yaw<left", "must be a number"),
        ("site<3", "does not hold numbers"),
        ("site=East", "North"),
        ("yaw>99", "No measured face"),
        ("pitch<5", "No face of this study has pitch"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(table, where, cause):
    with pytest.raises(InputError, match=cause):
        audited(table, where=where)


def test_a_filter_that_falls_on_one_tone_or_one_side_is_a_warning(table):
    turned = table.assign(yaw=np.where(table["lab_l"] < 37, [40, 0, -40] * 200, 0))
    said = [each.text for each in audited(turned, where="yaw<20").warnings if each.level == 1]
    assert any("0% of Light" in text and "unfiltered" in text for text in said)
    assert any("|yaw|<20" in text for text in said)


def test_a_filter_on_a_signal_does_not_hide_the_unmeasured():
    study = ts.Study.open("demo")
    lost = study.faces.index % 10 == 0
    study = study.with_columns(
        status=study.faces["status"].mask(lost, "no_face"),
        skin_share=study.faces["skin_share"].mask(lost),
    )
    every, some = (ts.audit(study, where=each).cohort.funnel for each in ((), "skin_share>0.9"))
    assert some.measured < every.measured
    assert some.excluded["no_face"] == every.excluded["no_face"] > 0


def test_signals_and_statuses_are_named_in_words():
    result = ts.audit("demo", by=["skin_share", "hl+colour_cast:5"], where="skin_share>=0.5")
    titles = [result.methods[name].grouping.title for name in result.by]
    assert titles == ["skin share", "H*-L* × colour cast"]
    assert result.about["Where"] == "skin share ≥ 0.5"
    assert "no face found: " in result.about["Study"]


def test_numbers_are_banded_alone_crossed_and_at_given_cuts(table):
    result = audited(table, by=["yaw", "hl+|YAW|:20", "yaw: -10, 10"])
    assert result.by == ("yaw", "hl+|yaw|:20", "yaw:-10,10")
    thirds = list(result.methods["yaw"].grouping.sizes.values())
    assert thirds[3] == table["yaw"].isna().sum()
    assert np.ptp(thirds[:3]) < 20
    middle = result.methods["yaw:-10,10"].grouping.sizes["-10 to 10"]
    assert middle == len(table.query("-10 < yaw <= 10"))
    assert "Dark & over 20" in result.methods["hl+|yaw|:20"].grouping.names


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.integers(-3000, 3000), min_size=2, max_size=30), st.sampled_from([1, 7, 1e4]))
def test_a_bands_name_says_who_is_in_it(whole, unit):
    values = np.array(whole) / unit
    grouping = banded("x", values)
    assert all(grouping.sizes.values())
    if len(grouping.names) > 1:
        cuts = [float(name.split()[-1]) for name in grouping.names[:-1]]
        assert np.array_equal(pd.cut(values, [-np.inf, *cuts, np.inf]).codes, grouping.codes)
