"""From a photo's bytes to upright sRGB pixels, however it was saved."""

import io
import math
import warnings
from dataclasses import dataclass

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from trustskin_core.faces.profiles import named_space, to_srgb
from trustskin_core.study.box import Box
from trustskin_core.study.schema import Status

MAX_PIXELS = 200_000_000
GREY = (128, 128, 128)
# Pillow would also try formats such as EPS, which it hands to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "PPM", "JPEG2000")

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class NotDecodedError(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason


@dataclass(frozen=True, eq=False)
class Picture:
    """A photo of `width` by `height`, decoded into `image` at `scale` times that size."""

    image: Image.Image
    width: int
    height: int
    scale: float
    remark: str | None = None

    @property
    def whole(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def crop(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        """The pixels of a box in the full-size photo, resized. Outside the photo they are grey."""
        x, y, width, height = box.scaled(self.scale)
        left, top = math.floor(x), math.floor(y)
        # Rounded, or a box that ends on the photo's edge could take in a line of grey.
        region = (x - left, y - top, round(x - left + width, 6), round(y - top + height, 6))
        # Cut first, or resampling would blend grey into the edge of a whole photo.
        cut = (max(1, math.ceil(region[2])), max(1, math.ceil(region[3])))
        area = self.image
        if min(left, top, area.width - left - cut[0], area.height - top - cut[1]) < 0:
            area = Image.new("RGB", cut, GREY)
            area.paste(self.image, (-left, -top))
        elif cut != area.size:
            area = area.crop((left, top, left + cut[0], top + cut[1]))
        return np.asarray(area.resize(size, Image.Resampling.BILINEAR, box=region))

    def covered(self, box: Box, side: int) -> np.ndarray:
        """Which pixels of that crop lie wholly inside the photo."""
        edges = np.linspace(0, 1, side + 1)
        x, y = box.x + box.width * edges, box.y + box.height * edges
        return np.outer(
            (y[:-1] >= 0) & (y[1:] <= self.height), (x[:-1] >= 0) & (x[1:] <= self.width)
        )


def decode(content: bytes, at_least: float) -> Picture:
    """Decode at the smallest scale at which the shorter side keeps `at_least` pixels."""
    if not content:
        raise NotDecodedError(Status.UNREADABLE, "the file is empty")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _decode(content, math.ceil(at_least))
    except Image.DecompressionBombError:
        raise NotDecodedError(Status.TOO_LARGE, f"over {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        page = content.lstrip()[:1] == b"<"
        reason = "a web page, not an image" if page else "not an image in a known format"
        raise NotDecodedError(Status.UNREADABLE, reason) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise NotDecodedError(Status.UNREADABLE, str(error).strip()) from None


def _decode(content: bytes, at_least: int) -> Picture:
    opened = Image.open(io.BytesIO(content), formats=_FORMATS)
    width, height = opened.size
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    scale = 1.0
    # JPEG can skip most of its work when it is asked for a half, a quarter or an eighth.
    if opened.format in ("JPEG", "MPO") and (draft := opened.draft(None, (at_least, at_least))):
        scale = draft[1][2] / width
    opened.load()
    if scale == 1:  # TIFF turns itself upright as it loads
        width, height = opened.size
    exif = opened.getexif()
    if exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        width, height = height, width
    turned = exif.get(ExifTags.Base.Orientation, 1) != 1
    image, alpha = _without_alpha(ImageOps.exif_transpose(opened) if turned else opened)
    factor = max(1, min(image.size) // at_least)
    if factor > 1:
        image, alpha = image.reduce(factor), alpha and alpha.reduce(factor)
    image, remark = to_srgb(image, named_space(content, opened.format) | opened.info, exif)
    if alpha is not None:
        # What lies under transparent pixels is arbitrary; blending would tint the rest.
        image.paste(GREY, mask=alpha.point(lambda opacity: 255 * (opacity < 16)))
    return Picture(image, width, height, scale / factor, remark)


def _without_alpha(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    """The colours at 8 bits in RGB, CMYK, LAB or L, and the alpha channel apart."""
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, dtype=float)
        return Image.fromarray((values * 255 / max(values.max(), 1e-9)).astype(np.uint8)), None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        return image.convert("RGB"), image.getchannel("A")
    return image if image.mode in ("RGB", "CMYK", "LAB", "L") else image.convert("RGB"), None
