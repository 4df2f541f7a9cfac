"""For each mask, the field whose zero line runs halfway between the object and its background."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.jit import fast_kernel, kernel
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.types import Array, Floats, Ints

OFF_PICTURE = -1
"""The label of pixels that are not valid."""

BORDER, TAKEN = np.float32(-1e3), np.float32(-1e6)
"""Values of a field off the picture, and where a neighbour begins."""

# The rows of the two scratch arrays. The picture's planes follow the images.
_OWN, _OFF, _EARLIER, _LATER, _NEAR, _SHALLOW, _GROWING, _NOTHING, _ACROSS, _GROWN, _FLAGS = range(11)
_SHARE, _INNER, _OUTER, _PRIOR, _HIGH, _LOW, _WORK, _IMAGES = range(8)

_GROWTH = np.array(  # A mask that grows, and the two that bar it: within the band, and then beyond it.
    [
        (_EARLIER, _NEAR, _LATER),
        (_NEAR, _EARLIER, _LATER),
        (_LATER, _EARLIER, _NEAR),
        (_SHALLOW, _NOTHING, _NOTHING),
        (_GROWING, _EARLIER, _LATER),
    ]
)
_BATCH = 1 << 15  # Pixels of crops that are worked on together.
_BLIND = 1e3  # A grain at which the picture is not looked at.
_LOCAL = 48 * 48  # In a crop larger than this, object and background are followed as the light changes.


@dataclass(frozen=True, eq=False)
class Fields:
    """For each object a crop (``x0, y0, x1, y1``), its field there row by row, and where that is positive."""

    crops: Ints
    values: Ragged
    runs: Ragged


def margins(bands: Ints) -> Ints:
    """How far round an object its field reaches."""
    return 2 * bands + 2


def halfway_fields(
    planes: Floats, labels: Ints, own: Ints, boxes: Ints, bands: Ints, height: float
) -> Fields:
    """Redraw the objects labelled ``own``, each within ``bands`` pixels of where it lies now.

    The field is 1/2 on an object and -1/2 on its background. Where the two look alike, or the object is too
    grainy for one level to mean much, it follows the label. Its zero lies at ``height`` of the way from
    background to object; at a height of 0 it follows the label everywhere.
    """
    crops: Array = boxes.astype(np.int64) + margins(bands)[:, None] * [-1, -1, 1, 1]
    sides = crops[:, 2:] - crops[:, :2]
    offsets = offsets_of(sides.prod(axis=1))
    jobs = np.column_stack([offsets[:-1], offsets[1:], sides[:, 0], bands, own, crops[:, :2]]).astype(
        np.int64
    )
    values = np.empty(offsets[-1], np.float32)
    # One kernel that called all the steps for each object would take several times as long to compile.
    for batch in np.split(jobs, np.flatnonzero(np.diff(offsets[:-1] // _BATCH)) + 1):
        fields = values[batch[0, 0] : batch[-1, 1]]
        batch[:, :2] -= batch[0, 0]
        flags = np.zeros((len(fields), _FLAGS), np.uint8)
        images = np.empty((len(fields), _IMAGES + len(planes)), np.float32)
        grains, dimmer = np.empty((2, len(batch)))
        _crop(batch, flags, images, planes, labels)
        _claim(batch, flags, images)
        _project(batch, flags, images, grains, dimmer)
        _decide(batch, flags, images, grains + _BLIND * (not height), 2 * height * (1 - dimmer), fields)
    return Fields(crops, Ragged(values, offsets), _positive_runs(values, offsets, crops))


def _positive_runs(values: Floats, offsets: Ints, crops: Ints) -> Ragged:
    """No field is positive at the sides of its crop, so all can be read as one row."""
    positive = values > 0
    starts, stops = (np.flatnonzero(positive[1:] != positive[:-1]) + 1).reshape(-1, 2).T
    run_offsets = np.searchsorted(starts, offsets)
    first, left, top, right = (np.repeat(each, np.diff(run_offsets)) for each in (offsets[:-1], *crops.T[:3]))
    y, x = np.divmod(starts - first, right - left)
    return Ragged(
        np.column_stack([top + y, left + x, left + x + stops - starts]).astype(np.int32), run_offsets
    )


@kernel
def _crop(jobs: Ints, all_flags: Array, all_images: Floats, planes: Floats, labels: Ints) -> None:
    """Copy each object's surroundings into its part of the scratch arrays.

    A job is ``start, stop, width, band, label, left, top``. Crops are worked on as flat arrays, whose long
    loops vectorise; their margins absorb the wrap.
    """
    for job in range(len(jobs)):
        start, stop, width = jobs[job, 0], jobs[job, 1], jobs[job, 2]
        size = stop - start
        flags, images = all_flags[start:stop].reshape(_FLAGS, size), all_images[start:stop].reshape(-1, size)
        label, left, top, height = jobs[job, 4], jobs[job, 5], jobs[job, 6], size // width
        rows, columns = labels.shape
        own, off, earlier, later = flags[_OWN], flags[_OFF], flags[_EARLIER], flags[_LATER]
        numbers = images[_WORK].view(np.int32)
        for at in range(size):
            numbers[at] = OFF_PICTURE
        first, last = max(left, 0), min(left + width, columns)
        for y in range(height):
            line = min(max(top + y, 0), rows - 1)
            if line == top + y:
                source, target = labels[line, first:], numbers[y * width + first - left :]
                for x in range(last - first):
                    target[x] = source[x]
            for plane in range(len(planes)):
                row, out = planes[plane, line], images[_IMAGES + plane, y * width :]
                for x in range(width):
                    out[x] = row[np.uint64(min(max(left + x, 0), columns - 1))]
        for at in range(size):
            own[at], off[at] = numbers[at] == label, numbers[at] == OFF_PICTURE
            earlier[at], later[at] = (numbers[at] > 0) & (numbers[at] < label), numbers[at] > label


@kernel
def _grow(flags: Array, grown_row: int, bar_row: int, other_bar_row: int, width: int, step: int) -> None:
    """Grow a mask by a pixel where nothing bars it, to four neighbours and to eight by turns."""
    mask, bar, other_bar, size = flags[grown_row], flags[bar_row], flags[other_bar_row], flags.shape[1]
    before, after, across = mask[width - 1 :], mask[width + 1 :], flags[_ACROSS]
    centre, middle, grown = mask[width:], across[width:], flags[_GROWN]
    inner = size - 2 * width
    for at in range(inner):
        middle[at] = before[at] | centre[at] | after[at]
    for at in range(width):
        across[at], middle[inner + at] = mask[at], centre[inner + at]
    above = across if step & 1 else mask
    below, bar, other_bar = above[2 * width :], bar[width:], other_bar[width:]
    for at in range(inner):
        grown[at] = (above[at] | middle[at] | below[at]) & ~(bar[at] | other_bar[at])
    for at in range(inner):
        centre[at] = grown[at]


@kernel
def _blur(image: Floats, work: Floats, size: int, width: int, passes: int) -> None:
    """Passes of 1, 2, 1 with their taps ever further apart."""
    quarter = np.float32(0.25)
    for turn in range(2 * passes):
        stride = min((width if turn & 1 else 1) << (turn >> 1), size // 2)
        source, target = (work, image) if turn & 1 else (image, work)
        middle, after, out = source[stride:], source[2 * stride :], target[stride:]
        for at in range(size - 2 * stride):
            out[at] = quarter * (source[at] + middle[at] + middle[at] + after[at])
        last, end = source[size - stride :], target[size - stride :]
        for at in range(stride):
            target[at], end[at] = source[at], last[at]


@fast_kernel
def _dot(a: Floats, b: Floats, size: int) -> float:
    total = 0.0
    for at in range(size):
        total += a[at] * b[at]
    return total


@kernel
def _claim(jobs: Ints, all_flags: Array, all_images: Floats) -> None:
    """Share out the band with the neighbours, mark what is not deep inside, and weigh the background.

    A pixel that two objects reach at once goes to the earlier, so both give the same answer.
    """
    for job in range(len(jobs)):
        start, stop, width = jobs[job, 0], jobs[job, 1], jobs[job, 2]
        size = stop - start
        flags, images = all_flags[start:stop].reshape(_FLAGS, size), all_images[start:stop].reshape(-1, size)
        own, off, band = flags[_OWN], flags[_OFF], jobs[job, 3]
        near, shallow, reach = flags[_NEAR], flags[_SHALLOW], flags[_GROWING]
        for at in range(size):
            near[at], shallow[at] = own[at], (own[at] | off[at]) ^ 1
        for step in range(2 * band + 1):
            for at in range(size if step == band else 0):
                reach[at] = near[at]
            for turn in range(4) if step < band else range(4, 5):
                _grow(flags, _GROWTH[turn, 0], _GROWTH[turn, 1], _GROWTH[turn, 2], width, step)
        outer, prior, inner = images[_OUTER], images[_PRIOR], images[_INNER]
        for at in range(size):
            # The band itself counts as background only where there is no other.
            free = np.float32(reach[at] & ~(own[at] | off[at]))
            outer[at] = free * (np.float32(1) - np.float32(0.998) * np.float32(near[at]))
            prior[at] = inner[at] = np.float32(own[at])


@fast_kernel
def _project(jobs: Ints, all_flags: Array, all_images: Floats, grains: Floats, dimmers: Floats) -> None:
    """Place each pixel between the background's colour, 0, and the object's, 1.

    Gives the scatter about those two, and how far below 1 the object's dimmer parts lie.
    """
    for job in range(len(jobs)):
        start, stop, width = jobs[job, 0], jobs[job, 1], jobs[job, 2]
        size = stop - start
        flags, images = all_flags[start:stop].reshape(_FLAGS, size), all_images[start:stop].reshape(-1, size)
        share, inner, outer, work = images[_SHARE], images[_INNER], images[_OUTER], images[_WORK]
        own, rim = flags[_OWN], flags[_GROWING]
        growing, nothing = _GROWTH[4, 0], _GROWTH[3, 1]  # Constants would get their own compiled copy.
        inside = outside = squares = 0.0
        for attempt in range(2):
            if attempt:  # Weigh the object again: only what looks like it, and its blurred rim least.
                for at in range(size):
                    rim[at] = (own[at] & (share[at] > 0.5)) ^ 1
                    inner[at] = np.float32(0.002) * np.float32(rim[at] ^ 1)
                for step in range(3):
                    _grow(flags, growing, nothing, nothing, width, step)
                    for at in range(size):
                        inner[at] *= np.float32(8 - 7 * rim[at])
            for at in range(size):
                work[at], share[at] = 1, 0
            inside, outside = _dot(inner, work, size) + 1e-9, _dot(outer, work, size) + 1e-9
            squares = 1e-12
            for plane in range(len(images) - _IMAGES):
                values = images[_IMAGES + plane]
                background = np.float32(_dot(outer, values, size) / outside)
                contrast = np.float32(_dot(inner, values, size) / inside - background)
                squares += np.float64(contrast * contrast)
                for at in range(size):
                    share[at] += (values[at] - background) * contrast
            scale = np.float32(1 / squares)
            for at in range(size):
                share[at] *= scale
                work[at] = share[at] * share[at]
        if min(inside, outside) < 1e-6:
            grains[job], dimmers[job] = _BLIND, 0
            continue
        noise = _dot(outer, work, size) / outside
        scatter = _dot(inner, work, size) / inside - 1
        grain, uneven = np.sqrt(max(scatter + noise, 0.0)), np.sqrt(max(scatter - noise, 0.0))
        for at in range(size):
            rim[at] = own[at] ^ 1
        _grow(flags, growing, nothing, nothing, width, size * 0)
        count = shortfall = 1e-9
        for at in range(size):
            count += rim[at] ^ 1
            shortfall += (rim[at] ^ 1) * max(1 - share[at], 0) ** 2
        dimmer = 1.8 * np.sqrt(max(shortfall / count - noise / 2, 0.0))
        # In an object that is even where it is thick, a shortfall is only the label's own error.
        grains[job], dimmers[job] = grain, min(max(min(dimmer, 4 * uneven) - 0.15, 0.0), 0.55)


@fast_kernel
def _decide(
    jobs: Ints, all_flags: Array, all_images: Floats, grains: Floats, reaches: Floats, fields: Floats
) -> None:
    """Write the field, whose zero is halfway from the background to a reach of the object's own level."""
    for job in range(len(jobs)):
        start, stop, width = jobs[job, 0], jobs[job, 1], jobs[job, 2]
        size = stop - start
        flags, images = all_flags[start:stop].reshape(_FLAGS, size), all_images[start:stop].reshape(-1, size)
        band, grain, reach, field = jobs[job, 3], grains[job], reaches[job], fields[start:stop]
        share, prior, work = images[_SHARE], images[_PRIOR], images[_WORK]
        inner, outer, high, low = images[_INNER], images[_OUTER], images[_HIGH], images[_LOW]
        off, near, shallow = flags[_OFF], flags[_NEAR], flags[_SHALLOW]
        one, half = np.float32(1), np.float32(0.5)
        octave = int(np.log2(band))
        for row in _SHARE, _PRIOR:
            passes = 0 if grain < 0.05 else 1 if grain < 0.2 else max(octave, 1)
            _blur(images[row], work, size, width, passes if row == _SHARE else octave + 1)
        # A hole shows the background through sharp walls; a glint or a blotch fades gradually.
        through = between = 0
        for at in range(size):
            deep = not shallow[at]
            through += deep & (abs(share[at]) < 0.15)
            between += deep & (abs(share[at]) >= 0.15) & (share[at] < 0.7)
            high[at], low[at] = inner[at] * (share[at] - one), outer[at] * share[at]
        local = np.float32(size > _LOCAL)
        for row in range(_INNER, _LOW + 1):
            if local and row != _PRIOR:
                _blur(images[row], work, size, width, octave + 3)
        trust = np.float32(0 if grain >= _BLIND else 1 - min(max(1.5 * (grain - 0.1), 0), 0.55))
        least = np.float32(-1 if through > between else 0.05)
        for at in range(size):
            top = (one + local * high[at] / (inner[at] + np.float32(0.02))) * np.float32(reach)
            bottom = local * low[at] / (outer[at] + np.float32(0.02))
            seen = (share[at] - half * (top + bottom)) / max(top - bottom, np.float32(0.3))
            weight = trust * min(
                max(np.float32(4 / max(reach, 0.1)) * (top - bottom) - half, np.float32(0)), one
            )
            value = weight * min(max(seen, -one), one) + (one - weight) * (prior[at] - half)
            field[at] = value if shallow[at] else max(value, least)
            work[at] = seen
        earlier, later = flags[_EARLIER], flags[_LATER]
        for at in range(size):
            value = field[at] if near[at] or field[at] < 0 else -half
            value = TAKEN if (earlier[at] | later[at]) and work[at] > 0 else value
            field[at] = BORDER if off[at] else value
