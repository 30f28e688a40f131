"""One step of Catmull-Clark subdivision, as a matrix that serves every face shape."""

from typing import Any

import numpy as np
from scipy import sparse

from data.renderer.arrays import Array


def subdivide(quads: Array, vertex_count: int) -> tuple[sparse.csr_array, Array]:
    """The matrix from coarse vertices to fine ones, and four fine quads for each coarse one.

    Fine quad `4 * q + c` is: corner `c` of quad `q`, the middle of the next edge, the centre,
    and the middle of the previous edge. Open borders stay where they are.
    """
    used, local = np.unique(quads, return_inverse=True)
    local = local.reshape(quads.shape)
    pairs = np.sort(np.stack([local, np.roll(local, -1, axis=1)], axis=-1).reshape(-1, 2))
    edges, edge_of, uses = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    edge_of = edge_of.reshape(quads.shape)

    face_vertex, edge_vertex = _incidence(local, len(used)), _incidence(edges, len(used))
    centres, middles = face_vertex / 4, edge_vertex / 2
    inner_edge = (uses == 2).astype(float)
    beside = _incidence(edge_of, len(edges)).T @ centres
    edge_points = _scale(1 - inner_edge / 2, middles) + _scale(inner_edge / 4, beside)

    valence = np.bincount(edges.ravel())
    inner = edge_vertex.T @ (1 - inner_edge) == 0
    around = face_vertex.T @ centres + edge_vertex.T @ middles * 2
    own = sparse.diags_array(np.where(inner, (valence - 3) / valence, 1))
    vertex_points = _scale(inner / valence**2, around) + own

    matrix = sparse.vstack([vertex_points, edge_points, centres])
    edge_ids = len(used) + edge_of
    centre_ids = np.repeat(len(used) + len(edges) + np.arange(len(quads))[:, None], 4, axis=1)
    fine = np.stack([local, edge_ids, centre_ids, np.roll(edge_ids, 1, axis=1)], axis=-1)
    return sparse.csr_array(matrix @ _incidence(used[:, None], vertex_count)), fine.reshape(-1, 4)


def subdivide_corners(values: Array) -> Array:
    """Carry values held at quad corners, such as texture coordinates, to the fine quads."""
    middles = (values + np.roll(values, -1, axis=1)) / 2
    centres = np.broadcast_to(values.mean(axis=1, keepdims=True), values.shape)
    fine = np.stack([values, middles, centres, np.roll(middles, 1, axis=1)], axis=2)
    return fine.reshape(-1, 4, values.shape[-1])


def _incidence(members: Array, count: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(members)), members.shape[1])
    return sparse.csr_array((np.ones(rows.size), (rows, members.ravel())), (len(members), count))


def _scale(weights: Array, matrix: Any) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(weights) @ matrix)
