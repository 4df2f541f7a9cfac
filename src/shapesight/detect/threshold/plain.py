"""Plain scenes: even background, noise, and flat objects with sharp edges far above that noise.

There one threshold an object says all that the picture can, at a fiftieth of the scorer's cost.
"""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.runs import boxes, connect, row_runs
from shapesight.core.types import Bools, Box, Floats, Ints
from shapesight.detect.image.background import scatter
from shapesight.detect.image.planes import halve
from shapesight.detect.image.tiles import meeting
from shapesight.filters.maxima import dilate

STRAY = 6.5
"""Deviations that noise alone does not reach in a gigapixel."""

_CLEAR = 14.0  # The least contrast of a plain object, in deviations of the noise.
_FOOT, _FAINTEST = 0.2, 0.33  # Of a tile's strongest contrast: where objects begin, and the least of one.
_FLAT, _SEAM = 0.72, 0.85  # Of an object's own contrast: the least in a blotch, and the most in a seam.
_SKIRT = 0.22  # Of its own contrast: the most that blur carries beyond an edge's width.
_SHADOW, _TRACE = 0.15, 0.03  # Of the strongest contrast: what may lie beside an object, and anywhere.
_MARK = np.array([0.06, 0.15, 0.15])  # Of its own contrast: the least step inside it. JPEG spoils the hues.
_TINTED = 0.2  # Of its own contrast: the least change of colour along its edge.
_TERRACED = 0.15  # The share of the edges' pixels that may be nearly level, as at necks and in corners.
_REACH = np.array([-8, -8, 8, 8])


def plain_pixels(subtracted: Floats, tile: Box, noises: Floats) -> Bools | None:
    """Which pixels of a tile are objects, or None if it is not plain.

    ``subtracted`` is the (planes, rows, columns) window round ``tile``, less its background.
    """
    own = np.s_[tile[1] : tile[3], tile[0] : tile[2]]
    distance = (
        np.abs(subtracted[0])
        if len(subtracted) == 1
        else np.sqrt(np.einsum("pyx,pyx->yx", subtracted, subtracted))
    )
    top = float(distance.max())
    # Noise that an enlargement or JPEG has smeared is stronger than its fine bends show. But with nothing
    # far above it, such a texture may be the objects.
    smeared = np.clip(scatter(subtracted, None), noises, 2.5 * noises)
    noises = smeared if top > _CLEAR * np.linalg.norm(smeared) else noises
    noise = float(np.linalg.norm(noises))
    pieces = connect(row_runs(distance > max(_FOOT * top, STRAY * noise))[0])
    pieces = pieces.take(np.flatnonzero(meeting(boxes(pieces), tile + _REACH)))
    shares, levels = np.zeros_like(distance), np.empty(len(pieces), np.float32)
    _share_out(distance, pieces.values, pieces.offsets, levels, shares)
    mask, faintest = shares > 0.5, levels.min(initial=np.inf)
    if faintest < max(_CLEAR * noise, _FAINTEST * top):
        return None
    grey = subtracted[0] * mask
    if min(grey.max(), -grey.min()) > 0.2 * faintest:  # Of two polarities, one may be shadows.
        return None
    mask.flat[_seams(shares, noise / faintest)] = False
    blur = _edge_width(shares, mask)
    deep = ~dilate(~mask, blur + 1)
    if ((shares < _FLAT - 4.5 * noise / faintest) & deep)[own].any():
        return None
    if _is_marked(subtracted, deep, blur, noises) or _is_shadowed(subtracted, distance, shares, noise):
        return None
    rim = dilate(mask, blur)
    near = dilate(rim, 1)
    # What is left round a glint is the rest of its object.
    body, faint = shares > _SKIRT + 3 * noise / faintest, distance > STRAY * noise + _SHADOW * top
    if ((body & ~rim) | (faint & ~near))[own].any():
        return None
    return mask[own] if _is_noise((subtracted * ~dilate(near, 4))[:, *own], noises, top) else None


def _seams(shares: Floats, noise: float) -> Ints:
    """The flat places of the valleys in objects: where two meet, blur fills much of the gap between them."""
    flat, width = shares.ravel(), shares.shape[1]
    places = np.flatnonzero((shares > 0.5) & (shares < min(_SEAM, 1 - STRAY * noise)))
    steps = 2 * np.array([1, width - 1, width, width + 1])[:, None]
    banks = np.minimum(*(flat.take(places + way * steps, mode="clip") for way in (1, -1)))
    # In one direction alone, any concave corner is a valley.
    return places[(banks > flat[places] + 0.06 + 2 * noise).sum(axis=0) > 1]


def _is_marked(subtracted: Floats, deep: Bools, blur: int, noises: Floats) -> bool:
    """Whether there are steps deep inside objects: texture, print, or things lying in a dish."""
    # Deeper still, so as to be clear of the necks between touching objects.
    values, deep = subtracted[:, ::3, ::3], ~dilate(~deep[::3, ::3], blur // 2)
    for one, other in (np.s_[2:, :], np.s_[:-2, :]), (np.s_[:, 2:], np.s_[:, :-2]):
        both = deep[one] & deep[other]
        a, b = (values[:, *side][:, both] for side in (one, other))
        if (
            np.abs(a - b) > 1.4 * STRAY * noises[:, None] + _MARK[: len(a), None] * np.linalg.norm(a, axis=0)
        ).any():
            return True
    return False


def _is_shadowed(subtracted: Floats, distance: Floats, shares: Floats, noise: float) -> bool:
    """Whether edges are more than one blurred step from background to object, as where a shadow lies."""
    width = shares.shape[1]
    places = np.flatnonzero(shares[::3] > _SKIRT)
    places += places // width * 2 * width
    steps = np.array([1, -1, width, -width])[:, None]
    if _is_terraced(distance.ravel(), shares.ravel(), places, steps, noise):
        return True
    return len(subtracted) > 1 and _is_tinted(subtracted.reshape(len(subtracted), -1), places, steps, noise)


def _is_terraced(distance: Floats, shares: Floats, places: Ints, steps: Ints, noise: float) -> bool:
    """Whether many of the flat ``places`` are nearly level, and yet well short of their objects' contrast."""
    places = places[shares[places] < 0.92]
    own, on_edge = distance[places], shares[places] < 0.75
    if on_edge.sum() < 20:
        return False
    right, left, down, up = distance.take(places + 2 * steps, mode="clip")
    slopes = np.hypot(right - left, down - up) * shares[places] / own
    short = own + 4 * noise < _SEAM * distance.take(places + 6 * steps, mode="clip").max(axis=0)
    level = slopes < np.quantile(slopes[on_edge], 0.8) / 3
    return bool((level & (on_edge | short)).sum() > _TERRACED * on_edge.sum())


def _is_tinted(planes: Floats, places: Ints, steps: Ints, noise: float) -> bool:
    """Whether the colour of many of the flat ``places`` points away from the strongest colour near them."""
    own, beside = planes[:, places], planes.take(places + 4 * steps, axis=1, mode="clip")
    best = np.take_along_axis(beside, (beside**2).sum(axis=0).argmax(axis=0)[None, None], axis=1)[:, 0]
    length, level = np.linalg.norm(own, axis=0), np.linalg.norm(best, axis=0) + 1e-30
    astray = np.linalg.norm(np.cross(own, best / level, axis=0), axis=0)
    return bool((astray > 3 * noise + _TINTED * np.maximum(level, length)).sum() > 0.03 * len(places))


def _edge_width(shares: Floats, mask: Bools) -> int:
    """The pixels that blur carries an edge each way: 2, or more round objects thick enough to bear it."""
    edges = 2.5 * np.count_nonzero(mask[1:] & ~mask[:-1]) + 1
    inside = np.count_nonzero(mask)
    return int(np.clip(3 * (inside - np.count_nonzero(shares > 0.75)) / edges, 2, max(2, inside / edges / 2)))


def _is_noise(rest: Floats, noises: Floats, top: float) -> bool:
    """Whether nothing stands out, looked at finely and coarsely."""
    for times, share in (0, 1), (2, 0.6):  # Averaging 4 x 4 smoothed pixels leaves 0.6 of their noise.
        rest = halve(rest, times)
        limits = STRAY * share * noises + _TRACE * top
        if rest.size and (np.maximum(rest.max(axis=(1, 2)), -rest.min(axis=(1, 2))) > limits).any():
            return False
    return True


@kernel
def _share_out(distance: Floats, runs: Ints, offsets: Ints, levels: Floats, shares: Floats) -> None:
    """A piece's level is the mean of its pixels near its peak. Write each pixel's share of that."""
    for piece in range(len(levels)):
        peak = total = count = 0.0
        for turn in range(3):
            scale = count / total
            for run in range(offsets[piece], offsets[piece + 1]):
                row, out = distance[runs[run, 0]], shares[runs[run, 0]]
                for x in range(np.uint64(runs[run, 1]), np.uint64(runs[run, 2])):
                    if turn == 0:
                        peak = max(peak, row[x])
                    elif turn == 2:
                        out[x] = row[x] * scale
                    elif row[x] > 0.7 * peak:
                        total, count = total + row[x], count + 1
        levels[piece] = total / count
