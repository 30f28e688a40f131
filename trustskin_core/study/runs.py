"""Naming several of a study's models at once, as runs of one model that differ in their seed."""

import re
from collections.abc import Sequence

from trustskin_core.errors import NotApplicableError, Remedy, unknown

_NUMBERED = re.compile(r"((?:.*[\W_])?(?:r|run|s|seed)[\W_]?)[0-9]+((?:[\W_].*)?)", re.IGNORECASE)


class PooledError(NotApplicableError):
    """Something that needs one run's own answers was asked of several runs."""

    def __init__(self, runs: Sequence[str]) -> None:
        super().__init__(
            f"This is about a single run, and {len(runs)} are pooled.",
            Remedy("choose one", option="model-name", value=runs[0]),
        )


def runs_named(models: Sequence[str], name: str) -> tuple[str, ...]:
    """The models that a name means. It may list several with commas, and `*` is any text.

    >>> runs_named(["cnn-r0", "cnn-r1", "vit"], "cnn-*")
    ('cnn-r0', 'cnn-r1')
    """
    if name in models:
        return (name,)
    found = set()
    for part in map(str.strip, name.split(",")):
        pattern = ".*".join(map(re.escape, part.split("*")))
        if not (matching := [each for each in models if re.fullmatch(pattern, each)]):
            raise unknown("model", part, models)
        found.update(matching)
    return tuple(each for each in models if each in found)


def pool_name(model: str | Sequence[str] | None) -> str | None:
    return model if model is None or isinstance(model, str) else ",".join(model)


def likely_pools(models: Sequence[str]) -> list[str]:
    """A name for each set of models whose names differ only in the number of a run or a seed.

    >>> likely_pools(["cnn-r0", "cnn-r1", "resnet18", "resnet50", "vit_seed1"])
    ['cnn-r*']
    """
    sets: dict[str, list[str]] = {}
    for name in models:
        if found := _NUMBERED.fullmatch(name):
            sets.setdefault(f"{found[1]}*{found[2]}", []).append(name)
    return [
        pattern if list(runs_named(models, pattern)) == names else ",".join(names)
        for pattern, names in sets.items()
        if len(names) > 1 and "," not in pattern
    ]
