"""The paper's mask: an Otsu threshold and chroma ranges, over the face box."""

import cv2
import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.study.manifest import PaperRanges


def paper_mask(portrait: Portrait, ranges: PaperRanges) -> np.ndarray:
    box, middle = portrait.within(1), portrait.within(0.5)
    if portrait.visible is not None:
        middle = portrait.visible
    if not middle.any():
        return middle
    luma, cr, cb = cv2.split(cv2.cvtColor(portrait.pixels, cv2.COLOR_RGB2YCrCb))
    hue = cv2.cvtColor(portrait.pixels, cv2.COLOR_RGB2HSV)[..., 0]
    threshold, _ = cv2.threshold(luma[box], 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    bright = luma > threshold
    # Always taking the bright side would take the backdrop behind a dark face.
    mask = box & (bright if bright[middle].mean() >= 0.5 else ~bright)
    for channel, (low, high) in ((hue, ranges.h), (cr, ranges.cr), (cb, ranges.cb)):
        mask &= (low <= channel) & (channel <= high)
    return mask if portrait.visible is None else mask & portrait.visible
