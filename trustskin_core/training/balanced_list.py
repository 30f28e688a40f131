"""The faces and weights that a strategy trains on, for use in another framework."""

import numpy as np
import pandas as pd

from trustskin_core.runtime.files import StrPath
from trustskin_core.study.mitigation import STRATEGIES
from trustskin_core.study.study import Study, as_study
from trustskin_core.tone import values
from trustskin_core.tone.rules import Rules, as_rules
from trustskin_core.training.examples import Examples
from trustskin_core.training.holdout import of_same_people, training_rows
from trustskin_core.training.recipe import whole


def balanced_list(
    study: Study | StrPath,
    balance: str = "reweight",
    *,
    groups: str = "hl",
    rules: Rules | StrPath | None = None,
    holdout: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """One row for each time that `train` would show a face. It needs no photos.

    Args:
        study: A study, or its folder.
        balance: `none`, `oversample`, `undersample`, `reweight`, `augment` or `dro`.
        groups: The tone groups to balance: `hl`, `ita` or a scale.
        rules: Rules, their TOML file, or `paper`.
        holdout: In a study with no splits, the share of people kept for the audit. By default 0.3.
        seed: The same seed gives the same result.

    Returns:
        `image`, `label`, `subject` and tone `group`; `cell`, a number for group and class together
        or -1 for none, to give to a DRO loss; the `weight` in the loss, where `dro` only starts;
        and whether the row is a copy to `augment`.
    """
    opened, seed = as_study(study), whole("The seed", seed, 0)
    balance = values.choice("strategy", balance, [*STRATEGIES])
    examples = Examples.of(opened, training_rows(opened, holdout, seed), as_rules(rules), groups)
    if balance != "none":
        examples.describe_cells()
    shown = examples.balanced(balance, seed)
    rows = examples.rows[shown.faces]
    return pd.DataFrame(
        {
            "image": opened.column("image").array[rows],
            "label": opened.labels["label"].array[rows],
            "subject": opened.labels["subject"].array[rows],
            "group": examples.grouping.labels()[shown.faces],
            "cell": examples.cells[shown.faces],
            "weight": shown.weights,
            "augment": shown.changed,
        }
    )


def split_list(study: Study, *, holdout: float | None = None, seed: int = 0) -> pd.DataFrame:
    """Who is held out of a study with no splits, as a table that `add_labels` takes."""
    trained = of_same_people(study, training_rows(study, holdout, seed))
    return study.columns("image").assign(split=np.where(trained, "train", "test"))
