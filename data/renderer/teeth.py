"""Paint teeth and gums onto the plain arches of the base mesh."""

import numpy as np
from scipy.ndimage import gaussian_filter

from data.renderer.arrays import Array, bell, mix, ramp

_ENAMEL = np.array([0.78, 0.71, 0.61])
_GUM = np.array([0.36, 0.11, 0.11])
_UPPER_GAPS = np.array([0, 0.078, 0.14, 0.195, 0.235, 0.268])
_LOWER_GAPS = np.array([0, 0.052, 0.106, 0.162, 0.21, 0.25])


def paint_teeth(rest: Array, *, upper: bool) -> Array:
    """Albedo at each rest position of an arch."""
    x, y, z = rest.T
    to_gap = np.abs(np.abs(x)[:, None] - (_UPPER_GAPS if upper else _LOWER_GAPS)).min(axis=1)
    from_bite = np.abs(y - (6.605 + 0.21 * (1.47 - z)))
    enamel = _ENAMEL * (1 - 0.3 * bell(to_gap, 0.007))[:, None]
    albedo = mix(enamel, _GUM, ramp(0.15, 0.17, from_bite + 0.025 * bell(to_gap, 0.015)))
    return np.asarray(albedo * (0.3 + 0.7 * ramp(1.05, 1.42, z))[:, None] * (1 if upper else 0.65))


def shade_mouth(image: Array, opening: Array) -> None:
    """Darken what shows between the lips where the gap is too narrow for the shadow maps."""
    width = gaussian_filter(opening.astype(np.float32), 2.2)[opening]
    image[opening] *= (0.03 + 0.97 * ramp(0.33, 0.8, width))[:, None]
