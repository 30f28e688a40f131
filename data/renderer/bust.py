"""The smooth head-and-shoulders mesh that every person shares."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np
from scipy import sparse

from data.renderer.arrays import Array, unit
from data.renderer.assets import base_mesh, region_mask
from data.renderer.subdivision import subdivide, subdivide_corners

EYE_GROUPS = ("helper-l-eye", "helper-r-eye")


class Part(IntEnum):
    """What a triangle is made of."""

    SKIN = 0
    EYE = 1
    UPPER_TEETH = 2
    LOWER_TEETH = 3
    TONGUE = 4


_GROUPS = {
    "body": Part.SKIN,
    **dict.fromkeys(EYE_GROUPS, Part.EYE),
    "helper-upper-teeth": Part.UPPER_TEETH,
    "helper-lower-teeth": Part.LOWER_TEETH,
    "helper-tongue": Part.TONGUE,
}


@dataclass(frozen=True)
class Bust:
    """`refine` turns base-mesh vertices into these; features are painted at the `rest` positions.

    `regions` gives each vertex's share of lips, inside of the mouth, eyelids and ears.
    """

    refine: sparse.csr_array
    blur: sparse.csr_array
    rest: Array
    triangles: Array
    coarse_triangles: Array
    parts: Array
    vertex_parts: Array
    regions: Array

    def normals(self, vertices: Array) -> Array:
        """Unit vertex normals of this mesh in any shape."""
        a, b, c = (vertices[corner] for corner in self.triangles.T)
        areas = np.repeat(np.cross(b - a, c - a), 3, axis=0)
        sums = [np.bincount(self.triangles.ravel(), axis) for axis in areas.T]
        return unit(np.stack(sums, axis=1))


@cache
def bust() -> Bust:
    """Cut the bust from the base mesh and subdivide it."""
    base = base_mesh()
    coarse = np.concatenate([base.quads[group] for group in _GROUPS])
    uvs = np.concatenate([base.uvs[group] for group in _GROUPS])
    parts = np.concatenate([np.full(len(base.quads[g]), part) for g, part in _GROUPS.items()])
    corners = base.vertices[coarse]
    keep = (corners[..., 1].min(axis=1) > 4.5) & (np.abs(corners[..., 0]).max(axis=1) < 2.5)

    refine, quads = subdivide(coarse[keep], len(base.vertices))
    uvs, parts = subdivide_corners(uvs[keep]), np.repeat(parts[keep], 4)
    vertex_parts = np.zeros(refine.shape[0], int)
    vertex_parts[quads] = parts[:, None]
    regions = [
        np.bincount(quads.ravel(), region_mask(name, uvs).ravel()) / np.bincount(quads.ravel())
        for name in ("lips", "inside-mouth", "eyelids", "ears")
    ]
    links = sparse.csr_array((np.ones(quads.size), (quads.ravel(), np.roll(quads, 1, 1).ravel())))
    links = links + links.T + 2 * sparse.eye_array(len(vertex_parts))
    return Bust(
        refine=refine,
        blur=sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links),
        rest=refine @ base.vertices,
        triangles=_split(quads),
        coarse_triangles=_split(quads[:, 0].reshape(-1, 4)),
        parts=np.tile(parts, 2),
        vertex_parts=vertex_parts,
        regions=np.stack(regions, axis=1) * (vertex_parts == Part.SKIN)[:, None],
    )


def _split(quads: Array) -> Array:
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
