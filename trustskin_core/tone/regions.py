"""Where hues lie on a plot."""

import numpy as np

# The paper's override and most skin lie here, so this much is always shown.
_USUAL_HUES = (18, 68)


def plotted_hue(hue: np.ndarray) -> np.ndarray:
    """Hues just under 360° are the neighbours of 0°, and would otherwise squash a plot."""
    return np.where(hue > 240, hue - 360, hue)


def hue_range(hue: np.ndarray) -> tuple[float, float]:
    """The plotted hues of all faces but the few that lie far out, which go on the plot's edge."""
    plotted = plotted_hue(hue)
    low, high = np.quantile(plotted, (0.1, 0.9), method="nearest")
    near = plotted[(2 * low - high <= plotted) & (plotted <= 2 * high - low)]
    return min(float(near.min()), _USUAL_HUES[0]), max(float(near.max()), _USUAL_HUES[1])
