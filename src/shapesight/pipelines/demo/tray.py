"""A drawn tray of small parts whose truth is known, for the demo and for trying things out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from scipy import ndimage
from shapely import affinity

from shapesight.core.outlines import Outlines
from shapesight.core.runs import paint, rasterise
from shapesight.core.types import Array, Box, Floats

_CELL = 150
_FINE = 4  # Samples along a pixel's side.
_MAT = 30, 52, 74
_STEEL, _BRASS, _COPPER = (196, 203, 210), (226, 192, 116), (228, 164, 128)


def _disc(radius: float, x: float = 0, y: float = 0, corners: int = 96) -> shapely.Polygon:
    turns = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return shapely.Polygon(np.c_[x + radius * np.cos(turns), y + radius * np.sin(turns)])


def _parts() -> dict[str, tuple[shapely.Polygon, tuple[int, int, int]]]:
    teeth = [affinity.rotate(shapely.box(30, -5, 44, 5), turn, (0, 0)) for turn in range(0, 360, 36)]
    key = (
        _disc(22, -28) | shapely.box(-20, -6, 50, 6) | shapely.box(24, 0, 32, 17) | shapely.box(40, 0, 50, 21)
    )
    return {
        "washer": (_disc(36) - _disc(17), _STEEL),
        "nut": (_disc(33, corners=6) - _disc(15), _BRASS),
        "bolt": (shapely.box(-48, -9, 34, 9) | shapely.box(32, -20, 48, 20), _STEEL),
        "gear": (shapely.union_all([_disc(35), *teeth]) - _disc(10), _BRASS),
        "key": (key - _disc(9, -32), _STEEL),
        "coin": (_disc(40), _COPPER),
    }


@dataclass(frozen=True, eq=False)
class Tray:
    """A picture of parts, and what is in it.

    Attributes
    ----------
    image : (height, width, 3) of uint8
    names, polygons
        Each part's name and exact figure, in pixels.
    chipped
        The index of the chipped washer, if there is one.
    """

    image: Array
    names: list[str]
    polygons: list[shapely.Polygon]
    chipped: int | None

    @property
    def boxes(self) -> Floats:
        """``x0, y0, x1, y1`` of each part, as (n, 4)."""
        return shapely.bounds(self.polygons)

    def save(self, path: str | Path) -> None:
        """Write the picture, in the format that the suffix names."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(self.image).save(path)


def draw_tray(seed: int = 0, *, columns: int = 8, rows: int = 5, chipped: bool = True) -> Tray:
    """Draw washers, nuts, bolts, gears, keys and one 20 mm coin on a mat, at 0.25 mm a pixel.

    There are ``columns * rows`` parts, none touching, under uneven light.

    >>> tray = draw_tray(columns=3, rows=2)
    >>> tray.image.shape, tray.names[tray.chipped]
    ((340, 490, 3), 'washer')
    """
    rng, parts = np.random.default_rng(seed), _parts()
    kinds = [name for name in parts if name != "coin"]
    names = [kinds[index % len(kinds)] for index in range(columns * rows - 1)] + ["coin"]
    height, width = rows * _CELL + 40, columns * _CELL + 40
    canvas = np.tile(np.array(_MAT, np.float32), (height, width, 1))
    polygons = []
    for index, (name, cell) in enumerate(zip(names, rng.permutation(len(names)), strict=True)):
        figure, colour = parts[name]
        if chipped and index == 0:
            figure = figure - _disc(9, 36)
        left, top = 20 + _CELL * int(cell % columns), 20 + _CELL * int(cell // columns)
        figure = affinity.rotate(figure, rng.uniform(0, 360), (0, 0))
        figure = affinity.translate(figure, *(rng.uniform(-15, 15, 2) + _CELL / 2 + (left, top)))
        cover = _cover(figure, (left, top, left + _CELL, top + _CELL))
        _lay(canvas[top : top + _CELL, left : left + _CELL], cover, colour, rng)
        polygons.append(figure)
    y, x = np.ogrid[:height, :width]
    light = 1.04 - 0.45 * ((x / width - 0.35) ** 2 + (y / height - 0.3) ** 2)
    canvas = ndimage.gaussian_filter(canvas, (0.6, 0.6, 0)) * light[..., None]
    image = (canvas + rng.normal(0, 2, (height, width, 1))).clip(0, 255).round().astype(np.uint8)
    return Tray(image, names, polygons, 0 if chipped else None)


def draw_examples() -> dict[str, Array]:
    """A 0/255 silhouette of each kind of part on the tray, by name."""
    covers = {name: _cover(figure, (-64, -64, 64, 64)) for name, (figure, _) in _parts().items()}
    return {name: (cover > 0.5).astype(np.uint8) * 255 for name, cover in covers.items()}


def save_examples(folder: str | Path) -> None:
    """Write ``draw_examples`` as ``--examples`` wants them: a sub-folder for each name."""
    for name, silhouette in draw_examples().items():
        (Path(folder) / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(silhouette).save(Path(folder) / name / "1.png")


def _cover(figure: shapely.Polygon, box: Box) -> Floats:
    """The share of each pixel of ``box`` that the figure covers."""
    rings = [_FINE * (shapely.get_coordinates(ring)[:-1] - box[:2]) for ring in shapely.get_rings(figure)]
    width, height = box[2] - box[0], box[3] - box[1]
    fine = paint(rasterise(Outlines.from_rings([rings])), (0, 0, _FINE * width, _FINE * height))
    return fine.reshape(height, _FINE, width, _FINE).mean((1, 3))


def _lay(canvas: Floats, cover: Floats, colour: tuple[int, int, int], rng: np.random.Generator) -> None:
    """Paint a part of brushed metal, lit from the upper left, over its shadow."""
    shadow = ndimage.gaussian_filter(np.roll(cover, (3, 2), (0, 1)), 3)
    down, across = np.gradient(ndimage.gaussian_filter(cover, 2))
    grain = ndimage.gaussian_filter(rng.normal(0, 0.07, cover.shape), (0.5, 4))
    metal = (1 + 0.45 * (down + across) + grain)[..., None] * colour
    canvas *= 1 - 0.25 * shadow[..., None]
    canvas += cover[..., None] * (metal - canvas)
