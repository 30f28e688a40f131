"""GENKI-4K: line N of labels.txt has the smile and the pose of files/fileN.jpg."""

import re

import pandas as pd

from trustskin_core.datasets.layouts.layout import Contents, Layout, beside, decoded

_CLASSES = ("non-smile", "smile")
_LINE = re.compile(r"[01]( -?[0-9.]+(e[+-]?[0-9]+)?){3}")


def read(contents: Contents) -> Layout | None:
    for file in contents.named("labels.txt"):
        named = re.compile(re.escape(beside(file, "files/file")) + r"([0-9]{4})\.jpg")
        numbers = {photo: int(n[1]) for photo in contents.photos if (n := named.fullmatch(photo))}
        lines = dict(contents.lines(file)) if numbers else {}
        if lines and all(_LINE.fullmatch(" ".join(words)) for words in lines.values()):
            codes = {photo: lines[n][0] for photo, n in numbers.items() if n in lines}
            rows = decoded(pd.Series(codes, dtype=str), _CLASSES)
            return Layout.listed("GENKI-4K", rows.reset_index(names="image"))
    return None
