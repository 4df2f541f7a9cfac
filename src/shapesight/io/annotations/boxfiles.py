"""The formats that annotate with boxes or polygons: CSV, COCO, LabelMe, Pascal VOC and YOLO."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from shapesight.core.errors import InputError
from shapesight.io.annotations.base import CORNERS, Boxes
from shapesight.io.guards import reading
from shapesight.io.tables import read_table

_ALIASES = {
    **dict.fromkeys(("file", "filename", "file_name", "image_name", "image_path", "path"), "image"),
    **dict.fromkeys(("name", "label", "category", "class_name"), "class"),
    **dict(zip(("xmin", "ymin", "xmax", "ymax"), CORNERS, strict=True)),
    **dict(zip(("x_min", "y_min", "x_max", "y_max"), CORNERS, strict=True)),
}
_YES, _NO = ("1", "1.0", "true", "yes", "y", "x"), ("", "0", "0.0", "false", "no", "n")
YOLO_NAME_FILES = "classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml"


def read_csv(path: Path, boxes: Boxes) -> None:
    """A row a box. A row with only a picture's name says that it holds nothing."""
    table = read_table(path, ("image", *CORNERS), aliases=_ALIASES)
    corners = np.column_stack([table.numbers(key, allow_empty=True) for key in CORNERS]).tolist()
    names, ignores = (table.text(key) if key in table else [""] * len(table) for key in ("class", "ignore"))
    pages = table.integers("page").tolist() if "page" in table else [0] * len(table)
    for row, image in enumerate(table.text("image")):
        where, empty = f"{path}, row {table.rows[row]}", list(map(math.isnan, corners[row]))
        page = boxes.catalogue.find(image, where), pages[row]
        if ignores[row].lower() not in _YES + _NO:
            raise table.error(row, f"ignore needs yes or no, got {ignores[row]!r}")
        if all(empty) and not names[row]:
            boxes.mention(*page)
        elif any(empty):
            raise table.error(row, f"{CORNERS[empty.index(True)]} is empty")
        else:
            boxes.add(where, page, corners[row], names[row], ignores[row].lower() in _YES)


def read_json(path: Path, name: str, boxes: Boxes) -> None:
    """A COCO file, or the LabelMe file of the picture ``name``."""
    with reading(path, "not valid JSON"):
        document = json.loads(path.read_bytes())
    if isinstance(document, dict) and "shapes" in document:
        _read_labelme(path, name, document, boxes)
    elif isinstance(document, dict) and "images" in document and "annotations" in document:
        _read_coco(path, document, boxes)
    else:
        raise InputError(f"{path}: neither COCO (images, annotations) nor LabelMe (shapes)")


def _read_coco(path: Path, document: dict[str, Any], boxes: Boxes) -> None:
    pictures = {}
    with reading(path, "not valid COCO"):
        names = {each["id"]: str(each["name"]).strip() for each in document.get("categories", [])}
        for number, image in enumerate(document["images"], 1):
            where = f"{path}, image {number}"
            with reading(where, "needs id and file_name"):
                if image["id"] in pictures:
                    raise InputError(f"{where}: id {image['id']!r} is used twice")
                pictures[image["id"]] = picture = (
                    boxes.catalogue.find(image["file_name"], where),
                    int(image.get("page", 0)),
                )
            _check_stated(boxes, picture[0], (image.get("width"), image.get("height")), where)
            boxes.mention(*picture)
        for number, entry in enumerate(document["annotations"], 1):
            where = f"{path}, annotation {number}"
            with reading(where, "needs image_id, and a bbox or polygon"):
                if entry["image_id"] not in pictures:
                    raise InputError(f"{where}: image_id {entry['image_id']!r} is not among the images")
                if names and entry.get("category_id") not in names:
                    raise InputError(f"{where}: category_id {entry.get('category_id')!r} is not listed")
                if entry.get("bbox"):
                    x, y, width, height = map(float, entry["bbox"])
                    box = [x, y, x + width, y + height]
                else:
                    box = _bounds(np.concatenate(entry["segmentation"]))
                ignore = bool(entry.get("iscrowd") or entry.get("ignore"))
                boxes.add(
                    where, pictures[entry["image_id"]], box, names.get(entry.get("category_id"), ""), ignore
                )


def _read_labelme(path: Path, name: str, document: dict[str, Any], boxes: Boxes) -> None:
    with reading(path, "not valid LabelMe"):
        picture = _picture_of(path, name, document.get("imagePath"), boxes)
        _check_stated(boxes, picture, (document.get("imageWidth"), document.get("imageHeight")), str(path))
        groups: dict[Any, tuple[str, str, list[float]]] = {}
        for number, shape in enumerate(document["shapes"], 1):
            where, kind = f"{path}, shape {number}", shape.get("shape_type")
            if kind in ("point", "points", "line", "linestrip"):
                raise InputError(f"{where}: a {kind} outlines no object; use rectangles, circles or polygons")
            with reading(where, "needs a label and points"):
                label, points = shape["label"].strip(), np.array(shape["points"], float)
                if kind == "circle":  # Its centre and a point on it. It may well be cut by the edge.
                    reach = math.dist(points[0], points[1]) * np.array([[-1], [1]])
                    points = np.clip(points[0] + reach, 0, boxes.catalogue.size(picture))
                # Shapes of one label and group are pieces of one object.
                key = number if shape.get("group_id") is None else (label, shape["group_id"])
                groups.setdefault(key, (where, label, []))[2].extend(_bounds(points))
        for where, label, corners in groups.values():
            boxes.add(where, (picture, 0), _bounds(corners), label)


def read_voc(path: Path, name: str, boxes: Boxes) -> None:
    """Pascal VOC counts pixels from 1 and includes the last. ``difficult`` objects are ignored."""
    with reading(path, "not valid Pascal VOC"):
        root = ElementTree.fromstring(path.read_bytes())
        if root.tag != "annotation":
            raise ValueError(f"it starts with <{root.tag}>, not <annotation>")
        picture = _picture_of(path, name, root.findtext("filename"), boxes)
        _check_stated(boxes, picture, (root.findtext("size/width"), root.findtext("size/height")), str(path))
    for number, entry in enumerate(root.findall("object"), 1):
        where = f"{path}, object {number}"
        with reading(where, "needs a bndbox with xmin, ymin, xmax and ymax"):
            x0, y0, x1, y1 = (
                float(entry.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax")
            )
        difficult = entry.findtext("difficult", "").strip().lower() in _YES
        boxes.add(
            where, (picture, 0), (x0 - 1, y0 - 1, x1, y1), entry.findtext("name", "").strip(), difficult
        )


def read_yolo(path: Path, name: str, boxes: Boxes, classes: Sequence[str]) -> None:
    """A line an object: a class number, then centre and size or a polygon, as shares of the picture."""
    picture = _picture_of(path, name, None, boxes)
    size = np.tile(boxes.catalogue.size(picture), 2)
    with reading(path, "not UTF-8 text"):
        lines = path.read_text("utf-8-sig").splitlines()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        where = f"{path}, row {number}"
        with reading(where, "needs a class number, then x, y, width and height"):
            index, x, y, width, height, *more = map(float, line.split())
        if not (index.is_integer() and 0 <= index < (len(classes) or math.inf)):
            raise InputError(f"{where}: there is no class {index:g}")
        if len(more) >= 2:
            points = [x, y, width, height, *more]
            shares = _bounds(points[: len(points) // 2 * 2])  # A confidence may follow.
        else:
            shares = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        if max(shares) > 2:
            raise InputError(f"{where}: needs shares of the picture from 0 to 1, not pixels")
        label = classes[int(index)] if classes else str(int(index))
        boxes.add(where, (picture, 0), (size * np.maximum(shares, -1)).round(3).tolist(), label)


def yolo_classes(folder: Path) -> list[str]:
    """The class names from a list or a data set's YAML file, in the folder or up to two above it."""
    places = [folder, *folder.absolute().parents[:2]]
    path = next(
        (place / name for place in places for name in YOLO_NAME_FILES if (place / name).is_file()), None
    )
    if path is None:
        return []
    with reading(path, "cannot read its class names"):
        text = path.read_text("utf-8-sig")
        if path.suffix != ".yaml":
            return [line.strip() for line in text.rstrip().splitlines()]
        import yaml

        names = yaml.safe_load(text)["names"]
        names = [names[index] for index in range(len(names))] if isinstance(names, dict) else names
        if not isinstance(names, list) or not all(isinstance(name, str | int) for name in names):
            raise ValueError("names is not a list of text")
        return [str(name) for name in names]


def _picture_of(path: Path, name: str, stated: str | None, boxes: Boxes) -> Path:
    """The picture with the file's own name. Failing that the one stated inside, which is often stale."""
    by_name = len(boxes.catalogue.candidates(name)) == 1
    picture = boxes.catalogue.find(stated if stated and not by_name else name, str(path))
    boxes.mention(picture)
    return picture


def _check_stated(boxes: Boxes, picture: Path, size: Sequence[Any], where: str) -> None:
    stated = [float(side or 0) for side in size]
    if all(stated):  # Some tools write 0 for a size that they do not know.
        boxes.catalogue.check_size(picture, stated, where)


def _bounds(points: Any) -> list[float]:
    xy = np.reshape(points, (-1, 2))
    return [*xy.min(axis=0).tolist(), *xy.max(axis=0).tolist()]
