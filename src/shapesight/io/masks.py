"""``--mask``: the part of a picture that is scanned, from a raster or from GeoJSON."""

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.runs import paint, rasterise
from shapesight.core.types import Bools, Box, Floats, Ints
from shapesight.io.geo import WGS84, Georef
from shapesight.io.guards import PathLike, reading
from shapesight.io.pictures import as_picture

_GRID = 32  # Pixels between the points that are projected exactly; a map is straight over so few.
_BAND = 256


def with_mask(picture: Picture, path: PathLike, *, invert: bool = False) -> Picture:
    """The picture with only the marked pixels valid or, with ``invert``, only the others.

    Marked are the non-zero pixels of a raster, or those inside the polygons of a GeoJSON file. A
    raster has the picture's size, unless both are georeferenced. GeoJSON is in longitude and latitude
    on a georeferenced picture, and in pixels on any other.
    """
    source: _Polygons | _Raster | _Resampled
    if Path(path).suffix.lower() in (".geojson", ".json"):
        source = _Polygons(_polygon_runs(Path(path), picture))
    else:
        mask = as_picture(path)
        same_size = mask.box == picture.box
        if mask.georef and picture.georef and not (same_size and mask.georef.same_grid(picture.georef)):
            source = _Resampled(_Raster(mask), picture.georef)
        elif same_size:
            source = _Raster(mask)
        else:
            raise InputError(
                f"{picture.name or 'the picture'}: is {picture.width} x {picture.height} pixels,"
                f" but the mask {path} is {mask.width} x {mask.height}"
            )
    return replace(
        picture, allowed=_Allowed((picture.height, picture.width), source, invert, picture.allowed)
    )


@dataclass(frozen=True, eq=False)
class _Allowed:
    """Sliced like an array of bool, and worked out a window at a time."""

    shape: tuple[int, int]
    source: "_Polygons | _Raster | _Resampled"
    invert: bool
    earlier: Any
    dtype = np.dtype(bool)

    def __getitem__(self, key: tuple[slice, slice]) -> Bools:
        (y0, y1, _), (x0, x1, _) = (part.indices(size) for part, size in zip(key, self.shape, strict=True))
        allowed = self.source.marked((x0, y0, x1, y1)) != self.invert
        return allowed if self.earlier is None else allowed & (np.asarray(self.earlier[key]) != 0)


@dataclass(frozen=True, eq=False)
class _Polygons:
    runs: Ints

    def marked(self, box: Box) -> Bools:
        start, stop = np.searchsorted(self.runs[:, 0], box[1::2])
        return paint(Ragged.from_rows([self.runs[start:stop]]), box) != 0


@dataclass(frozen=True, eq=False)
class _Raster:
    mask: Picture

    def marked(self, box: Box) -> Bools:
        values, valid = self.mask.window(box)
        is_lossy = Path(self.mask.name).suffix.lower() in (".jpg", ".jpeg")
        marked = values.max(axis=2) > 127 if is_lossy else np.logical_or.reduce(values, axis=2)
        return marked if valid is None else marked & valid


@dataclass(frozen=True, eq=False)
class _Resampled:
    """A raster on another grid. Each pixel takes the value under its centre; beyond the raster, 0."""

    raster: _Raster
    georef: Georef

    def marked(self, box: Box) -> Bools:
        x0, y0, x1, y1 = box
        marked = np.zeros((y1 - y0, x1 - x0), bool)
        for top in range(y0, y1, _BAND):
            x, y = np.floor(self._positions((x0, top, x1, min(top + _BAND, y1))))
            on = (x >= 0) & (x < self.raster.mask.width) & (y >= 0) & (y < self.raster.mask.height)
            if on.any():
                x, y = x[on].astype(np.intp), y[on].astype(np.intp)
                window = self.raster.marked((x.min(), y.min(), x.max() + 1, y.max() + 1))
                marked[top - y0 : top - y0 + _BAND][on] = window[y - y.min(), x - x.min()]
        return marked

    def _positions(self, box: Box) -> Floats:
        """(2, rows, columns) places on the raster. The grid is fixed, so they are the same in any window."""
        x0, y0, x1, y1 = box
        knots = [np.arange(low // _GRID, (high - 1) // _GRID + 2) for low, high in ((x0, x1), (y0, y1))]
        grid = np.stack(np.meshgrid(*knots), axis=-1) * _GRID + 0.5
        target = self.raster.mask.georef
        places = target.locate(self.georef.project(grid.reshape(-1, 2), target.system), target.system)
        places = np.moveaxis(places.reshape(grid.shape), -1, 0)
        for axis, pixels, first in (2, np.arange(x0, x1), knots[0][0]), (1, np.arange(y0, y1), knots[1][0]):
            cell, share = pixels // _GRID - first, pixels % _GRID / _GRID
            slopes = np.diff(places, axis=axis).take(cell, axis)
            places = places.take(cell, axis) + slopes * (share if axis == 2 else share[:, None])
        return places


def _polygon_runs(path: Path, picture: Picture) -> Ints:
    import shapely

    from shapesight.io.polygons import surfaces, to_outlines

    with reading(path, "not valid GeoJSON"):
        polygons, system = _read_geojson(path, path.stat().st_mtime_ns)
    if picture.georef is not None:
        if system == WGS84 and np.abs(shapely.total_bounds(polygons)[1::2]).max() > 90:
            raise InputError(f"{path}: needs longitudes and latitudes, since {picture.name} is georeferenced")
        with reading(path, f"cannot be laid on {picture.name}"):
            polygons = _on_picture(polygons, system, picture)
    region = shapely.union_all(shapely.intersection(polygons, shapely.box(*picture.box)))
    return rasterise(to_outlines(surfaces(region))).values


def _on_picture(polygons: Any, system: str, picture: Picture) -> Any:
    """Polygons in pixels. They are first cut to the neighbourhood, as a projection fails far from it."""
    import shapely

    shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 33)] * 2), axis=-1).reshape(-1, 2)
    places = picture.georef.project(shares * picture.box[2:], system)
    low, high = np.nanmin(places, axis=0), np.nanmax(places, axis=0)
    margin = (high - low) / 50
    near = shapely.get_parts(shapely.intersection(polygons, shapely.box(*(low - margin), *(high + margin))))
    near = shapely.segmentize(near, margin.min() / 4)  # A straight edge bends in another projection.
    return shapely.make_valid(shapely.transform(near, lambda xy: picture.georef.locate(xy, system)))


@lru_cache(maxsize=1)
def _read_geojson(path: Path, _modified: int) -> tuple[Any, str]:
    """A file's polygons and their coordinate system, which files from before RFC 7946 may name."""
    import shapely

    document = json.loads(path.read_bytes())
    features = document if isinstance(document, list) else document.get("features", [document])
    geometries = [feature.get("geometry", feature) for feature in features]
    shapes = np.array([shapely.geometry.shape(each) for each in geometries if each], object)
    polygons = shapely.get_parts(shapely.get_parts(shapely.force_2d(shapes)))
    polygons = polygons[shapely.get_dimensions(polygons) == 2]
    if not len(polygons):
        raise InputError(f"{path}: holds no polygons")
    stated = isinstance(document, dict) and document.get("crs")
    return shapely.make_valid(polygons), str(stated["properties"]["name"]) if stated else WGS84
