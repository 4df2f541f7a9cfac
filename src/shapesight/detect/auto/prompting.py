"""Candidates from SAM: a prompt's logits, as a mask in the region's pixels."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array, Floats, Ints
from shapesight.detect.auto.views import View
from shapesight.detect.candidates import Candidates
from shapesight.pretrained.sam import CELL, MASKS, decode
from shapesight.pretrained.sam_encoder import TOKEN

_SIDES = np.array([6, 8, 12, 16, 24, 32, 64])  # Of windows, in tokens.
_CHUNK_TOKENS = 8000
_LEAST_QUALITY = 0.25


def window_sides(view: View, lengths: Floats) -> Ints:
    """The windows that hold objects of these lengths, in the region's pixels, with some background."""
    return _SIDES[np.searchsorted(_SIDES, 1.25 * lengths * view.zoom / TOKEN + 2).clip(max=len(_SIDES) - 1)]


def prompted(view: View, prompts: Floats, sides: Ints | int, *, least: float = _LEAST_QUALITY) -> Candidates:
    """The masks for (n, 2) points or (n, 4) boxes, each decoded on a window of so many tokens.

    A mask that its window cuts is dropped. The columns are ``level``, the row of the ``prompt``, the
    ``quality`` that SAM expects, which is at least ``least``, and the ``stability`` of the mask's area
    under a change of threshold.
    """
    sides = np.broadcast_to(sides, len(prompts))
    chunks = []
    for side in np.unique(sides).tolist():
        rows = np.flatnonzero(sides == side)
        chunks += [
            (side, part)
            for part in np.array_split(rows, min(len(rows), 1 + len(rows) * side**2 // _CHUNK_TOKENS))
        ]
    parts = list(imap(lambda chunk: _masks(view, prompts, *chunk, least), chunks))
    return Candidates.concat(parts or [_masks(view, prompts, 1, np.empty(0, np.int64), least)])


def _masks(view: View, prompts: Floats, side: int, rows: Ints, least: float) -> Candidates:
    decoded = decode(view.features, view.from_region(prompts[rows]), side)
    for_box = np.arange(MASKS) == 0
    prompt, reading = np.nonzero((decoded.quality >= least) & (for_box == (prompts.shape[1] == 4)))
    logits, corners = decoded.logits[prompt, reading], decoded.corners[prompt]
    cells, facts = np.array(logits.shape[:0:-1]), np.zeros((len(logits), 6), np.int64)
    _keep_main_pieces(logits, np.empty(cells.prod(), np.int64), np.empty(cells.prod(), np.int64), facts)
    bounds, core, fringe = facts[:, :4], facts[:, 4], facts[:, 5]
    inner = np.hstack([corners > 0, corners + CELL * cells < view.size])
    cut = ((bounds == [0, 0, *cells]) & inner).any(axis=1)
    kept = np.flatnonzero(~cut & (bounds[:, 2] > bounds[:, 0]))

    # Pixel 0 lies at ``starts`` among cells whose centres are whole numbers.
    steps, bounds = view.zooms / CELL, bounds[kept]
    starts = steps / 2 - corners[kept] / CELL - 0.5
    reach = view.to_region(np.tile(corners[kept], 2) + CELL * (bounds + np.array([-0.5, -0.5, 0.5, 0.5])))
    pixels = np.rint(reach).astype(np.int64).clip(0, np.tile(view.extent, 2))
    room = (pixels[:, 3] - pixels[:, 1]) @ (2 + (bounds[:, 2] - bounds[:, 0]) // 2)
    runs, offsets = np.empty((room, 3), np.int32), np.zeros(len(kept) + 1, np.int64)
    _rasterise(logits, kept, pixels, starts, steps, np.empty(cells[0], np.float32), runs, offsets)
    columns = {
        "level": np.zeros(len(kept), np.int8),
        "prompt": rows[prompt[kept]],
        "quality": decoded.quality[prompt, reading][kept],
        "stability": (core[kept] / np.maximum(fringe[kept], 1)).astype(np.float32),
    }
    return Candidates(Ragged(runs[: offsets[-1]], offsets), columns).take(np.diff(offsets) > 0)


@kernel
def _keep_main_pieces(logits: Floats, owners: Ints, queue: Ints, facts: Ints) -> None:
    """Rub out all but the heaviest connected piece of each mask.

    Its facts are its box of cells, and the number of cells near it above a logit of 1 and of -1.
    """
    count, height, width = logits.shape
    for index in range(count):
        image = logits[index]
        for at in range(height * width):
            owners[at] = -1
        best, heaviest = -2, 0.0
        for top in range(height):
            for left in range(width):
                start = top * width + left
                if image[top, left] <= 0 or owners[start] >= 0:
                    continue
                owners[start], queue[0], done, end, weight = start, start, 0, 1, 0.0
                while done < end:
                    y, x = divmod(queue[done], width)
                    done, weight = done + 1, weight + image[y, x]
                    for v in range(max(y - 1, 0), min(y + 2, height)):
                        for u in range(max(x - 1, 0), min(x + 2, width)):
                            if image[v, u] > 0 and owners[v * width + u] < 0:
                                owners[v * width + u], queue[end] = start, v * width + u
                                end += 1
                if weight > heaviest:
                    best, heaviest = start, weight
        x0, y0, x1, y1, core, fringe = width, height, 0, 0, 0, 0
        for y in range(height):
            for x in range(width):
                fringe += image[y, x] > -1
                if owners[y * width + x] == best:
                    x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x + 1), max(y1, y + 1)
                    core += image[y, x] > 1
                elif image[y, x] > 0:
                    image[y, x] = -1
        row = facts[index]
        row[0], row[1], row[2], row[3], row[4], row[5] = x0, y0, x1, y1, core, fringe


@kernel
def _rasterise(
    logits: Floats,
    masks: Ints,
    pixels: Ints,
    starts: Floats,
    steps: Floats,
    line: Floats,
    runs: Array,
    offsets: Ints,
) -> None:
    """The runs of pixels, within a box for each mask, where its interpolated logits are positive."""
    count, (_, rows, columns) = 0, logits.shape
    for index in range(len(masks)):
        image = logits[masks[index]]
        for y in range(pixels[index, 1], pixels[index, 3]):
            v = min(max(starts[index, 1] + y * steps[1], 0.0), rows - 1.001)
            upper, lower, share = image[int(v)], image[int(v) + 1], v - int(v)
            for column in range(columns):
                line[column] = upper[column] + share * (lower[column] - upper[column])
            first = -1
            for x in range(pixels[index, 0], pixels[index, 2] + 1):
                u = min(max(starts[index, 0] + x * steps[0], 0.0), columns - 1.001)
                inside = (
                    x < pixels[index, 2]
                    and line[int(u)] + (u - int(u)) * (line[int(u) + 1] - line[int(u)]) > 0
                )
                if inside and first < 0:
                    first = x
                elif first >= 0 and not inside:
                    runs[count, 0], runs[count, 1], runs[count, 2] = y, first, x
                    count, first = count + 1, -1
        offsets[index + 1] = count
