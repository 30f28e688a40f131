"""Decide what each set holds, without rendering anything."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from data.renderer.arrays import Array
from data.renderer.expression import LABELS, Expression, draw_expression
from data.renderer.light import EVEN, Light, draw_light
from data.renderer.person import draw_person
from data.renderer.shot import Portrait, Pose, Shot
from data.renderer.tone import DARK, LIGHT, MEDIUM, draw_tone

PHOTOS_EACH = 4
LIGHTS = (
    EVEN,
    *(Light(exposure_ev=ev) for ev in (-1.0, -0.5, 0.5, 1.0)),
    *(Light(kelvin=kelvin) for kelvin in (4000, 5000, 8000, 10000)),
)

# People come in pairs that show each class once, so whole pairs keep the classes balanced.
# The upper medium range is topped up because it is all there is of ITA 30 to 55.
_TEST_PAIRS = ((DARK, 46), (MEDIUM, 54), ((60.0, MEDIUM[1]), 14), (LIGHT, 56))
_SKEWED_PAIRS = ((DARK, 5), (MEDIUM, 123), (LIGHT, 124))
_BALANCED_PAIRS = 84
_GREYSCALE = 8
_FACELESS = 6
_LIGHTING_PEOPLE = 48


def plan_set(name: str, *, seed: int = 0) -> list[Shot]:
    """The shots of the set `test`, `train` or `lighting`."""
    if name not in SETS:
        raise ValueError(f"expected one of the sets {', '.join(SETS)}, got {name!r}")
    if seed < 0:
        raise ValueError(f"expected a seed of 0 or more, got {seed}")
    return SETS[name](seed)


def _test(seed: int) -> list[Shot]:
    looks, tones = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1])
    lightness = np.concatenate([_spread(tones, span, 2 * pairs) for span, pairs in _TEST_PAIRS])
    shots = list(_photograph("s", tones.permutation(lightness), looks, tones))

    spare = list(_photograph("g", _spread(tones, (DARK[0], LIGHT[1]), _GREYSCALE), looks, tones))
    for number, label in enumerate(LABELS[:_GREYSCALE]):
        shot = spare[number * PHOTOS_EACH]
        assert shot.portrait is not None
        portrait = replace(shot.portrait, expression=draw_expression(looks, label))
        shots.append(replace(shot, label=label, portrait=portrait, greyscale=True))
    for number, label in enumerate(LABELS[:_FACELESS]):
        subject = f"n{number:04}"
        shots.append(Shot(f"images/{subject}_0.jpg", label, subject, None, _seed(looks)))
    return shots


def _train(seed: int) -> list[Shot]:
    looks, tones = np.random.default_rng([seed, 2]), np.random.default_rng([seed, 3])
    lightness, membership = [], []
    for span, skewed in _SKEWED_PAIRS:
        pairs = max(skewed, _BALANCED_PAIRS)
        lightness.append(_spread(tones, span, 2 * pairs))
        membership += [(pair < skewed, pair < _BALANCED_PAIRS) for pair in range(pairs)]
    shots = []
    for index, shot in enumerate(_photograph("t", np.concatenate(lightness), looks, tones)):
        in_skewed, in_balanced = membership[index // len(LABELS)]
        shots.append(replace(shot, in_skewed=in_skewed, in_balanced=in_balanced))
    return shots


def _lighting(seed: int) -> list[Shot]:
    people = {s.subject: s.portrait for s in _test(seed) if s.portrait and not s.greyscale}
    shots = []
    for lightness in np.linspace(DARK[0], LIGHT[1], _LIGHTING_PEOPLE):
        distance = {subject: abs(face.tone[0] - lightness) for subject, face in people.items()}
        subject = min(distance, key=distance.__getitem__)
        portrait = replace(people.pop(subject), expression=Expression("neutral", 0), pose=Pose())
        shots += [
            Shot(f"images/{subject}_{i}.jpg", "neutral", subject, portrait, portrait.person.seed, x)
            for i, x in enumerate(LIGHTS)
        ]
    return shots


def _photograph(
    prefix: str, lightness: Array, looks: np.random.Generator, tones: np.random.Generator
) -> Iterator[Shot]:
    """Photos of one person for each L*. Only the skin colour is drawn from `tones`."""
    labels: list[str] = []
    for number, value in enumerate(lightness):
        person, tone, subject = draw_person(looks), draw_tone(tones, value), f"{prefix}{number:04}"
        labels = labels or [str(label) for label in looks.permutation(LABELS)]
        for photo in range(PHOTOS_EACH):
            label = labels.pop()
            portrait = Portrait(person, tone, draw_expression(looks, label), _draw_pose(looks))
            even = photo == 0 or looks.random() < 1 / 9
            light = EVEN if even else draw_light(looks)
            image = f"images/{subject}_{photo}.jpg"
            yield Shot(image, label, subject, portrait, _seed(looks), light)


def _draw_pose(rng: np.random.Generator) -> Pose:
    return Pose(
        yaw=float(rng.triangular(-22, 0, 22)),
        pitch=float(rng.triangular(-8, 0, 7)),
        roll=float(rng.triangular(-8, 0, 8)),
        frame=float(rng.uniform(2.78, 3.02)),
        shift=(float(rng.uniform(-0.08, 0.08)), float(rng.uniform(-0.05, 0.05))),
    )


def _spread(rng: np.random.Generator, span: tuple[float, float], count: int) -> Array:
    """One value from each of `count` equal steps of the span, shuffled."""
    return span[0] + (span[1] - span[0]) * (rng.permutation(count) + rng.random(count)) / count


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


SETS: dict[str, Callable[[int], list[Shot]]] = {
    "test": _test,
    "train": _train,
    "lighting": _lighting,
}
