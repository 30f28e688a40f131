"""Grow a person's hair as strands that follow the skull, then fall."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from data.renderer.arrays import Array, dot, mix, ramp, unit
from data.renderer.bust import Part, bust
from data.renderer.colour import hex_to_linear
from data.renderer.person import Person

_SKULL_CENTRE = np.array([0, 7.55, 0.55])
_STEPS = 14
_GREY = hex_to_linear("a6a6a4")


@dataclass(frozen=True)
class Style:
    """Lengths are decimetres. `comb` is `part`, `back` or `out`; `clumping` runs from 0 to 1."""

    comb: str
    length: float
    volume: float
    clumping: float = 0.45
    curl: float = 0.0
    turns: float = 0.0
    tapered: bool = False
    falls: bool = False
    locks: int = 520
    strands: int = 6000


_STYLES = {
    "shaved": Style("out", 0.006, 0, clumping=0, strands=6000),
    "cropped": Style("out", 0.09, 0, 0.1, curl=0.016, turns=2, tapered=True, strands=9000),
    "parted": Style("part", 0.75, 0.17, tapered=True, curl=0.008, turns=1),
    "swept": Style("back", 1.1, 0.18, 0.3, tapered=True, curl=0.012, turns=1),
    "curls": Style("out", 0.21, 0, 0.7, curl=0.042, turns=2.2, tapered=True, locks=700),
    "afro": Style("out", 0.3, 0, 0.35, curl=0.04, turns=3, locks=1100, strands=9000),
    "bun": Style("back", 1.2, 0.08, clumping=0.3),
    "bob": Style("part", 2.3, 0.2, 0.25, falls=True, curl=0.01, turns=1),
    "long": Style("part", 3.4, 0.16, 0.25, falls=True, curl=0.012, turns=1.2),
    "wavy": Style("part", 3.1, 0.24, 0.5, falls=True, curl=0.055, turns=3),
    "locs": Style("part", 2.8, 0.26, 0.82, falls=True, curl=0.02, turns=3, locks=190),
}


@dataclass(frozen=True)
class Hair:
    """Strand points as (strand, step, xyz), and each strand's albedo."""

    points: Array
    albedo: Array


def hair_colour(person: Person) -> Array:
    """Mean albedo of the hair, grey strands included."""
    return mix(hex_to_linear(person.hair_colour), _GREY, np.array(0.6 * person.greying))


def scalp_height(rest: Array, person: Person) -> Array:
    """How far above the hairline each rest position is; negative on the face."""
    azimuth = np.degrees(np.arctan2(np.abs(rest[:, 0]), rest[:, 2] - _SKULL_CENTRE[2]))
    temple = 7.9 + person.masculinity * (0.06 + person.age / 600)
    front = 7.97 + person.masculinity * person.age / 900
    sideburn = 7.4 if _STYLES[person.hair_style].falls else 7.27 - 0.14 * person.masculinity
    hairline = np.interp(
        azimuth,
        (0, 16, 38, 50, 60, 69, 74, 81, 86, 104, 120, 180),
        (front, front, temple, 7.8, 7.58, 7.46, sideburn, sideburn, 7.4, 7.4, 6.95, 6.7),
    )
    return np.asarray(rest[:, 1] - hairline)


def grow_hair(person: Person, vertices: Array) -> Hair:
    """Hair for the bust's `vertices`, before the head is posed."""
    rng = np.random.default_rng([person.seed, 1])
    style = _STYLES[person.hair_style]
    roots = _plant(rng, person, vertices, style.strands)
    parting = rng.choice([-1, 1]) * rng.uniform(0 if style.falls else 0.25, 0.38)
    # A lock that spanned the parting would pull strands through the head.
    places = np.column_stack([roots, (roots[:, 0] > parting) & (style.comb == "part")])
    lock = np.asarray(KDTree(places[: style.locks]).query(places)[1])
    t = np.linspace(0, 1, _STEPS)

    length = style.length * rng.uniform(0.85, 1.15) * rng.uniform(0.85, 1.1, style.locks)[lock]
    if style.falls:
        # Hair is cut level, so strands that start lower are shorter.
        length -= 1.1 * (roots[:, 1].max() - roots[:, 1]) - 0.35 * np.maximum(roots[:, 2] - 0.7, 0)
    length = np.maximum(length, 0.1 * style.length) * rng.uniform(0.88, 1.05, len(roots))
    fullness = 0.25 + 0.75 * ramp(7.45, 8.15, roots[:, 1]) if style.tapered else np.ones(len(roots))
    if style.comb == "out":
        outward = unit(roots - _SKULL_CENTRE + np.array([0, 0.15, -0.2]))
        outward += rng.normal(0, 0.12, (style.locks, 3))[lock]
        points = roots[:, None] + (outward * (length * fullness)[:, None])[:, None] * t[:, None]
    else:
        layer = rng.uniform(0.45, 1, style.locks)[lock] * rng.uniform(0.8, 1.1, len(roots))
        lift = style.volume * rng.uniform(0.8, 1.2) * fullness * layer
        points = _comb(style, parting, roots, length * fullness, lift, vertices)

    stray = rng.random(len(roots)) < 0.025
    gathered = style.clumping * ramp(0, 0.5, t) * ~stray[:, None]
    points = mix(points, points[lock], gathered)
    points += _curls(rng, style, roots, lock, t) * fullness[:, None, None]
    drift = rng.normal(0, 0.03 * style.length**0.5, roots.shape) * stray[:, None]
    points += drift[:, None] * t[:, None]
    if person.hair_style == "bun":
        points = np.concatenate([points, _bun(rng, vertices)])
        lock = np.resize(lock, len(points))

    grey = np.clip(0.6 * person.greying * rng.uniform(0.2, 1.8, len(points)), 0, 1)
    shade = rng.lognormal(0, 0.2, style.locks)[lock] * rng.lognormal(0, 0.25, len(points))
    return Hair(points, mix(hex_to_linear(person.hair_colour), _GREY, grey) * shade[:, None])


def _plant(rng: np.random.Generator, person: Person, vertices: Array, count: int) -> Array:
    """Random roots on the scalp, densest where the camera sees them."""
    mesh = bust()
    upper = mesh.rest[mesh.triangles[:, 0], 1] > 6.6
    triangles = mesh.triangles[upper & (mesh.parts == Part.SKIN)]
    triangles = triangles[mesh.regions[triangles].max(axis=(1, 2)) < 0.1]
    a, b, c = (mesh.rest[corner] for corner in triangles.T)
    weight = np.linalg.norm(np.cross(b - a, c - a), axis=1) * (0.7 + ramp(0, 1, a[:, 2]))
    chosen = triangles[rng.choice(len(triangles), 3 * count, p=weight / weight.sum())]
    shares = rng.dirichlet([1.0] * 3, len(chosen))
    height = scalp_height(np.einsum("nc,ncx->nx", shares, mesh.rest[chosen]), person)
    keep = np.flatnonzero(height > rng.uniform(-0.02, 0.06, len(height)))[:count]
    return np.asarray(np.einsum("nc,ncx->nx", shares[keep], vertices[chosen[keep]]))


def _comb(
    style: Style,
    parting: float,
    roots: Array,
    length: Array,
    lift: Array,
    vertices: Array,
) -> Array:
    """Walk each strand over the skull along the comb's direction."""
    radius_at = _Skull(vertices)
    side = np.sign(roots[:, 0] - parting)
    points = [roots]
    for step in range(1, _STEPS):
        here = points[-1]
        outward = unit(here - _SKULL_CENTRE)
        front = ramp(0.65, 1.15, here[:, 2])
        if style.comb == "back":
            flow = np.array([0.25 * parting, 0.15, -1]) + front[:, None] * np.array([parting, 1, 0])
        else:
            top = ramp(7.5, 8.1, here[:, 1])
            # Near the face the comb goes sideways and back, which keeps the forehead clear.
            drop = (1.05 if style.falls else 1.35) * front - 1 + 0.5 * top * (1 - front)
            back = 0.55 * front + (0.05 if style.falls else 0.35)
            flow = np.stack([side * np.maximum(top, front), drop, -back], axis=1)
        hanging = ramp(7.6, 7.3, here[:, 1]) * style.falls
        flow = unit(flow - outward * dot(flow, outward)[:, None])
        flow = unit(mix(flow, np.array([0, -1, 0]) - outward * [0.05, 0, 0.08], hanging))
        offset = here + flow * (length / (_STEPS - 1))[:, None] - _SKULL_CENTRE

        distance = np.linalg.norm(offset, axis=1)
        travelled = length * step / (_STEPS - 1)
        wanted = radius_at(unit(offset)) + 0.012 + lift * (1 - np.exp(-travelled / 0.24))
        wanted = np.where(hanging > 0.5, np.maximum(distance, wanted), wanted)
        points.append(_SKULL_CENTRE + offset * (wanted / distance)[:, None])
    return np.stack(points, axis=1)


class _Skull:
    """The skull's radius in any direction, as a smooth polynomial fitted to the head."""

    def __init__(self, vertices: Array) -> None:
        mesh = bust()
        y, z = mesh.rest[:, 1], mesh.rest[:, 2]
        cranium = (y > 7.6) | ((y > 6.9) & (z < 0.95) & (mesh.regions.max(axis=1) < 0.01))
        offsets = vertices[cranium & (mesh.vertex_parts == Part.SKIN)] - _SKULL_CENTRE
        radii = np.linalg.norm(offsets, axis=1)
        self._weights = np.linalg.lstsq(self._terms(unit(offsets)), radii, rcond=None)[0]

    def __call__(self, directions: Array) -> Array:
        return np.asarray(self._terms(directions) @ self._weights)

    @staticmethod
    def _terms(directions: Array) -> Array:
        y, z = np.maximum(directions[:, 1], -0.45), directions[:, 2]
        yy, zz = y * y, z * z
        terms = (y**0, y, z, yy, zz, y * z, yy * y, zz * z, yy * z, y * zz, zz * zz, yy * zz)
        return np.stack(terms, axis=1)


def _curls(rng: np.random.Generator, style: Style, roots: Array, lock: Array, t: Array) -> Array:
    """Helices that the strands of a lock share."""
    axis = np.array([0.02, 1, 0]) if style.falls else unit(roots - _SKULL_CENTRE)
    across = unit(np.cross(axis, rng.normal(size=(style.locks, 3))[lock]))
    pace = rng.uniform(0.8, 1.2, style.locks)[lock]
    phase = rng.normal(0, 0.4, (len(roots), 1))
    angle = (2 * np.pi * style.turns * pace[:, None] * t + phase)[..., None]
    circle = np.cos(angle) * across[:, None] + np.sin(angle) * np.cross(axis, across)[:, None]
    return np.asarray(style.curl * ramp(0, 0.35, t)[:, None] * circle)


def _bun(rng: np.random.Generator, vertices: Array, count: int = 1400) -> Array:
    """Strands wound round a ball on the crown."""
    direction = unit(np.array([[0, 1, -rng.uniform(0.45, 0.9)]]))
    centre = _SKULL_CENTRE + direction * (_Skull(vertices)(direction) + 0.17)
    axis = unit(np.array([0.4, 1, 0]) + rng.normal(0, 0.25, (count, 3)))
    across = unit(np.cross(axis, rng.normal(size=(count, 3))))
    height = rng.uniform(-0.9, 0.9, (count, 1, 1))
    angle = np.linspace(0, 3, _STEPS)[:, None]
    circle = np.cos(angle) * across[:, None] + np.sin(angle) * np.cross(axis, across)[:, None]
    ball = height * axis[:, None] + np.sqrt(1 - height**2) * circle
    return np.asarray(centre + ball * [0.36, 0.27, 0.33] * rng.uniform(0.85, 1.05, (count, 1, 1)))
