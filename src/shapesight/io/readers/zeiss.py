"""Zeiss's CZI files, through the ``czifile`` package.

Its releases for Python 3.11 and for later versions have little in common but the blocks of pixels, so planes
are put together from those.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.guards import check_pixels, import_extra, reading
from shapesight.io.readers.lengths import pixel_size, stated_length, stated_seconds
from shapesight.io.readers.stacks import Stack, read_stacks

_ZSTD = 5, 6
_DIMENSIONS = "Metadata/Information/Image/Dimensions"


@dataclass(frozen=True, eq=False)
class _Block:
    """A tile of one plane. ``index`` is its place along each axis but x, y and the scene."""

    segment: Any
    scene: int
    index: dict[str, int]
    box: tuple[int, int, int, int]
    samples: int


def read_czi(name: str) -> Iterator[Picture]:
    czifile = import_extra("czifile", "microscopy", f"{name}: reading CZI")
    with reading(name, "damaged or incomplete CZI file"), czifile.CziFile(name) as file:
        scenes = defaultdict(list)
        for block in _blocks(name, file):
            scenes[block.scene].append(block)
        if not scenes:
            raise ValueError("it holds no pixels at full size")
        root, stored = ElementTree.fromstring(file.metadata() or "<none/>"), Path(name).stat().st_size
        stacks = (_stack(name, stored, scenes[scene], root) for scene in sorted(scenes))
        yield from read_stacks(name, stacks, stored)


def _blocks(name: str, file: Any) -> Iterator[_Block]:
    """The tiles at full size, in the order in which they are laid over each other."""
    segments = sorted(file.subblocks(), key=lambda each: each.directory_entry.mosaic_index or 0)
    for segment in segments:
        entry = segment.directory_entry
        is_current = hasattr(entry, "scene_index")
        if not is_current and entry.compression in _ZSTD:
            raise InputError(
                f"{name}: reading a CZI file with Zstandard compression needs Python 3.12 or later"
            )
        axes = (entry.dims if is_current else entry.axes)[:-1]  # The last is that of the samples.
        start, shape, stored = (
            dict(zip(axes, each, strict=False)) for each in (entry.start, entry.shape, entry.stored_shape)
        )
        if stored["X"] < shape["X"]:  # An overview.
            continue
        if any(size > 1 for axis, size in shape.items() if axis not in "XY"):
            raise InputError(
                f"{name}: holds line scans or several planes in a block, which are not supported"
            )
        scene = entry.scene_index if is_current else start.pop("S", 0)
        x, y = start.pop("X"), start.pop("Y")
        yield _Block(segment, scene, start, (x, y, x + shape["X"], y + shape["Y"]), entry.shape[-1])


def _stack(name: str, stored: int, blocks: list[_Block], root: Any) -> Stack:
    steps = {axis: sorted({block.index[axis] for block in blocks}) for axis in blocks[0].index}
    planes = defaultdict(list)
    for block in blocks:
        planes[0, *(steps[axis].index(block.index[axis]) for axis in steps)].append(block)
    boxes = np.array([block.box for block in blocks])
    box = *boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()
    with reading(name):
        check_pixels((box[2] - box[0]) * (box[3] - box[1]) * blocks[0].samples, stored)
    width, height, depth = (
        stated_length(root.findtext(f"Metadata/Scaling/Items/Distance[@Id='{axis}']/Value"), "m")
        for axis in "XYZ"
    )
    names = [each.get("Name", "") for each in root.iterfind(f"{_DIMENSIONS}/Channels/Channel")]
    channels = steps.get("C", [0])
    return Stack(
        partial(_plane, planes, box, blocks[0].samples),
        "R" + "".join(axis if axis in "CTZ" else "Q" for axis in steps),
        (1, *map(len, steps.values())),
        names=[names[each] for each in channels]
        if channels[-1] < len(names) and blocks[0].samples == 1
        else (),
        colour=blocks[0].samples > 1,
        pixel_size=pixel_size(width, height, "CZI"),
        time_step=stated_seconds(root.findtext(f"{_DIMENSIONS}/T/Positions/Interval/Increment"), "s"),
        depth_step=depth,
    )


def _plane(
    planes: dict[Any, list[_Block]], box: tuple[int, ...], samples: int, index: tuple[int, ...]
) -> Array:
    """The tiles of a plane joined, and masked where there is none."""
    left, top, right, bottom = box
    shape, plane = (bottom - top, right - left, min(samples, 3)), None
    covered = np.zeros((*shape[:2], 1), bool)
    for block in planes[index]:
        x0, y0, x1, y1 = block.box
        tile = block.segment.data().reshape(y1 - y0, x1 - x0, -1)[..., :3]
        tile = np.abs(tile) if tile.dtype.kind == "c" else tile
        plane = np.zeros(shape, tile.dtype) if plane is None else plane
        place = np.s_[y0 - top : y1 - top, x0 - left : x1 - left]
        plane[place], covered[place] = tile, True
    if plane is None:  # A channel that was not recorded at this time or depth is dark.
        return np.zeros(shape, np.uint8)
    return np.ma.masked_array(plane, np.broadcast_to(~covered, shape))
