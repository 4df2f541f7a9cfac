"""The paths along which evidence adds up to more than clutter would give.

Each step earns its ridge strength less a toll. Dynamic programming gives every pixel its best way
onward and back within four cones of direction, and the best paths are then taken one by one.
"""

import numpy as np

from shapesight.core.jit import fast_kernel, kernel
from shapesight.core.ragged import Ragged
from shapesight.core.types import Bools, Floats, Ints

# In drawn noise, paths stop spreading at a toll near 1.4. At this one, the best earn about 30.
_TOLL = 1.7
_LEAST_ALONE = 45.0
_LEAST_BRANCH = 18.0  # A path that meets another had far fewer places to start from.
_STRENGTH_RANGE = (-1.0, 4.0)  # No single pixel makes or breaks a path.
_MEMORY = 0.97  # Earnings fade, so that a long line does not draw every path near it.
_SIDESTEP = 0.1
_DEEPEST_DIP = 16.0  # What a path may lose in crossing a gap.
_FAINT = 1.6  # A path that earns less than this a step is doubtful.
_SURCHARGES = (0.0, 0.6, 1.2, 1.8)  # Added to the toll in turn, until doubtful paths are few.
_FEW_DOUBTFUL, _DOUBTFUL_A_PIXEL = 20, 2e-4
_BEAD, _LEAST_DASH = 6, 11  # Steps along the longest blob, and along the shortest dash.
_MOST_DIPS = 0.15
_BARRED = -1e4  # The gain of a pixel that no path may enter.
_CLAIM = 3  # Pixels on either side of a path that no other may use.


def path_earnings(strength: Floats, valid: Bools) -> Floats:
    """What the best path through each pixel earns, given a (4, height, width) ridge strength."""
    _, _, earned = _sweeps(strength, valid)
    through = (earned[:4] + earned[4:]).max(axis=0)
    return through.reshape(len(valid) + 2 * _CLAIM, -1)[_CLAIM:-_CLAIM, _CLAIM:-_CLAIM].copy()


def best_paths(strength: Floats, valid: Bools) -> list[Ints]:
    """Find paths, as rows of ``x, y`` pixel indices, given a (4, height, width) ridge strength.

    Gravel or grass is full of short lines, some of which line up by chance. So while doubtful paths
    abound, the toll is raised.
    """
    if np.count_nonzero(strength > _TOLL) * (_STRENGTH_RANGE[1] - _TOLL) < _LEAST_ALONE:
        return []
    for surcharge in _SURCHARGES:
        paths, doubtful = _search(strength - surcharge if surcharge else strength, valid)
        if doubtful <= _FEW_DOUBTFUL + _DOUBTFUL_A_PIXEL * valid.size:
            break
    return [path for path in map(paths.__getitem__, range(len(paths))) if not _is_beaded(path, strength)]


def _is_beaded(path: Ints, strength: Floats) -> bool:
    """Whether a path hops from blob to blob: it dips often, between pieces too short for dashes."""
    values = strength[:, path[:, 1], path[:, 0]].max(axis=0)
    peaks = np.lib.stride_tricks.sliding_window_view(np.pad(values, _BEAD), _BEAD).max(axis=1)
    dips = values < np.minimum(peaks[: len(values)], peaks[-len(values) :]) / 2 - 0.5
    pieces = 1 + np.count_nonzero(dips[1:] > dips[:-1])
    return bool(dips.mean() > _MOST_DIPS and np.count_nonzero(~dips) < _LEAST_DASH * pieces)


def _search(strength: Floats, valid: Bools) -> tuple[Ragged, int]:
    gains, steps, earned = _sweeps(strength, valid)
    height, pitch = len(valid), steps[2]
    through = earned[:4] + earned[4:]
    cones, places = np.divmod(np.flatnonzero((through > _LEAST_BRANCH / 2) & (gains > 0)), gains.shape[1])
    seeds = np.column_stack([cones, places])[np.argsort(-through[cones, places], kind="stable")]
    points, offsets = np.empty(gains.shape[1], np.int64), np.zeros(len(seeds) + 1, np.int64)
    owners, trail = np.zeros(gains.shape[1], np.int64), np.empty(4 * (height + pitch), np.int64)
    count, doubtful = _take(gains, steps, earned, seeds, owners, trail, points, offsets)
    offsets = offsets[: count + 1]
    y, x = np.divmod(points[: offsets[-1]], pitch)
    return Ragged(np.column_stack([x, y]) - _CLAIM, offsets), doubtful


def _sweeps(strength: Floats, valid: Bools) -> tuple[Floats, Ints, Floats]:
    """Gains, steps and earnings on a flat grid. Its barred rim saves every test of bounds."""
    height, width = valid.shape
    pitch = width + 2 * _CLAIM
    gains = np.full((4, height + 2 * _CLAIM, pitch), _BARRED, np.float32)
    inside = gains[:, _CLAIM:-_CLAIM, _CLAIM:-_CLAIM]
    np.clip(strength, *_STRENGTH_RANGE, out=inside)
    inside -= np.float32(_TOLL)
    if not valid.all():
        inside[:, ~valid] = _BARRED
    steps = np.array([1, pitch + 1, pitch, pitch - 1, -1, -pitch - 1, -pitch, 1 - pitch])
    earned = np.zeros((8, gains[0].size), np.float32)
    _sweep(gains.reshape(4, -1), steps, earned)
    return gains.reshape(4, -1), steps, earned


@fast_kernel
def _sweep(gains: Floats, steps: Ints, earned: Floats) -> None:
    """For each of eight headings, the most that a path arriving at each pixel has earned."""
    pitch = steps[2]
    height = gains.shape[1] // pitch
    memory, aside, zero = np.float32(_MEMORY), np.float32(_SIDESTEP), np.float32(0)
    for heading in range(8):
        # Of a diagonal heading's two neighbours, the one that runs along the row is called right.
        turn = 7 if heading % 4 == 1 else 1
        left, right = (heading + 8 - turn) % 8, (heading + turn) % 8
        total, ahead, port, starboard = earned[heading], gains[heading % 4], gains[left % 4], gains[right % 4]
        straight = np.float32(0.7071 if heading % 2 else 0.5)  # Half a step's length.
        slant = np.float32(0.5 if heading % 2 else 0.7071)
        across = -1 if 3 <= heading <= 5 else 1
        down = -pitch if heading >= 5 else pitch
        corner = (pitch - 2 if across < 0 else 1) + pitch * (height - 2 if down < 0 else 1)
        outer, lines, inner, length = down, height - 2, across, pitch - 2
        if heading % 4 == 0:
            outer, lines, inner, length = inner, length, outer, lines
        back, back_left, back_right = steps[heading], steps[left], steps[right]
        for line in range(lines):
            last = zero  # Kept out of memory, since each pixel of a diagonal sweep waits for it.
            for index in range(length):
                place = corner + line * outer + index * inner
                at, a = np.uint64(place), np.uint64(place - back)
                b, c = np.uint64(place - back_left), np.uint64(place - back_right)
                best = max(zero, memory * total[a] + straight * (ahead[at] + ahead[a]))
                one = memory * total[b] + (slant * (port[at] + port[b]) - aside)
                paid = slant * (starboard[at] + starboard[c]) - aside
                if heading % 2:
                    total[at] = last = max(max(best, one), memory * last + paid)
                else:
                    total[at] = max(max(best, one), memory * total[c] + paid)


@kernel
def _take(
    gains: Floats,
    steps: Ints,
    earned: Floats,
    seeds: Ints,
    owners: Ints,
    trail: Ints,
    points: Ints,
    offsets: Ints,
) -> tuple[int, int]:
    """Follow each seed both ways and keep the path if it earns enough.

    Returns the number kept, and the number that are doubtful: faint, or failing narrowly.
    ``owners`` holds, near a kept path, the place of a point on it, and -1 on a path that failed.
    """
    count, doubtful, middle = 0, 0, len(trail) // 2
    for seed in range(len(seeds)):
        if owners[seeds[seed, 1]]:
            continue
        trail[middle] = seeds[seed, 1]
        first, back, met_back = _follow(gains, steps, earned, seeds[seed, 0], owners, trail, -1)
        last, onward, met_onward = _follow(gains, steps, earned, seeds[seed, 0] + 4, owners, trail, 1)
        if back + onward < (_LEAST_BRANCH if met_back or met_onward else _LEAST_ALONE):
            fresh = 0
            for index in range(first, last + 1):
                fresh += owners[trail[index]] == 0
                owners[trail[index]] = owners[trail[index]] or -1
            doubtful += back + onward > _LEAST_BRANCH and 2 * fresh > last - first
            continue
        doubtful += back + onward < _FAINT * (last - first)
        end = offsets[count]
        for index in range(first, last + 1):
            points[end] = trail[index]
            end += 1
            for dy in range(-_CLAIM, _CLAIM + 1):
                for dx in range(-_CLAIM, _CLAIM + 1):
                    near = trail[index] + dy * steps[2] + dx
                    if owners[near] <= 0 or dy == 0 or dx == 0:
                        owners[near] = trail[index]
        count += 1
        offsets[count] = end
    return count, doubtful


@kernel
def _follow(
    gains: Floats, steps: Ints, earned: Floats, heading: int, owners: Ints, trail: Ints, way: int
) -> tuple[int, float, bool]:
    """Walk against ``heading`` from the middle of ``trail``, writing into it in the direction ``way``.

    Returns the index of the best place to stop, the earnings up to there, and whether it met a path.
    """
    index = stop = len(trail) // 2
    total = most = 0.0
    while earned[heading, trail[index]] > 0 and total > most - _DEEPEST_DIP:
        here, best, gain = trail[index], -np.inf, 0.0
        index += way
        for turn in range(-1, 2):
            step = (heading + turn) % 8
            there = here - steps[step]
            paid = (0.7071 if step % 2 else 0.5) * (gains[step % 4, here] + gains[step % 4, there])
            worth = _MEMORY * earned[heading, there] + paid - _SIDESTEP * abs(turn)
            if worth > best:
                best, gain, trail[index] = worth, paid, there
        total += gain
        if total > most:
            most, stop = total, index
        if owners[trail[index]] > 0:
            if total < most - _DEEPEST_DIP / 2:
                break
            trail[index + way] = owners[trail[index]]
            return index + way, most, True
    return stop, most, False
