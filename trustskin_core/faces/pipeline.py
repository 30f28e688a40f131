"""One photo, from its bytes to its skin colour. This runs in a worker process."""

from dataclasses import replace

import numpy as np

from trustskin_core.faces.backdrop import find_backdrop, overexposure
from trustskin_core.faces.decode import Picture, decode
from trustskin_core.faces.detectors import Detector
from trustskin_core.faces.face import Face, Portrait
from trustskin_core.faces.low_colour import Tint, is_grey, tint_of
from trustskin_core.faces.masks import MASKS
from trustskin_core.faces.masks.covering import visible_skin
from trustskin_core.faces.masks.patches import FEWEST_SKIN_PIXELS
from trustskin_core.faces.measurement import Measurement
from trustskin_core.faces.pixels import pick
from trustskin_core.faces.quality import assess, sharpness
from trustskin_core.faces.search import FIRST_LOOK, PORTRAIT_SIDE, Search
from trustskin_core.faces.subject import Subject, find_subject
from trustskin_core.faces.white_balance import balanced
from trustskin_core.study.box import Box
from trustskin_core.study.manifest import Settings
from trustskin_core.study.schema import GIVEN_BOX, NOT_BALANCED, PARTLY_COVERED, Status

SCENE_SIDE = 32
# Other tools give a box of the whole photo when they find no face, so such a box is ignored.
WHOLE_PHOTO = 0.9
NO_FACE_IN_WHOLE = "no face was found, and its box is the whole photo"
TOO_LITTLE_SKIN = "something covers the face, and too little of the cheeks and forehead shows"


def measure_photo(
    content: bytes,
    detector: Detector,
    settings: Settings,
    box: Box | None,
    *,
    first_look: bool,
    last_look: bool,
) -> Measurement:
    """Measure the face in `box`, or else the photo's subject.

    Only the first detector to look (`first_look`) also tries the photo turned. If the last one
    (`last_look`) finds no face in the box, the box itself is taken as the face.
    """
    picture = decode(content, FIRST_LOOK)
    cells = picture.crop(picture.whole, (SCENE_SIDE, SCENE_SIDE))
    scene = cells.reshape(-1, 3)
    found = Measurement(Status.OK, picture.remark, size=(picture.width, picture.height))
    failure, detects = "no face was found", settings.detector != "none"
    if box is not None:
        box = _in_pixels(box, picture)
        if box.shared(picture.whole) < box.area / 4:
            return _faceless(found, picture, scene, "its face box lies outside the photo")
        if detects and box.shared(picture.whole) >= WHOLE_PHOTO * picture.whole.area:
            box, failure = None, NO_FACE_IN_WHOLE
    search, subject = Search(detector, content, picture), Subject(among=1)
    if detects or box is None:
        # Even a grey photo is searched: a model is still run on its face, to see who is left out.
        subject = find_subject(search, box, turn=first_look)
    face = subject.face
    found = replace(found.noting(subject.remark), faces_found=subject.among)
    if face is None and box is not None and last_look:
        face, found = Face.filling(box), replace(found, detector=GIVEN_BOX)
    if face is None:
        return _faceless(found, picture, scene, failure)

    portrait = search.portrait(face)
    found = replace(found, face=face, portrait=portrait.pixels, close_call=subject.close_call)
    found = replace(found, sharpness=sharpness(portrait))
    if is_grey(pick(portrait.pixels, portrait.within(0.7))):
        return replace(found, status=Status.LOW_COLOUR, reason="the face is grey")
    tint = tint_of(scene)
    if tint is Tint.ONE:
        return replace(found, status=Status.LOW_COLOUR, reason="the whole photo is in one tint")
    backdrop = find_backdrop(cells, (picture.width, picture.height), face)
    found = replace(found, near_monochrome=tint is Tint.IN_DOUBT, backdrop=backdrop)

    if settings.white_balance:
        if corrected := balanced(portrait, picture, face):
            portrait, found = corrected, replace(found, portrait=corrected.pixels)
        else:
            found = found.noting(NOT_BALANCED)
    return _with_skin_colour(found, portrait, scene, settings)


def _in_pixels(box: Box, picture: Picture) -> Box:
    """The box in pixels. A box at most one pixel wide must be in fractions of the photo."""
    if max(box.width, box.height) > 1:
        return box
    width, height = picture.width, picture.height
    return Box(box.x * width, box.y * height, box.width * width, box.height * height)


def _faceless(found: Measurement, picture: Picture, scene: np.ndarray, why: str) -> Measurement:
    whole = replace(found, portrait=picture.crop(picture.whole.square(), (PORTRAIT_SIDE,) * 2))
    if is_grey(np.asarray(picture.image).reshape(-1, 3)[::7]) and np.ptp(scene) > 8:
        return replace(whole, status=Status.LOW_COLOUR, reason="the photo is greyscale")
    return replace(whole, status=Status.NO_FACE, reason=why)


def _with_skin_colour(
    found: Measurement, portrait: Portrait, scene: np.ndarray, settings: Settings
) -> Measurement:
    if (visible := visible_skin(portrait)) is not None:
        if not visible.any():
            return replace(found, status=Status.COVERED, reason=TOO_LITTLE_SKIN)
        portrait, found = replace(portrait, visible=visible), found.noting(PARTLY_COVERED)
    masks = {name: mask(portrait, settings) for name, mask in MASKS.items()}
    colours = {
        name: tuple(pick(portrait.pixels, mask).mean(axis=0).tolist())
        for name, mask in masks.items()
        if np.count_nonzero(mask) >= FEWEST_SKIN_PIXELS
    }
    quality = assess(portrait, masks[settings.mask], scene)
    found = replace(found, masks=masks, mask_colours=colours, quality=quality)
    if settings.mask not in colours:
        reason = f"the mask {settings.mask!r} found no skin"
        return replace(found, status=Status.NO_SKIN, reason=reason)
    mask = masks[settings.mask]
    stops = round(overexposure(portrait, mask), 3)
    return replace(found, rgb=colours[settings.mask], mask=mask, overexposure=stops)
