"""A damaged file or damaged metadata ends in pictures or in an error that names the file."""

import numpy as np
import pytest
import tifffile
from fuzzing import fuzz
from instruments import write_dicom, write_dm, write_lif

from shapesight.io.pictures import companions, open_pictures

pytestmark = pytest.mark.filterwarnings("ignore")

STACK = np.random.default_rng(8).integers(0, 255, (2, 2, 5, 6), np.uint8)
STEPS = [(0.5, "nm")] * 3
SIZES = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25, "TimeIncrement": 2, "Plane": {"DeltaT": [0, 1, 2, 3]}}
FEI = b"[Scan]\r\nPixelWidth=2e-9\r\nPixelHeight=2e-9\r\n[Image]\r\nResolutionX=6\r\nResolutionY=4\r\n"
GDAL = '<GDALMetadata><Item name="DESCRIPTION" sample="0" role="description">NIR</Item></GDALMetadata>'
WRITERS = {
    "dm3": lambda path: write_dm(path, STACK[0].astype(np.uint16), STEPS),
    "dm4": lambda path: write_dm(path, STACK[0].astype(np.uint16), STEPS, 4),
    "lif": lambda path: write_lif(path, STACK, "AB", (1e-7,) * 3),
    "dicom": lambda path: write_dicom(path, STACK[0], PixelSpacing=[1, 2], FrameTime=40),
    "ome": lambda path: tifffile.imwrite(path, STACK, ome=True, metadata={"axes": "TCYX", **SIZES}),
    "imagej": lambda path: tifffile.imwrite(
        path, STACK, imagej=True, resolution=(4, 4), metadata={"axes": "TZYX", "unit": "um", "finterval": 2}
    ),
    "fei": lambda path: tifffile.imwrite(path, STACK[0, 0], extratags=[(34682, "B", len(FEI), FEI)]),
    "gdal": lambda path: tifffile.imwrite(
        path, STACK[0, 0], extratags=[(42112, "s", 0, GDAL), (42113, "s", 0, "7")]
    ),
}


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("kind", WRITERS)
def test_damaged_files(tmp_path, kind, overwrite):
    path = tmp_path / "picture"
    WRITERS[kind](path)

    def read():
        companions(path)
        for picture in open_pictures(path):
            picture.window(picture.clip((0, 0, 99, 99)))
            assert len(picture.channel_names) == picture.channels
            assert picture.pixel_size is None or 0 < picture.pixel_size.width < np.inf

    def in_place(data, rng):
        """Offsets stay right, so that the damage reaches the metadata's parsers."""
        data = bytearray(data)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice(b"019-e.\0\xff")
        return data

    fuzz(path, read, in_place) if overwrite else fuzz(path, read)
