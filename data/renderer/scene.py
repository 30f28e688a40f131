"""Pose a portrait before the camera and render it to linear light."""

from functools import lru_cache

import numpy as np

from data.renderer.arrays import Array, mix, ramp, rotation, unit
from data.renderer.backdrop import paint_backdrop, paint_still_life
from data.renderer.bust import Part, bust
from data.renderer.eyes import frame_eyes, paint_eyes
from data.renderer.hair import Hair, grow_hair
from data.renderer.light import Lamps, Light, place_lamps
from data.renderer.person import Person
from data.renderer.raster import draw_strands, draw_triangles, interpolate
from data.renderer.shading import light_strands, light_surface, reflect
from data.renderer.shadow import visibility
from data.renderer.shape import express, eye_centres, person_shape
from data.renderer.shot import Portrait, Pose
from data.renderer.skin import MOUTH, neckline_depth, paint_skin
from data.renderer.teeth import paint_teeth, shade_mouth

SIZE = 224
_FINE = 2 * SIZE
_CAMERA_DISTANCE = 12.0
_NECK = np.array([0, 6.7, 0.35])
_AIM = np.array([0, 7.27, 0.9])


@lru_cache(maxsize=1)
def render_linear(portrait: Portrait | None, backdrop_seed: int, light: Light) -> Array:
    """A (224, 224, 3) image under white light at 0 EV; multiply it by `light.gain`."""
    lamps = place_lamps(light)
    if portrait is None:
        image = paint_still_life(backdrop_seed, _FINE, lamps)
    else:
        image = paint_backdrop(backdrop_seed, _FINE)
        _draw_portrait(image, portrait, light, lamps)
    return _halve(_halve(image).swapaxes(0, 1)).swapaxes(0, 1)


def _halve(image: Array) -> Array:
    """Halve the rows, with a filter a little wider than a pixel to keep outlines smooth."""
    rows = np.concatenate([image[:1], image, image[-1:]])
    return np.asarray(0.42 * (rows[1:-1:2] + rows[2::2]) + 0.08 * (rows[:-2:2] + rows[3::2]))


@lru_cache(maxsize=1)
def _model(person: Person) -> tuple[Array, Hair]:
    shape = person_shape(person)
    return shape, grow_hair(person, bust().refine @ shape)


def _draw_portrait(image: Array, portrait: Portrait, light: Light, lamps: Lamps) -> None:
    mesh, pose = bust(), portrait.pose
    shape, hair = _model(portrait.person)
    vertices = express(shape, portrait.expression)
    vertices += (
        mesh.normals(vertices) * 0.03 * ramp(-0.04, 0.04, neckline_depth(mesh.rest))[:, None]
    )
    # The chin hangs lower than the nape, so the neck's bend is measured on a slope.
    follows = ramp(5.9, 6.75, mesh.rest[:, 1] + 0.5 * np.maximum(mesh.rest[:, 2] - 0.3, 0))
    vertices = _turn(vertices, pose, follows)
    strands = _turn(hair.points, pose, ramp(5.2, 6.8, hair.points[..., 1]))
    normals = mesh.normals(vertices)

    # Shadows on hair vary slowly along a strand, so every fourth point is enough.
    probes = strands[:, 1::4]
    receivers = np.concatenate([vertices + 0.022 * normals, probes.reshape(-1, 3)])
    blockers = probes[::2].reshape(-1, 3)
    if portrait.person.hair_style == "shaved":
        blockers = blockers[:0]
    visible = visibility(lamps.directions, vertices, mesh.coarse_triangles, blockers, receivers)
    lit = light_surface(lamps, normals, visible[:, : len(vertices)])
    # Light spreads under the skin; highlights stay on top of it.
    lit[:, :2] = mesh.blur @ lit[:, :2]

    eyes = _turn(eye_centres(shape), pose, np.ones(2))
    depth = _draw_surfaces(image, portrait, light, vertices, lit, eyes)
    on_hair = visible[:, len(vertices) :].reshape(len(visible), *probes.shape[:2])
    colours = light_strands(lamps, strands, hair.albedo, on_hair)
    alpha = np.interp(np.linspace(0, 1, strands.shape[1]), (0, 0.1, 0.8, 1), (0.5, 1.2, 1.3, 0.4))
    draw_strands(image, depth, _project(strands, pose), colours, alpha)


def _draw_surfaces(
    image: Array, portrait: Portrait, light: Light, vertices: Array, lit: Array, eyes: Array
) -> Array:
    """Paint skin, eyes and mouth onto the image, and return each pixel's nearness."""
    mesh = bust()
    points = _project(vertices, portrait.pose)
    nearest, depth = draw_triangles(points, mesh.triangles, _FINE)
    values = np.concatenate([mesh.rest, mesh.regions, lit, vertices], axis=1)
    pixels = interpolate(points, mesh.triangles, nearest, values)
    parts = np.where(nearest < 0, -1, mesh.parts[nearest])

    for part in Part:
        where = parts == part
        rest, regions, shade, position = np.split(pixels[:, where].T, [3, 7, 10], axis=1)
        direct, blocked, highlight = shade.T
        if part == Part.SKIN:
            albedo, gloss = paint_skin(portrait, rest, regions)
            image[where] = reflect(albedo, direct, blocked) + (gloss * highlight)[:, None]
        elif part == Part.EYE:
            offsets = position - eyes[(rest[:, 0] < 0).astype(int)]
            offsets = offsets @ _gaze(eyes, portrait.pose)
            image[where] = paint_eyes(portrait.person, light, offsets, direct + 0.55 * blocked)
        elif part == Part.TONGUE:
            image[where] = reflect(MOUTH + 0.015, direct, blocked)
        else:
            albedo = paint_teeth(rest, upper=part == Part.UPPER_TEETH)
            image[where] = albedo * (direct + 0.8 * blocked)[:, None]
    shade_mouth(image, parts >= Part.UPPER_TEETH)
    frame_eyes(image, parts == Part.EYE, portrait.person)
    return np.asarray(depth)


def _gaze(eyes: Array, pose: Pose) -> Array:
    """Axes, as columns, of eyes that look into the lens."""
    x, y, _ = unit(np.array([0, 0, _CAMERA_DISTANCE]) - eyes.mean(axis=0))
    # The lids do not follow the gaze, so a full glance upwards would bare the white beneath.
    return rotation(float(np.degrees(x)), float(np.degrees(y)) + 0.6 * pose.pitch - 3)


def _turn(points: Array, pose: Pose, follows: Array) -> Array:
    """Move points into the camera's axes, turning each with the head by its share `follows`."""
    head = rotation(pose.yaw, pose.pitch, pose.roll)
    aim = head @ (_AIM - _NECK) - np.array([*pose.shift, 0])
    return np.asarray(mix(points - _NECK, (points - _NECK) @ head.T, follows) - aim)


def _project(points: Array, pose: Pose) -> Array:
    scale = _FINE / pose.frame * _CAMERA_DISTANCE / (_CAMERA_DISTANCE - points[..., 2])
    column, row = _FINE / 2 + points[..., 0] * scale, _FINE / 2 - points[..., 1] * scale
    return np.stack([column, row, points[..., 2]], axis=-1)
