"""Large pictures of a study's faces, cut from their photos."""

import io

import numpy as np
from PIL import Image, ImageDraw

from trustskin_core.compute import cached
from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError
from trustskin_core.faces.decode import NotDecodedError, Picture, decode
from trustskin_core.runtime.files import digest
from trustskin_core.study.box import Box
from trustskin_core.study.study import Study

SIDE = 640
# In face sizes. This shows enough of the scene for a rater to judge the light.
_SURROUNDINGS = 2.2


def in_its_photo(study: Study, row: int) -> bytes | None:
    """A JPEG of the face and its surroundings, or its thumbnail if the photo is gone.

    If the photo has several faces, this one is marked.
    """
    box = study.boxes(np.array([row]))[0]
    picture = _photo(study, row, box and box.square(_SURROUNDINGS))
    if picture is None:
        return study.thumbnails(np.array([row]))[0]
    area = box.square(_SURROUNDINGS).fitted(picture.whole) if box else picture.whole
    scale = SIDE / max(area.width, area.height)
    size = (max(1, round(area.width * scale)), max(1, round(area.height * scale)))
    image = Image.fromarray(picture.crop(area, size))
    if box and study.column("faces_found").iloc[row] > 1:
        x, y, width, height = box.square(1.35)
        _corners(image, Box(x - area.x, y - area.y, width, height).scaled(scale))
    return _jpeg(image)


@cached(8)
def large_portrait(study: Study, row: int) -> bytes | None:
    """What the thumbnail shows, larger if the photo is still there."""
    box = study.boxes(np.array([row]))[0]
    picture = box and _photo(study, row, box.portrait())
    if not box or not picture:
        return study.thumbnails(np.array([row]))[0]
    return _jpeg(Image.fromarray(picture.crop(box.portrait(), (SIDE, SIDE))))


def photos_of(study: Study) -> Source | None:
    try:
        return find_photos(study, None)
    except (InputError, OSError):
        return None


def _photo(study: Study, row: int, area: Box | None) -> Picture | None:
    """Read the photo, or return None if it is not the same file that was measured."""
    face, source = study.columns("image", "digest", "width", "height").iloc[row], photos_of(study)
    if source is None:
        return None
    try:
        content = source.read(face["image"])
        if digest(content) != face["digest"]:
            return None
        closer = min(face["width"], face["height"]) / area.width if area else 1
        return decode(content, SIDE * max(1, closer))
    except (InputError, NotDecodedError, OSError):
        return None


def _corners(image: Image.Image, box: Box) -> None:
    pen, arm = ImageDraw.Draw(image), box.width / 8
    for x, across in ((box.x, arm), (box.x + box.width, -arm)):
        for y, down in ((box.y, arm), (box.y + box.height, -arm)):
            for colour, width in (("black", 5), ("white", 3)):
                pen.line([(x + across, y), (x, y), (x, y + down)], colour, width)


def _jpeg(image: Image.Image) -> bytes:
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=90)
    return saved.getvalue()
