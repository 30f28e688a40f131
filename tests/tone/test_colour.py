import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

from trustskin_core.tone.colour import hue, ita, lab_to_srgb, srgb_to_lab

colours = st.tuples(*[st.floats(0, 255)] * 3)


def test_lab_agrees_with_scikit_image_over_the_whole_cube():
    rgb = np.array(list(itertools.product([*range(12), *range(15, 256, 5)], repeat=3)), float)
    assert np.abs(srgb_to_lab(rgb) - rgb2lab(rgb / 255)).max() < 0.01


@given(colours)
def test_lab_of_a_fractional_colour_agrees_too_and_converts_back(rgb):
    assert srgb_to_lab(rgb) == pytest.approx(rgb2lab(np.array(rgb) / 255), abs=0.01)
    assert lab_to_srgb(srgb_to_lab(rgb)) == pytest.approx(rgb, abs=1e-3)


def test_shapes_are_kept_and_nan_passes_through():
    assert srgb_to_lab(np.zeros((2, 5, 3))).shape == (2, 5, 3)
    lab = srgb_to_lab([[np.nan] * 3, [200, 150, 120]])
    assert np.isnan(ita(lab)).tolist() == np.isnan(hue(lab)).tolist() == [True, False]


@pytest.mark.parametrize(
    ("lab", "by_atan2", "by_arctan"),
    [
        ((60, 5, 10), 45, 45),
        ((40, 5, 10), -45, -45),
        ((50, 5, 10), 0, 0),
        ((70, 5, 0), 90, 90),
        ((60, 5, -10), 135, -45),
        ((40, 5, -10), -135, 45),
    ],
)
def test_the_ita_formulas_differ_only_for_negative_b(lab, by_atan2, by_arctan):
    assert (ita(lab), ita(lab, "arctan")) == (by_atan2, by_arctan)


@pytest.mark.parametrize(
    ("a", "b", "degrees"), [(1, 0, 0), (1, 1, 45), (-1, 0, 180), (1, -1, 315), (1, -1e-15, 0)]
)
def test_hue_runs_from_0_to_just_under_360(a, b, degrees):
    assert hue([50, a, b]) == degrees
