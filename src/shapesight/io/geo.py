"""Where a picture lies on the Earth. Using it needs the ``geo`` extra."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.types import Floats
from shapesight.io.guards import import_extra, reading

WGS84 = "OGC:CRS84"
_GEOCENTRIC = "EPSG:4978"
_HALF_STEPS = np.array([[[0.5, 0]], [[0, 0.5]]])


@dataclass(frozen=True)
class _Placement:
    """A coordinate system as WKT, and either an affine transform or control points into it."""

    system: str
    affine: Any
    points: tuple[tuple[float, float, float, float], ...]  # Row, column, x, y.
    local_unit: float | None  # In metres, if the system is a site's own and tied to no place on Earth.


@dataclass(frozen=True)
class Georef:
    """A GeoTIFF's place on the Earth, read from the file when first used.

    Points are (n, 2) arrays. Those that do not lie on the Earth give NaN.
    """

    name: str
    path: Path

    @property
    def is_local(self) -> bool:
        """Whether the picture has a scale but no longitude and latitude."""
        return self._placement.local_unit is not None

    def same_grid(self, other: "Georef") -> bool:
        return self._placement == other._placement

    def lonlat(self, xy: Floats) -> Floats:
        """Pixel positions as WGS 84 longitudes, from -180 to 180, and latitudes."""
        if self.is_local:
            return np.full(np.shape(xy), np.nan)
        places = self.project(xy, WGS84)
        beyond = np.abs(places[:, 0]) > 180
        places[beyond, 0] = (places[beyond, 0] + 180) % 360 - 180
        return places

    def scales(self, xy: Floats) -> Floats:
        """At each position, the (2, 2) matrix that takes a step in pixels to metres, up to a turn.

        Lengths are those on the ellipsoid, whatever the projection does to them.
        """
        ahead, behind = (self._in_space((xy + sign * _HALF_STEPS).reshape(-1, 2)) for sign in (1, -1))
        across, down = (ahead - behind).reshape(2, len(xy), ahead.shape[1])
        scales = np.zeros((len(xy), 2, 2))
        with np.errstate(invalid="ignore", divide="ignore"):
            scales[:, 0, 0] = np.linalg.norm(across, axis=1)
            scales[:, 0, 1] = (across * down).sum(axis=1) / scales[:, 0, 0]
            scales[:, 1, 1] = np.sqrt((down * down).sum(axis=1) - scales[:, 0, 1] ** 2)
        scales[~(scales[:, 1, 1] > 0)] = np.nan
        return scales

    def project(self, xy: Floats, system: str) -> Floats:
        """Pixel positions in another coordinate system."""
        return self._convert(self._to_map(xy), self._placement.system, system)

    def locate(self, places: Floats, system: str) -> Floats:
        """The pixel positions of places in another coordinate system."""
        x, y = self._convert(places, system, self._placement.system).T
        if self._placement.points:
            with self._fitted() as fit:
                return np.column_stack(fit.rowcol(x, y, op=np.positive)[::-1]).astype(float)
        return _apply(~self._placement.affine, x, y)

    @property
    def system(self) -> str:
        """The picture's own coordinate system, as WKT."""
        return self._placement.system

    def _in_space(self, xy: Floats) -> Floats:
        """Cartesian metres, in which neither a pole nor the antimeridian is special."""
        if self._placement.local_unit is not None:
            return self._to_map(xy) * self._placement.local_unit
        return self._convert(np.column_stack([self.lonlat(xy), np.zeros(len(xy))]), WGS84, _GEOCENTRIC)

    def _to_map(self, xy: Floats) -> Floats:
        x, y = np.asarray(xy, float).T
        if self._placement.points and len(x):
            with self._fitted() as fit:
                return np.column_stack(fit.xy(y, x, offset="ul"))
        return _apply(self._placement.affine, x, y)

    def _fitted(self) -> Any:
        """GDAL's polynomial through the control points."""
        from rasterio.control import GroundControlPoint
        from rasterio.transform import GCPTransformer

        return GCPTransformer([GroundControlPoint(*point) for point in self._placement.points])

    def _convert(self, places: Floats, source: str, target: str) -> Floats:
        if source == target:
            return places
        with reading(self.name, "its coordinate system cannot be converted; give --pixel-size"):
            converted = np.column_stack(_transformer(source, target).transform(*places.T))
        converted[~np.isfinite(converted).all(axis=1)] = np.nan
        return converted

    @cached_property
    def _placement(self) -> _Placement:
        purpose = f"{self.name}: is georeferenced; unless you give --pixel-size, measuring it"
        rasterio, pyproj = (import_extra(module, "geo", purpose) for module in ("rasterio", "pyproj"))
        with reading(self.name, "its georeference cannot be used; give --pixel-size"):
            with rasterio.open(self.path, driver="GTiff") as file:
                (controls, control_system), affine = file.gcps, file.transform
                stated = control_system if controls else file.crs
            if not stated:
                raise ValueError("it names no coordinate system")
            system = pyproj.CRS(stated.to_wkt())
            points = np.array([(point.row, point.col, point.x, point.y) for point in controls]).reshape(-1, 4)
            if not controls and (affine.is_identity or affine.is_degenerate):
                raise ValueError("it has neither a transform nor control points")
            if controls and np.linalg.matrix_rank(points[:, :2] - points[0, :2]) < 2:
                raise ValueError("it needs three control points that do not lie on one line")
            if controls and system.is_geographic and np.ptp(points[:, 2]) > 180:
                points[:, 2] %= 360  # The scene lies across the antimeridian.
            axis = system.axis_info[0]
            if system.is_engineering and axis.unit_name == "unknown":
                raise ValueError("its unit of length is not stated")
            unit = axis.unit_conversion_factor if system.is_engineering else None
            return _Placement(system.to_wkt(), affine, tuple(map(tuple, points.tolist())), unit)


def _apply(affine: Any, x: Floats, y: Floats) -> Floats:
    return np.column_stack([affine.a * x + affine.b * y + affine.c, affine.d * x + affine.e * y + affine.f])


@lru_cache(maxsize=32)
def _transformer(source: str, target: str) -> Any:
    import pyproj

    return pyproj.Transformer.from_crs(source, target, always_xy=True)
