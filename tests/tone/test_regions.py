import numpy as np

from trustskin_core.tone.regions import hue_range


def test_a_few_stray_hues_do_not_widen_the_plot():
    skin = np.linspace(30, 75, 200)
    assert hue_range(np.append(skin, [170, 200, 260])) == hue_range(skin) == (18, 75)


def test_a_crowd_under_blue_light_is_no_stray():
    hues = np.concatenate([np.linspace(30, 75, 200), np.linspace(280, 350, 60)])
    assert hue_range(hues) == (-80, 75)
