"""``objects.coco.json``, as pycocotools reads it."""

import json
from contextlib import ExitStack
from typing import Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.runs import areas, boxes, rasterise
from shapesight.core.tracing import pixel_edges
from shapesight.core.types import Ints
from shapesight.core.version import VERSION
from shapesight.io.exports.base import Export, JsonList, Namer, json_rows


class Coco(Export):
    """Each object's pixels: a polygon along their edges, or run lengths if it has holes or pieces."""

    def __init__(self, path: Namer, files: ExitStack) -> None:
        super().__init__(path, files)
        file = files.enter_context(path("objects.coco.json").open("w", encoding="utf-8"))
        info = json.dumps({"description": "Objects found by shapesight", "version": VERSION})
        self._annotations = JsonList(file, f'{{"info":{info},"licenses":[],"annotations":')
        self._images: list[dict[str, Any]] = []
        self._categories: dict[str, int] = {}

    def start(self, picture: Picture, stem: str) -> None:
        super().start(picture, stem)
        size = {"width": picture.width, "height": picture.height}
        self._images.append(
            {"id": len(self._images) + 1, "file_name": picture.name, "page": picture.page, **size}
        )

    def add(self, objects: Objects) -> None:
        edges, corners = pixel_edges(objects.runs), boxes(objects.runs)
        corners[:, 2:] -= corners[:, :2]
        rows = zip(json_rows(objects), corners.tolist(), areas(objects.runs).tolist(), strict=True)
        for index, (row, box, area) in enumerate(rows):
            score = row.get("score")
            annotation = {
                "id": self._annotations.count + 1,
                "image_id": len(self._images),
                "category_id": self._categories.setdefault(
                    row.get("name") or "object", len(self._categories) + 1
                ),
                "object_id": row.get("id"),
                "bbox": box,
                "area": area,
                "iscrowd": 0,
                "score": 1 if score is None else round(score, 6),
                "segmentation": self._segmentation(edges.part(index, index + 1)),
            }
            self._annotations.extend([json.dumps(annotation, separators=(",", ":"))])

    def finish(self) -> None:
        categories = [{"id": number, "name": name} for name, number in self._categories.items()]
        self._annotations.close(
            f',"images":{json.dumps(self._images)},"categories":{json.dumps(categories)}}}'
        )

    def _segmentation(self, edges: Outlines) -> Any:
        points = edges.rings.values
        if len(edges.rings) == 1:
            return [points.astype(np.int64).ravel().tolist()]
        # COCO's runs go down the columns: they are the runs of the figure with x and y exchanged.
        runs = rasterise(edges.with_points(points[:, ::-1])).values.astype(np.int64)
        height, width = self.picture.height, self.picture.width
        counts = np.diff((runs[:, :1] * height + runs[:, 1:]).ravel(), prepend=0, append=height * width)
        return {"size": [height, width], "counts": _compressed(counts)}


def _compressed(counts: Ints) -> str:
    """COCO's text form of run lengths: differences from the run before last, five bits to a letter."""
    letters = bytearray()
    for value in np.concatenate([counts[:3], counts[3:] - counts[1:-2]]).tolist():
        more = True
        while more:
            value, bits = divmod(value, 32)
            more = value != (-1 if bits & 16 else 0)
            letters.append(48 + bits + 32 * more)
    return letters.decode()
