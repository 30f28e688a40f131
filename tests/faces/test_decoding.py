"""The same colour comes out however a photo was saved."""

import io
import struct
import zlib
from itertools import product

import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from trustskin_core.faces.decode import NotDecodedError, decode
from trustskin_core.tone.colour import srgb_to_lab

SKIN = (176, 104, 64)
# Linear sRGB to each space, and Display P3's colorants under D50, as CSS Color 4 and ICC give them.
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_ADOBE = np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
P3_COLORANTS = [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]
LINEAR = ((np.array(SKIN) / 255 + 0.055) / 1.055) ** 2.4
IN_P3 = tuple((255 * (1.055 * (TO_P3 @ LINEAR) ** (1 / 2.4) - 0.055)).round().astype(int).tolist())
IN_ADOBE = tuple((255 * (TO_ADOBE @ LINEAR) ** (256 / 563)).round().astype(int))
SKIN_UNDER_D50 = (51.8, 26.1, 35.5)


def saved(colour, file_format, mode="RGB", **options):
    image = colour if isinstance(colour, Image.Image) else Image.new(mode, (64, 48), colour)
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def fixed(*values):
    return struct.pack(f">{len(values)}i", *(round(value * 65536) for value in values))


def profile(kind, tags):
    """A minimal ICC profile. `kind` is its class, its colour space and its connection space."""
    table, body = b"", b""
    for name, content in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(">I4xI", 132 + len(table + body), 0x02400000) + kind + bytes(12) + b"acsp"
    header = (header.ljust(68, b"\0") + fixed(0.9642, 1, 0.8249)).ljust(128, b"\0")
    return header + struct.pack(">I", len(tags)) + table + body


def display_p3():
    curve = (
        b"para" + bytes(4) + b"\0\3\0\0" + fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    )
    tags = {}
    for channel, colorant in zip((b"r", b"g", b"b"), P3_COLORANTS, strict=True):
        tags |= {channel + b"XYZ": b"XYZ " + bytes(4) + fixed(*colorant), channel + b"TRC": curve}
    return profile(b"mntrRGB XYZ ", tags)


def press():
    """A press whose magenta ink is the skin's colour, so that only its profile can tell."""
    skin = bytes(
        round(v) for v in np.multiply(SKIN_UNDER_D50, (2.55, 1, 1)) + np.array([0, 128, 128])
    )
    grid = b"".join(skin if m else b"\xff\x80\x80" for _, m, _, _ in product((0, 1), repeat=4))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + fixed(*np.eye(3).ravel())
    return profile(
        b"prtrCMYKLab ", {b"A2B0": table + bytes(range(256)) * 4 + grid + bytes(range(256)) * 3}
    )


def adobe_exif():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    return exif


def png_named_p3():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([12, 13, 0, 1]))
    return saved(IN_P3, "PNG", pnginfo=chunks)


def heic(primaries, curve):
    named = {"color_primaries": primaries, "transfer_characteristics": curve}
    return saved(IN_P3, "HEIF", quality=95, save_nclx_profile=True, **named)


FORMS = {
    **{
        f"Display P3 {name}": lambda name=name: saved(IN_P3, name, icc_profile=display_p3())
        for name in ("JPEG", "PNG", "TIFF", "AVIF", "HEIF")
    },
    "Display P3 WebP": lambda: saved(IN_P3, "WEBP", lossless=True, icc_profile=display_p3()),
    "Display P3 with alpha": lambda: saved((*IN_P3, 128), "PNG", "RGBA", icc_profile=display_p3()),
    "Display P3 with a palette": lambda: saved(IN_P3, "PNG", "P", icc_profile=display_p3()),
    "HEIC that only names Display P3": lambda: heic(12, 13),
    "AVIF that only names Display P3": lambda: saved(IN_P3, "AVIF", quality=95).replace(
        b"nclx\0\1", b"nclx\0\x0c"
    ),
    "PNG that only names Display P3": png_named_p3,
    "Adobe RGB only in EXIF": lambda: saved(IN_ADOBE, "JPEG", exif=adobe_exif()),
    "CMYK JPEG": lambda: saved((0, 255, 0, 0), "JPEG", "CMYK", icc_profile=press()),
    "CMYK TIFF": lambda: saved((0, 255, 0, 0), "TIFF", "CMYK", icc_profile=press()),
    "GIF": lambda: saved(SKIN, "GIF", "P"),
}


def distance(one, other):
    return np.linalg.norm(srgb_to_lab(one) - srgb_to_lab(other))


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_srgb_colour(form):
    assert min(distance(IN_P3, SKIN), distance(IN_ADOBE, SKIN)) > 5, "or ignoring it would pass"
    picture = decode(FORMS[form](), 48)
    assert distance(picture.image.getpixel((20, 20)), SKIN) < 2
    assert picture.remark is None


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF", "PNG", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize(("orientation", "turn"), [(3, 180), (6, 90), (8, 270)])
def test_a_turned_photo_is_set_upright_once(file_format, orientation, turn):
    upright = Image.new("RGB", (160, 96))
    upright.paste("white", (0, 0, 80, 48))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    picture = decode(saved(upright.rotate(turn, expand=True), file_format, exif=exif.tobytes()), 40)
    assert (picture.width, picture.height) == (160, 96)
    assert (picture.crop(picture.whole, (2, 2))[..., 0] > 128).tolist() == [[1, 0], [0, 0]]


def test_a_colour_that_rests_on_an_assumption_says_so():
    assert "damaged" in decode(saved(SKIN, "JPEG", icc_profile=b"no profile"), 48).remark
    assert "approximate" in decode(saved((0, 90, 160, 80), "JPEG", "CMYK"), 48).remark


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    small = saved(SKIN, "PNG")
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (b"", "unreadable", "empty"),
        (b"\n<!DOCTYPE html>", "unreadable", "web page"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "unreadable", "known format"),
        (saved(Image.effect_noise((64, 64), 50), "JPEG")[:-300], "unreadable", "truncated"),
        (heic(9, 16), "unreadable", "HDR"),
        # These have no pixels behind their header, so decoding would have called them truncated.
        (png_header(20_001, 10_000), "too_large", "200 megapixels"),
        (png_header(60_000, 60_000), "too_large", "200 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_has_a_status_and_a_reason(content, status, words):
    with pytest.raises(NotDecodedError) as refused:
        decode(content, 48)
    assert refused.value.status == status and words in refused.value.reason
