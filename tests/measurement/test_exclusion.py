"""The warning about uneven exclusion, and the words for one face's groups."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, hypergeom

import trustskin_core as ts
from trustskin_core.questions.measurement.close_up import reasons
from trustskin_core.questions.measurement.exclusion import _chance, count_exclusion
from trustskin_core.tone.colour import Colours


def exclusion(lost, **columns):
    table = pd.DataFrame({"hex": "#a07e56", "status": np.where(lost, "no_face", "ok"), **columns})
    return count_exclusion(ts.Study.from_table(table), np.arange(len(table)))


@pytest.mark.parametrize("lost", [2, 4, 5, 9])
def test_the_warning_follows_fishers_test(lost):
    found = exclusion(
        [*(np.arange(20) < lost), *(np.arange(100) < 5)], site=["a"] * 20 + ["b"] * 100
    )
    chance = fisher_exact([[lost, 20 - lost], [5, 95]], alternative="greater").pvalue
    assert [each.group for each in found.uneven] == (["a"] if chance < 0.05 / 2 else [])
    assert found.counts["site"].loc["a", ["ok", "no_face"]].tolist() == [20 - lost, lost]


def test_an_attribute_with_many_numbers_is_counted_in_bands():
    (uneven,) = exclusion(np.arange(1, 101) > 90, age=np.arange(1, 101)).uneven
    assert str(uneven) == (
        "50.0% of the images whose age is '81 to 100' were left out (10 of 20), against 0.0% of "
        "the others."
    )


@pytest.mark.parametrize(
    ("colour", "group", "words"),
    [
        (Colours.from_rgb([110, 85, 75]), "Dark", "brown override catches it"),
        (Colours.from_rgb([140, 100, 85]), "Medium", "R − G of 40.0 is not below 30"),
        (Colours.from_lab([67.02, 10, 15]), "Light", "L* of 67.02 is above 67"),
        (Colours.from_lab([30, 1, 1]), "Implausible", "chroma of 1.4 is below 2"),
        (Colours.from_lab([50, 0, -20]), "Implausible", "hue of 270.0° is outside 0° to 100°"),
    ],
)
def test_the_reason_names_the_rule_that_decided(colour, group, words):
    _, by_hl, *scales = reasons(colour, ts.Rules().set("scale.monk=true"))
    assert by_hl.group == group and words in by_hl.why
    assert "swatch" in scales[0].why


@pytest.mark.parametrize(
    "counts", [(6, 6, 7, 13), (14, 477, 14, 1374), (900, 40_000, 9000, 450_000)]
)
def test_the_chance_of_so_many_being_lost_is_fishers(counts):
    lost, images, all_lost, all_images = counts
    expected = hypergeom.sf(lost - 1, all_images, all_lost, images)
    assert _chance(*counts) == pytest.approx(expected, rel=1e-6)
