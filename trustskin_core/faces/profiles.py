"""From the colour space that a photo declares to sRGB."""

import io
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms

from trustskin_core.tone.colour import D65, LINEAR_TO_XYZ, linear_to_srgb, srgb_to_linear

# The xy chromaticities of red, green and blue, for spaces that are named and not embedded.
_ADOBE_RGB = ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
_HEIF_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_HEIF_HDR_CURVES = (16, 18)
_NAMED_SPACE = {"AVIF": rb"colrnclx\x00(.)\x00(.)", "PNG": rb"\x00\x00\x00\x04cICP(.)(.)"}
_HEADER_BYTES = 4096
_LEVELS = np.arange(256)


def named_space(content: bytes, file_format: str | None) -> dict[Any, Any]:
    """AVIF and PNG name a colour space by HEIF's numbers, which Pillow does not pass on."""
    pattern = _NAMED_SPACE.get(file_format or "")
    found = pattern and re.search(pattern, content[:_HEADER_BYTES], re.DOTALL)
    if not found:
        return {}
    return {
        "nclx_profile": {"color_primaries": found[1][0], "transfer_characteristics": found[2][0]}
    }


def to_srgb(
    image: Image.Image, info: Mapping[Any, Any], exif: Image.Exif
) -> tuple[Image.Image, str | None]:
    """The image in sRGB, and a remark if that took an assumption that may be wrong."""
    if image.mode == "L":
        return image.convert("RGB"), None
    if image.mode == "LAB":
        return ImageCms.applyTransform(image, _transform(None, "LAB")) or image, None
    if profile := info.get("icc_profile"):
        try:
            return ImageCms.applyTransform(image, _transform(profile, image.mode)) or image, None
        except (ImageCms.PyCMSError, OSError, TypeError):
            return image.convert("RGB"), "its colour profile is damaged, so sRGB was assumed"
    if image.mode == "CMYK":
        return image.convert("RGB"), "CMYK with no colour profile, so its colour is approximate"
    named = info.get("nclx_profile") or {}
    if named.get("transfer_characteristics") in _HEIF_HDR_CURVES:
        raise ValueError("an HDR photo, which has no one sRGB colour; export it as JPEG")
    if primaries := _HEIF_PRIMARIES.get(named.get("color_primaries", 0)):
        return _converted(image, srgb_to_linear(_LEVELS), primaries), None
    if _says_adobe_rgb(exif):
        return _converted(image, (_LEVELS / 255) ** (563 / 256), _ADOBE_RGB), None
    return image, None


@lru_cache(maxsize=16)
def _transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform:
    source = ImageCms.ImageCmsProfile(
        ImageCms.createProfile("LAB") if profile is None else io.BytesIO(profile)
    )
    return ImageCms.buildTransform(
        source, ImageCms.createProfile("sRGB"), mode, "RGB", ImageCms.Intent.RELATIVE_COLORIMETRIC
    )


def _says_adobe_rgb(exif: Image.Exif) -> bool:
    """Whether EXIF marks the photo as Adobe RGB.

    Cameras follow DCF in this, and embed no profile.
    """
    details = exif.get_ifd(ExifTags.IFD.Exif)
    return (
        details.get(ExifTags.Base.ColorSpace) == 0xFFFF
        and ExifTags.IFD.Interop in details
        and exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    )


def _converted(
    image: Image.Image, light: np.ndarray, primaries: tuple[tuple[float, float], ...]
) -> Image.Image:
    columns = np.array([(x, y, 1 - x - y) for x, y in primaries]).T
    to_xyz = columns * np.linalg.solve(columns, D65)
    linear = light[np.asarray(image)] @ np.linalg.solve(LINEAR_TO_XYZ, to_xyz).T
    return Image.fromarray(linear_to_srgb(linear).round().astype(np.uint8))
