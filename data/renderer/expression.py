"""Draw expressions as weights of face units."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

LABELS = ("neutral", "happy", "sad", "surprise", "fear", "disgust", "anger", "contempt")

# Weights at full strength. A name ending in `*` moves both sides, one in `?` a single side.
_PROTOTYPES: dict[str, dict[str, float]] = {
    "neutral": {},
    "happy": {
        "mouthSmile*": 0.7,
        "mouthGrin": 0.42,
        "mouthUpperUp*": 0.5,
        "mouthDimple*": 0.4,
        "jawOpen": 0.06,
        "cheekSquint*": 0.45,
        "eyeSquint*": 0.25,
        "browInnerUp": 0.2,
    },
    "sad": {
        "browInnerUp": 0.7,
        "browWorry*": 0.9,
        "browDown*": 0.55,
        "mouthDroop": 0.75,
        "mouthFrown*": 0.35,
        "mouthShrugLower": 0.3,
        "eyeBlink*": 0.12,
    },
    "surprise": {
        "browInnerUp": 1.2,
        "browOuterUp*": 1.1,
        "eyeWide*": 0.7,
        "jawOpen": 0.2,
        "mouthDrop": 0.3,
        "mouthUpperUp*": 0.1,
    },
    "fear": {
        "browInnerUp": 1.0,
        "browWorry*": 0.7,
        "browDown*": 0.3,
        "eyeWide*": 0.9,
        "mouthStretch*": 0.8,
        "mouthGrimace": 0.5,
        "mouthFrown*": 0.25,
        "jawOpen": 0.1,
    },
    "disgust": {
        "noseSneer*": 1.1,
        "mouthUpperUp*": 0.75,
        "browDown*": 0.5,
        "eyeSquint*": 0.45,
        "cheekSquint*": 0.35,
        "mouthFrown*": 0.35,
        "mouthDroop": 0.3,
    },
    "anger": {
        "browDown*": 1.0,
        "browKnit*": 0.8,
        "eyeSquint*": 0.4,
        "eyeWide*": 0.25,
        "noseSneer*": 0.2,
        "mouthRollLower": 0.25,
        "mouthRollUpper": 0.2,
        "mouthDroop": 0.3,
        "mouthShrugLower": 0.3,
    },
    "contempt": {
        "mouthSmile?": 0.72,
        "mouthDimple?": 0.5,
        "cheekSquint?": 0.4,
        "mouthDroop": 0.2,
        "eyeBlink*": 0.12,
    },
}
# The classes that people mix up with each one; blends borrow from these.
_NEIGHBOURS = {
    "neutral": ("happy", "sad", "anger", "contempt"),
    "happy": ("contempt", "surprise"),
    "sad": ("fear", "anger", "disgust"),
    "surprise": ("fear", "happy"),
    "fear": ("surprise", "sad"),
    "disgust": ("anger", "sad", "contempt"),
    "anger": ("disgust", "sad"),
    "contempt": ("happy", "disgust", "anger"),
}
_FIDGETS = ("browInnerUp", "browOuterUp*", "browDown*", "mouthSmile*", "mouthPress*", "eyeSquint*")
_WEAK_SHARE = 0.15
_BLENDED_SHARE = 0.3


@dataclass(frozen=True)
class Expression:
    """A class, how strongly it shows (0 to 1), and the face units that make it."""

    label: str
    strength: float
    units: tuple[tuple[str, float], ...] = ()

    def weight(self, prefix: str) -> float:
        """Mean weight of the units whose name starts with `prefix`."""
        weights = [weight for name, weight in self.units if name.startswith(prefix)]
        return sum(weights) / max(len(weights), 1)


def draw_expression(rng: np.random.Generator, label: str) -> Expression:
    """An expression of the class: sometimes weak, sometimes blended with a neighbouring one."""
    strength = rng.uniform(0.2, 0.5) if rng.random() < _WEAK_SHARE else rng.uniform(0.55, 1)
    fidgets = {name: rng.exponential(0.06) for name in _FIDGETS}
    parts = [(_PROTOTYPES[label], strength), (fidgets, 1.0)]
    if rng.random() < _BLENDED_SHARE:
        share = rng.uniform(0.1, 0.3) if label == "neutral" else strength * rng.uniform(0.3, 0.7)
        parts.append((_PROTOTYPES[str(rng.choice(_NEIGHBOURS[label]))], share))
        parts[0] = (_PROTOTYPES[label], strength * (1 - share / 3))

    side = str(rng.choice(["Left", "Right"]))
    units: defaultdict[str, float] = defaultdict(float)
    for prototype, share in parts:
        for name, full in prototype.items():
            weight = full * share * rng.uniform(0.75, 1.2)
            if name[-1] in "*?":
                for each in ("Left", "Right"):
                    moves = name[-1] == "*" or each == side
                    units[name[:-1] + each] += moves * weight * rng.uniform(0.92, 1.08)
            else:
                units[name] += weight
    shown = 0.0 if label == "neutral" else round(float(strength), 2)
    return Expression(label, shown, tuple(units.items()))
