"""The same two boxes in every format of annotation."""

import json

import numpy as np
from PIL import Image

FORMATS = "csv", "coco", "labelme", "voc", "yolo", "labels"
SIZE = WIDTH, HEIGHT = 80, 60
BOXES, NAMES = [[8, 6, 24, 18], [40, 30, 80, 54]], ["nut", "bolt"]


def write_annotations(kind, folder, picture):
    """Annotate ``picture`` in ``folder``, and return the path to give as the truth."""
    folder.mkdir(exist_ok=True)
    rows = [(number, NAMES[number], *box) for number, box in enumerate(BOXES)]
    if kind == "csv":
        lines = [f"{picture.name},{','.join(map(str, row[1:]))}" for row in rows]
        (folder / "truth.csv").write_text("\n".join(["image,class,x0,y0,x1,y1", *lines]))
        return folder / "truth.csv"
    if kind == "coco":
        document = {
            "images": [{"id": 7, "file_name": picture.name, "width": WIDTH, "height": HEIGHT}],
            "categories": [{"id": number + 1, "name": name} for number, name in enumerate(NAMES)],
            "annotations": [
                {"image_id": 7, "category_id": number + 1, "bbox": [x0, y0, x1 - x0, y1 - y0]}
                for number, _, x0, y0, x1, y1 in rows
            ],
        }
        (folder / "coco.json").write_text(json.dumps(document))
        return folder / "coco.json"
    if kind == "labelme":
        shapes = [
            {"label": name, "points": [[x0, y0], [x1, y0], [x0, y1]]} for _, name, x0, y0, x1, y1 in rows
        ]
        document = {"shapes": shapes, "imageWidth": WIDTH, "imageHeight": HEIGHT}
        (folder / f"{picture.stem}.json").write_text(json.dumps(document))
    elif kind == "voc":
        objects = "".join(
            f"<object><name>{name}</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
            f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
            for _, name, x0, y0, x1, y1 in rows
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        (folder / f"{picture.stem}.xml").write_text(f"<annotation>{size}{objects}</annotation>")
    elif kind == "yolo":
        lines = [
            f"{number} {(x0 + x1) / 2 / WIDTH} {(y0 + y1) / 2 / HEIGHT}"
            f" {(x1 - x0) / WIDTH} {(y1 - y0) / HEIGHT}"
            for number, _, x0, y0, x1, y1 in rows
        ]
        (folder / f"{picture.stem}.txt").write_text("\n".join(lines))
        (folder / "classes.txt").write_text("\n".join(NAMES))
    else:
        labels = np.zeros((HEIGHT, WIDTH), np.uint8)
        for number, _, x0, y0, x1, y1 in rows:
            labels[y0:y1, x0:x1] = number + 1
        Image.fromarray(labels).save(folder / f"{picture.stem}.png")
    return folder
