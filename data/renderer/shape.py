"""Shape the base mesh into a person, and move it into an expression."""

import numpy as np

from data.renderer.arrays import Array
from data.renderer.assets import base_mesh, face_unit, shape_targets
from data.renderer.bust import EYE_GROUPS, bust
from data.renderer.expression import Expression
from data.renderer.person import Person

# Pairs of opposed targets, as (stem, one end, other end, SD of the weight).
_SLIDERS = (
    ("head/head-fat", "decr", "incr", 0.25),
    ("head/head-scale-horiz", "decr", "incr", 0.15),
    ("head/head-scale-vert", "decr", "incr", 0.12),
    ("eyes/?-eye-trans", "in", "out", 0.2),
    ("eyes/?-eye-corner1", "down", "up", 0.2),
    ("eyes/?-eye-eyefold", "down", "up", 0.3),
    ("eyes/?-eye-bag", "decr", "incr", 0.25),
    ("eyebrows/eyebrows-trans", "down", "up", 0.2),
    ("nose/nose-scale-horiz", "decr", "incr", 0.3),
    ("nose/nose-scale-vert", "decr", "incr", 0.25),
    ("nose/nose-point", "down", "up", 0.25),
    ("nose/nose-hump", "decr", "incr", 0.25),
    ("nose/nose-volume", "decr", "incr", 0.25),
    ("mouth/mouth-scale-horiz", "decr", "incr", 0.22),
    ("mouth/mouth-lowerlip-volume", "decr", "incr", 0.3),
    ("mouth/mouth-upperlip-volume", "decr", "incr", 0.3),
    ("mouth/mouth-cupidsbow", "decr", "incr", 0.3),
    ("cheek/?-cheek-bones", "decr", "incr", 0.3),
    ("cheek/?-cheek-volume", "decr", "incr", 0.25),
    ("chin/chin-width", "decr", "incr", 0.3),
    ("chin/chin-height", "decr", "incr", 0.2),
    ("chin/chin-prominent", "decr", "incr", 0.2),
    ("chin/chin-bones", "decr", "incr", 0.25),
    ("ears/?-ear-scale", "decr", "incr", 0.2),
)
# The base mesh looks drowsy and glum; these settle it into a resting face.
_RESTING = (
    ("eyes/?-eye-height2-incr", 0.35),
    ("eyes/?-eye-scale-incr", 0.3),
    ("mouth/mouth-angles-up", 0.3),
    ("head/head-fat-decr", 0.15),
    ("neck/neck-scale-horiz-decr", 0.2),
    ("neck/neck-double-decr", 0.4),
)
# Subdivision shrinks the arch, which would leave the upper teeth hidden behind the lip.
_UPPER_TEETH_SHIFT = (0, -0.06, 0.012)


def person_shape(person: Person) -> Array:
    """Base-mesh vertices of the person, scaled and moved so that all heads frame alike."""
    rng = np.random.default_rng([person.seed, 0])
    base = base_mesh()
    vertices = base.vertices.astype(np.float32)

    old = float(np.clip((person.age - 25) / 65, 0, 1))
    blend = rng.dirichlet([1.6] * 3)
    for sex, sex_share in (("female", 1 - person.masculinity), ("male", person.masculinity)):
        for age, age_share in (("young", 1 - old), ("old", old)):
            # Sex and age exist only within MakeHuman's three body types: blend those at random.
            targets = shape_targets(f"macrodetails/*-{sex}-{age}")
            for target, share in zip(targets, blend, strict=True):
                vertices += float(share * sex_share * age_share) * target

    weights = list(_RESTING)
    for stem, low, high, spread in _SLIDERS:
        weight = float(np.clip(rng.normal(), -2, 2)) * spread
        weights.append((f"{stem}-{high if weight > 0 else low}", abs(weight)))
    outline = rng.choice(["oval", "round", "square", "invertedtriangular"])
    weights.append((f"head/head-{outline}", rng.uniform(0, 0.45)))
    for pattern, weight in weights:
        for target in shape_targets(pattern):
            vertices += weight * target

    vertices[np.unique(base.quads["helper-upper-teeth"])] += _UPPER_TEETH_SHIFT

    head = np.unique(base.quads["body"])
    head = head[base.vertices[head, 1] > 6.3]
    scale = (np.ptp(base.vertices[head, 1]) / np.ptp(vertices[head, 1])) ** 0.8
    vertices *= scale
    return np.asarray(vertices + (eye_centres(base.vertices) - eye_centres(vertices)).mean(axis=0))


def express(shape: Array, expression: Expression) -> Array:
    """The bust's vertices for a person's shape under an expression."""
    moved = shape.astype(np.float32)
    for name, weight in expression.units:
        moved += float(weight) * face_unit(name)
    return np.asarray(bust().refine @ moved)


def eye_centres(shape: Array) -> Array:
    """Centres of the left and right eyeballs."""
    eyes = [shape[np.unique(base_mesh().quads[group])] for group in EYE_GROUPS]
    return np.array([(eye.min(axis=0) + eye.max(axis=0)) / 2 for eye in eyes])
