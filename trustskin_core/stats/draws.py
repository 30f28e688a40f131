"""Random numbers that depend only on the seed and on what they are for."""

from dataclasses import dataclass, replace
from hashlib import sha256
from numbers import Integral
from typing import Self

import numpy as np

from trustskin_core.errors import InputError

DRAWS = 1000
ALPHA = 0.05
_FEWEST_DRAWS = 39


@dataclass(frozen=True)
class Draws:
    """`count` shuffles or resamples. Each name has its own stream, so none disturbs another."""

    seed: int = 0
    count: int = DRAWS
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value, least in (("seed", self.seed, 0), ("draws", self.count, _FEWEST_DRAWS)):
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")

    def of(self, name: str) -> Self:
        return replace(self, names=(*self.names, name))

    def generator(self, purpose: str) -> np.random.Generator:
        digest = sha256("\0".join((*self.names, purpose)).encode()).digest()
        return np.random.default_rng([self.seed, int.from_bytes(digest[:16])])
