"""CVAT's own XML, for images and for video."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from shapesight.io.annotations import entries
from shapesight.io.annotations.entries import Entry, Mark, expecting, is_set

_Shapes = list[tuple[Element, Element]]
"""Each shape, after the element that has its label and group: itself, or its track."""


def read(path: Path, name: str, root: Element) -> Iterator[Entry]:
    for number, image in enumerate(root.findall("image"), 1):
        where, size = f"{path}, image {number}", (image.get("width"), image.get("height"))
        yield Entry(
            where,
            path,
            (image.get("name", ""),),
            partial(_marks, where, [(each, each) for each in image]),
            size,
        )
    frames: dict[int, _Shapes] = defaultdict(list)
    for number, track in enumerate(root.findall("track"), 1):
        with expecting(f"{path}, track {number}", "needs a frame on each shape"):
            for shape in track.findall("*[@frame]"):
                frames[int(shape.attrib["frame"])] += [] if is_set(shape.get("outside")) else [(track, shape)]
    video = (root.findtext("meta//source") or name).strip()
    size = root.findtext("meta//original_size/width"), root.findtext("meta//original_size/height")
    for frame, shapes in frames.items():
        where = f"{path}, frame {frame}"
        yield Entry(where, path, (video, name), partial(_marks, where, shapes), size, frame)


def _marks(picture: str, shapes: _Shapes, *_: object) -> Iterator[Mark]:
    marks = []
    for number, (owner, shape) in enumerate(shapes, 1):
        with expecting(where := f"{picture}, shape {number}", f"needs the coordinates of a {shape.tag}"):
            ignore = any(
                is_set(shape.findtext(f"attribute[@name='{key}']")) for key in ("ignore", "difficult")
            )
            group = owner.get("group_id") if is_set(owner.get("group_id")) else None
            for mark in _shapes(where, owner.get("label", "").strip(), shape):
                marks.append((group, mark._replace(ignore=ignore)))
    return entries.grouped(marks)


def _shapes(where: str, name: str, shape: Element) -> list[Mark]:
    def numbers(keys: str) -> list[float]:
        return [float(shape.attrib[key]) for key in keys.split()]

    def points(element: Element) -> list[list[str]]:
        return [pair.split(",") for pair in element.attrib["points"].split(";")]

    degrees = float(shape.get("rotation", 0))
    match shape.tag:
        case "box":
            return [entries.rectangle(where, name, numbers("xtl ytl xbr ybr"), degrees)]
        case "ellipse":
            return [entries.ellipse(where, name, numbers("cx cy"), numbers("rx ry"), degrees)]
        case "polygon":
            return [entries.polygons(where, name, [points(shape)])]
        case "points":
            return [entries.point(where, name, each) for each in points(shape)]
        case "polyline":
            return [entries.line(where, name)]
        case "mask":
            width, height = map(int, numbers("width height"))
            counts = list(map(int, shape.attrib["rle"].split(",")))
            return [entries.run_lengths(where, name, counts, (width, height), numbers("left top"))]
        case "skeleton":
            joints = [points(each) for each in shape.findall("points") if not is_set(each.get("outside"))]
            return [entries.rectangle(where, name, joints)]
        case "cuboid":
            corners = [
                f"x{corner}{face} y{corner}{face}" for face in "12" for corner in ("tl", "tr", "bl", "br")
            ]
            return [entries.rectangle(where, name, numbers(" ".join(corners)))]
    return []
