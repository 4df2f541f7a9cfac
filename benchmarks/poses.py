"""How far areas move when a picture is turned, mirrored or saved as a JPEG of quality 90.

Nine areas in ten should move by under 5 %. An object that is not found again counts in a figure of its own.
"""

import io

import numpy as np
from finding_data import kinds_in, kinds_parser, pictures_of, read_rgb, show_all
from harness import hardware
from PIL import Image

import shapesight as ss
from shapesight.geometry.boxes import match_boxes


def as_jpeg(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=90)
    return np.asarray(Image.open(file))


# Each change, and how it takes the boxes of a picture of this width along.
CHANGES = {
    "turned": (np.rot90, lambda x0, y0, x1, y1, width: (y0, width - x1, y1, width - x0)),
    "mirrored": (np.fliplr, lambda x0, y0, x1, y1, width: (width - x1, y0, width - x0, y1)),
    "JPEG": (as_jpeg, lambda x0, y0, x1, y1, width: (x0, y0, x1, y1)),
}


def found(image, detector):
    objects = ss.measure(ss.find(np.ascontiguousarray(image), detector=detector))
    return np.column_stack([objects[name] for name in ("x0", "y0", "x1", "y1")]), objects["area"]


def moves(image, detector):
    """For each change, the share by which each object's area moves; NaN if it is lost."""
    (boxes, areas), shares = found(image, detector), {}
    for name, (change, carry) in CHANGES.items():
        new_boxes, new_areas = found(change(image), detector)
        rows = match_boxes(new_boxes, np.column_stack(carry(*boxes.T, image.shape[1])))
        shares[name] = np.abs(np.append(new_areas, np.nan)[rows] / areas - 1)
    return shares


def figures(pictures):
    table = {}
    for name in CHANGES:
        shares = np.concatenate([each[name] for each in pictures])
        table[f"{name}, 90th centile of the move in area, %"] = 100 * np.nanquantile(shares, 0.9)
        table[f"{name}, objects not found again, %"] = 100 * np.isnan(shares).mean()
    return table


if __name__ == "__main__":
    arguments = kinds_parser(__doc__, pictures=2)
    arguments.add_argument("--detector", default="auto")
    options, everything = arguments.parse_args(), []
    print(hardware())
    for kind in kinds_in(options):
        own = [moves(read_rgb(path), options.detector) for path in pictures_of(kind, options.pictures)]
        show_all(kind.name, figures(own))
        everything += own
    show_all("all objects", figures(everything))
