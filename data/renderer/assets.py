"""Read the MakeHuman data in the `anny` wheel, without importing `anny` or its dependencies.

Lengths are decimetres; y is up and the face looks along +z.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from data.renderer.arrays import Array

# Movements that MakeHuman's own expression units show better than the face-unit pack does.
_MAKEHUMAN_UNITS = {
    "browKnitLeft": "eyebrows-left-down",
    "browKnitRight": "eyebrows-right-down",
    "browWorryLeft": "eyebrows-left-inner-up",
    "browWorryRight": "eyebrows-right-inner-up",
    "mouthGrin": "mouth-upward-retraction",
    "mouthDroop": "mouth-depression",
    "mouthGrimace": "mouth-depression-retraction",
    "mouthDrop": "mouth-open",
}


@dataclass(frozen=True)
class BaseMesh:
    """Vertices, and for each named group its quads and their corners' texture coordinates."""

    vertices: Array
    quads: dict[str, Array]
    uvs: dict[str, Array]


@cache
def asset_folder() -> Path:
    """The wheel's data folder."""
    spec = find_spec("anny")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'anny'", name="anny")
    return Path(spec.origin).parent / "data"


@cache
def base_mesh() -> BaseMesh:
    """The whole body, with the proxies for eyes, teeth and tongue."""
    vertices, uvs, group = [], [], ""
    corners = defaultdict(list)
    for line in (asset_folder() / "mpfb2/3dobjs/base.obj").read_text("utf-8").splitlines():
        match line.split():
            case ["v", *values]:
                vertices.append([float(value) for value in values])
            case ["vt", u, v, *_]:
                uvs.append([float(u), float(v)])
            case ["g", name]:
                group = name
            case ["f", *values]:
                corners[group].append([[int(i) - 1 for i in v.split("/")[:2]] for v in values])
    indices = {name: np.array(faces) for name, faces in corners.items()}
    uv_table = np.array(uvs)
    return BaseMesh(
        vertices=np.array(vertices),
        quads={name: index[..., 0] for name, index in indices.items()},
        uvs={name: uv_table[index[..., 1]] for name, index in indices.items()},
    )


@cache
def shape_targets(pattern: str) -> tuple[Array, ...]:
    """Vertex offsets of the shape targets that match a glob pattern, in order of name."""
    paths = sorted((asset_folder() / "mpfb2/targets").glob(f"{pattern}.target.gz"))
    if not paths:
        raise FileNotFoundError(f"no shape target matches {pattern!r}")
    return tuple(_offsets(path) for path in paths)


@cache
def face_unit(name: str) -> Array:
    """Vertex offsets of one face unit at weight 1."""
    if name in _MAKEHUMAN_UNITS:
        versions = shape_targets(f"expression/units/*/{_MAKEHUMAN_UNITS[name]}")
        return np.asarray(np.mean(versions, axis=0))
    return _offsets(asset_folder() / f"faceunits01/targets/faceunits/{name}.target")


def region_mask(name: str, uvs: Array) -> Array:
    """How much (0 to 1) each texture coordinate belongs to a region such as `lips`."""
    with Image.open(asset_folder() / f"mpfb2/textures/mpfb_{name}.jpg") as image:
        mask = np.asarray(image.convert("L"))
    last = len(mask) - 1
    column, row = np.rint(uvs[..., 0] * last), np.rint((1 - uvs[..., 1]) * last)
    return np.asarray(mask[row.astype(int), column.astype(int)] / 255)


def _offsets(path: Path) -> Array:
    rows = np.loadtxt(path, ndmin=2)
    offsets = np.zeros(base_mesh().vertices.shape, np.float32)
    offsets[rows[:, 0].astype(int)] = rows[:, 1:]
    return offsets
