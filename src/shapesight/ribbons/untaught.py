"""Ribbons of any width and either polarity, with no model.

Thin ribbons are found first and wiped from the picture, which is then halved and searched again.
Without the wiping, every thin ribbon would be found once more as a wide and faint one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Bools, Floats, Ints
from shapesight.ribbons.curves import paint_strokes
from shapesight.ribbons.paths import best_paths
from shapesight.ribbons.profiles import fit_strokes
from shapesight.ribbons.ridges import ridge_strength
from shapesight.ribbons.tiles import Tile, fill_in, halve, opponents, read_planes, tiles

SIGNS = {"auto": (1, -1), "dark": (1,), "bright": (-1,)}
"""For each polarity, the factors that turn the ribbons sought into dark ones."""

_SIDE, _MARGIN = 800, 48
_SMALLEST = 16  # Pixels across a picture that can still be halved and searched.
_HALVINGS = 5  # The last finds ribbons up to about 200 pixels wide.
_FRINGE = 3  # Pixels by which the wiping is wider than the ribbon.


def untaught_mask(picture: Picture, polarity: str = "auto") -> Bools:
    """The pixels of a picture's ribbons. ``polarity`` is one of ``SIGNS``."""
    mask = np.zeros((picture.height, picture.width), bool)
    grey_step = 1.0 if picture.pixels.dtype.kind in "iu" else 0.0
    channels = min(picture.channels, 3) + 1
    for halvings in range(_HALVINGS):
        if min(picture.height, picture.width) < _SMALLEST:
            break
        level = _Level(picture, not halvings, SIGNS[polarity], grey_step)
        grid = tiles(picture, _SIDE, _MARGIN)
        rest = np.empty((channels, -(-picture.height // 2), -(-picture.width // 2)), "f4")
        for tile, (found, wiped) in zip(grid, imap(level.search, grid), strict=True):
            paint_strokes(mask, found * 2**halvings)
            rest[:, *tile.place(2)] = wiped
        picture = Picture(np.moveaxis(rest, 0, 2))
    return mask


@dataclass(frozen=True)
class _Level:
    """One size of the picture.

    Past the first, its channels are ``opponents`` and then the sign of any ribbon that was wiped.
    """

    picture: Picture
    first: bool
    signs: tuple[int, ...]
    grey_step: float

    def search(self, tile: Tile) -> tuple[Floats, Floats]:
        """The strokes that start in a tile's core, and that core for the next level."""
        planes = read_planes(self.picture, tile.window)
        valid = ~np.isnan(planes[0])
        if self.first:
            planes, wiped = opponents(planes), np.zeros(valid.shape, np.float32)
        else:
            planes, wiped = planes[:-1], np.sign(planes[-1])
        planes = fill_in(planes, valid)
        found: list[Floats] = [np.empty((0, 5))]
        for zoom in (1, 2) if self.first else (2,):
            taken = np.zeros_like(valid)
            for sign, rows in list(self._strokes(planes, valid, wiped, zoom)):
                found.append(rows)
                covered = np.zeros_like(valid)
                paint_strokes(covered, np.add(rows, (0, 0, 0, 0, _FRINGE * zoom)))
                wiped[covered] = sign
                taken |= covered
            planes = fill_in(planes, ~taken)
        rows = np.concatenate(found) + np.append(np.tile(tile.window[:2], 2), 0)
        own = ((rows[:, :2] >= tile.core[:2]) & (rows[:, :2] < tile.core[2:])).all(axis=1)
        rest = np.concatenate([planes, wiped[None]])
        rest[:, ~valid] = np.nan
        return rows[own], halve(rest[:, *tile.inner])

    def _strokes(
        self, planes: Floats, valid: Bools, wiped: Floats, zoom: int
    ) -> Iterator[tuple[int, Floats]]:
        """The sign and the strokes of the ribbons in each plane, sought at ``zoom`` times smaller."""
        usable = valid if zoom == 1 else halve(valid) == 1
        low, high = np.quantile(planes[0, ::3, ::3], [0.005, 0.995])
        floor = max(self.grey_step / 4, 1e-3 * (high - low), 2e-6 * np.abs(planes[0]).max(), 1e-20)
        # Cameras and JPEG keep colour at half the size, and a colour is neither dark nor bright.
        for index, plane in enumerate(planes if zoom > 1 and len(self.signs) > 1 else planes[:1]):
            strength, clutter = ridge_strength(plane if zoom == 1 else halve(plane), floor)
            if index == 0:  # Colour has been smoothed too much to show its own noise.
                floor = np.maximum(clutter, self.grey_step)
            for sign in self.signs:
                paths, dark, found = best_paths(strength[int(sign < 0)], usable), sign * plane, []
                known = wiped != 0 if index else wiped == sign
                for path in paths:
                    if not _is_halo(path, known, zoom):
                        found.append(fit_strokes(path, dark, zoom))
                if found:
                    yield sign, np.concatenate(found)


def _is_halo(path: Ints, known: Bools, zoom: int) -> bool:
    """Whether a path mostly follows thinner ribbons, as the stain beside a crack does."""
    near = zoom * (path[:, None] + np.array([(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)]))
    x, y = near.clip(0, np.subtract(known.shape[::-1], 1)).T
    return bool(known[y, x].any(axis=0).mean() > 0.5)
