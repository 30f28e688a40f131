"""What a study keeps of `trustskin mitigate`: the recipe, the test faces and each run's answers."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError
from trustskin_core.study.manifest import damaged, read_json, write_json
from trustskin_core.study.shards import read_parquet, write_parquet
from trustskin_core.tone.rules import Rules

FORMAT = 1
BASELINE = "none"
STRATEGIES = {
    BASELINE: "None",
    "oversample": "Oversample",
    "undersample": "Undersample",
    "reweight": "Reweight",
    "augment": "Augment",
    "dro": "Group DRO",
}
UNANSWERED = -1
_RECIPE, _FACES = "recipe.json", "faces.parquet"


def recipe_rules(rules: Rules, groups: str) -> list[str]:
    """Rules whose tone is not `auto`, as a recipe stores them: as changes to the paper's rules.

    So a recipe keeps its meaning, and its run can be resumed, whatever the defaults become.
    """
    by_ita = ["ita", *(each.name for each in rules.scales if each.measure == "ita")]
    if groups not in by_ita:
        rules = replace(rules, ita=replace(rules.ita, plausible=False))
    return rules.changes(Rules.paper())


@dataclass(frozen=True)
class Experiment:
    """The settings of a mitigation experiment.

    `identity` identifies everything that its runs have in common. `strategies` and `seeds` are
    those requested last. `recipe` has the same form as in a model card. `trained_on` counts the
    training faces of each group.
    """

    identity: str
    recipe: dict[str, Any]
    classes: tuple[str, ...]
    trained_on: dict[str, int]
    strategies: tuple[str, ...]
    seeds: tuple[int, ...]
    tools: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MitigationStore:
    """The experiment's files. Each run stores a class number for each row of `faces.parquet`."""

    path: Path

    @property
    def checkpoint(self) -> Path:
        return self.path / ".checkpoint"

    def experiment(self) -> Experiment | None:
        if not (file := self.path / _RECIPE).exists():
            return None
        stored = read_json(file)
        if stored.pop("format", None) != FORMAT:
            raise InputError(f"{self.path} was made by a newer TrustSkin. Upgrade to read it.")
        try:
            stored |= {name: tuple(stored[name]) for name in ("classes", "strategies", "seeds")}
            return Experiment(**stored)
        except (KeyError, TypeError):
            raise damaged(file) from None

    def clear(self) -> None:
        # The recipe is removed first, so that files left by a killed command are never read.
        for file in (self.path / _RECIPE, self.checkpoint, *self.path.glob("*.parquet")):
            file.unlink(missing_ok=True)

    def begin(self, experiment: Experiment, faces: pd.DataFrame) -> None:
        self.path.mkdir(exist_ok=True)
        write_parquet(faces[["image", "digest"]], self.path / _FACES)
        write_json({"format": FORMAT, **asdict(experiment)}, self.path / _RECIPE)

    def faces(self) -> pd.DataFrame:
        return read_parquet(self.path / _FACES).to_pandas()

    def has(self, strategy: str, seed: int) -> bool:
        return self._run_file(strategy, seed).exists()

    def write(self, strategy: str, seed: int, predicted: np.ndarray) -> None:
        frame = pd.DataFrame({"prediction": predicted.astype(np.int16)})
        write_parquet(frame, self._run_file(strategy, seed))

    def read(self, strategy: str, seed: int) -> np.ndarray:
        return read_parquet(self._run_file(strategy, seed))["prediction"].to_numpy()

    def _run_file(self, strategy: str, seed: int) -> Path:
        return self.path / f"{strategy}-{seed}.parquet"
