import numpy as np
from matplotlib.path import Path

from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.regions import inside, override_outline
from trustskin_core.tone.rules import BROWN, Rules


def test_a_lasso_that_crosses_itself_holds_what_matplotlib_says():
    random = np.random.default_rng(0)
    colours = Colours.from_lab(random.uniform((20, 2, 2), (80, 20, 25), (2000, 3)))
    polygon = random.uniform(15, 85, (9, 2))
    expected = Path(polygon).contains_points(np.column_stack([colours.hue, colours.lightness]))
    assert 100 < expected.sum() < 1900
    assert (inside(polygon.tolist(), colours) == expected).all()


def test_the_overrides_outline_hugs_the_colours_that_it_catches():
    colours = Colours.from_rgb(
        np.random.default_rng(0).uniform((100, 60, 40), (130, 110, 85), (1_000_000, 3))
    )
    caught = colours[assign_groups(colours, Rules()).override == 0]
    outline = np.array(override_outline(BROWN, Rules()))
    points = np.column_stack([caught.hue, caught.lightness])
    assert np.abs(outline.min(axis=0) - points.min(axis=0)).max() < 1
    assert np.abs(outline.max(axis=0) - points.max(axis=0)).max() < 1
    assert inside(outline.tolist(), caught).mean() > 0.9
