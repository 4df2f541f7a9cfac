"""Label Studio's own exports, JSON and JSON-MIN. Positions are percentages of the picture."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.types import Array
from shapesight.io.annotations import entries
from shapesight.io.annotations.base import Size
from shapesight.io.annotations.entries import Entry, Mark, expecting
from shapesight.io.pictures import PICTURE_SUFFIXES


def read(path: Path, tasks: list[Any]) -> Iterator[Entry]:
    """Of several annotations of a task the latest counts. A task that was skipped is not annotated."""
    found = {}
    for number, task in enumerate(tasks, 1):
        with expecting(where := f"{path}, task {number}", "needs a picture and its annotations"):
            data = task.get("data", task)
            texts = [value for value in data.values() if isinstance(value, str)]
            name = data.get("image") or next(
                text for text in texts if Path(text).suffix.lower() in PICTURE_SUFFIXES
            )
            if (regions := _regions(task)) is not None:
                size = (
                    (regions[0].get("original_width"), regions[0].get("original_height")) if regions else ()
                )
                found[name] = Entry(where, path, (name.strip(),), partial(_marks, where, regions), size)
    yield from found.values()


def _regions(task: dict[str, Any]) -> list[dict[str, Any]] | None:
    if "data" not in task:
        lists = [value for value in task.values() if isinstance(value, list)]
        regions = [
            each for value in lists for each in value if isinstance(each, dict) and "original_width" in each
        ]
        return regions if regions or task.get("annotation_id") else None
    done = [
        each for each in task.get("annotations", []) if not (each.get("was_cancelled") or each.get("skipped"))
    ]
    if not done:
        return None
    latest = max(done, key=lambda each: (bool(each.get("ground_truth")), str(each.get("created_at"))))
    merged: dict[Any, dict[str, Any]] = {}  # A region and its class may be two results with one id.
    for number, result in enumerate(latest["result"]):
        is_key_point = result.get("parentID") and result["type"].startswith("keypoint")
        if "value" in result and not is_key_point:
            merged.setdefault(result.get("id", number), {}).update(result | result["value"])
    return [region for region in merged.values() if region.keys() & {"x", "points", "rle"}]


def _marks(task: str, regions: list[dict[str, Any]], _: Path, size: Size) -> Iterator[Mark]:

    def pixels(percentages: Any) -> Array:
        return (np.array(percentages, float) * size / 100).round(6)

    for number, region in enumerate(regions, 1):
        with expecting(
            where := f"{task}, region {number}", "needs a rectangle, ellipse, polygon, point or brush"
        ):
            name = next(
                (str(value[0]).strip() for key, value in region.items() if key.endswith("labels") and value),
                "",
            )
            if "rle" in region:
                yield entries.bitmap(where, name, _brushed(region["rle"], size))
            elif "points" in region:
                yield entries.polygons(where, name, [pixels(region["points"])])
            else:
                place, degrees = pixels([region["x"], region["y"]]), float(region.get("rotation") or 0)
                if "radiusX" in region:
                    yield entries.ellipse(
                        where, name, place, pixels([region["radiusX"], region["radiusY"]]), degrees
                    )
                elif "height" in region:  # It turns about its first corner.
                    corners = [place, place + pixels([region["width"], region["height"]])]
                    yield entries.rectangle(where, name, corners, degrees, place)
                else:
                    yield entries.point(where, name, place)


def _brushed(packed: list[int], size: Size) -> Array:
    """A brush's pixels. They are the opacity of an RGBA picture, packed as repeats and literal stretches."""
    bits, at = (np.unpackbits(np.array(packed, np.uint8)) + ord("0")).tobytes(), 0

    def take(count: int) -> int:
        nonlocal at
        at += count
        return int(bits[at - count : at], 2)

    if take(32) != 4 * size[0] * size[1]:
        raise ValueError("another size")
    values, filled = np.zeros(4 * size[0] * size[1], np.uint8), 0
    word, widths = take(5) + 1, [take(4) + 1 for _ in range(4)]
    while filled < len(values):
        repeats, count = take(1), take(widths[take(2)]) + 1
        values[filled : filled + count] = take(word) if repeats else [take(word) for _ in range(count)]
        filled += count
    opacity = values[3::4].reshape(size[::-1])
    return opacity > opacity.max() / 2
