"""Turn lamps, their visibility and albedo into linear light. The camera is on +z."""

import numpy as np

from data.renderer.arrays import Array, bell, unit
from data.renderer.light import Lamps

# Reflectance at normal incidence: skin's 2.8%, less what a partial polariser removes.
_SKIN_GLOSS = 0.0105
_SKIN_SHININESS = 48


def light_surface(lamps: Lamps, normals: Array, visible: Array) -> Array:
    """Columns of direct irradiance, blocked irradiance and highlight, for each point."""
    normals = normals.astype(np.float32)
    facing = np.maximum(lamps.directions.astype(np.float32) @ normals.T, 0)
    power, gloss = lamps.power.astype(np.float32), lamps.gloss.astype(np.float32)
    arriving = facing * visible
    direct = power @ arriving
    halfway = unit(lamps.directions + np.array([0, 0, 1]))
    alignment = np.maximum(halfway.astype(np.float32) @ normals.T, 0.3)
    lobe = (_SKIN_SHININESS + 8) / 8 * alignment**_SKIN_SHININESS
    highlight = _SKIN_GLOSS * gloss @ (lobe * arriving)
    return np.stack([direct, power @ facing - direct, highlight], axis=1)


def reflect(albedo: Array, direct: Array, blocked: Array) -> Array:
    """Matt reflection. What blocks a lamp is mostly more skin, which bounces its own colour."""
    return np.asarray(albedo * (direct[..., None] + blocked[..., None] * (0.1 + 0.55 * albedo)))


def light_strands(lamps: Lamps, points: Array, albedo: Array, visible: Array) -> Array:
    """Colour at each strand point: a matt term and a Kajiya-Kay band of shine.

    `visible` is (lamp, strand, probe), with the probes spread evenly along each strand.
    """
    steps, probes = points.shape[1], visible.shape[2]
    along = np.linspace(0, probes - 1, steps)
    spread = np.maximum(1 - np.abs(along - np.arange(probes)[:, None]), 0).astype(np.float32)
    matt = 0.06 + 0.46 * np.tensordot(lamps.power.astype(np.float32), visible, 1) @ spread

    bright = lamps.gloss > 0.05
    tangents = unit(np.gradient(points, axis=1)).astype(np.float32)
    halfway = unit(lamps.directions[bright] + np.array([0, 0, 1])).astype(np.float32)
    band = bell(np.tensordot(halfway, tangents, (1, 2)), 0.2)
    shine = np.tensordot(lamps.gloss[bright], band * (visible[bright] @ spread), 1)
    colour = albedo[:, None]
    return np.asarray(colour * matt[..., None] + (0.035 + 0.7 * colour) * shine[..., None])
