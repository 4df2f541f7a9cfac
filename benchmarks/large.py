"""The seconds and peak memory of a scan with no settings, of a large photo and of a large busy scene.

The photo is a test picture, enlarged and given a sensor's noise. The scene is the same one, mirrored and
repeated at its own size. The count of each is shown beside the one that the picture itself suggests.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from finding_data import kinds_in, kinds_parser, pictures_of, read_rgb, show_all
from harness import hardware, run_command
from PIL import Image


def enlarged(image, megapixels):
    zoom = np.sqrt(1e6 * megapixels / image[..., 0].size)
    size = [round(zoom * side) for side in image.shape[1::-1]]
    pixels = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
    noise = 2 * np.random.default_rng(0).standard_normal((*pixels.shape[:2], 1), np.float32)
    return (pixels + noise).round().clip(0, 255).astype(np.uint8)


def repeated(image, megapixels):
    side = round(1e3 * np.sqrt(megapixels))
    margins = [(0, max(side - each, 0)) for each in image.shape[:2]]
    return np.pad(image, [*margins, (0, 0)], "symmetric")[:side, :side]


def scanned(image, path):
    Image.fromarray(image).save(path, quality=95)
    took, peak = run_command("scan", path, "-o", path.with_suffix(""), "--no-report")
    megapixels = image[..., 0].size / 1e6
    return {
        "megapixels": megapixels,
        "seconds": took,
        "seconds a megapixel": took / megapixels,
        "peak megabytes": peak,
        "objects": len(pd.read_csv(path.with_suffix("") / "objects.csv")),
    }


if __name__ == "__main__":
    arguments = kinds_parser(__doc__, pictures=1)
    arguments.set_defaults(kinds="pebbles")
    arguments.add_argument("--photo", type=float, default=12, metavar="MEGAPIXELS")
    arguments.add_argument("--scene", type=float, default=25, metavar="MEGAPIXELS")
    options = arguments.parse_args()
    print(hardware())
    for path in (path for kind in kinds_in(options) for path in pictures_of(kind, options.pictures)):
        with tempfile.TemporaryDirectory() as folder:
            image, name = read_rgb(path), path.parents[2].name
            count = scanned(image, Path(folder, "original.png"))["objects"]  # It also compiles the kernels.
            photo = scanned(enlarged(image, options.photo), Path(folder, "photo.jpg"))
            show_all(f"{name}, photo", photo | {"objects expected": count})
            scene = scanned(repeated(image, options.scene), Path(folder, "scene.png"))
            copies = 1e6 * scene["megapixels"] / image[..., 0].size
            show_all(f"{name}, scene", scene | {"objects expected": count * copies})
