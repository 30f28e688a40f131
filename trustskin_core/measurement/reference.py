"""Measured colours against reference colours, from a spectrophotometer or a renderer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from trustskin_core.study import schema
from trustskin_core.study.study import Study
from trustskin_core.tables.labels import REFERENCE
from trustskin_core.tone.agreement import Agreement, agreement
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups, lightness_thirds
from trustskin_core.tone.rules import Rules

EVERY_TONE = "All"


@dataclass(frozen=True)
class MaskError:
    """One mask on one band of reference L*. Errors are measured minus reference.

    Of its `images`, a face was `detected` in some, and the mask found skin in `measured`.
    """

    mask: str
    tone: str
    lightness_range: tuple[float, float]
    images: int
    detected: int
    measured: int
    bias_l: float | None
    error_l: float | None
    bias_a: float | None
    bias_b: float | None
    delta_e: float | None


@dataclass(frozen=True, eq=False)
class Reference:
    """The images that have a reference colour, whether or not they could be measured."""

    study: Study
    rows: np.ndarray
    colours: Colours

    @classmethod
    def of(cls, study: Study, chosen: np.ndarray) -> "Reference | None":
        lab = study.labels.reindex(columns=list(REFERENCE)).astype(float).to_numpy()
        rows = np.flatnonzero(chosen & ~np.isnan(lab).any(axis=1))
        return cls(study, rows, Colours.from_lab(lab[rows])) if len(rows) else None

    @cached_property
    def measured_by_mask(self) -> dict[str, Colours]:
        """NaN where a mask found no skin. Imported colours count as the one mask `imported`."""
        if self.study.manifest.settings is None:
            return {"imported": self.study.colours[self.rows]}
        faces = self.study.faces
        return {
            mask: Colours.from_rgb(faces[list(columns)].to_numpy(dtype=float)[self.rows])
            for mask, columns in schema.MASK_COLOURS.items()
        }

    @cached_property
    def errors(self) -> list[MaskError]:
        faces = self.study.faces[[schema.BOX[0], "status"]].iloc[self.rows]
        detected = (faces[schema.BOX[0]].notna() | (faces["status"] == schema.Status.OK)).to_numpy()
        bands = lightness_thirds(self.colours.lightness) | {
            EVERY_TONE: np.ones(len(self.rows), dtype=bool)
        }
        found = []
        for mask, measured in self.measured_by_mask.items():
            for tone, members in bands.items():
                difference = (measured.lab - self.colours.lab)[members]
                difference = difference[~np.isnan(difference[:, 0])]
                lightness = self.colours.lightness[members]
                found.append(
                    MaskError(
                        mask,
                        tone,
                        (float(lightness.min()), float(lightness.max())),
                        images=int(members.sum()),
                        detected=int(detected[members].sum()),
                        measured=len(difference),
                        bias_l=_mean(difference[:, 0]),
                        error_l=_mean(np.abs(difference[:, 0])),
                        bias_a=_mean(difference[:, 1]),
                        bias_b=_mean(difference[:, 2]),
                        delta_e=_mean(np.linalg.norm(difference, axis=1)),
                    )
                )
        return found

    def agreement(self, rules: Rules) -> dict[str, Agreement]:
        """For each method, the reference's group (rows) against the measured one (columns)."""
        true, found = (assign_groups(colours, rules).methods for colours in self._pairs)
        return {name: agreement(true[name], found[name]) for name in true}

    @cached_property
    def _pairs(self) -> tuple[Colours, Colours]:
        measured = self.study.measured[self.rows]
        return self.colours[measured], self.study.colours_at(self.rows[measured])


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def error_table(errors: list[MaskError]) -> pd.DataFrame:
    """The errors with headings for a reader."""
    return pd.DataFrame(
        {
            "Mask": error.mask,
            "Reference L*": "{} ({:.0f}–{:.0f})".format(error.tone, *error.lightness_range),
            "Images": error.images,
            "Face found": error.detected,
            "Skin found": error.measured,
            "L* bias": error.bias_l,
            "L* error": error.error_l,
            "a* bias": error.bias_a,
            "b* bias": error.bias_b,
            "ΔE": error.delta_e,
        }
        for error in errors
    )
