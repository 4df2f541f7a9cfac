"""What an object's own pixels say when there are no good examples: its tone, colour, spots and edges."""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.objects import Objects
from shapesight.core.runs import areas, boxes, paint
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.geometry.pose import as_complex
from shapesight.odd.fitting import outward_normals

SURFACE = np.dtype(
    [
        ("grey", "<f4"),  # Of the inside, away from the edge.
        ("around", "<f4"),  # The grey value just outside.
        ("tint", "<f2", 2),  # Red over green, and blue over both.
        ("spots", "<f2", 2),  # How far the darkest and the lightest spot depart from the inside.
        ("places", "<f2", (2, 2)),  # Of those spots, in pixels from the outer ring's centre.
    ]
)
"""Tints and spots are shares of the grey value, or of the contrast if that is greater. NaN is unknown."""

_LEAST_AREA, _LONGEST = 80, 2048  # Pixels.
_BAND = 2048
_FAINT = 0.2  # An edge below this share of the object's usual edge is no edge.


def measure_surfaces(objects: Objects, rings: Array, centres: Floats, rows: Ints) -> tuple[Array, Bools]:
    """A ``SURFACE`` for some rows, and which points of their (n, k, 2) rings follow no edge."""
    picture = objects.picture
    assert picture is not None
    surfaces, unseen = np.zeros(len(rows), SURFACE), np.zeros(rings.shape[:2], bool)
    runs = objects.runs.take(rows)
    bounds, sizes = boxes(runs), areas(runs)
    for band in np.unique(bounds[:, 1] // _BAND):
        some = np.flatnonzero(bounds[:, 1] // _BAND == band)
        box = picture.clip((*(bounds[some, :2].min(axis=0) - 8), *(bounds[some, 2:].max(axis=0) + 8)))
        values, valid = picture.window(box)
        values = np.require(values, np.uint8 if values.dtype == np.uint8 else np.float32, "C").view()
        values.flags.writeable = False
        own = runs.take(some)
        labels = paint(own, box)
        if valid is not None:
            labels[~valid] = 0
        sums = np.zeros((len(some), 10))
        margins = (2 + 0.07 * np.sqrt(sizes[some])).astype(np.int64)
        _insides(own.values, own.offsets, margins, labels, values, box[0], box[1], sums)
        around, unseen[some] = _edges(values, as_complex(rings[some] - box[:2]), margins)
        surfaces[some] = _records(sums, around, centres[some] - box[:2], values.shape[2] == 3)
    return surfaces, unseen


def shows_pixels(objects: Objects) -> bool:
    """Whether the objects lie on a photo, and not on a mask or a label image."""
    varied = objects.subpixel or np.any(objects.columns.get("intensity_std", 0) > 0)
    return bool(objects.picture is not None and objects.picture.pixels.dtype != bool and varied)


def measurable(objects: Objects) -> Ints:
    """The rows that are large enough to have an inside, and small enough to be read whole."""
    if not (len(objects) and shows_pixels(objects)):
        return np.zeros(0, np.int64)
    bounds = boxes(objects.runs)
    return np.flatnonzero((areas(objects.runs) >= _LEAST_AREA) & (bounds[:, 3] - bounds[:, 1] <= _LONGEST))


def _records(sums: Floats, around: Floats, centres: Floats, coloured: bool) -> Array:
    records = np.zeros(len(sums), SURFACE)
    red, green, blue = sums[:, 1:4].T / np.where(sums[:, 0] >= 4, sums[:, 0], np.nan)
    grey = (red + green + blue) / 3
    scale = contrast_scale(grey, around)
    records["grey"], records["around"] = grey, around
    tints = np.column_stack([red - green, blue - (red + green) / 2]) if coloured else np.nan
    records["tint"] = (tints / scale[:, None]).clip(-99, 99)
    records["spots"] = (np.column_stack([grey - sums[:, 4], sums[:, 7] - grey]) / scale[:, None]).clip(0, 99)
    records["places"] = (sums[:, [[5, 6], [8, 9]]] - centres[:, None]).clip(-6e4, 6e4)
    return records


def contrast_scale(grey: Floats, around: Floats) -> Floats:
    """What differences of grey are shares of. A black thing's own grey value would be too small."""
    return np.maximum(np.maximum(np.abs(grey), np.abs(grey - around)), 1e-30)


def _edges(values: Array, rings: Array, margins: Ints) -> tuple[Floats, Bools]:
    """The grey value round each ring, and the stretches along which inside and outside are alike."""
    normals = outward_normals(rings)

    def sample(offsets: Floats | float) -> Floats:
        points = rings + offsets * normals
        y, x = points.imag.astype(np.int64), points.real.astype(np.int64)
        flat = y.clip(0, values.shape[0] - 1) * values.shape[1] + x.clip(0, values.shape[1] - 1)
        return np.nan_to_num(values.reshape(-1, values.shape[2]).take(flat, axis=0).astype(np.float32))

    far = np.minimum(margins, 6)[:, None]
    outside = sample(far)
    steps = np.maximum(
        *(np.abs(each).sum(axis=2) for each in (sample(1.2) - sample(-1.2), outside - sample(-far)))
    )
    faint = steps < _FAINT * np.median(steps, axis=1, keepdims=True)
    stretch = faint & np.roll(faint, 1, axis=1) & np.roll(faint, -1, axis=1)
    unseen = np.any([np.roll(stretch, shift, axis=1) for shift in range(-3, 4)], axis=0)
    return np.median(outside[:, ::4].mean(axis=2), axis=1), unseen


@fast_kernel
def _insides(
    runs: Ints, offsets: Ints, margins: Ints, labels: Ints, values: Array, left: int, top: int, sums: Floats
) -> None:
    """Over blocks of 2 x 2 pixels inside the margin: their count, three sums, the darkest and lightest."""
    height, width, channels = values.shape
    for index in range(len(sums)):
        row, far = sums[index], margins[index]
        near = (7 * far + 9) // 10
        for run in range(offsets[index], offsets[index + 1]):
            y = runs[run, 0] - top
            if runs[run, 0] % 2 or y < far or y + far + 1 >= height:
                continue
            for x in range(max(runs[run, 1] - left, 0) + far, min(runs[run, 2] - left, width) - far - 1, 2):
                own = labels[y, x]
                if own == 0 or labels[y - far, x] != own or labels[y + far + 1, x] != own:
                    continue
                if labels[y - near, x - near] != own or labels[y - near, x + near + 1] != own:
                    continue
                if labels[y + near + 1, x - near] != own or labels[y + near + 1, x + near + 1] != own:
                    continue
                grey = 0.0
                for channel in range(channels):
                    mean = 0.25 * values[y, x, channel] + 0.25 * values[y, x + 1, channel]
                    mean += 0.25 * values[y + 1, x, channel] + 0.25 * values[y + 1, x + 1, channel]
                    row[1 + channel % 3] += mean * 3 / channels
                    grey += mean / channels
                if row[0] == 0 or grey < row[4]:
                    row[4], row[5], row[6] = grey, x + 1, y + 1
                if row[0] == 0 or grey > row[7]:
                    row[7], row[8], row[9] = grey, x + 1, y + 1
                row[0] += 1
