"""Choosing the face to measure. It must be a real face, the right way up, and not a bystander."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image, ImageFilter

from trustskin_core.faces.decode import Picture
from trustskin_core.faces.face import Face
from trustskin_core.faces.low_colour import GREY_SPREAD
from trustskin_core.faces.masks.covering import lower_face_is_hidden
from trustskin_core.faces.masks.zones import FaceColours
from trustskin_core.faces.search import Search
from trustskin_core.study.box import Box
from trustskin_core.study.schema import TOO_BLURRED

# The least intersection over union with a given box. It is low, as some boxes take in the neck.
SAME_FACE = 0.2
# A second face with this share of the first's prominence could be the one that was meant.
CLOSE_CALL = 0.6
# A face that spans this share of the photo's longer side makes the photo a face crop.
FILLS_PHOTO = 0.5
# A photo is wholly blurred if its finest detail is under this share of its contrast.
BLURRED = 0.1
TURNED = "the face is upside down or on its side"


@dataclass(frozen=True)
class Subject:
    """`face` is None where there is none. `among` counts the faces that were seen."""

    face: Face | None = None
    among: int = 0
    close_call: bool = False
    remark: str | None = None


def find_subject(search: Search, box: Box | None = None, *, turn: bool = True) -> Subject:
    """The face in `box`, or else the most prominent. `turn` also tries the photo on its sides."""
    detector = search.detector
    found, doubtful = _first(search, search.looks(box), box, 0 if box else detector.likely)
    if found.face:
        found = replace(found, face=_right_way_up(search, found.face))
    elif turn:
        # Each further search is another chance to mistake an object for a face.
        bar = (detector.likely + detector.certain) / 2
        turned, _ = _first(search, search.turned_looks(2, 1, 3), box, bar)
        if turned.face and not _best_turn(search, turned.face):
            found = turned
    if found.face:
        return replace(found, remark=TURNED) if abs(found.face.roll) > 60 else found
    # A very blurred face looks like any object, and the darkest faces are lost first.
    blurred = next((face for face in doubtful if _blurred_crop(search.picture, face)), None)
    if blurred:
        return Subject(blurred, 1, remark=TOO_BLURRED)
    return found


def _first(
    search: Search, looks: Iterable[list[Face]], box: Box | None, bar: float
) -> tuple[Subject, list[Face]]:
    """The subject of the first look with a face that scores `bar`, and the faces that did not."""
    doubtful: list[Face] = []
    elsewhere = 0
    for faces in looks:
        ranked = _ranked(faces, box, search.picture.whole)
        for at, (weight, face) in enumerate(ranked):
            if search.score(face) >= bar:
                rivals = [other for rival, other in ranked[at + 1 :] if rival > CLOSE_CALL * weight]
                close = at > 0 or any(search.score(other) >= bar for other in rivals)
                return Subject(face, max(len(faces), elsewhere + 1), close), doubtful
            doubtful.append(face)
        elsewhere = max(elsewhere, len(faces) - len(ranked))
    return Subject(among=elsewhere), doubtful


def _right_way_up(search: Search, face: Face) -> Face:
    """Check for an upside-down face, which detectors fit as upright with its eyes on the mouth."""
    detector, score = search.detector, search.score(face)
    quarters = (round(face.roll / 90) + _best_turn(search, face)) % 4
    if not quarters:
        return face
    bar = min(max(score, detector.likely), detector.certain)
    if lower_face_is_hidden(FaceColours(search.portrait(face))):
        # Eyes without a mouth score much the same either way up, and few photos are upside down.
        bar = detector.certain
    return _first(search, search.turned_looks(quarters), face.box, bar)[0].face or face


def _best_turn(search: Search, face: Face) -> int:
    if search.score(face) >= search.detector.certain:
        return 0
    return max(range(4), key=partial(search.score, face))


def _ranked(faces: list[Face], box: Box | None, whole: Box) -> list[tuple[float, Face]]:
    """The faces that could be the subject, each with its score, the best first."""
    scored = []
    if box is not None:
        # A neighbour's face can reach into the box, but not with its middle.
        inside = [f for f in faces if f.box.shared(box) >= min(f.box.area, box.area) / 2]
        scored = [(share, f) for f in inside if (share := f.box.overlap(box)) >= SAME_FACE]
        # Failing that, the box is around a person or a scene, and frames the faces in it.
        faces = [face for face in inside if face.box.shared(box) >= 0.9 * face.box.area]
    scored = scored or [(prominence(face.box, box or whole), face) for face in faces]
    return sorted(scored, key=lambda pair: -pair[0])


def prominence(face: Box, frame: Box) -> float:
    """A face's visible size, weighted by how near it is to the middle of the frame.

    The weight halves with each third of the way to an edge. It stops at an eighth, so that a large
    face at the side outranks a tiny one.
    """
    shown = face.shared(frame)
    away = np.hypot(*((np.subtract(face.centre, frame.centre)) / frame[2:] * 2))
    return float(shown * (shown / face.area) * 0.5 ** min(3 * away, 3))


def _blurred_crop(picture: Picture, face: Face) -> bool:
    """Whether the face fills a photo that has no fine detail, and is warm as all skin is."""
    if max(face.box[2:]) < FILLS_PHOTO * max(picture.width, picture.height):
        return False
    small = picture.image.convert("L").resize((96, 96), Image.Resampling.BOX)
    levels = np.asarray(small, dtype=float)
    fine = np.abs(levels - np.asarray(small.filter(ImageFilter.GaussianBlur(2))))[4:-4, 4:-4]
    middle = picture.crop(face.box.square(0.5), (16, 16)).astype(int)
    warm = middle[..., 0] + GREY_SPREAD >= middle.max(axis=-1)
    return bool(np.quantile(fine, 0.995) < BLURRED * np.ptp(levels) and warm.mean() >= 0.9)
