"""The axes, names and calibration that TIFF files state, and projection."""

import pickle

import numpy as np
import pytest
import tifffile

from shapesight.core.errors import InputError, UsageError
from shapesight.core.metadata import PixelSize, Position
from shapesight.io import guards
from shapesight.io.inputs import find_inputs
from shapesight.io.pictures import as_picture, companions, open_pictures

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

STACK = np.random.default_rng(2).integers(0, 255, (2, 3, 3, 20, 30), np.uint8)  # Time, depth and channel.
PLANE, NAMES = STACK[0, 0, 0], ("DAPI", "GFP", "Cy5")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def write_ome(path, order="TZC"):
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 500, "PhysicalSizeYUnit": "nm", "PhysicalSizeZ": 2}
    times = {"TimeIncrement": 0.5, "TimeIncrementUnit": "min"}
    metadata = {"axes": f"{order}YX", "Channel": {"Name": NAMES}, **sizes, **times}
    stored = STACK.transpose(*map("TZC".index, order), 3, 4)
    tifffile.imwrite(path, stored, ome=True, photometric="minisblack", metadata=metadata)


def write_imagej(path):
    fields = {"unit": "\\u00B5m", "spacing": 2, "finterval": 30, "Labels": list(NAMES) * 6}
    tifffile.imwrite(path, STACK, imagej=True, resolution=(4, 2), metadata={"axes": "TZCYX", **fields})


@pytest.mark.parametrize(
    ("write", "source"),
    [(write_ome, "OME"), (lambda path: write_ome(path, "CZT"), "OME"), (write_imagej, "ImageJ")],
)
def test_a_hyperstack_states_its_names_scale_times_and_depths(path, write, source):
    write(path)
    for (time, depth), picture in zip(np.ndindex(2, 3), open_pictures(path), strict=True):
        np.testing.assert_array_equal(picture.pixels, np.moveaxis(STACK[time, depth], 0, -1))
        assert picture.position == Position(0, time, depth, 30 * time, 2 * depth)
        assert picture.pixel_size == PixelSize(0.25, 0.5, "um", source)
        assert picture.channel_names == NAMES and not picture.is_colour


def test_times_of_planes_count_over_the_planned_interval(path):
    metadata = {"axes": "TYX", "TimeIncrement": 1, "Plane": {"DeltaT": [5.0, 6.5, 9.0]}}
    tifffile.imwrite(path, STACK[0, 0], ome=True, photometric="minisblack", metadata=metadata)
    assert [picture.position.time for picture in open_pictures(path)] == [0, 1.5, 4]


def test_the_stacks_of_one_file_are_separate_series(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        for stack in STACK[:, :2, 0]:
            file.write(stack, metadata={"axes": "TYX"})
    places = [(each.position.series, each.position.time_index) for each in open_pictures(path)]
    assert places == list(np.ndindex(2, 2))


@pytest.mark.parametrize("options", [{}, {"metadata": None}, {"imagej": True, "metadata": {"axes": "ZYX"}}])
def test_the_pages_of_a_plain_stack_have_neither_time_nor_depth(path, options):
    tifffile.imwrite(path, STACK[:, 0, 0], **options)
    assert [each.position for each in open_pictures(path)] == [Position()] * 2


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize(("axes", "step"), [("TYX", 8), ("ZYX", 8), ("CYX", 8), (None, 8), (None, 0)])
def test_three_or_four_planes_are_not_taken_for_colour(path, count, axes, step):
    planes = np.random.default_rng(0).integers(10, 20, (count, 60, 80), np.uint8)
    for index, plane in enumerate(planes):
        plane[20:36, step * index : step * index + 16] += 150
    tifffile.imwrite(path, planes, metadata={"axes": axes} if axes else {})
    pictures = list(open_pictures(path))
    expected = [np.moveaxis(planes, 0, -1)] if axes == "CYX" else planes
    np.testing.assert_array_equal([each.window(each.box)[0].squeeze() for each in pictures], expected)
    assert not pictures[0].is_colour


@pytest.mark.parametrize("colour", [(120, 70, 30), (90, 90, 90)])
def test_a_photo_saved_plane_by_plane_is_colour(path, colour):
    photo = np.random.default_rng(0).integers(225, 235, (60, 80, 1), np.uint8).repeat(3, axis=2)
    photo[20:40, 30:50] = colour
    tifffile.imwrite(path, np.moveaxis(photo, 2, 0), photometric="rgb", planarconfig="separate")
    assert as_picture(path).is_colour


def test_frames_saved_with_their_channels_last(path):
    frames = np.moveaxis(STACK[0, :, :2], 1, -1)
    tifffile.imwrite(path, frames, photometric="minisblack")
    np.testing.assert_array_equal([each.pixels for each in open_pictures(path)], frames)


def write_set(folder, names):
    """An OME set of three times, with a file for each channel."""
    channels = "".join(f'<Channel ID="Channel:0:{at}" Name="{NAMES[at]}"/>' for at in range(2))
    planes = "".join(
        f'<TiffData FirstC="{at}" FirstT="{time}" IFD="{time}">'
        f'<UUID FileName="{name}">id{at}</UUID></TiffData>'
        for at, name in enumerate(names)
        for time in range(3)
    )
    for at, name in enumerate(names):
        text = (
            f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="id{at}"><Image>'
            '<Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="30" SizeY="20" SizeC="2" SizeZ="1" SizeT="3">'
            f"{channels}{planes}</Pixels></Image></OME>"
        )
        options = {"compression": "zlib" if at else None, "metadata": None, "photometric": "minisblack"}
        tifffile.imwrite(folder / name, STACK[0, :, at], description=text, **options)
    return [folder / name for name in names]


@pytest.mark.parametrize("windowed", [False, True])
def test_a_set_with_a_file_for_each_channel_is_one_stack(tmp_path, monkeypatch, windowed):
    if windowed:
        monkeypatch.setattr(guards, "WINDOWED_BYTES", 0)
    first, second = write_set(tmp_path, ["w2.ome.tif", "w1.tif"])
    assert [each.path for each in find_inputs(tmp_path)] == [first]
    assert companions(first) == [second]
    for path in first, second:
        pictures = pickle.loads(pickle.dumps(list(open_pictures(path))))
        pixels = [each.window(each.box)[0] for each in pictures]
        np.testing.assert_array_equal(pixels, np.moveaxis(STACK[0, :, :2], 1, -1))
        assert pictures[2].channel_names == NAMES[:2] and pictures[2].position.time_index == 2


def test_a_set_reaches_into_no_other_folder(tmp_path):
    (tmp_path / "in").mkdir()
    first, _ = write_set(tmp_path / "in", ["a.ome.tif", "../b.ome.tif"])
    assert next(open_pictures(first)).channel_names == ("DAPI",)


def ascii_tag(code, text):
    return code, "B", len(text.encode("latin-1")), text.encode("latin-1")


def zeiss(header, stated=""):
    return [ascii_tag(34118, f"0\r\n0\r\n0\r\n{header}\r\n{stated}")]


@pytest.mark.parametrize(
    ("tags", "size"),
    [
        ([ascii_tag(34682, "[Scan]\r\nPixelWidth=2e-009\r\nPixelHeight=3e-009\r\n")], (2, 3, "nm", "FEI")),
        (zeiss("3.000000e-008"), (1.024, 1.024, "um", "Zeiss")),
        (
            zeiss("3.000000e-008", "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 15.00 nm\r\n"),
            (15, 15, "nm", "Zeiss"),
        ),
        (
            [(65003, "s", 0, "nm"), (65004, "s", 0, "nm"), (65009, "d", 1, 0.5), (65010, "d", 1, 0.4)],
            (0.5, 0.4, "nm", "Gatan"),
        ),
        ([(65003, "s", 0, "1/nm"), (65004, "s", 0, "1/nm"), (65009, "d", 1, 2), (65010, "d", 1, 2)], None),
        ([ascii_tag(34682, "[Scan]\r\nPixelWidth=\r\nPixelHeight=0\r\n")], None),
    ],
)
def test_an_electron_microscope_states_its_pixel_size(path, tags, size):
    tifffile.imwrite(path, PLANE, extratags=tags, resolution=(300, 300), metadata=None)
    assert as_picture(path).pixel_size == (size and PixelSize(*size))


def test_the_data_strip_of_an_fei_picture_is_not_valid(path):
    tifffile.imwrite(
        path, PLANE, extratags=[ascii_tag(34682, "[Image]\r\nResolutionX=30\r\nResolutionY=17\r\n")]
    )
    assert as_picture(path).window((0, 15, 1, 20))[1].ravel().tolist() == [True, True, False, False, False]


@pytest.mark.parametrize(
    "options",
    [
        {"resolution": (1234, 1234), "resolutionunit": "centimeter"},
        {"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}},
        {"imagej": True, "resolution": (118.11, 118.11), "metadata": {"unit": "cm"}},
        {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "pixel"}},
        {"ome": True, "metadata": {"PhysicalSizeX": 264.5833, "PhysicalSizeY": 264.5833}},
    ],
)
def test_a_printers_resolution_is_never_a_scale(path, options):
    tifffile.imwrite(path, PLANE, **options)
    assert as_picture(path).pixel_size is None


def test_a_turned_picture_turns_its_pixels_too(path):
    options = {"resolution": (4, 2), "metadata": {"unit": "mm"}, "extratags": [(274, "H", 1, 6)]}
    tifffile.imwrite(path, PLANE, imagej=True, **options)
    assert as_picture(path).pixel_size == PixelSize(0.5, 0.25, "mm", "ImageJ")


@pytest.mark.parametrize("how", ["max", "mean", "min", "sum"])
def test_projection_gives_a_page_for_each_time(path, how):
    write_ome(path, "ZCT")
    pictures = list(open_pictures(path, project=how))
    expected = np.moveaxis(getattr(np, how)(STACK, axis=1), 1, -1)
    np.testing.assert_allclose([each.pixels for each in pictures], expected, rtol=1e-6)
    assert [(each.page, each.position) for each in pictures] == [
        (time, Position(time_index=time, time=30 * time)) for time in range(2)
    ]
    assert pictures[0].channel_names == NAMES and pictures[0].pixel_size.width == 0.25


def test_a_plain_stack_is_projected_whole(path):
    planes = STACK[:, 0, 0].astype(np.float32)
    planes[1, 0, 0] = np.nan
    tifffile.imwrite(path, planes)
    (picture,) = open_pictures(path, project="max")
    np.testing.assert_array_equal(picture.pixels, planes.max(axis=0))
    assert np.flatnonzero(~picture.window(picture.box)[1]).tolist() == [0]


def test_what_cannot_be_projected_is_refused(path):
    with tifffile.TiffWriter(path) as file:
        file.write(PLANE)
        file.write(PLANE.T)
    with pytest.raises(InputError, match=r"a\.tif: its pages differ"):
        list(open_pictures(path, project="max"))
    with pytest.raises(UsageError, match="max, mean, min, sum"):
        open_pictures(path, project="median")


def test_a_zeiss_lsm_file(path):
    header = np.zeros(1, tifffile.TIFF.CZ_LSMINFO)
    fields = {"MagicNumber": 50350412, "StructureSize": header.nbytes, "VoxelSizeZ": 2e-6}
    sizes = {"DimensionX": 30, "DimensionY": 20, "DimensionZ": 3, "DimensionChannels": 3, "DimensionTime": 1}
    for key, value in {**fields, **sizes, "VoxelSizeX": 2e-7, "VoxelSizeY": 2e-7}.items():
        header[key] = value
    options = {"photometric": "rgb", "planarconfig": "separate", "metadata": None}
    with tifffile.TiffWriter(path) as file:
        for planes in STACK[0]:
            file.write(planes, extratags=[(34412, "B", header.nbytes, header.tobytes())], **options)
            file.write(planes[:, ::4, ::4], subfiletype=1, **options)
    for depth, (planes, picture) in enumerate(zip(STACK[0], open_pictures(path), strict=True)):
        np.testing.assert_array_equal(picture.pixels, np.moveaxis(planes, 0, -1))
        assert picture.pixel_size == PixelSize(0.2, 0.2, "um", "Zeiss") and not picture.is_colour
        assert picture.position.depth == pytest.approx(2 * depth)
