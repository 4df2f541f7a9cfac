"""Gaussian smoothing at a cost that does not grow with its width.

After Fryer and Richmond, "Two-dimensional spatial filtering and computers": the Gaussian is the sum
of a forward and a backward one-sided response, and the bilinear substitution turns the transfer
function of each into a recursion.
"""

from functools import lru_cache

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Floats

# For t >= 0, exp(-t^2 / 2) is within 0.001 of the real part of sum(residue * exp(-pole * t)).
# The fit is Deriche's, "Recursively implementing the Gaussian and its derivatives".
_POLES = np.array([1.783 + 0.6318j, 1.723 + 1.997j])
_RESIDUES = np.array([1.68 + 3.735j, -0.6803 - 0.2598j])
_MATCHED = 1.8  # The substitution warps frequencies; this one, in radians per sigma, is kept true.
_REACH = 4.0  # Sigmas beyond which a Gaussian is negligible.
_NARROW = 4.0  # Below this sigma the warp would show, and plain taps are as quick.
_LANES = 64  # Rows that are turned on their side and filtered together.
_STRIP = 1024  # Columns that are filtered together.
_THREAD_PIXELS = 1 << 19


def smooth(image: Array, sigma: float) -> Floats:
    """Blur a picture with a Gaussian, mirroring it at its borders.

    Parameters
    ----------
    image : (height, width) array
        Finite values.
    sigma : float
        In pixels. Zero gives a copy.

    Returns
    -------
    (height, width) array of float32

    Examples
    --------
    >>> smooth(np.array([[0, 0, 9, 9]]), 50.0).round(2).tolist()
    [[4.5, 4.5, 4.5, 4.5]]
    """
    source = np.require(image, np.float32, ["C", "W"])
    if sigma <= 0 or not source.size:
        return source.copy()
    result = np.empty_like(source)
    height, width = source.shape
    least_rows = max(_LANES, _THREAD_PIXELS // width)
    if sigma < _NARROW:
        taps = _taps(sigma)
        mirror, margins = (_mirrored(side, len(taps) - 1) for side in source.shape)

        def band(top: int, bottom: int) -> None:
            _convolve(source, result, top, bottom, taps, mirror, margins, np.empty(len(margins), np.float32))

        map_ranges(band, height, least=least_rows)
        return result

    def columns(left: int, right: int) -> None:
        terms, state = _recursion(sigma, height), np.empty((4, _STRIP), np.float32)
        for first in range(left, right, _STRIP):
            _recurse(source, result, first, min(first + _STRIP, right), *terms, state)

    def rows(top: int, bottom: int) -> None:
        terms, state = _recursion(sigma, width), np.empty((4, _LANES), np.float32)
        turned, filtered = np.zeros((2, width, _LANES), np.float32)
        for first in range(top, bottom, _LANES):
            block = result[first : min(first + _LANES, bottom)]
            _transpose(block, turned)
            _recurse(turned, filtered, 0, _LANES, *terms, state)
            _transpose(filtered, block)

    map_ranges(columns, width, least=max(_STRIP, _THREAD_PIXELS // height))
    map_ranges(rows, height, least=least_rows)
    return result


@lru_cache(maxsize=256)
def _mirrored(length: int, margin: int) -> Array:
    return np.pad(np.arange(length), margin, "symmetric")


@lru_cache(maxsize=256)
def _taps(sigma: float) -> Floats:
    """The centre and one side of a sampled Gaussian."""
    side = np.exp(-0.5 * (np.arange(int(_REACH * sigma + 0.5) + 1) / sigma) ** 2)
    return (side / (2 * side.sum() - 1)).astype(np.float32)


@lru_cache(maxsize=256)
def _recursion(sigma: float, length: int) -> tuple[Floats, Array]:
    """The coefficients for ``_recurse``, and the order in which it visits ``length`` rows.

    With ``s = k (1 - z) / (1 + z)``, the term ``residue / (s + pole)`` becomes
    ``gain (1 + z) / (1 - decay z)``. A complex first-order recursion stays exact in float32 at widths
    where a real fourth-order one would not.
    """
    sigma = min(sigma, max(2.0 * length, _NARROW))  # Anything wider gives the mean as well.
    k = _MATCHED / np.tan(_MATCHED / (2 * sigma))
    decay = ((k - _POLES) / (k + _POLES)).astype(np.complex64).astype(complex)
    gain = _RESIDUES / (k + _POLES)
    gain /= (4 * gain / (1 - decay)).real.sum()
    pairs = np.concatenate([decay, gain * (1 + decay), 1 / (1 - decay)])
    coefficients = np.append(pairs.view(float), gain.real.sum()).astype(np.float32)
    # A run-up through the mirrored rows, then forward, then backward. The state that the forward
    # run ends with is the very one that the mirrored rows beyond it would give the backward run.
    forward = np.pad(np.arange(length), (int((_REACH + 1) * sigma), 0), "symmetric")
    return coefficients, np.concatenate([forward, np.arange(length)[::-1]])


@fast_kernel
def _recurse(
    source: Floats, target: Floats, left: int, right: int, terms: Floats, order: Array, state: Floats
) -> None:
    """Filter down columns ``left .. right``. ``state`` holds two complex sums for each."""
    a_re, a_im, b_re, b_im = state[0], state[1], state[2], state[3]
    p_re, p_im, q_re, q_im = terms[0], terms[1], terms[2], terms[3]
    u_re, u_im, v_re, v_im, centre = terms[4], terms[5], terms[6], terms[7], terms[12]
    tiny = np.float32(1e-25)  # Keeps decaying sums out of the slow denormal range.
    row = source[order[0], left:right]
    for part in range(4):
        for x in range(len(row)):
            state[part, x] = terms[8 + part] * row[x]
    for step in range(len(order)):
        row, out = source[order[step], left:right], target[order[step], left:right]
        backward = step >= len(order) - len(source)
        for x in range(len(row)):
            value, ar, ai, br, bi = row[x], a_re[x], a_im[x], b_re[x], b_im[x]
            total = centre * value + u_re * ar - u_im * ai + v_re * br - v_im * bi
            out[x] = out[x] + total if backward else total
            a_re[x], a_im[x] = p_re * ar - p_im * ai + value, p_re * ai + p_im * ar + tiny
            b_re[x], b_im[x] = q_re * br - q_im * bi + value, q_re * bi + q_im * br + tiny


@fast_kernel
def _transpose(source: Floats, target: Floats) -> None:
    """Transpose as much as both hold, four rows at a time so that stores fall together."""
    height, width = min(source.shape[0], target.shape[1]), min(source.shape[1], target.shape[0])
    for left in range(0, width, _LANES):
        span = range(np.uint64(left), np.uint64(min(left + _LANES, width)))
        for group in range(height // 4):
            y = 4 * group
            for x in span:
                a, b, c, d = source[y, x], source[y + 1, x], source[y + 2, x], source[y + 3, x]
                target[x, y], target[x, y + 1], target[x, y + 2], target[x, y + 3] = a, b, c, d
        for y in range(height - height % 4, height):
            for x in span:
                target[x, y] = source[y, x]


@fast_kernel
def _convolve(
    source: Floats,
    target: Floats,
    top: int,
    bottom: int,
    taps: Floats,
    rows: Array,
    columns: Array,
    line: Floats,
) -> None:
    """Filter rows ``top .. bottom`` both ways. ``rows`` and ``columns`` index the mirrored picture."""
    reach, width = len(taps) - 1, source.shape[1]
    inner = line[reach:]
    for y in range(top, bottom):
        centre, out, weight = source[y], target[y], taps[0]
        for x in range(width):
            inner[x] = weight * centre[x]
        for tap in range(1, reach + 1):
            above, below, weight = source[rows[y + reach - tap]], source[rows[y + reach + tap]], taps[tap]
            for x in range(width):
                inner[x] += weight * (above[x] + below[x])
        for x in range(reach):
            line[x], inner[width + x] = inner[columns[x]], inner[columns[reach + width + x]]
        weight = taps[0]
        for x in range(width):
            out[x] = weight * inner[x]
        for tap in range(1, reach + 1):
            before, after, weight = line[reach - tap :], line[reach + tap :], taps[tap]
            for x in range(width):
                out[x] += weight * (before[x] + after[x])
