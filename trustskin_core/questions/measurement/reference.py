"""Measured colours against reference colours, from a spectrophotometer or a renderer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Caveat, Item, Level, Plot, Verdict
from trustskin_core.output.style import GUIDE_COLOUR, figure, guide
from trustskin_core.output.table import Estimate, Table, percent
from trustskin_core.output.thinning import thin
from trustskin_core.questions.measurement.methods import agreement_heatmap
from trustskin_core.study import schema
from trustskin_core.study.numbers import numbers_of
from trustskin_core.study.study import Study
from trustskin_core.tables.labels import REFERENCE
from trustskin_core.tone.agreement import Agreement, agreement
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import METHOD_TITLES, assign_groups, lightness_thirds
from trustskin_core.tone.rules import PHOTO, Rules

if TYPE_CHECKING:
    import plotly.graph_objects as go


EVERY_TONE = "All"
_TESTED = {
    PHOTO: "the photos' own colours",
    "person": "each person's median colour",
    "backdrop": "the colours as corrected by the backdrop",
}


@dataclass(frozen=True)
class MaskError:
    """One mask's errors on one band of reference L*. They are measured minus reference.

    Of the band's `images`, `detected` have a face, and `measured` have skin under this mask.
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
        if not all(name in study.labels and study.labels[name].count() for name in REFERENCE):
            return None
        lab = np.column_stack([numbers_of(study, name) for name in REFERENCE])
        rows = np.flatnonzero(chosen & ~np.isnan(lab).any(axis=1))
        return cls(study, rows, Colours.from_lab(lab[rows])) if len(rows) else None

    @property
    def tone(self) -> str:
        """The source of the colours whose groups are tested."""
        return self.study.tone.name if self.study.tone else PHOTO


@dataclass(frozen=True, eq=False)
class AgainstReference:
    """`by_mask` has each mask's colours for the reference `colours`, NaN where it found no skin."""

    errors: list[MaskError]
    agreement: dict[str, dict[str, Any]]
    tables: dict[str, Agreement] = not_in_json()
    colours: Colours = not_in_json()
    by_mask: dict[str, Colours] = not_in_json()
    tone: str = not_in_json()


def against_reference(reference: Reference, rules: Rules) -> AgainstReference:
    (by_mask, errors), tables = _mask_errors(reference), reference_groups(reference, rules)
    plain = {name: each.to_dict() for name, each in tables.items()}
    return AgainstReference(errors, plain, tables, reference.colours, by_mask, reference.tone)


@cached()
def reference_groups(reference: Reference, rules: Rules) -> dict[str, Agreement]:
    """For each method, the reference's group (rows) against the measured one (columns)."""
    true, found = (assign_groups(colours, rules).methods for colours in _measured_pairs(reference))
    return {name: agreement(true[name], found[name]) for name in true}


@cached()
def _measured_pairs(reference: Reference) -> tuple[Colours, Colours]:
    measured = reference.study.measured[reference.rows]
    return reference.colours[measured], reference.study.colours_at(reference.rows[measured])


@cached()
def _mask_errors(reference: Reference) -> tuple[dict[str, Colours], list[MaskError]]:
    """These are always the photos' own colours. Imported ones count as the mask `imported`."""
    study, rows = reference.study.as_photographed, reference.rows
    if study.manifest.settings is None:
        by_mask = {"imported": study.colours[rows]}
    else:
        by_mask = {
            mask: Colours.from_rgb(study.columns(*columns).to_numpy(dtype=float)[rows])
            for mask, columns in schema.MASK_COLOURS.items()
        }
    faces = study.columns(schema.BOX[0], "status").iloc[rows]
    detected = (faces[schema.BOX[0]].notna() | (faces["status"] == schema.Status.OK)).to_numpy()
    bands = lightness_thirds(reference.colours.lightness) | {
        EVERY_TONE: np.ones(len(rows), dtype=bool)
    }
    found = []
    for mask, measured in by_mask.items():
        for tone, members in bands.items():
            difference = (measured.lab - reference.colours.lab)[members]
            difference = difference[~np.isnan(difference[:, 0])]
            lightness = reference.colours.lightness[members]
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
    return by_mask, found


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def reference_caveat(tables: dict[str, Agreement], tone: str) -> Caveat | None:
    ita, hl = (tables[name] for name in METHOD_TITLES)
    if ita.share is None or hl.share is None:
        return None
    return Caveat(
        Level.NOTE,
        f"Against reference colours, {ita.share:.1%} of {counted(ita.n, 'face')} are in the "
        f"right group by ITA, and {hl.share:.1%} of {hl.n:,} by H*-L*. This tests "
        f"{_TESTED[tone]}.",
    )


def describe_reference(found: AgainstReference) -> Iterator[Item]:
    if caveat := reference_caveat(found.tables, found.tone):
        yield Verdict("reference", [caveat.text])
    for mask, measured in found.by_mask.items():
        if not np.isnan(measured.lightness).all():
            yield Plot(f"error-{mask}", partial(_error_figure, found, mask), owner=found.colours)
    yield _error_table(found.errors)
    for name, title in METHOD_TITLES.items():
        heading = f"{title} groups against the reference's"
        draw = partial(agreement_heatmap, found.tables[name], heading, "Reference", "Measured")
        if found.tables[name].counts.any():
            yield Plot(f"agreement-{name}", draw)
    yield Table(
        "reference-groups",
        "Faces in the reference colour's group",
        ["Method", "Faces", "Share", "Kappa"],
        [
            [METHOD_TITLES.get(name, name), each.n, percent(each.share), each.kappa]
            for name, each in found.tables.items()
        ],
    )


def _error_table(errors: list[MaskError]) -> Table:
    def signed(value: float | None) -> Estimate:
        return Estimate(value, signed=True, form=".2f")

    return Table(
        "mask-errors",
        "Measured colours against the reference",
        [
            *("Mask", "Reference L*", "Images", "Face found", "Skin found"),
            *("L* bias", "L* error", "a* bias", "b* bias", "ΔE"),
        ],
        [
            [
                *(each.mask, "{} ({:.0f}–{:.0f})".format(each.tone, *each.lightness_range)),
                *(each.images, each.detected, each.measured),
                *(signed(each.bias_l), Estimate(each.error_l, form=".2f")),
                *(signed(each.bias_a), signed(each.bias_b), Estimate(each.delta_e, form=".2f")),
            ]
            for each in errors
        ],
        "Bias is the mean of measured minus reference, and error is the mean of its size. Both "
        "are of the photos' own colours, whatever the tone, and include what the light did.",
    )


def _error_figure(reference: AgainstReference, mask: str) -> "go.Figure":
    """Every mask's figure has the same axes, so that they can stand side by side."""
    import plotly.graph_objects as go

    true = reference.colours
    errors = {name: each.lightness - true.lightness for name, each in reference.by_mask.items()}
    reach = 1.05 * max(5, *(np.nan_to_num(np.abs(each)).max() for each in errors.values()))
    found = np.flatnonzero(~np.isnan(errors[mask]))
    rows = found[thin(true.lightness[found], errors[mask][found])]
    faces = counted(len(found), "face")
    if len(rows) < len(found):
        faces = f"{len(rows):,} drawn of {faces} (crowds thinned)"
    lost = f"; no colour for {len(true) - len(found):,} more" if len(found) < len(true) else ""
    points = go.Scatter(
        x=true.lightness[rows].round(2),
        y=errors[mask][rows].round(2),
        mode="markers",
        marker={
            "color": true[rows].hex(),
            "size": 6,
            "line": {"color": GUIDE_COLOUR, "width": 0.5},
        },
        hovertemplate="Reference L* %{x:.1f}, off by %{y:+.1f}<extra></extra>",
    )
    return figure(
        [points],
        f"Error of the mask “{mask}”",
        faces + lost,
        330,
        xaxis={
            "title": "Reference L*",
            "range": [true.lightness.min() - 3, true.lightness.max() + 3],
        },
        yaxis={"title": "Measured − reference L*", "range": [-reach, reach], "zeroline": False},
        shapes=[guide("y", 0)],
    )
