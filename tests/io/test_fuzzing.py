"""A damaged file ends in a result or in an error that names it."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from annotating import FORMATS, SIZE, write_annotations
from fuzzing import damaged, fuzz
from PIL import Image

from shapesight.io.annotations.reading import read_annotations
from shapesight.io.archive import read_archive, write_archive
from shapesight.io.masks import with_mask
from shapesight.io.pictures import as_picture, open_pictures
from shapesight.io.tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore")

PIXELS = np.random.default_rng(6).integers(0, 256, (20, 24, 3), np.uint8)


@pytest.mark.parametrize("kind", FORMATS)
def test_annotations(tmp_path, kind):
    source = write_annotations(kind, tmp_path, Path("a.png"))

    def read():
        for truth in read_annotations(source, {Path("a.png"): SIZE}).values():
            assert (truth.boxes >= 0).all() and (truth.boxes <= SIZE * 2).all()
            assert (truth.boxes[:, :2] <= truth.boxes[:, 2:]).all()

    fuzz(source if source.is_file() else next(tmp_path.glob("a.*")), read)


def test_tables(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text('Title\n\nframe;x;note\n1;2,5;"a;b"\n2;1.000,5;c\n')

    def read():
        table = read_table(path, ("frame", "x"), headerless=True)
        assert np.isfinite(table.numbers("x") + table.integers("frame")).all()

    fuzz(path, read)


def test_geojson_masks(tmp_path):
    path, polygon = (
        tmp_path / "a.geojson",
        {"type": "Polygon", "coordinates": [[[1, 1], [9, 2], [4, 8], [1, 1]]]},
    )
    path.write_text(json.dumps({"features": [{"geometry": polygon}]}))
    fuzz(path, lambda: with_mask(as_picture(PIXELS), path).window((0, 0, 24, 20)))


def damaged_inside(data, rng):
    """Damage one member of a zip, and keep its checksum right."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(file, "w") as target:
        chosen = rng.choice(source.namelist())
        for name in source.namelist():
            target.writestr(name, damaged(source.read(name), rng) if name == chosen else source.read(name))
    return file.getvalue()


@pytest.mark.parametrize("damage", [damaged, damaged_inside])
def test_archives(tmp_path, damage):
    write_archive(tmp_path / "a.zip", {"a": np.arange(4), "b": [np.array(["x"], object)]})
    fuzz(tmp_path / "a.zip", lambda: read_archive(tmp_path / "a.zip"), damage)


@pytest.mark.parametrize("suffix", ["png", "jpg", "gif", "bmp", "ppm", "tif", "ome.tif"])
def test_pictures(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix == "ome.tif":
        tifffile.imwrite(path, PIXELS.T >> 7, tile=(16, 16), compression="zlib", photometric="minisblack")
    else:
        Image.fromarray(PIXELS[:6, :6]).save(path)
    fuzz(path, lambda: [picture.window(picture.clip((0, 0, 99, 99))) for picture in open_pictures(path)])
