"""Draw everything about a person but the skin colour, which this module never sees."""

from dataclasses import dataclass

import numpy as np

# Shares among women and among men.
_HAIR_STYLES = {
    "shaved": (0.00, 0.07),
    "cropped": (0.03, 0.20),
    "parted": (0.05, 0.30),
    "swept": (0.04, 0.14),
    "curls": (0.10, 0.16),
    "afro": (0.10, 0.06),
    "bun": (0.16, 0.01),
    "bob": (0.14, 0.00),
    "long": (0.15, 0.01),
    "wavy": (0.15, 0.01),
    "locs": (0.08, 0.04),
}
_HAIR_COLOURS = {
    "1c1817": 0.33,
    "2b201b": 0.26,
    "3f2b20": 0.17,
    "5a3d29": 0.10,
    "4f2d1f": 0.06,
    "7a5f43": 0.05,
    "9a8060": 0.03,
}
_EYE_COLOURS = {"3a2317": 0.41, "553420": 0.30, "5c452a": 0.14, "4a4e36": 0.07, "4b5860": 0.08}
_CLOTHES = ("27364f", "7b2d35", "2f5d50", "d9dadb", "33353a", "4f7099", "5c4a78", "1f6f7d")


@dataclass(frozen=True)
class Person:
    """One identity. `seed` fixes its finer features: face shape, brows, pores and strands."""

    seed: int
    masculinity: float
    age: float
    hair_style: str
    hair_colour: str
    greying: float
    stubble: float
    eye_colour: str
    clothes: str


def draw_person(rng: np.random.Generator) -> Person:
    """An adult aged 20 to 70."""
    male = int(rng.integers(2))
    age = float(rng.triangular(20, 24, 70))
    return Person(
        seed=int(rng.integers(2**31)),
        masculinity=float(rng.uniform(0.8, 1) if male else rng.uniform(0, 0.12)),
        age=age,
        hair_style=_pick(rng, {style: shares[male] for style, shares in _HAIR_STYLES.items()}),
        hair_colour=_pick(rng, _HAIR_COLOURS),
        greying=float(np.clip((age - rng.uniform(40, 58)) / 20, 0, 0.9)),
        stubble=float(male * np.clip(rng.uniform(-0.5, 1.1), 0.08, 1)),
        eye_colour=_pick(rng, _EYE_COLOURS),
        clothes=str(rng.choice(_CLOTHES)),
    )


def _pick(rng: np.random.Generator, shares: dict[str, float]) -> str:
    return str(rng.choice(list(shares), p=list(shares.values())))
