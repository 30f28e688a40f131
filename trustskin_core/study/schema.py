"""The columns of a study's Parquet files."""

from enum import StrEnum

import pyarrow as pa

MASKS = ("landmarks", "paper")
# Raise it with any change that moves a photo's face or colour: `measure` then redoes older rows.
MEASURE_VERSION = 3
# This replaces the detector's name if a face was located only by a box that came with the photo.
GIVEN_BOX = "box"
# Writing this in place of a digest makes a result stale without moving any row.
OUTDATED = "outdated"
# These remarks go into `reason`. Audits count photos by their exact text.
TOO_BLURRED = "the photo is too blurred to confirm that this is a face"
NOT_BALANCED = "nothing white shows the light's colour, so white balance was not corrected"
PARTLY_COVERED = "something covers part of the face, so only the skin that shows was measured"


class Status(StrEnum):
    OK = "ok"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too_large"
    MISSING = "missing"
    LOW_COLOUR = "low_colour"
    NO_FACE = "no_face"
    NO_SKIN = "no_skin"
    COVERED = "covered"
    # The rule `tone` gives no colour for this measured face. This status is never stored.
    NO_TONE = "no_tone"


# Why an image was left out, as people read it.
REASONS = {
    Status.NO_FACE.value: "No face found",
    Status.LOW_COLOUR.value: "Greyscale or one tint",
    Status.NO_SKIN.value: "No skin found",
    Status.COVERED.value: "Face covered",
    Status.UNREADABLE.value: "Unreadable",
    Status.TOO_LARGE.value: "Too large",
    Status.MISSING.value: "File missing",
    Status.NO_TONE.value: "No colour under the chosen tone",
}


def _floats(*names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, pa.float64()) for name in names]


# These two columns tie a stored row to its photo.
KEYS = (("image", pa.string()), ("digest", pa.string()))
COLOUR = ("r", "g", "b", "lab_l", "lab_a", "lab_b")
# Boxes are in pixels of the upright photo at its full size, and may reach outside it.
BOX = ("box_x", "box_y", "box_width", "box_height")
QUALITY = ("skin_share", "clipped_share", "left_right_l", "colour_cast")
POSE = ("yaw", "pitch", "roll")
SIGNALS = (*POSE, "sharpness", "face_size", *QUALITY)
BACKDROP_COLOUR = ("backdrop_r", "backdrop_g", "backdrop_b")
BACKDROP = (*BACKDROP_COLOUR, "backdrop_share", "backdrop_clipped", "overexposure")
MASK_COLOURS = {mask: tuple(f"{mask}_{channel}" for channel in "rgb") for mask in MASKS}

FACES = pa.schema(
    [
        *KEYS,
        ("stamp", pa.string()),
        ("status", pa.string()),
        ("reason", pa.string()),
        *_floats(*COLOUR),
        *_floats(*(name for names in MASK_COLOURS.values() for name in names)),
        *_floats(*SIGNALS, *BACKDROP),
        ("near_monochrome", pa.bool_()),
        ("detector", pa.string()),
        ("faces_found", pa.int32()),
        ("close_call", pa.bool_()),
        # These two are null in rows from 1.0.0. Their version is 1, and the manifest has the tools.
        ("measure_version", pa.int8()),
        ("measured_with", pa.dictionary(pa.int32(), pa.string())),
        ("width", pa.int32()),
        ("height", pa.int32()),
        *_floats(*BOX),
        # The box that a table or data set gave for the face, as "x y width height".
        ("given_box", pa.string()),
        ("landmarks", pa.list_(pa.float32())),
        ("thumbnail", pa.binary()),
        ("masks", pa.binary()),
    ]
)
# These large columns are read only for the faces on screen.
BULKY = ("landmarks", "thumbnail", "masks")

PREDICTIONS = pa.schema(
    [
        *KEYS,
        # Null marks a photo that the model failed on. One that it was not shown has no row.
        # Empty text marks one that has only `values`.
        ("prediction", pa.string()),
        ("probabilities", pa.list_(pa.float32())),
        # The confidence that a table gave, if it gave no probabilities for all classes.
        ("confidence", pa.float32()),
        # Which model of a cross-validation made the prediction, counted from 0. Null means 0.
        ("fold", pa.int16()),
        # A value for each of the model's `targets`: NaN if it was not run, infinity if it failed.
        ("values", pa.list_(pa.float64())),
    ]
)

REGIONS = ("eyes", "nose", "mouth", "skin", "background")
SHARES = tuple(f"share_{region}" for region in REGIONS)
AREAS = tuple(f"area_{region}" for region in REGIONS)

MAPS = pa.schema(
    [
        *KEYS,
        ("target", pa.string()),
        *_floats(*BOX),
        ("rows", pa.int16()),
        ("values", pa.binary()),
        ("checksum", pa.uint32()),
        ("empty", pa.bool_()),
        # Whether the regions come from the face's own outlines, and not from five points.
        ("outlined", pa.bool_()),
        *((name, pa.float32()) for name in ("spread", *SHARES, *AREAS)),
        # The affine map, 3 by 2, from (x, y, 1) on the aligned face to shares of the box.
        ("placing", pa.list_(pa.float32())),
    ]
)
