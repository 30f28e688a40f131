"""A change of exposure or colour temperature, as a camera with a fixed white balance sees it."""

from typing import NamedTuple

import numpy as np

from trustskin_core.tone.colour import LINEAR_TO_XYZ, linear_to_srgb, srgb_to_linear

D65_KELVIN = 6504.0


class Light(NamedTuple):
    """Stops of exposure, and the colour temperature of CIE daylight (4,000 to 25,000 K)."""

    exposure_ev: float = 0.0
    kelvin: float = D65_KELVIN

    @property
    def name(self) -> str:
        """
        >>> Light(-0.5).name, Light(0, 4000).name, Light().name
        ('−0.5 EV', '4000 K', 'reference')
        """
        parts = [f"{self.exposure_ev:+g} EV".replace("-", "−")] if self.exposure_ev else []
        parts += [f"{self.kelvin:g} K"] if self.kelvin != D65_KELVIN else []
        return ", ".join(parts) or "reference"

    def gains(self) -> np.ndarray:
        """The factor on each linear sRGB channel. Colour temperature keeps white's luminance."""
        tint = _daylight(self.kelvin) / _daylight(D65_KELVIN)
        return 2**self.exposure_ev * tint / (LINEAR_TO_XYZ[1] @ tint)

    def levels(self) -> np.ndarray:
        """What each 8-bit level of each channel becomes under this light (3 by 256)."""
        light = self.gains()[:, None] * srgb_to_linear(np.arange(256))
        return linear_to_srgb(light).round().astype(np.uint8)


REFERENCE_LIGHT = Light()
CHANGED_LIGHTS = (
    *(Light(exposure_ev=stops) for stops in (-1, -0.5, 0.5, 1)),
    *(Light(kelvin=kelvin) for kelvin in (4000, 5000, 8000, 10000)),
)


def _daylight(kelvin: float) -> np.ndarray:
    """Linear sRGB on the CIE daylight locus."""
    warm, cool = (-4.6070, 2.9678, 0.09911, 0.244063), (-2.0064, 1.9018, 0.24748, 0.237040)
    x = np.polyval(warm if kelvin <= 7000 else cool, 1000 / kelvin)
    y = np.polyval((-3.0, 2.87, -0.275), x)
    return np.linalg.solve(LINEAR_TO_XYZ, np.array([x, y, 1 - x - y]) / y)
