"""A collection at a glance: a map of its shapes, its clusters and their mean shapes."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats, Ints
from shapesight.geometry.pose import (
    as_complex,
    as_points,
    outer_rings,
    resample,
    standard_outlines,
    standard_poses,
)
from shapesight.match.align import align

_MOST_CLUSTERS = 100
_FAINTEST = 0.1  # A mean silhouette width below this shows no clusters at all.
_MEAN_POINTS = 200
_MEAN_MEMBERS = 200


@dataclass(frozen=True, eq=False)
class CollectionMap:
    """What a table of distances says about a collection.

    Attributes
    ----------
    places : (n, 2)
        The first two principal coordinates (classical scaling), in units of distance.
    shares : (2,)
        The part of the total squared distance that each shows.
    clusters : (n,)
        Numbered from 0, the largest first.
    separation : float
        The clusters' mean silhouette width: 0 if they merge, 1 if they lie far apart.
    """

    places: Floats
    shares: Floats
    clusters: Ints
    separation: float


def survey(distances: Floats, clusters: int | None = None) -> CollectionMap:
    """Map and cluster a collection from its (n, n) ``distances``.

    Clusters come from Ward's linkage. Unless their number is given, it is the best separated one.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    count = len(distances)
    labels, separation = np.zeros(count, np.int64), 0.0
    if count > 1:
        tree = linkage(squareform(distances, checks=False), "ward")
        for wanted in [clusters] if clusters else range(2, min(count // 2, _MOST_CLUSTERS) + 1):
            cut = np.unique(fcluster(tree, wanted, "maxclust"), return_inverse=True)[1]
            width = _silhouette_width(distances, cut)
            if clusters or width > max(separation, _FAINTEST):
                labels, separation = cut, width
    by_size = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return CollectionMap(*_principal_coordinates(distances), by_size[labels], separation)


def mean_shape(outlines: Outlines, distances: Floats, upright: bool = False) -> tuple[Floats, Floats]:
    """The mean of some shapes' outer outlines, and the outlines laid over it.

    They are aligned with the most central one by their (n, n) ``distances``, as it lies, and then with their
    own mean, point for point (generalised Procrustes analysis). A large group is sampled.

    Returns
    -------
    mean : (points, 2) array
    members : (at most 200, points, 2) array
    """
    centre = outlines.take(np.array([distances.sum(axis=1).argmin()]))
    target = standard_outlines(centre, standard_poses(centre, upright=True))
    some = outlines.take(np.unique(np.linspace(0, len(outlines) - 1, _MEAN_MEMBERS).astype(np.int64)))
    alignment = align(some, target, upright=upright)
    z = as_complex(resample(outer_rings(some), _MEAN_POINTS))
    z[alignment.mirrored] = z[alignment.mirrored, ::-1].conj()
    z = z * alignment.factors[:, None]
    z -= z.mean(axis=1, keepdims=True)
    mean = as_complex(resample(outer_rings(target), _MEAN_POINTS))[0]
    for _ in range(3):
        z = _fitted(z, mean - mean.mean())
        mean = z.mean(axis=0)
    return as_points(mean), as_points(z)


def _fitted(z: Array, mean: Array) -> Array:
    """Each row started where it best follows ``mean`` as it lies, then turned and scaled onto it."""
    shifts = np.fft.ifft(np.fft.fft(z) * np.fft.fft(mean).conj()).real.argmax(axis=1)
    z = np.take_along_axis(z, (np.arange(len(mean)) + shifts[:, None]) % len(mean), axis=1)
    turns = np.exp(1j * np.angle(z.conj() @ mean))
    return z * (turns * np.linalg.norm(mean) / np.linalg.norm(z, axis=1))[:, None]


def _silhouette_width(distances: Floats, labels: Ints) -> float:
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    if len(sizes) < 2:
        return 0.0
    sums = distances @ np.eye(len(sizes))[labels]
    within = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    sums[rows, labels] = np.inf
    between = (sums / sizes).min(axis=1)
    # The offset keeps rounding among equal shapes from passing for clusters.
    return float(np.mean((sizes[labels] > 1) * (between - within) / (np.maximum(between, within) + 1e-3)))


def _principal_coordinates(distances: Floats) -> tuple[Floats, Floats]:
    """By subspace iteration, as a full decomposition takes minutes for thousands of shapes."""
    products = distances**2 / -2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    basis = np.random.default_rng(0).normal(size=(len(products), 10))
    for _ in range(20):
        basis = np.linalg.qr(products @ basis)[0]
    values, vectors = np.linalg.eigh(basis.T @ products @ basis)
    values, axes = values[:-3:-1].clip(0), basis @ vectors[:, :-3:-1]
    places, shares = np.zeros((len(products), 2)), np.zeros(2)
    places[:, : len(values)] = axes * np.sqrt(values) * np.where((axes**3).sum(axis=0) < 0, -1, 1)
    shares[: len(values)] = values / max(np.trace(products), values.sum(), 1e-12)
    return places, shares
