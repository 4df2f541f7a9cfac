"""What the scorer knows of a candidate by itself: its shape, its edge, its inside and its surroundings.

Grey values are read along the candidate's own direction of contrast and in units of that contrast, so
a scene and its negative give the same features.
"""

from dataclasses import dataclass

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import areas, boxes
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Array, Floats
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.background import PITCH, quantile_nodes
from shapesight.detect.image.planes import with_colour
from shapesight.detect.image.sampling import sample
from shapesight.detect.propose.maps import HIGH, LOW, MIDDLE, TileMaps
from shapesight.detect.propose.proposers import SOURCES
from shapesight.detect.score.flow_features import box_agreement, edge_agreement, inner_agreement
from shapesight.geometry.columns import measure_outlines

_POINTS = 24
# Where each normal is read: so many pixels plus so many thicknesses out from the outline.
_PIXELS = np.array([-0.5, -1.6, -0.8, 0.8, 2.4, 3.0, 5.0, 9.0, 18.0], np.float32)
_THICKNESSES = np.array([-0.5, -0.15, -0.03, 0.03, 0.1, 0.35, 0.9, 1.8, 3.0], np.float32)
_DEEP, _UNDER, _IN, _OUT, _BEYOND, _NEAR, _FAR = range(7)
_ALONG = np.linspace(-0.36, 0.36, 9, dtype=np.float32)
_TINY = np.float32(1e-5)

Features = dict[str, Array]


@dataclass(frozen=True, eq=False)
class FullFeatures:
    """Where candidates lie and how they differ from their background.

    Attributes
    ----------
    centres, axes : (n,) complex
        The centroid, and the major axis at its full length.
    inside, outside : (n, planes)
    direction : (n, planes)
        The unit vector from ``outside`` to ``inside``.
    """

    centres: Array
    axes: Array
    inside: Floats
    outside: Floats
    direction: Floats
    features: Features


def cheap_features(maps: TileMaps, candidates: Candidates) -> Features:
    """The few features that cost next to nothing, by which most candidates are turned away."""
    runs, edge = candidates.runs, candidates["edge"]
    bounds, area = boxes(runs), areas(runs)
    width, height = (bounds[:, 2:] - bounds[:, :2]).T
    nodes = ((bounds[:, :2] + bounds[:, 2:]) / (2 * PITCH) + 0.5) @ np.array([1, 1j])
    calm, busy = (
        sample(each[None], nodes[None])[0] for each in quantile_nodes(maps.edges, maps.valid, (0.5, 0.9))
    )
    y, x0, x1 = runs.values.T
    spine = np.add.reduceat(maps.edges[y, (x0 + x1) // 2], runs.offsets[:-1]) / runs.sizes
    return {
        "level": np.minimum(candidates["level"], 2),
        "votes": candidates["votes"],
        **_source_features(candidates["sources"]),
        **box_agreement(maps.flow, bounds),
        "area": area,
        "fill": area / (width * height),
        "broken": runs.sizes / height,
        "thick": area / np.maximum(width, height),
        "edge": edge,
        "over_quiet": edge / maps.quiet[0],
        "over_calm": edge / (calm + _TINY),
        "over_busy": edge / (busy + _TINY),
        "over_spine": edge / (spine + _TINY),
    }


def full_features(maps: TileMaps, candidates: Candidates) -> FullFeatures:
    """Measure candidates whose runs are in the window's coordinates."""
    outlines = mask_outlines(pixel_edges(candidates.runs))
    geometry = measure_outlines(outlines)
    points, normals, cut = _edge_points(outlines, maps)
    thickness = (2 * geometry["area"] / geometry["perimeter"]).astype(np.float32)
    reach = _PIXELS + thickness[:, None] * _THICKNESSES
    rays = points[:, None] + normals[:, None] * reach[..., None]
    interior = _interior_points(candidates.runs)
    centres = (geometry["x"] + 1j * geometry["y"]).astype(np.complex64)
    axes = (geometry["axis_major"] * np.exp(-1j * np.radians(np.nan_to_num(geometry["angle"])))).astype(
        np.complex64
    )

    inside = np.stack([sample(plane[None], interior).mean(axis=1) for plane in maps.planes], axis=1)
    outside = np.stack([_median(sample(plane[None], rays[:, _BEYOND])) for plane in maps.planes], axis=1)
    contrast = np.linalg.norm(inside - outside, axis=1) + _TINY
    direction = (inside - outside) / contrast[:, None]
    background = (outside * direction).sum(axis=1) / contrast

    def relative(where: Array, planes: Floats = maps.planes) -> Floats:
        """0 on the background beside the candidate, and 1 on the candidate."""
        values = sample(planes, where, direction / contrast[:, None])
        values -= background.reshape(-1, *[1] * (values.ndim - 1))
        return values

    crosswise = 1j * axes * (geometry["axis_minor"] / geometry["axis_major"]).astype(np.float32)
    cross = centres[:, None, None] + np.stack([axes, crosswise], axis=1)[..., None] * _ALONG
    features = {
        "level": np.minimum(candidates["level"], 2),
        "votes": candidates["votes"],
        **_source_features(candidates["sources"]),
        "cut": cut,
        "thickness": thickness,
        "contrast": contrast,
        **_colour_features(maps, direction),
        **_shape_features(geometry, outlines, points - centres[:, None], normals),
        **_profile_features(relative(rays), thickness),
        **_interior_features(relative(interior), relative(cross)),
        **_texture_features(maps, interior, rays, contrast),
        **_background_features(maps, centres, direction, contrast, background),
        **inner_agreement(maps.flow, centres, geometry["area"], interior, cross[:, 0]),
        **edge_agreement(maps.flow, normals, rays[:, _UNDER], rays[:, _BEYOND]),
    }
    features["shading"] = _shading(maps, interior, inside, direction) / contrast
    features["significance"] = features["over_noise"] * np.sqrt(geometry["area"])
    return FullFeatures(centres, axes, inside, outside, direction, features)


def prominence(maps: TileMaps, full: FullFeatures) -> Floats:
    """How far each candidate's colour is from the median of a wide window round it."""
    nodes = (full.centres / PITCH + 0.5 + 0.5j)[None]
    medians = np.vstack([sample(plane[None], nodes) for plane in maps.backgrounds[MIDDLE]])
    return np.linalg.norm(full.inside - medians.T, axis=1)


def as_rows(features: Features) -> Floats:
    """One row of float32 for each candidate."""
    return np.ascontiguousarray(np.array(list(features.values()), np.float32).T)


def _median(values: Floats) -> Floats:
    return _quantiles(values, 0.5)[0]


def _quantiles(values: Floats, *shares: float) -> list[Floats]:
    """Along the last axis. A sort is many times faster than ``np.quantile`` on short rows."""
    ordered, last = np.sort(values), values.shape[-1] - 1
    return [
        (ordered[..., int(share * last)] + ordered[..., last - int((1 - share) * last)]) / 2
        for share in shares
    ]


def _edge_points(outlines: Outlines, maps: TileMaps) -> tuple[Array, Array, Floats]:
    """Points spread over each outer outline, their normals, and the share that the picture's edge makes."""
    rings = outlines.rings
    z = rings.values.astype(np.float32).view(np.complex64)[:, 0]
    ring_of = rings.owners
    outer = (outlines.ring_areas() > 0)[ring_of]
    height, width = maps.shape
    free = outer & (z.real > 0.3) & (z.imag > 0.3) & (z.real < width - 0.3) & (z.imag < height - 0.3)
    if maps.valid is not None:
        free &= sample(maps.valid[None].astype(np.float32), z[None])[0] > 0.8
    starts = outlines.points.offsets
    all_outer, all_free = (np.diff(offsets_of(mask)[starts]) for mask in (outer, free))
    free[starts[:-1][all_free == 0]] = True
    bounds = offsets_of(free)[starts]
    at = np.flatnonzero(free)[bounds[:-1, None] + np.diff(bounds)[:, None] * np.arange(_POINTS) // _POINTS]
    first, size = rings.offsets[ring_of[at]], rings.sizes[ring_of[at]]
    tangents = z[first + (at - first + 2) % size] - z[first + (at - first - 2) % size]
    return z[at], -1j * tangents / (np.abs(tangents) + _TINY), 1 - all_free / np.maximum(all_outer, 1)


def _interior_points(runs: Ragged) -> Array:
    """Pixel centres spread evenly over each candidate's area."""
    before = offsets_of(runs.values[:, 2] - runs.values[:, 1])
    shares = (np.arange(_POINTS) + np.arange(_POINTS) ** 2 * 0.618034 % 1) / _POINTS
    pixels = before[runs.offsets[:-1], None] + (areas(runs)[:, None] * shares).astype(np.int64)
    run = np.searchsorted(before, pixels, "right") - 1
    return (runs.values[run, 1] + pixels - before[run] + 0.5 + 1j * (runs.values[run, 0] + 0.5)).astype(
        np.complex64
    )


def _source_features(sources: Array) -> Features:
    masks: dict[str, int] = {}
    for number, source in enumerate(SOURCES):
        masks[source.proposer] = masks.get(source.proposer, 0) | 1 << number
    return {f"by_{name}": (sources & mask) != 0 for name, mask in masks.items()}


def _colour_features(maps: TileMaps, direction: Floats) -> Features:
    """Hues times the grey contrast, so that a negative has the same: darker and bluer, on pink."""
    grey, *hues = with_colour(direction).T
    backgrounds = with_colour(np.array([maps.tone.background]))[0, 1:]
    return {
        "colourful": 1 - grey**2,
        **{f"hue_{index}": grey * hue for index, hue in enumerate(hues)},
        **{f"background_hue_{index}": grey * hue for index, hue in enumerate(backgrounds)},
    }


def _shape_features(geometry: Features, outlines: Outlines, spokes: Array, normals: Array) -> Features:
    area, perimeter = geometry["area"], geometry["perimeter"]
    holes = np.bincount(outlines.owners, np.maximum(-outlines.ring_areas(), 0), len(area))
    bays = np.maximum(geometry["area_convex"] - area - holes, 0)
    turns = np.roll(normals, -1, axis=1) * normals.conj()
    concavities = np.sort(turns.imag)
    # A neck brings together two points that lie far apart along the outline.
    chords = np.min(
        [np.abs(spokes - np.roll(spokes, step, axis=1)).min(axis=1) / step for step in (8, 10, 12)], axis=0
    )
    waves = np.abs(np.fft.fft(spokes))
    main = waves[:, 1] + _TINY
    return {
        "area": area,
        "elongation": geometry["axis_major"] / geometry["axis_minor"],
        "ellipse": area / (np.pi / 4 * geometry["axis_major"] * geometry["axis_minor"]),
        "rectangle": area / (geometry["length"] * geometry["width"]),
        "solidity": area / (area + bays),
        "bays": bays / perimeter,
        "circularity": geometry["circularity"],
        "holes": geometry["holes"],
        "hole_share": holes / (area + holes),
        "lopsided": np.sqrt(geometry["hu_3"]),
        "concavity": concavities[:, 0],
        "second_concavity": concavities[:, 1],
        "corner": turns.real.min(axis=1),
        "wiggle": np.abs(turns.imag).sum(axis=1),
        "neck": chords * 12 / geometry["width"],
        "waist": (waves[:, 3] + waves[:, -3]) / main,
        "lobes": (waves[:, 2] + waves[:, -2]) / main,
        "ragged": waves[:, 5:-4].sum(axis=1) / main,
    }


def _profile_features(rays: Floats, thickness: Floats) -> Features:
    """From (n, places, points) relative values across the outline."""
    means, drop = rays.mean(axis=2), rays[:, _IN] - rays[:, _OUT]
    wide, mean_drop = rays[:, _UNDER] - rays[:, _BEYOND], drop.mean(axis=1)
    drops = _quantiles(drop, 0.05, 0.2, 0.5, 0.9)
    # How far the picture falls beyond the outline before it rises again, if at all.
    valleys = _quantiles(
        rays[:, _DEEP : _IN + 1].max(axis=1) - rays[:, _OUT : _NEAR + 1].min(axis=1), 0.05, 0.25
    )
    around = rays[:, _FAR:].reshape(len(rays), 3 * _POINTS)
    terrain, near = _quantiles(around, 0.1, 0.5, 0.75, 0.93), _quantiles(rays[:, _NEAR], 0.1, 0.5, 0.75, 0.95)
    return {
        **{f"profile_{place}": means[:, place] for place in range(_FAR + 1)},
        **{f"drop_{index}": each for index, each in enumerate(drops)},
        **{f"valley_{index}": each for index, each in enumerate(valleys)},
        **{f"near_{index}": each for index, each in enumerate(near)},
        **{f"terrain_{index}": each for index, each in enumerate(terrain)},
        "drop": mean_drop,
        "steep": mean_drop * thickness / (1.6 + 0.06 * thickness),
        "drop_even": mean_drop / (drop.std(axis=1) + _TINY),
        "drop_any": np.abs(drop).mean(axis=1),
        "drop_share": mean_drop / (np.abs(wide.mean(axis=1)) + _TINY),
        "drop_inner": (means[:, _UNDER] - means[:, _IN]) / (np.abs(mean_drop) + _TINY),
        "drop_outer": (means[:, _OUT] - means[:, _BEYOND]) / (np.abs(mean_drop) + _TINY),
        "wide_low": _quantiles(wide, 0.12)[0],
        "rim_spread": rays[:, _IN].std(axis=1),
        "beyond_spread": rays[:, _BEYOND].std(axis=1),
        "open": (rays[:, _BEYOND] > 0.5).mean(axis=1),
        "near_crowded": (rays[:, _NEAR] > 0.5).mean(axis=1),
        "terrain_crowded": (around > 0.5).mean(axis=1),
        "terrain_spread": around.std(axis=1),
        "terrain_rough": np.abs(np.diff(rays[:, _FAR], axis=1)).mean(axis=1),
    }


def _interior_features(inside: Floats, cross: Floats) -> Features:
    """From relative values over the area, and along the two axes."""
    before, after = np.maximum.accumulate(cross, axis=2), np.maximum.accumulate(cross[..., ::-1], axis=2)
    dips = (np.minimum(before, after[..., ::-1]) - cross).max(axis=2)
    return {
        **{f"inside_{index}": each for index, each in enumerate(_quantiles(inside, 0.0, 0.2, 0.5, 0.8, 1.0))},
        "inside_spread": inside.std(axis=1),
        "centre": cross[:, 0, len(_ALONG) // 2],
        "dip_along": dips[:, 0],
        "dip_across": dips[:, 1],
        "tilt": np.abs(cross[..., :3].mean(axis=2) - cross[..., -3:].mean(axis=2)).max(axis=1),
    }


def _texture_features(maps: TileMaps, interior: Array, rays: Array, contrast: Floats) -> Features:
    edges, grain = maps.edges[None], maps.grain[None]
    on_edge = sample(edges, (rays[:, _IN] + rays[:, _OUT]) / 2)
    strength = on_edge.mean(axis=1) + _TINY
    within, beside = (
        sample(edges, rays[:, _DEEP]),
        sample(edges, rays[:, [_NEAR, _FAR]].reshape(len(rays), 2 * _POINTS)),
    )
    grain_in, grain_out = sample(grain, interior).mean(axis=1), _median(sample(grain, rays[:, _FAR])) + _TINY
    return {
        "edge": strength / contrast,
        "edge_low": _quantiles(on_edge, 0.15)[0] / strength,
        "edge_within": within.mean(axis=1) / strength,
        "edge_within_top": sample(edges, interior).max(axis=1) / strength,
        "edge_beside": _median(beside) / strength,
        "edge_beside_mean": beside.mean(axis=1) / strength,
        "edge_usual": np.median(maps.edges[::5, ::5]) / strength,
        "grain": grain_in / contrast,
        "grain_ratio": grain_in / grain_out,
        "grain_outside": grain_out / contrast,
    }


def _background_features(
    maps: TileMaps, centres: Array, direction: Floats, contrast: Floats, background: Floats
) -> Features:
    """Whether what lies beside a candidate is the picture's background: beside a gap or hole it is not."""
    nodes = (centres / PITCH + 0.5 + 0.5j)[:, None]
    low, middle, high = (
        sample(maps.backgrounds[which], nodes, direction)[:, 0] / contrast - background
        for which in (LOW, MIDDLE, HIGH)
    )
    noise = sample(maps.noise, nodes, direction**2)[:, 0] + _TINY
    quiet = (direction**2 * maps.quiet).sum(axis=1) + _TINY
    return {
        "background_low": np.minimum(low, high),
        "background_middle": middle,
        "background_high": np.maximum(low, high),
        "background_whole": (direction * np.array(maps.tone.background, np.float32)).sum(axis=1) / contrast
        - background,
        "lean": direction[:, 0] * maps.tone.lean,
        "over_noise": contrast / noise,
        "over_quiet": contrast / quiet,
        "noisy_place": noise / quiet,
    }


def _shading(maps: TileMaps, interior: Array, inside: Floats, direction: Floats) -> Floats:
    """How much the inside varies in colours other than that of the contrast: two things, not one."""
    if len(maps.planes) == 1:
        return np.zeros(len(interior), np.float32)
    offsets = np.stack([sample(plane[None], interior) for plane in maps.planes], axis=1) - inside[..., None]
    along = (offsets * direction[..., None]).sum(axis=1)
    return np.sqrt(np.maximum((offsets**2).sum(axis=1) - along**2, 0).mean(axis=1))
