"""Develop a shot into a JPEG."""

from dataclasses import replace
from io import BytesIO

from PIL import Image

from data.renderer.colour import D65_KELVIN, LUMINANCE, encode
from data.renderer.scene import render_linear
from data.renderer.shot import Shot

_QUALITY = 82


def develop(shot: Shot) -> Image.Image:
    """The shot as an sRGB image."""
    # Exposure and colour are a gain on each channel, so a lighting series shares one render.
    white = replace(shot.light, exposure_ev=0.0, kelvin=D65_KELVIN)
    linear = render_linear(shot.portrait, shot.backdrop_seed, white) * shot.light.gain
    return Image.fromarray(encode(linear @ LUMINANCE if shot.greyscale else linear)).convert("RGB")


def to_jpeg(shot: Shot) -> bytes:
    """The shot as the bytes of a JPEG file."""
    buffer = BytesIO()
    develop(shot).save(buffer, "JPEG", quality=_QUALITY, subsampling="4:4:4", optimize=True)
    return buffer.getvalue()
