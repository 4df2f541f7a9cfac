"""Reading pictures and windows, and writing tables, beside the usual libraries."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import rasterio
from harness import parser, require, seconds, show_ratio
from PIL import Image, ImageOps

from shapesight.io.pictures import as_picture
from shapesight.io.tables import write_table

RANDOM = np.random.default_rng(0)


def mottled(height, width, *channels):
    """Smooth patches with a little noise, which pack about as well as a photograph."""
    coarse = RANDOM.integers(0, 250, (height // 40, width // 40, *channels), np.uint8)
    fine = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)
    return fine + RANDOM.integers(0, 4, fine.shape, np.uint8)


def photo(folder):
    path, exif = folder / "photo.jpg", Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(mottled(3000, 4000, 3)).save(path, quality=92, exif=exif)
    peers = {
        "Pillow": lambda: np.asarray(ImageOps.exif_transpose(Image.open(path))),
        "OpenCV": lambda: cv2.imread(str(path), cv2.IMREAD_COLOR_RGB),
    }
    ours = seconds(lambda: as_picture(path))
    for name, read in peers.items():
        require(cv2.absdiff(as_picture(path).pixels, read()).max() <= 2, f"the pixels differ from {name}'s")
        show_ratio(f"A turned JPEG of 12 megapixels, against {name}", ours, seconds(read))


def windows(folder, layout, **options):
    path, side = folder / f"{layout}.tif", 8400
    place = rasterio.Affine(1, 0, 0, 0, -1, side)
    with rasterio.open(
        path, "w", "GTiff", side, side, 1, None, place, "uint8", compress="deflate", **options
    ) as file:
        file.write(mottled(side, side), 1)
    starts = range(0, side - 700, 512)
    boxes = [(x, y, x + 700, y + 700) for y in starts for x in starts]

    def ours():
        picture = as_picture(path)
        return [picture.window(box)[0][-1, -1, 0] for box in boxes]

    def theirs():
        with rasterio.open(path) as file:
            return [file.read(1, window=((y0, y1), (x0, x1)))[-1, -1] for x0, y0, x1, y1 in boxes]

    require(ours() == theirs(), "the windows differ")
    show_ratio(f"Overlapping windows of a TIFF in {layout}, against GDAL", seconds(ours), seconds(theirs))


def table(folder):
    rows = 100_000
    columns = {f"size_{number}": RANDOM.lognormal(3, 2, rows) for number in range(46)}
    columns |= {f"text_{number}": RANDOM.choice(["nut", "bolt"], rows).astype(object) for number in range(4)}
    frame = pd.DataFrame(columns)
    ours = seconds(lambda: write_table(folder / "ours.csv", columns))
    theirs = seconds(lambda: frame.to_csv(folder / "theirs.csv", index=False, float_format="%.7g"), 1)
    written = pd.read_csv(folder / "ours.csv")
    require(np.allclose(written.iloc[:, :46], frame.iloc[:, :46], rtol=1e-6), "the numbers differ")
    show_ratio("Writing 100,000 rows of 50 columns, against pandas", ours, theirs)


if __name__ == "__main__":
    parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        photo(Path(scratch))
        windows(Path(scratch), "tiles", tiled=True)
        windows(Path(scratch), "strips")
        table(Path(scratch))
