"""From a mask to branches between true ends and junctions, without the artefacts of thinning."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from shapesight.core.types import Bools, Floats
from shapesight.ribbons.curves import arc_lengths, cast_rays, normals, points_at, smooth_curve
from shapesight.ribbons.skeleton import skeleton_chains

_COMPASS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


@dataclass(frozen=True, eq=False)
class Branch:
    """The centre line of a ribbon from one end or junction to the next.

    Attributes
    ----------
    points : (n, 2) array
    widths : (n,) array
    junctions
        The junction at the first point and at the last, or None where it ends freely or is a ring.
    pixel
        The ``x, y`` of a pixel of the mask that it passes through.
    """

    points: Floats
    widths: Floats
    junctions: tuple[int | None, int | None]
    pixel: tuple[int, int]

    @property
    def length(self) -> float:
        return float(arc_lengths(self.points)[-1])

    @property
    def is_ring(self) -> bool:
        return bool((self.points[0] == self.points[-1]).all())


@dataclass(frozen=True, eq=False)
class _Chain:
    """Pixel centres from node ``first`` to node ``last``."""

    points: Floats
    first: int
    last: int

    def leaving(self, node: int) -> "_Chain":
        return self if self.first == node else _Chain(self.points[::-1], self.last, self.first)


def trace_branches(mask: Bools) -> list[Branch]:
    """The branches of a mask. Junctions have arbitrary numbers, which their branches share."""
    pixels = skeleton_chains(mask)
    tips = pixels.values[np.column_stack([pixels.offsets[:-1], pixels.offsets[1:] - 1]).ravel()] + 0.5
    places, nodes = np.unique(tips, axis=0, return_inverse=True)
    radii = cast_rays(mask, places[:, None], _COMPASS).min(axis=1)
    chains = [_Chain(pixels[row] + 0.5, *ends) for row, ends in enumerate(nodes.reshape(-1, 2).tolist())]
    for _ in range(2):  # A spur may fork in its turn.
        chains = _join(_without_spurs(chains, radii))
    chains = _join(_merge_near(chains, places, radii))
    degrees = _degrees(chains)
    return [_finish(chain, mask, places, radii, degrees) for chain in chains]


def _degrees(chains: list[_Chain]) -> Counter[int]:
    return Counter(node for chain in chains for node in (chain.first, chain.last))


def _without_spurs(chains: list[_Chain], radii: Floats) -> list[_Chain]:
    """A spur sticks out of the ribbon that it leaves by less than that ribbon is wide."""
    degrees = _degrees(chains)

    def is_spur(chain: _Chain) -> bool:
        tip, root = sorted((chain.first, chain.last), key=degrees.__getitem__)
        forks = degrees[tip] == 1 and degrees[root] > 2
        return forks and arc_lengths(chain.points)[-1] + radii[tip] < 2.2 * radii[root] + 3

    return [chain for chain in chains if not is_spur(chain)]


def _join(chains: list[_Chain]) -> list[_Chain]:
    """Run chains together through the nodes where only two meet."""
    meeting = defaultdict(list)
    for chain in chains:
        meeting[chain.first].append(chain)
        meeting[chain.last].append(chain)
    # Whole ways first; what is left then lies on rings.
    starts = sorted(meeting, key=lambda node: len(meeting[node]) == 2)
    joined, used = [], set()
    for start in starts:
        for chain in meeting[start]:
            node, parts = start, list[Floats]()
            while chain not in used:
                used.add(chain)
                onward = chain.leaving(node)
                node = onward.last
                parts.append(onward.points[bool(parts) :])
                if len(meeting[node]) == 2:
                    chain = meeting[node][meeting[node][0] is chain]
            if parts:
                joined.append(_Chain(np.concatenate(parts), start, node))
    return joined


def _merge_near(chains: list[_Chain], places: Floats, radii: Floats) -> list[_Chain]:
    """Make one junction of forks that overlap, as the two that thinning makes of a crossing.

    The merged junction's entries in ``places`` and ``radii`` are updated.
    """
    degrees, kept = _degrees(chains), []
    groups: dict[int, list[int]] = {}
    for chain in chains:
        ends = chain.first, chain.last
        forks = min(degrees[chain.first], degrees[chain.last]) > 2
        if forks and arc_lengths(chain.points)[-1] < radii[chain.first] + radii[chain.last] + 2:
            small, large = sorted((groups.setdefault(node, [node]) for node in ends), key=len)
            if small is not large:
                large.extend(small)
                groups.update(dict.fromkeys(small, large))
        else:
            kept.append(chain)
    for node, group in groups.items():
        if node == group[0]:
            places[node], radii[node] = places[group].mean(axis=0), radii[group].max()
    merged = {node: group[0] for node, group in groups.items()}
    return [
        replace(chain, first=merged.get(chain.first, chain.first), last=merged.get(chain.last, chain.last))
        for chain in kept
    ]


def _finish(chain: _Chain, mask: Bools, places: Floats, radii: Floats, degrees: Counter[int]) -> Branch:
    """Smooth a chain, run it straight into its junctions and out to its tips, and measure its widths."""
    middle = chain.points[len(chain.points) // 2]
    sample = chain.points[:: len(chain.points) // 8 + 1]
    radius = max(float(np.median(cast_rays(mask, sample[:, None], _COMPASS).min(axis=1))), 1.0)
    curve = smooth_curve(chain.points, int(radius + 1.5))
    length, nodes = arc_lengths(curve)[-1], (chain.first, chain.last)
    # Thinning bends a line near either end.
    trims = [min((degrees[node] != 2) * max(radii[node], radius), 0.3 * length) for node in nodes]
    count = int((length - sum(trims)) / max(1.3, radius / 2)) + 2
    points = points_at(curve, np.linspace(trims[0], length - trims[1], count))
    across = normals(points, 3)
    widths = cast_rays(mask, points, across) + cast_rays(mask, points, -across)
    widths = np.minimum(widths, 2 * np.median(widths) + 2)  # A ray may run down a side branch.
    ends = []
    for node, at, way in zip(nodes, (0, -1), (-1, 1), strict=True):
        outward = way * np.array([across[at, 1], -across[at, 0]])
        tip = points[at] + outward * cast_rays(mask, points[at], outward)
        ends.append(tip if degrees[node] == 1 else places[node])
    first, last = (node if degrees[node] > 2 else None for node in nodes)
    points = np.vstack([ends[0], points, ends[1]]).clip(0, mask.shape[::-1])
    return Branch(points, np.pad(widths, 1, "edge"), (first, last), (int(middle[0]), int(middle[1])))
