"""A face's skin masks as one small PNG, so that they can be shown without the photo or OpenCV."""

import io
import zlib

import numpy as np

from trustskin_core.study.schema import MASKS


def pack_masks(masks: dict[str, np.ndarray]) -> bytes:
    """Each mask is one bit of a pixel's value, in the order of `MASKS`."""
    from PIL import Image

    bits = np.zeros(masks[MASKS[0]].shape, dtype=np.uint8)
    for at, name in enumerate(MASKS):
        bits |= masks[name] * np.uint8(1 << at)
    image = Image.fromarray(bits)
    image.putpalette([0, 0, 0] * 2 ** len(MASKS))  # a short palette lets PNG pack the pixels
    packed = io.BytesIO()
    image.save(packed, "PNG", compress_type=zlib.Z_RLE)
    return packed.getvalue()


def unpack_masks(packed: bytes) -> dict[str, np.ndarray]:
    from PIL import Image

    bits = np.asarray(Image.open(io.BytesIO(packed), formats=["PNG"]))
    return {name: (bits >> at & 1).astype(bool) for at, name in enumerate(MASKS)}
