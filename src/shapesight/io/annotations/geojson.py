"""GeoJSON, as QuPath, a GIS or shapesight writes it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import shapely

from shapesight.core.errors import InputError
from shapesight.io.annotations import entries
from shapesight.io.annotations.base import Size
from shapesight.io.annotations.entries import Entry, Mark, expecting
from shapesight.io.geo import WGS84
from shapesight.io.pictures import open_pictures

_NEEDS = "needs a GeoJSON geometry and properties"
_DETECTIONS = "detection", "cell", "PathDetectionObject", "PathCellObject"
_FRAMES = "root", "tile", "tmaCore", "PathRootObject", "PathTileObject", "TMACoreObject"


def read(path: Path, name: str, document: Any) -> Iterator[Entry]:
    """A feature lies on the picture that the file is named after, unless its ``image`` says otherwise."""
    with expecting(path, "not valid GeoJSON: it needs a list of features"):
        features = list(
            _flattened(document if isinstance(document, list) else document.get("features", [document]))
        )
        stated = isinstance(document, dict) and document.get("crs")
        system = str(stated["properties"]["name"]) if stated else WGS84
    pages = defaultdict(list)
    for number, feature in enumerate(features, 1):
        with expecting(where := f"{path}, feature {number}", _NEEDS):
            properties, plane = (
                feature.get("properties") or {},
                (feature["geometry"] or {}).get("plane") or {},
            )
            if plane.get("z") and plane.get("t"):
                raise InputError(f"{where}: lies at both a depth and a time, so its page is not known")
            page = int(properties.get("page") or plane.get("z") or plane.get("t") or 0)
            if feature["geometry"] and _kind(feature) not in _FRAMES:
                pages[str(properties.get("image") or name), page].append((where, feature))
    for (image, page), own in (pages or {(name, 0): []}).items():
        yield Entry(str(path), path, (image,), partial(_marks, own, system), page=page)


def _flattened(features: list[Any]) -> Iterator[Any]:
    for feature in features:
        yield feature
        yield from _flattened((feature.get("properties") or {}).get("childObjects", []))


def _kind(feature: Any) -> object:
    properties = feature.get("properties") or {}
    return properties.get("objectType") or properties.get("object_type") or feature.get("id")


def _marks(features: list[tuple[str, Any]], system: str, picture: Path, _: Size) -> Iterator[Mark]:
    georef = next(open_pictures(picture)).georef if picture.is_file() else None
    shapes = []
    for where, feature in features:
        with expecting(where, _NEEDS):
            shape = shapely.force_2d(shapely.geometry.shape(feature["geometry"]))
            if (
                georef is not None
                and not georef.is_local
                and "objectType" not in (feature.get("properties") or {})
            ):
                shape = shapely.transform(shape, lambda xy: georef.locate(xy, system))
            shapes.append(shape)
    is_detection = [_kind(feature) in _DETECTIONS for _, feature in features]
    detections = shapely.STRtree(
        [shape.centroid for shape, found in zip(shapes, is_detection, strict=True) if found]
    )
    for (where, feature), shape, found in zip(features, shapes, is_detection, strict=True):
        with expecting(where, _NEEDS):
            name = _class(feature.get("properties") or {})
            # In QuPath, a class with a star, or an annotation round detections, is a region to search.
            if name.casefold() != "ignore*" and (
                name.endswith("*") or (not found and len(detections.query(shape, "intersects")))
            ):
                continue
            if shapely.get_dimensions(shape) == 0:
                yield from (entries.point(where, name, xy) for xy in shapely.get_coordinates(shape))
            else:
                is_line = shapely.get_dimensions(shape) == 1
                yield entries.line(where, name) if is_line else entries.surface(where, name, shape)


def _class(properties: dict[str, Any]) -> str:
    named = properties.get("classification")
    if isinstance(named, dict):
        named = named.get("name") or ": ".join(named.get("names", []))
    if "objectType" not in properties:  # In QuPath, a name belongs to one object and is no class.
        named = named or properties.get("class") or properties.get("name") or properties.get("label")
    return str(named or "").strip()
