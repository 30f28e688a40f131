"""The quick forms give exactly what NumPy's general ones do."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trustskin_core.faces.pixels import highest, lowest, median, ranked

PIXELS = arrays(np.uint8, st.tuples(st.integers(1, 40), st.just(3)), fill=st.nothing())


@given(PIXELS)
def test_medians_and_extremes_equal_numpys(pixels):
    assert np.array_equal(highest(pixels), pixels.max(axis=1))
    assert np.array_equal(lowest(pixels), pixels.min(axis=1))
    for values in (pixels, np.log(pixels + np.float32(8)), np.log(pixels[:, 0] + 0.5)):
        assert np.array_equal(median(values), np.median(values, axis=0))
    for share in (0.4, 0.5, 0.9):
        assert ranked(pixels[:, 0], share) == np.quantile(pixels[:, 0], share, method="lower")
