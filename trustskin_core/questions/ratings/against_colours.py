"""Measured colours against tones that people rated on the Monk or the Fitzpatrick scale."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from trustskin_core.compute import lazy
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Item, Plot, Verdict, warning_if
from trustskin_core.output.style import (
    METHOD_COLOURS,
    figure,
    literal,
    named_axis,
    translucent,
    whiskers,
)
from trustskin_core.output.table import Estimate, lines
from trustskin_core.questions.measurement.methods import agreement_heatmap
from trustskin_core.study.ratings import ratings_of
from trustskin_core.study.study import Study
from trustskin_core.tables.columns import key
from trustskin_core.tables.ratings import MONK_NAMES
from trustskin_core.tone.agreement import Agreement, agreement
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import METHOD_TITLES, Grouping, Groups, assign_groups, rated_steps
from trustskin_core.tone.rules import CANNOT_TELL, RATED, Rules
from trustskin_core.tone.scales import PRESETS

_WEAK_CORRELATION = -0.7


@dataclass(frozen=True)
class RatedScale:
    """`preset` is the published way to get the same steps from a colour."""

    title: str
    steps: tuple[str, ...]
    preset: str
    column_names: tuple[str, ...]


SCALES = (
    RatedScale(
        "Monk",
        tuple(map(str, range(1, 11))),
        "monk",
        MONK_NAMES,
    ),
    RatedScale(
        "Fitzpatrick",
        ("I", "II", "III", "IV", "V", "VI"),
        "del_bino",
        ("fitzpatrick", "fst", "fitzpatricktype", "fitzpatrickscale", "reffitzpatrick"),
    ),
)


@dataclass(frozen=True, eq=False)
class Ratings:
    """The measured faces that one column, or all raters, rated. `unread` cells hold no step."""

    scale: RatedScale
    column: str
    rated: Grouping
    colours: Colours
    unread: int

    @property
    def rank_correlation(self) -> dict[str, float | None]:
        """Spearman's, of the rating with L* and ITA. Higher steps are darker, so -1 is perfect."""
        frame = pd.DataFrame(
            {
                "step": self.rated.codes,
                "lightness": self.colours.lightness,
                "ita": self.colours.ita(),
            }
        )
        found = frame.corr(method="spearman")["step"].drop("step")
        return {name: None if np.isnan(value) else float(value) for name, value in found.items()}

    def steps_within(self, steps: int) -> float:
        """The share of faces whose colour puts them within this many steps of their rating."""
        preset = PRESETS[self.scale.preset]
        measured = assign_groups(self.colours, Rules(scales=(preset,))).methods[preset.name]
        return float(np.mean(np.abs(measured.codes - self.rated.codes) <= steps))

    def against(self, rules: Rules) -> dict[str, Agreement]:
        """For each method, how the faces of each step (rows) spread over its groups (columns)."""
        groups: Groups = assign_groups(self.colours, rules)
        return {name: agreement(self.rated, found) for name, found in groups.methods.items()}

    @lazy
    def sentence(self) -> Caveat:
        lightness, ita = (
            lines(Estimate(each, form=".2f"))[0] for each in self.rank_correlation.values()
        )
        unread = f" {counted(self.unread, 'cell')} held no step of the scale." * bool(self.unread)
        return warning_if(
            (self.rank_correlation["lightness"] or 0) > _WEAK_CORRELATION,
            f"Against {self.scale.title} ratings of {counted(len(self.colours), 'face')}, "
            "the colour "
            f"gives the rated step for {self.steps_within(0):.0%} of faces, and is within one step "
            f"for {self.steps_within(1):.0%}. Rank correlation with the rating is {lightness} for "
            f"L* and {ita} for ITA (−1 is perfect).{unread}",
        )

    def items(self, rules: Rules) -> Iterator[Item]:
        name, tables = f"rating-{self.column}", self.against(rules)
        yield Verdict(f"{name}-verdict", [self.sentence.text])
        yield Plot(name, self._lightness_plot, owner=self)
        for method, title in METHOD_TITLES.items():
            heading = f"{title} groups by rating"
            draw = partial(agreement_heatmap, tables[method], heading, self.scale.title, "Measured")
            yield Plot(f"{name}-{method}", draw)

    def _lightness_plot(self) -> go.Figure:
        sizes = {step: size for step, size in self.rated.sizes.items() if size}
        each = [self.colours.lightness[self.rated.members(step)] for step in sizes]
        low, q1, median, q3, high = np.transpose(
            [np.quantile(of, np.linspace(0, 1, 5)) for of in each]
        )
        at, colour = np.arange(len(sizes)), METHOD_COLOURS["hl"]
        return figure(
            [
                whiskers(at, list(zip(low, high, strict=True)), 0.1),
                whiskers(at, list(zip(q1, q3, strict=True)), 0).update(
                    line={"color": translucent(colour, 0.5), "width": 12}
                ),
                go.Scatter(
                    x=at.tolist(),
                    y=median.tolist(),
                    mode="markers",
                    marker={"color": colour, "size": 9},
                ),
            ],
            f"Lightness by {self.scale.title} rating",
            f"{counted(len(self.colours), 'face')}: median, quartiles and range",
            360,
            xaxis=named_axis(
                [f"{step}\n{n:,}" for step, n in sizes.items()],
                title=f"{literal(self.column)}, with n",
                tickangle=0,
            ),
            yaxis={"title": "Measured L*"},
        )


def find_ratings(study: Study, chosen: np.ndarray) -> list[Ratings]:
    rows = np.flatnonzero(chosen & study.measured)
    found = []
    for scale in SCALES:
        for column in [name for name in study.labels.columns if key(name) in scale.column_names]:
            cells = study.labels[column].iloc[rows]
            codes = _codes(cells, scale)
            rated = codes.notna().to_numpy()
            if rated.any():
                grouping = Grouping(scale.title, scale.steps, codes[rated].to_numpy(dtype=np.int16))
                unread = int(cells.notna().sum() - rated.sum())
                found.append(Ratings(scale, column, grouping, study.colours[rows[rated]], unread))
    stored = ratings_of(study)
    rated = rows[stored.steps()[rows] > CANNOT_TELL]
    if len(rated) and stored.current["time"].ne("").any():
        grouping = Grouping("Monk", SCALES[0].steps, rated_steps(stored.steps()[rated]).codes)
        found.append(Ratings(SCALES[0], RATED, grouping, study.colours[rated], 0))
    return found


def _codes(cells: pd.Series, scale: RatedScale) -> pd.Series:
    """Reads 4, 4.0, IV, Type IV and MST-4 alike."""
    spellings = {
        spelling: code
        for code, step in enumerate(scale.steps)
        for spelling in (step, str(code + 1))
    }
    bare = cells.str.upper().str.replace(r"^(TYPE|MONK|MST|FST)[ _-]*|\.0+$", "", regex=True)
    return bare.map(spellings).astype(float)
