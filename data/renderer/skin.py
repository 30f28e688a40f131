"""Paint the skin: lips, brows, stubble, creases, scalp and clothes.

Everything is placed by rest position, so it follows any shape and expression. On the cheeks and
the forehead the albedo averages to the portrait's tone.
"""

import numpy as np

from data.renderer.arrays import Array, Triple, bell, mix, ramp
from data.renderer.colour import hex_to_linear, lab_to_linear
from data.renderer.grain import grain
from data.renderer.hair import hair_colour, scalp_height
from data.renderer.person import Person
from data.renderer.shot import Portrait

MOUTH = np.array([0.16, 0.03, 0.03])


def paint_skin(portrait: Portrait, rest: Array, regions: Array) -> tuple[Array, Array]:
    """Albedo and relative gloss at each rest position."""
    person = portrait.person
    x, y, z = rest.T
    lips, mouth, eyelids, ears = regions.T
    front = ramp(0.9, 1.15, z)
    skin = lab_to_linear(portrait.tone)

    pores = grain(x * 70, y * 70, person.seed)
    blotch = grain(x * 9, y * 9, person.seed)
    albedo = skin * (1 + 0.022 * pores[:, None] + blotch[:, None] * [0.008, 0.018, 0.02])
    nose = front * bell(x, 0.14) * bell(y - 6.93, 0.1)
    albedo = mix(albedo, skin * [0.98, 0.8, 0.78], 0.6 * ears + 0.45 * nose)
    sockets = front * bell(np.abs(x) - 0.29, 0.17) * bell(y - 7.29, 0.1)
    albedo = mix(albedo, skin * [0.72, 0.62, 0.63], 0.35 * eyelids + 0.5 * sockets)
    creases = _creases(portrait, x, y) * front
    albedo *= 1 - creases[:, None] * [0.85, 1, 1]

    lips = ramp(0.15, 0.9, lips)
    lip_colour = _lip_colour(portrait.tone, person) * (1 + 0.06 * grain(x * 80, y * 12))[:, None]
    albedo = mix(albedo, lip_colour * (0.9 + 0.14 * ramp(6.63, 6.59, y))[:, None], lips)
    albedo = mix(albedo, MOUTH, mouth)

    hair = hair_colour(person)
    facial_hair = 0.4 * hair / (1 + 9 * hair.max())
    brows = _brows(person, x, y) * front
    stubble = _stubble(person, rest) * (1 - lips) * (1 - ears)
    scalp = ramp(-0.03, 0.11, scalp_height(rest, person) + 0.012 * pores) * (1 - ears)
    scalp *= 0.3 if person.hair_style == "shaved" else 0.93
    albedo = mix(mix(albedo, facial_hair, np.maximum(brows, stubble)), 0.6 * hair, scalp)

    below = neckline_depth(rest)
    cloth = ramp(-0.006, 0.006, below)
    weave = 1 + 0.04 * grain(x * 50, y * 50) - 0.3 * bell(below - 0.11, 0.012)
    albedo *= 1 - 0.35 * bell(below, 0.035)[:, None]
    albedo = mix(albedo, hex_to_linear(person.clothes) * weave[:, None], cloth)

    gloss = (1 + 0.11 * pores + lips + 1.6 * nose) * np.clip(1 - 2.5 * creases, 0, 1.3)
    # The forehead is a broad mirror of the key, so it is powdered, as in a studio.
    gloss *= 1 - 0.35 * ramp(7.45, 7.6, y)
    return albedo, gloss * (1 - np.maximum.reduce([brows, stubble, scalp, cloth, mouth]))


def neckline_depth(rest: Array) -> Array:
    """How far below the neckline each rest position is; negative on bare skin."""
    return np.asarray(6.0 - 0.42 * np.minimum(rest[:, 2], 0.8) - rest[:, 1])


def _lip_colour(tone: Triple, person: Person) -> Array:
    """Redder than the skin, and darker by an amount that vanishes for the darkest skin."""
    lightness, a, b = tone
    redness = np.interp(lightness, (22, 45, 75), (5, 8, 13)) * (1.15 - 0.4 * person.masculinity)
    darker = np.interp(lightness, (22, 40, 80), (-2.5, 3, 19 - 5 * person.masculinity))
    return lab_to_linear((lightness - float(darker), a + float(redness), 0.62 * b + 2))


def _brows(person: Person, x: Array, y: Array) -> Array:
    rng = np.random.default_rng([person.seed, 2])
    along = (np.abs(x) - rng.uniform(0.085, 0.12)) / rng.uniform(0.44, 0.48)
    arch = rng.uniform(0.025, 0.048) - 0.012 * person.masculinity
    curve = np.sin(np.pi * np.clip(along, 0, 1.1) ** 1.5)
    above = y - (7.482 - 0.016 * person.masculinity + arch * curve - 0.025 * along)
    width = (rng.uniform(0.024, 0.035) + 0.009 * person.masculinity) * (
        1 - 0.7 * ramp(0.4, 1.1, along)
    )
    slant = above - 0.45 * np.abs(x) * (1 - 0.75 * along)
    hairs = grain(x * 16, slant * 130, person.seed)
    cover = ramp(1.35, 0.45, np.abs(above) / width + 0.16 * hairs)
    cover *= ramp(-0.08, 0.14, along) * ramp(1.06, 0.85, along)
    return np.asarray(np.clip(cover * (rng.uniform(0.85, 0.98) - 0.06 * hairs), 0, 1))


def _stubble(person: Person, rest: Array) -> Array:
    """Kept to the jaw and upper lip, below the part of the cheeks that is measured."""
    x, y, z = rest.T
    edge = np.interp(np.abs(x), (0, 0.17, 0.3, 0.45, 0.6, 0.72), (6.79, 6.78, 6.66, 6.58, 6.7, 7.1))
    area = ramp(0.03, -0.07, y - edge) * ramp(6.0, 6.25, y) * ramp(0.55, 0.8, z)
    area *= 1 - 0.6 * bell(y - 6.47, 0.06) * bell(np.abs(x) - 0.15, 0.1)
    return np.asarray(np.clip(person.stubble * area * (0.55 + 0.1 * grain(x * 110, y * 70)), 0, 1))


def _creases(portrait: Portrait, x: Array, y: Array) -> Array:
    """Darkening by lines too fine for the mesh, which come with age and with expression."""
    weight, seed = portrait.expression.weight, portrait.person.seed
    age = max(portrait.person.age - 32, 0) / 38
    side = np.abs(x)
    wobble = grain(x * 4, y * 5, seed)

    # A wave of mean zero, so that furrows leave the forehead's mean albedo alone.
    phase = (y + 0.1 * x * x + 0.007 * wobble) * 72
    furrows = (
        (np.cos(phase) + 0.5 * np.cos(2 * phase)) * bell(y - 7.73, 0.14) * ramp(0.55, 0.25, side)
    )
    lines = furrows * (0.035 * age + 0.06 * weight("browInnerUp") + 0.04 * weight("browOuterUp"))
    frown = bell(side - 0.045 - 0.1 * (y - 7.45), 0.014) * bell(y - 7.49, 0.075)
    lines += frown * (0.1 * age + 0.3 * weight("browDown"))
    sneer = np.maximum(np.cos((y + 0.6 * side) * 120), 0) * bell(y - 7.23, 0.08) * bell(side, 0.11)
    lines += sneer * 0.3 * weight("noseSneer")

    smile = np.where(x > 0, weight("mouthSmileLeft"), weight("mouthSmileRight"))
    drop = np.clip(6.96 - y, 0, 0.5)
    offset = side - (0.175 + 0.78 * drop - 0.95 * drop**2)
    fold = bell(offset, np.where(offset > 0, 0.016, 0.035)) * ramp(7.0, 6.9, y) * ramp(6.5, 6.75, y)
    lines += fold * (0.02 + 0.15 * age + 0.2 * smile + 0.18 * weight("noseSneer"))
    fan = (
        np.cos(np.arctan2(y - 7.29, side - 0.42) * 13)
        * bell(side - 0.55, 0.05)
        * bell(y - 7.27, 0.08)
    )
    lines += fan * (0.08 * age + 0.12 * weight("cheekSquint"))
    bags = bell(y - 7.17 - 2.2 * (side - 0.32) ** 2, 0.014) * bell(side - 0.29, 0.12)
    return np.asarray(np.minimum(lines + bags * (0.03 + 0.14 * age), 0.55))
