"""Colour and exposure, against scikit-image and published values."""

import numpy as np
import pytest
from skimage.color import rgb2lab

from data.renderer.arrays import Triple
from data.renderer.colour import daylight_gain, encode, lab_to_linear
from data.renderer.light import EVEN, Light, place_lamps
from data.renderer.shading import light_surface, reflect


@pytest.mark.parametrize("light", [EVEN, Light(azimuth=40, key_share=0.75)])
@pytest.mark.parametrize("tone", [(22, 10, 11), (50, 15, 21), (80, 8, 12)])
def test_a_matt_card_shows_its_own_colour(tone: Triple, light: Light) -> None:
    lamps = place_lamps(light)
    unshadowed = np.ones((len(lamps.power), 1))
    direct, blocked, _ = light_surface(lamps, np.array([[0, 0, 1]]), unshadowed).T
    pixel = encode(reflect(lab_to_linear(tone), direct, blocked) * light.gain)
    assert rgb2lab(pixel)[0] == pytest.approx(tone, abs=0.7)


def test_one_stop_doubles_the_light() -> None:
    assert Light(exposure_ev=1).gain == pytest.approx([2, 2, 2])


@pytest.mark.parametrize(("kelvin", "xy"), [(5003, (0.3457, 0.3585)), (7504, (0.2990, 0.3149))])
def test_daylight_matches_d50_and_d75_at_unit_luminance(
    kelvin: int, xy: tuple[float, float]
) -> None:
    to_xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    xyz = to_xyz @ daylight_gain(kelvin)
    assert xyz[:2] / xyz.sum() == pytest.approx(xy, abs=0.0005)
    assert xyz[1] == pytest.approx(1, abs=0.001)


def test_light_off_the_daylight_locus_is_refused() -> None:
    with pytest.raises(ValueError, match="4000 to 25000"):
        daylight_gain(2700)
