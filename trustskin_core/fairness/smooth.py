"""The released address of `smooth_curves`."""

from trustskin_core.thresholds.smooth import smooth_curves as smooth_curves
