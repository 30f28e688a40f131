"""One spelling for each emotion and each split."""

from collections.abc import Iterable, Sequence

import pandas as pd

from trustskin_core.errors import InputError, examples

EMOTIONS = ("neutral", "happy", "sad", "surprise", "fear", "disgust", "anger", "contempt")
_EMOTION_SPELLINGS = {
    "neutrality": "neutral",
    "happiness": "happy",
    "sadness": "sad",
    "surprised": "surprise",
    "suprise": "surprise",
    "fearful": "fear",
    "afraid": "fear",
    "disgusted": "disgust",
    "angry": "anger",
    "contemptuous": "contempt",
}
_SPLIT_SPELLINGS = {
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "dev": "validation",
    "testing": "test",
    "publictest": "validation",
    "privatetest": "test",
}
_CODE = r"-?[0-9]+(?:[.,]0+)?"


def class_name(spelling: str) -> str:
    """
    >>> class_name(" Happiness"), class_name("PAIN")
    ('happy', 'pain')
    """
    name = " ".join(spelling.lower().split())
    return _EMOTION_SPELLINGS.get(name, name)


def split_name(spelling: str) -> str:
    name = spelling.strip().lower()
    return _SPLIT_SPELLINGS.get(name, name)


def in_usual_order(classes: Iterable[str]) -> tuple[str, ...]:
    """The emotions in AffectNet's order, then any other classes by name."""
    present = set(classes)
    return (*(name for name in EMOTIONS if name in present), *sorted(present - set(EMOTIONS)))


def parse_classes(classes: str | Sequence[str] | None) -> tuple[str, ...] | None:
    """Read `--classes A,B,…`: the class names, in the order of the codes or the model's outputs."""
    if classes is None:
        return None
    names = tuple(map(class_name, classes.split(",") if isinstance(classes, str) else classes))
    if len(names) < 2 or not all(names) or len(set(names)) < len(names):
        raise InputError(
            f"--classes takes two or more different names with commas between, not {classes!r}."
        )
    return names


def class_names(where: str, column: pd.Series, classes: Sequence[str] | None) -> pd.Series:
    """Fold the spellings of a column, and decode its integer codes by `classes`."""
    spellings = column.dropna().drop_duplicates().astype(str)
    names = {spelling: class_name(spelling) for spelling in spellings}
    codes = spellings[spellings.str.fullmatch(_CODE)]
    if len(codes) and classes is None:
        raise InputError(
            f"{where} holds the codes {examples(sorted(codes))}, and data sets number their "
            "classes differently. Name them in order from 0 with --classes A,B,…"
        )
    for code in codes:
        assert classes is not None
        number = int(float(code.replace(",", ".")))
        if str(number) in classes:
            names[code] = str(number)
        elif 0 <= number < len(classes):
            names[code] = classes[number]
        else:
            raise InputError(
                f"{where} holds the code {code}, but --classes names only the codes 0 to "
                f"{len(classes) - 1}. Give one name for every code, starting at 0."
            )
    return column.map(names).astype(str)
