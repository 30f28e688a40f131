"""The result of measuring one photo."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from trustskin_core.faces.face import Face
from trustskin_core.study import schema
from trustskin_core.study.schema import Status
from trustskin_core.tone import colour

if TYPE_CHECKING:  # measuring workers start sooner without it
    import pandas as pd

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Quality:
    """The study's quality columns; docs/measurement.md defines them."""

    skin_share: float | None
    clipped_share: float | None
    left_right_l: float | None
    colour_cast: float | None


@dataclass(frozen=True)
class Backdrop:
    """The `share` of the head's surroundings that is one plain surface, and its colour."""

    rgb: tuple[float, ...] | None
    share: float
    clipped: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Measurement:
    """`rgb` and `mask` are those of the chosen mask, and None unless `status` is "ok".

    `mask_colours` and `masks` have every mask's. A mask covers `portrait`, the square around the
    face. `face` is in pixels of the upright photo. `close_call` says that another face could be
    the one that was meant.
    """

    status: Status
    reason: str | None = None
    digest: str = ""
    rgb: Triple | None = None
    mask: np.ndarray | None = None
    mask_colours: dict[str, Triple] = field(default_factory=dict)
    masks: dict[str, np.ndarray] = field(default_factory=dict)
    portrait: np.ndarray | None = None
    face: Face | None = None
    detector: str | None = None
    faces_found: int | None = None
    size: tuple[int, int] | None = None
    near_monochrome: bool | None = None
    quality: Quality | None = None
    close_call: bool | None = None
    sharpness: float | None = None
    backdrop: Backdrop | None = None
    overexposure: float | None = None

    def __repr__(self) -> str:
        if self.lab is None:
            return f"<Measurement: {self.status.value} ({self.reason})>"
        return f"<Measurement: L* {self.lab[0]:.1f}, H* {self.hue:.1f}°, ITA {self.ita:.1f}°>"

    def _repr_html_(self) -> str:
        return self.to_frame().T.dropna().to_html(header=False, float_format="{:.4g}".format)

    def to_frame(self) -> "pd.DataFrame":
        """One row, with a study's columns."""
        import pandas as pd

        row = self.to_row() | {"ita": self.ita, "hue": self.hue}
        return pd.DataFrame([row]).drop(columns=["digest", "landmarks"], errors="ignore")

    def noting(self, remark: str | None) -> Self:
        return replace(self, reason="; ".join(filter(None, (self.reason, remark))) or None)

    @property
    def lab(self) -> Triple | None:
        return self.rgb and tuple(colour.srgb_to_lab(self.rgb).tolist())

    @property
    def ita(self) -> float | None:
        return None if self.lab is None else float(colour.ita(self.lab))

    @property
    def hue(self) -> float | None:
        return None if self.lab is None else float(colour.hue(self.lab))

    def to_row(self) -> dict[str, Any]:
        """The study's columns, except for the image's id, stamp and thumbnail."""
        row: dict[str, Any] = {
            "digest": self.digest,
            "status": self.status.value,
            "reason": self.reason,
            "detector": self.detector,
            "faces_found": self.faces_found,
            "close_call": self.close_call,
            "near_monochrome": self.near_monochrome,
            "sharpness": self.sharpness,
            "overexposure": self.overexposure,
        }
        if self.rgb and (lab := self.lab):
            row.update(zip(schema.COLOUR, (*self.rgb, *lab), strict=True))
        for mask, rgb in self.mask_colours.items():
            row.update(zip(schema.MASK_COLOURS[mask], rgb, strict=True))
        if self.size:
            row["width"], row["height"] = self.size
        if self.face:
            # A quarter of a pixel is finer than any detector, and compresses far better.
            row["landmarks"] = ((self.face.landmarks.ravel() * 4).round() / 4).tolist()
            row |= self.face.box.to_row()
            row["face_size"] = round(float(max(self.face.box[2:])), 1)
        if self.face and self.face.turn:
            # Left and right get the same sign, so that `yaw<20` keeps the faces that look ahead.
            angles = abs(self.face.turn.yaw), self.face.turn.pitch, abs(self.face.roll)
            row.update(zip(schema.POSE, np.round(angles, 1).tolist(), strict=True))
        if self.backdrop:
            row.update(zip(schema.BACKDROP_COLOUR, self.backdrop.rgb or (), strict=False))
            row["backdrop_share"] = self.backdrop.share
            row["backdrop_clipped"] = self.backdrop.clipped
        return row | (vars(self.quality) if self.quality else {})
