"""`--class-map`: renaming and merging a model's classes, so that they fit the labels."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.tables.names import EMOTIONS, class_name

OTHERS = "*"


def parse_class_map(given: Mapping[str, str] | Sequence[str] | None) -> dict[str, str]:
    """Read `--class-map OLD=NEW` options, or a mapping. One option may hold several pairs.

    >>> parse_class_map(["CALM=neutral", "Joy=smile, *=other"])
    {'calm': 'neutral', 'happy': 'smile', '*': 'other'}
    """
    if isinstance(given, Mapping):
        pairs = [[str(old), str(new or "")] for old, new in given.items()]
    else:
        options = [given] if given and isinstance(given, str) else given or ()
        pairs = [pair.split("=") for option in options for pair in option.split(",")]
    class_map: dict[str, str] = {}
    for pair in pairs:
        names = [class_name(name) for name in pair]
        if len(names) != 2 or not all(names) or names[1] == OTHERS:
            raise InputError(
                f"A class map takes OLD=NEW, as in calm=neutral, not {'='.join(pair)!r}."
            )
        old, new = names
        if class_map.setdefault(old, new) != new:
            raise InputError(
                f"The class map gives {old!r} the names {class_map[old]!r} and {new!r}. Keep one."
            )
    return class_map


def new_names(
    class_map: Mapping[str, str], classes: Collection[str], labels: Collection[str] = ()
) -> dict[str, str]:
    """The new name of each of a model's classes.

    `*` stands for every class that the map does not mention and that is not among `labels`.

    >>> new_names({"*": "not_happy"}, ["happy", "sad"], labels=["happy", "not_happy"])
    {'happy': 'happy', 'sad': 'not_happy'}
    """
    if lacking := [name for name in class_map if name != OTHERS and name not in classes]:
        raise InputError(
            f"The class map names {examples(lacking)}, but the model's classes are "
            f"{examples(classes, 12)}. Write the model's name first, as in calm=neutral."
        )
    kept = {*labels, *class_map.values()}
    names = {
        name: class_map.get(name, name if name in kept else class_map.get(OTHERS, name))
        for name in classes
    }
    if len(set(names.values())) == 1 < len(names):
        raise InputError(
            f"The class map turns all of {examples(classes, 12)} into one class.",
            Remedy("keep a class apart", option="class-map", value="happy=happy"),
        )
    return names


def apply_class_map(
    class_map: Mapping[str, str],
    classes: Sequence[str] | None,
    predicted: pd.Series,
    probabilities: np.ndarray | None = None,
    labels: Collection[str] = (),
) -> tuple[dict[str, str], pd.Series, np.ndarray | None]:
    """Each class's new name, and the predictions and probabilities under those names.

    Each prediction is renamed, and is not chosen again. Merged classes' probabilities add up.
    `classes` is None where only the predictions show what the model can answer.
    """
    if classes is None:
        # An emotion that was never predicted is no spelling mistake, and may still be a class.
        usual = [name for name in EMOTIONS if name in class_map or name in labels]
        names = new_names(class_map, dict.fromkeys([*predicted.dropna().unique(), *usual]), labels)
        return names, predicted.map(names).astype(str), None
    names = new_names(class_map, classes, labels)
    merged = tuple(dict.fromkeys(names.values()))
    if probabilities is not None:
        members = np.array([[names[old] == new for new in merged] for old in classes])
        probabilities = probabilities @ members.astype(probabilities.dtype)
    return names, predicted.map(names).astype(str), probabilities
