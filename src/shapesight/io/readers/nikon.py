"""Nikon's ND2 files, through the ``nd2`` package."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.guards import check_extent, import_extra, reading
from shapesight.io.readers.lengths import pixel_size, stated_length
from shapesight.io.readers.stacks import Stack, read_stacks


def read_nd2(name: str) -> Iterator[Picture]:
    nd2 = import_extra("nd2", "microscopy", f"{name}: reading ND2")
    with reading(name, "damaged or incomplete ND2 file"), nd2.ND2File(name) as file:
        yield from read_stacks(name, [_stack(file)], Path(name).stat().st_size)


def _stack(file: Any) -> Stack:
    loops = {axis: size for axis, size in file.sizes.items() if axis not in "CYXS"}
    shape = tuple(loops.values())
    check_extent((), int(np.prod(shape)))
    voxel = file.voxel_size()
    channels = () if file.is_legacy else file.metadata.channels or ()
    calibrated = channels[0].volume.axesCalibrated if channels else [side != 1 for side in voxel]
    width, height, depth = (
        stated_length(side, "um") if known else None for side, known in zip(voxel, calibrated, strict=True)
    )
    times = []
    if channels and "T" in loops:
        firsts = ([step if axis == "T" else 0 for axis in loops] for step in range(loops["T"]))
        frames = (file.frame_metadata(_frame_number(index, shape)) for index in firsts)
        times = [frame.channels[0].time.relativeTimeMs / 1000 for frame in frames]
    return Stack(
        partial(_frame, file, shape),
        "".join(loops).replace("P", "R"),
        shape,
        names=[each.channel.name for each in channels] if not file.is_rgb else (),
        colour=file.is_rgb,
        pixel_size=pixel_size(width, height, "ND2"),
        times=times,
        depth_step=depth,
    )


def _frame_number(index: Any, shape: tuple[int, ...]) -> int:
    return int(np.ravel_multi_index(index, shape)) if shape else 0


def _frame(file: Any, shape: tuple[int, ...], index: tuple[int, ...]) -> Array:
    """All the channels of one frame. It is copied, since the file's own memory goes when that is closed."""
    channels, height, width, samples = (file.sizes.get(axis, 1) for axis in "CYXS")
    frame = file.read_frame(_frame_number(index, shape)).reshape(channels, height, width, samples)
    return np.array(frame.transpose(1, 2, 0, 3)[..., ::-1]).reshape(height, width, -1)  # Blue comes first.
