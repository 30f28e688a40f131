"""Small studies with a known make-up."""

import numpy as np
import pandas as pd

from trustskin_core import Study
from trustskin_core.report.audit import Audit, audit

CLASSES = np.array(["neutral", "happy", "sad"])
# Both of the paper's methods put these in the same group.
LIGHTNESS = {"Light": 80.0, "Medium": 64.0, "Dark": 30.0}


def counted_faces(**groups: dict[str, int]) -> pd.DataFrame:
    """From counts such as `Dark={"happy>sad": 3}`: three happy faces that were called sad."""
    rows = [
        (LIGHTNESS[group], 10.0, 18.0, *outcome.split(">"))
        for group, outcomes in groups.items()
        for outcome, count in outcomes.items()
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["lab_l", "lab_a", "lab_b", "label", "prediction"])


def happy(right: int, of: int) -> dict[str, int]:
    return {"happy>happy": right, "happy>sad": of - right}


def not_run_on_absent(table: pd.DataFrame) -> pd.DataFrame:
    """The prediction "absent" becomes what `export` writes for a face that a model never saw."""
    predicted = table["prediction"]
    return table.assign(prediction=predicted.mask(predicted == "absent"), no_answer=predicted == "")


def random_faces(n: int = 600, seed: int = 0, dark_deficit: float = 0) -> pd.DataFrame:
    """Whole-number L*, so that faces lie on thresholds. Some colours are implausible."""
    rng = np.random.default_rng(seed)
    lightness = rng.integers(20, 86, n).astype(float)
    true = rng.integers(3, size=n)
    right = rng.random(n) < 0.7 - dark_deficit * (lightness < 37)
    return pd.DataFrame(
        {
            "lab_l": lightness,
            "lab_a": rng.uniform(5, 15, n),
            "lab_b": rng.uniform(-2, 22, n),
            "label": CLASSES[true],
            "prediction": CLASSES[np.where(right, true, (true + rng.integers(1, 3, n)) % 3)],
        }
    )


def repeated(table: pd.DataFrame, times: int) -> pd.DataFrame:
    """Each face as one person's identical photos, which tell no more than the one did."""
    named = table.assign(subject=[f"p{row}" for row in range(len(table))])
    return pd.concat([named] * times, ignore_index=True)


def audited(table: pd.DataFrame, **options) -> Audit:
    return audit(Study.from_table(table), **options)


def caveats(result):
    return [each.text for each in result.warnings]
