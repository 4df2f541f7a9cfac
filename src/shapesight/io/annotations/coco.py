"""COCO, as pycocotools, CVAT, Label Studio and Roboflow write it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.io.annotations import entries
from shapesight.io.annotations.base import Size
from shapesight.io.annotations.entries import Entry, Mark, expecting, is_set

_NEEDS = "needs image_id, and a bbox of four numbers, a segmentation or keypoints"


def read(path: Path, document: dict[str, Any]) -> Iterator[Entry]:
    with expecting(
        path, "not valid COCO: it needs lists of images, annotations and categories with id and name"
    ):
        classes = {
            _id(each["id"]): str(each["name"] if each["name"] is not None else "").strip()
            for each in document.get("categories") or []
        }
        images, annotations = list(document["images"]), list(document["annotations"])
        # Some tools set iscrowd on whatever they store as run lengths; a file has more than crowds.
        has_crowds = not all(is_set(each.get("iscrowd")) for each in annotations)
    own = defaultdict(list)
    for number, annotation in enumerate(annotations, 1):
        with expecting(where := f"{path}, annotation {number}", _NEEDS):
            own[_id(annotation["image_id"])].append((where, annotation))
    found = {}
    for number, image in enumerate(images, 1):
        with expecting(where := f"{path}, image {number}", "needs id and file_name"):
            if (key := _id(image["id"])) in found:
                raise InputError(f"{where}: id {image['id']!r} is used twice")
            marks = partial(_marks, own.pop(key, []), classes, has_crowds)
            size = image.get("width"), image.get("height")
            found[key] = Entry(
                where, path, (image["file_name"].strip(),), marks, size, int(image.get("page", 0))
            )
    for (where, annotation), *_ in own.values():
        raise InputError(f"{where}: image_id {annotation['image_id']!r} is not among the images")
    yield from found.values()


def _id(value: object) -> str:
    """One for 1, 1.0 and "1"."""
    return str(value).removesuffix(".0")


def _marks(
    annotations: list[tuple[str, Any]], classes: dict[str, str], has_crowds: bool, _: Path, size: Size
) -> Iterator[Mark]:
    for where, annotation in annotations:
        with expecting(where, _NEEDS):
            if classes and _id(annotation.get("category_id")) not in classes:
                raise InputError(f"{where}: category_id {annotation.get('category_id')!r} is not listed")
            attributes = annotation["attributes"] if isinstance(annotation.get("attributes"), dict) else {}
            mark = _shape(
                where, classes.get(_id(annotation.get("category_id")), ""), annotation, attributes, size
            )
            # CVAT, which always writes "occluded", calls every brushed mask a crowd.
            is_brushed = isinstance(annotation.get("segmentation"), dict) and (
                "occluded" in attributes or not has_crowds
            )
            flags = [annotation.get("ignore"), *map(attributes.get, ("ignore", "is_crowd", "iscrowd"))]
            yield mark._replace(
                ignore=any(map(is_set, [*flags, not is_brushed and annotation.get("iscrowd")]))
            )


def _shape(where: str, name: str, annotation: Any, attributes: dict[str, Any], size: Size) -> Mark:
    segmentation, mark = annotation.get("segmentation"), None
    if isinstance(segmentation, dict):
        if list(map(float, segmentation["size"])) != [size[1], size[0]]:
            raise InputError(
                f"{where}: its mask has another size than its picture, which is {size[0]} x {size[1]}"
            )
        counts = segmentation["counts"]
        counts = _decompressed(counts) if isinstance(counts, str) else counts
        mark = entries.run_lengths(where, name, counts, size, by_columns=True)
    elif segmentation and not isinstance(segmentation[0], list):
        mark = entries.polygons(where, name, [segmentation])
    elif segmentation and any(segmentation):
        is_one_ring = all(len(pair) == 2 for pair in segmentation)
        mark = entries.polygons(where, name, [segmentation] if is_one_ring else filter(None, segmentation))
    x, y, width, height = map(float, annotation.get("bbox") or (0, 0, 0, 0))
    if width or height:
        degrees = 0 if mark else float(attributes.get("rotation") or 0)
        box = entries.rectangle(where, name, (x, y, x + width, y + height), degrees)
        return box._replace(outline=mark and mark.outline)
    if mark is None and annotation.get("keypoints"):
        points = np.array(annotation["keypoints"], float).reshape(-1, 3)
        points = points[points[:, 2] > 0, :2]
        return (
            entries.point(where, name, points) if len(points) == 1 else entries.rectangle(where, name, points)
        )
    return mark or entries.rectangle(where, name, annotation["bbox"][:2])


def _decompressed(text: str) -> list[int]:
    """Run lengths from their text form: differences from the run before last, five bits to a letter."""
    counts: list[int] = []
    value = shift = 0
    for letter in text.encode():
        value, shift = value | ((letter - 48) & 31) << shift, shift + 5
        if not (letter - 48) & 32:
            value -= (1 << shift) if (letter - 48) & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
