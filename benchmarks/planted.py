"""Simulated studies as users bring them, in which the model's true recalls are planted."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

import trustskin_core as ts
from benchmarks.populations import LIGHTNESS
from data.simulated_ratings import simulated_ratings
from trustskin_core.runtime.progress import noted
from trustskin_core.study.manifest import Settings
from trustskin_core.study.schema import BACKDROP_COLOUR
from trustskin_core.tables.names import EMOTIONS
from trustskin_core.tone.colour import Colours, lab_to_srgb, linear_to_srgb, srgb_to_linear

GROUPS = ("Light", "Medium", "Dark")
DARK = GROUPS.index("Dark")
# The class on which `hidden_loss` falls.
HURT = EMOTIONS[0]
# Cameras avoid clipping, so no photo is brighter than this many stops.
BRIGHTEST = 0.6
GREY_WALL = 0.25
UNANSWERED = 0.6


@dataclass(frozen=True)
class Planted:
    """`people` with `photos` each, whose skin is Light, Medium or Dark in these `shares`.

    The model has these `recalls`. On dark skin each is lower by `loss`, and the first is lower by
    `hidden_loss`, which the others make up. `of_person` and `of_light` are the shares of the probit
    variance of being right that are the person's and the light's.

    The light has an SD of `stops`, and a person's photos have the share `shared_light` of its
    variance in common. A rater takes the share `misled` of the light's effect on L* for skin.

    `names` is a pattern for the images' names, which otherwise say nothing. `columns` are those of
    `subject`, `reference` and `monk` that the table has. `no_answer` says how 60% of the dark faces
    lack a prediction: as a `failure` value, or as `absent` rows of a table of predictions.
    """

    people: int = 2000
    photos: int = 1
    copies: int = 1
    shares: tuple[float, ...] = (0.45, 0.45, 0.1)
    recalls: tuple[float, ...] = (0.7,) * 4
    skewed_labels: bool = False
    one_label_each: bool = False
    loss: float = 0
    hidden_loss: float = 0
    of_person: float = 0
    of_light: float = 0
    stops: float = 0
    shared_light: float = 0
    misled: float = 0
    names: str = ""
    columns: tuple[str, ...] = ()
    backdrop: bool = False
    no_answer: str = ""

    @property
    def true_recalls(self) -> np.ndarray:
        """As `[group, class]`."""
        recalls = np.tile(self.recalls, (len(GROUPS), 1))
        recalls[DARK] -= self.loss
        recalls[DARK, 0] -= self.hidden_loss
        recalls[DARK, 1:] += self.hidden_loss / (len(self.recalls) - 1)
        return recalls

    def true_lead(self, better: str, worse: str, label: str | None) -> float:
        """In one class's recall, or in accuracy at an even class mix."""
        leads = np.subtract(*self.true_recalls[[GROUPS.index(better), GROUPS.index(worse)]])
        return float(leads.mean() if label is None else leads[EMOTIONS.index(label)])

    def study(self, rng: np.random.Generator, scratch: Path) -> ts.Study:
        table, stops, dark = self._table(rng)
        missed = dark & (rng.random(len(table)) < UNANSWERED)
        if self.no_answer == "failure":
            table.loc[missed, "prediction"] = "no_face"
        with noted():
            if self.no_answer == "absent":
                study = ts.import_table(table.drop(columns="prediction"), scratch)
                return ts.add_predictions(study, table.loc[~missed, ["image", "prediction"]])
            study = ts.Study.from_table(table)
        return _before_a_wall(study, stops, rng) if self.backdrop else study

    def _table(self, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The table, and each row's light and whether its skin is dark."""
        person, shot = np.divmod(np.arange(self.people * self.photos), self.photos)

        def normal(share_of_person: float) -> np.ndarray:
            own, shared = rng.normal(size=len(person)), rng.normal(size=self.people)[person]
            return np.sqrt(1 - share_of_person) * own + np.sqrt(share_of_person) * shared

        groups = rng.choice(len(GROUPS), self.people, p=self.shares)
        lightness = rng.uniform(*np.array(LIGHTNESS)[groups].T)
        skin = np.column_stack([lightness, rng.normal((11, 17), (1.5, 2.5), (self.people, 2))])
        skin, groups, light = skin[person], groups[person], normal(self.shared_light)
        stops = np.minimum(self.stops * light, BRIGHTEST)
        lit = _exposed(srgb_to_linear(lab_to_srgb(skin)), stops, rng)

        count = len(self.recalls)
        true = rng.integers(count, size=len(person))
        if self.skewed_labels:  # over half of each group has a label of its own
            true = np.where(rng.random(len(person)) < 0.5, groups, true)
        if self.one_label_each:
            true = true[person * self.photos]
        luck = normal(self.of_person / (1 - self.of_light))
        luck = np.sqrt(1 - self.of_light) * luck - np.sqrt(self.of_light) * light
        right = luck < ndtri(self.true_recalls)[groups, true]
        said = np.where(right, true, (true + rng.integers(1, count, len(true))) % count)

        table = pd.DataFrame(lit, columns=list("rgb"))
        table["label"], table["prediction"] = np.array(EMOTIONS)[[true, said]]
        if "subject" in self.columns:
            table["subject"] = person
        if "reference" in self.columns:
            table[["ref_l", "ref_a", "ref_b"]] = skin
        if "monk" in self.columns:
            seen = skin[:, 0] + self.misled * (Colours.from_rgb(lit).lightness - skin[:, 0])
            table["monk"] = simulated_ratings(pd.Series(seen), rng, raters=1)["monk"]
        rows = np.tile(table.index, self.copies)
        if self.names:
            images = list(map(self.names.format, person + 1, shot + 1))
        else:
            images = [f"{each:015x}.jpg" for each in rng.integers(2**60, size=len(rows))]
        return table.iloc[rows].assign(image=images), stops[rows], groups[rows] == DARK


def _exposed(linear: np.ndarray, stops: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In sRGB, with a little noise, so that only copies of a photo have the same colour."""
    stops = stops[:, None] + rng.normal(0, 0.005, (len(stops), 3))
    return linear_to_srgb(np.clip(linear * 2**stops, 0, 1))


def _before_a_wall(study: ts.Study, stops: np.ndarray, rng: np.random.Generator) -> ts.Study:
    """No table can bring a backdrop, so this adds the columns that measuring would store."""
    wall = _exposed(np.full(3, GREY_WALL), stops + rng.normal(0, 0.1, len(stops)), rng)
    columns = pd.DataFrame(wall, columns=list(BACKDROP_COLOUR))
    columns = columns.assign(backdrop_share=1.0, backdrop_clipped=0.0, overexposure=0.0)
    study = study.with_columns(**{name: columns[name] for name in columns.columns})
    return replace(study, manifest=replace(study.manifest, settings=Settings("mediapipe")))
