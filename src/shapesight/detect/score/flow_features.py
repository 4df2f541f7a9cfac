"""How candidates agree with the flow vectors: all of an object points to its middle, and nothing else."""

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.image.sampling import sample
from shapesight.detect.propose.flow import FlowField

_SPOKES = np.exp(2j * np.pi * (np.arange(6) + 0.25) / 6).astype(np.complex64)


def box_agreement(flow: FlowField, bounds: Ints) -> dict[str, Array]:
    """A rough reading, at a few points round the middle of each box."""
    x0, y0, x1, y1 = bounds.T.astype(np.float32)[..., None] / 2
    points = x0 + x1 + 0.55 * (x1 - x0) * _SPOKES.real + 1j * (y0 + y1 + 0.55 * (y1 - y0) * _SPOKES.imag)
    aims = _along(flow.at(points), -_SPOKES)
    held = sample(flow.probability[None], points)
    return {"held": held.mean(axis=1), "aim": aims.mean(axis=1), "aim_low": aims.min(axis=1)}


def inner_agreement(
    flow: FlowField, centres: Array, areas: Floats, interior: Array, axis: Array
) -> dict[str, Array]:
    """From (n, count) complex points spread over each candidate, and in order along its major axis."""
    vectors, offsets, middle = flow.at(interior), centres[:, None] - interior, axis.shape[1] // 2
    ideal = offsets / np.maximum(abs(offsets), 0.4 * np.sqrt(areas / np.pi, dtype=np.float32)[:, None])
    held, aims = np.sort(sample(flow.probability[None], interior)), np.sort(_along(vectors, ideal))
    # Along the axis of two objects taken as one, the flow vectors next to the middle lead away from it.
    forward = _along(flow.at(axis), axis[:, -1:] - axis[:, :1])
    closing = (forward[:, middle - 1 :: -1] - forward[:, middle + 1 :]) / 2
    instances = flow.instances[interior.imag.astype(int), interior.real.astype(int)]
    shares = _shares_alike(instances) * (instances > 0)
    share, main = shares.max(axis=1), instances[np.arange(len(instances)), shares.argmax(axis=1)]
    size = np.bincount(flow.instances.ravel())[main] / areas
    return {
        "held": held.mean(axis=1),
        "held_low": held[:, 3],
        "held_high": held[:, -4],
        "aim": aims.mean(axis=1),
        "aim_low": aims[:, 2],
        "aim_cosine": aims.sum(axis=1) / (abs(vectors).sum(axis=1) + 0.01),
        "aim_miss": (abs(vectors - ideal) ** 2).mean(axis=1),
        "aim_drift": abs(vectors.mean(axis=1)),
        "aim_along": closing[:, :2].mean(axis=1),
        "aim_ends": np.minimum(forward[:, 0], -forward[:, -1]),
        "instance_share": share,
        "instance_second": (shares * (instances != main[:, None])).max(axis=1),
        "instance_size": size * (share > 0),
        "instance_fit": share / np.maximum(1 + size - share, share + 1e-3),
    }


def edge_agreement(flow: FlowField, normals: Array, within: Array, beyond: Array) -> dict[str, Array]:
    """From (n, count) complex points just inside and just outside each outline, and its outward normals."""
    inward, claimed = (np.sort(_along(flow.at(points), -normals)) for points in (within, beyond))
    return {
        "inward": inward.mean(axis=1),
        "inward_low": inward[:, 2],
        "claimed": claimed.clip(0).mean(axis=1),
        "claimed_high": claimed[:, -3],
        "refused": claimed.clip(max=0).mean(axis=1),
        "held_within": sample(flow.probability[None], within).mean(axis=1),
        "held_beyond": sample(flow.probability[None], beyond).mean(axis=1),
    }


def _shares_alike(labels: Ints) -> Floats:
    """For each of (n, count) labels, the share of its row that has the same."""
    columns = np.ascontiguousarray(labels.T)
    return (columns[:, None] == columns).sum(axis=0, dtype=np.uint8).T / labels.shape[1]


def _along(vectors: Array, directions: Array) -> Floats:
    return (vectors * directions.conj()).real / (abs(directions) + np.float32(1e-5))
