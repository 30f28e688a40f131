"""Darkest, middle and lightest: bands of equal size, which no threshold of the rules moves."""

import numpy as np

THIRDS = ("Darkest third", "Middle third", "Lightest third")


def thirds(lightness: np.ndarray) -> dict[str, np.ndarray]:
    """Each third's members. Equal faces stay together, and an empty third is left out."""
    if not len(lightness):
        return {}
    codes = np.searchsorted(np.quantile(lightness, (1 / 3, 2 / 3)), lightness)
    return {name: codes == at for at, name in enumerate(THIRDS) if (codes == at).any()}
