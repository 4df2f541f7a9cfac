"""``objects.geojson``, after RFC 7946."""

import json
from contextlib import ExitStack

import numpy as np
import shapely

from shapesight.core.objects import Objects
from shapesight.core.types import Array
from shapesight.io.exports.base import Export, JsonList, Namer, exported_outlines, json_rows
from shapesight.io.geo import Georef
from shapesight.io.polygons import repaired, surfaces, to_polygons

_LONGEST_EDGE = 64  # Pixels. A longer straight edge would bend in longitude and latitude.


class GeoJson(Export):
    """A feature for each object, with its columns as properties.

    Coordinates are WGS 84 longitude and latitude on a georeferenced picture, and else pixels.
    """

    def __init__(self, path: Namer, files: ExitStack) -> None:
        super().__init__(path, files)
        file = files.enter_context(path("objects.geojson").open("w", encoding="utf-8"))
        self._features = JsonList(file, '{"type":"FeatureCollection","features":')

    def add(self, objects: Objects) -> None:
        polygons, georef = to_polygons(exported_outlines(objects)), self.picture.georef
        on_earth = georef is not None and not georef.is_local
        if on_earth:
            polygons = _on_earth(polygons, georef)
        polygons = repaired(shapely.transform(polygons, lambda xy: xy.round(9 if on_earth else 3)))
        # The id column restarts in each picture. Without an id of its own, GDAL would take that one.
        self._features.extend(
            f'{{"type":"Feature","id":{self._features.count + 1},"geometry":{geometry or "null"},'
            f'"properties":{json.dumps(row, separators=(",", ":"))}}}'
            for geometry, row in zip(
                shapely.to_geojson(shapely.orient_polygons(polygons)), json_rows(objects), strict=True
            )
        )

    def finish(self) -> None:
        self._features.close("}")


def _on_earth(polygons: Array, georef: Georef) -> Array:
    """Polygons in longitude and latitude, cut at the antimeridian. One that leaves the Earth is None."""
    polygons = shapely.segmentize(polygons, _LONGEST_EDGE)
    xy, owners = shapely.get_coordinates(polygons, return_index=True)
    places = georef.lonlat(xy)
    lost = owners[np.isnan(places).any(axis=1)]
    leaps = (np.abs(np.diff(places[:, 0])) > 180) & (np.diff(owners) == 0)
    crossing = np.unique(owners[1:][leaps])
    places[np.isin(owners, crossing) & (places[:, 0] < 0), 0] += 360
    polygons = shapely.set_coordinates(polygons, np.nan_to_num(places))
    for index, whole in zip(crossing, repaired(polygons[crossing]), strict=True):
        west, east = shapely.intersection(whole, shapely.box([0, 180], -90, [180, 360], 90))
        polygons[index] = surfaces([west, shapely.transform(east, lambda xy: xy - [360, 0])])
    polygons[lost] = None
    return polygons
