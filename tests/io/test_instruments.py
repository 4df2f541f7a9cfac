import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from instruments import write_dicom, write_dm, write_lif

from shapesight.core.errors import InputError
from shapesight.core.metadata import PixelSize, Position
from shapesight.io.pictures import as_picture, open_pictures

CZI = Path(__file__).parents[1] / "data" / "czi"
STACK = np.arange(2 * 2 * 2 * 2 * 6 * 8, dtype=np.uint16).reshape(2, 2, 2, 2, 6, 8)  # Scene, T, Z and C.
TILE = np.arange(6 * 8 * 3, dtype=np.uint8).reshape(6, 8, 3)
PLANES = STACK[0, 0, 0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


def test_czi_scenes_times_depths_and_channels():
    for (scene, time, depth), picture in zip(
        np.ndindex(2, 2, 2), open_pictures(CZI / "stack.czi"), strict=True
    ):
        np.testing.assert_array_equal(picture.pixels, np.moveaxis(STACK[scene, time, depth], 0, -1))
        assert picture.position == Position(scene, time, depth, None, 2 * depth)
        assert picture.pixel_size == PixelSize(0.25, 0.5, "um", "CZI")
        assert picture.channel_names == ("DAPI", "GFP")


def test_czi_tiles_are_joined_and_gaps_are_not_valid():
    if sys.version_info < (3, 12):
        with pytest.raises(InputError, match=r"Zstandard compression needs Python 3\.12"):
            as_picture(CZI / "mosaic.czi")
        return
    picture = as_picture(CZI / "mosaic.czi")
    values, valid = picture.window(picture.box)
    np.testing.assert_array_equal([values[:6, :8], values[6:, 8:]], [TILE, TILE])
    np.testing.assert_array_equal(valid, np.kron(np.eye(2), np.ones((6, 8))))
    assert picture.is_colour and picture.pixel_size is None


def test_lif(path):
    stack = STACK[0, 0].astype(np.uint8)
    write_lif(path, stack, ["DAPI", "ALEXA 488"], (1e-7, 2e-7, 5e-7))
    first, second = open_pictures(path)
    np.testing.assert_array_equal([first.pixels, second.pixels], np.moveaxis(stack, 1, -1))
    assert second.channel_names == ("DAPI", "ALEXA 488")
    assert second.pixel_size == PixelSize(0.1, 0.2, "um", "LIF")
    assert second.position == Position(depth_index=1, depth=pytest.approx(0.5))


@pytest.mark.parametrize("version", [3, 4])
def test_dm(path, version):
    write_dm(path, PLANES, [(0.5, "\N{MICRO SIGN}m"), (250, "nm"), (2, "s")], version)
    first, second = open_pictures(path)
    np.testing.assert_array_equal([first.pixels, second.pixels], PLANES)
    assert second.pixel_size == PixelSize(0.5, 0.25, "um", "Gatan")
    assert second.position == Position(time_index=1, time=2)


def test_a_diffraction_pattern_has_no_pixel_size(path):
    write_dm(path, PLANES[0], [(0.5, "1/nm")] * 2)
    assert as_picture(path).pixel_size is None


def test_dicom_in_the_modalitys_unit_without_its_padding(path):
    fields = {"RescaleSlope": 2, "RescaleIntercept": -1000, "FrameTime": 40, "PixelSpacing": [0.5, 0.25]}
    write_dicom(path, PLANES, **fields)
    first, second = open_pictures(path)
    np.testing.assert_array_equal([first.pixels, second.pixels], 2.0 * PLANES - 1000)
    assert second.pixel_size == PixelSize(0.25, 0.5, "mm", "DICOM")  # The spacing of rows comes first.
    assert second.position == Position(time_index=1, time=0.04)


def test_dicom_as_a_viewer_shows_it(path):
    write_dicom(path, TILE[..., 0], "MONOCHROME1", PixelPaddingValue=3, ImagerPixelSpacing=[1, 1])
    picture = as_picture(path)
    values, valid = picture.window((0, 0, 3, 1))
    assert values.ravel().tolist() == [255, 252, 249] and valid.ravel().tolist() == [True, False, True]
    assert picture.pixel_size is None
    write_dicom(path, TILE, "RGB")
    np.testing.assert_array_equal(as_picture(path).pixels, TILE)


class FakeND2:
    """What ``nd2.ND2File`` gives for two times at each of two positions."""

    is_legacy = is_rgb = False

    def __init__(self, _):
        self.sizes = {"T": 2, "P": 2, "C": 2, "Y": 6, "X": 8}
        volume = SimpleNamespace(axesCalibrated=(True, True, False))
        channels = [SimpleNamespace(channel=SimpleNamespace(name=name), volume=volume) for name in "AB"]
        self.metadata = SimpleNamespace(channels=channels)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def voxel_size(self):
        return 0.3, 0.3, 1.0

    def frame_metadata(self, number):
        return SimpleNamespace(
            channels=[SimpleNamespace(time=SimpleNamespace(relativeTimeMs=500 * number + 7))]
        )

    def read_frame(self, number):
        return STACK[0].reshape(4, 2, 6, 8)[number]


def test_nd2_positions_are_series(path, monkeypatch):
    monkeypatch.setattr("nd2.ND2File", FakeND2)
    path.write_bytes(b"\xda\xce\xbe\x0a")
    for (place, time), picture in zip(np.ndindex(2, 2), open_pictures(path), strict=True):
        np.testing.assert_array_equal(picture.pixels, np.moveaxis(STACK[0, time, place], 0, -1))
        assert picture.position == Position(place, time, time=pytest.approx(time))
        assert (picture.channel_names, picture.pixel_size) == (("A", "B"), PixelSize(0.3, 0.3, "um", "ND2"))


WRITERS = {
    "czifile": lambda path: path.write_bytes((CZI / "stack.czi").read_bytes()),
    "liffile": lambda path: write_lif(path, STACK[0, 0].astype(np.uint8), "AB", (1e-7,) * 3),
    "pydicom": lambda path: write_dicom(path, PLANES),
    "": lambda path: write_dm(path, PLANES, []),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("package", WRITERS)
@pytest.mark.parametrize("share", [0.3, 0.7])
def test_a_cut_file_is_refused_by_name(path, package, share):
    WRITERS[package](path)
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(InputError, match="file: "):
        list(open_pictures(path))


@pytest.mark.parametrize("package", ["czifile", "liffile", "pydicom"])
def test_a_missing_reader_names_the_extra(path, monkeypatch, package):
    WRITERS[package](path)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=r"file: .*shapesight\[microscopy\]"):
        list(open_pictures(path))
