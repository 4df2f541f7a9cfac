"""From the axes of a stack, as any format states them, to pages with channels, a time and a depth."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapesight.core.metadata import PixelSize, Position
from shapesight.core.picture import COLOURS, Picture
from shapesight.core.types import Array, Ints
from shapesight.core.units import Length
from shapesight.io.guards import check_extent, check_pixels, reading

_CHANNEL_AXES, _PLACE_AXES = "CS", "RM"
_PLACEHOLDER = re.compile(r"(ch(annel)?|c|band)[\W_]*\d[\d:]*|unnamed|none", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Stack:
    """Planes of one size, and what the file says about them.

    Attributes
    ----------
    source
        What the format's reader needs to get at the planes.
    axes, shape
        A letter and a length for each axis but rows and columns; planes are numbered in this order. ``T`` is
        time, ``Z`` is depth, ``C`` and ``S`` are channels, and ``R`` and ``M`` are places on the stage.
    colour
        Whether three channels are red, green and blue.
    times, time_step
        Seconds: for each step along ``T``, or else between two.
    """

    source: Any
    axes: str = ""
    shape: tuple[int, ...] = ()
    names: Sequence[str] = ()
    colour: bool = False
    pixel_size: PixelSize | None = None
    times: Sequence[float] = ()
    time_step: float | None = None
    depth_step: Length | None = None

    def size(self, letters: str) -> int:
        return math.prod(size for axis, size in zip(self.axes, self.shape, strict=True) if axis in letters)

    def picture(self, pixels: Any, name: str, page: int, position: Position, **fields: Any) -> Picture:
        names = tuple("" if _PLACEHOLDER.fullmatch(each.strip()) else each.strip() for each in self.names)
        colour = self.colour or tuple(each.casefold() for each in names[:3]) == COLOURS
        return Picture(
            pixels,
            name,
            page,
            names=() if self.colour or not any(names) else names,
            colour=colour,
            pixel_size=self.pixel_size,
            position=position,
            **fields,
        )

    def position(self, series: int, time_index: int, depth_index: int) -> Position:
        has_time, has_depth = self.size("T") > 1, self.size("Z") > 1
        time = depth = None
        if has_time and len(self.times) == self.size("T") and (np.diff(self.times) > 0).all():
            time = float(self.times[time_index] - self.times[0])
        elif has_time and self.time_step:
            time = time_index * self.time_step
        if has_depth and self.depth_step and self.pixel_size:
            depth = depth_index * self.depth_step.to(self.pixel_size.unit)
        return Position(
            series, time_index if has_time else None, depth_index if has_depth else None, time, depth
        )


def pages_of(name: str, stacks: Iterable[Stack]) -> Iterator[tuple[Stack, Ints, Position]]:
    """Each page's stack, the numbers of the planes that are its channels, and its position.

    Whatever the file's order, pages come by series, then by time, then by depth. Pages along an axis of
    unknown meaning, as in a plain TIFF, belong to one series and have neither time nor depth.
    """
    series = count = 0
    for stack in stacks:
        channels, times, depths = map(stack.size, (_CHANNEL_AXES, "T", "Z"))
        count += math.prod(stack.shape) // channels
        with reading(name):
            check_extent((1, 1, channels), count)
        ranks = {"T": 1, "Z": 2} | dict.fromkeys(_CHANNEL_AXES, 3)
        order = sorted(range(len(stack.axes)), key=lambda axis: ranks.get(stack.axes[axis], 0))
        numbers = np.arange(math.prod(stack.shape)).reshape(stack.shape).transpose(order)
        is_apart = times * depths > 1 or any(axis in stack.axes for axis in _PLACE_AXES)
        for planes in numbers.reshape(-1, times, depths, channels):
            for time, depth in np.ndindex(times, depths):
                yield stack, planes[time, depth], stack.position(series, time, depth)
            series += is_apart


def read_stacks(name: str, stacks: Iterable[Stack], stored: int) -> Iterator[Picture]:
    """The pictures of a file of ``stored`` bytes whose planes are read whole.

    Each stack's ``source`` takes a tuple with an index for each axis. It gives that plane as (height, width)
    or (height, width, samples), masked where it holds no data.
    """
    for page, (stack, numbers, position) in enumerate(pages_of(name, stacks)):
        read: Callable[[tuple[int, ...]], Array] = stack.source
        indices = [tuple(map(int, np.unravel_index(number, stack.shape))) for number in numbers]
        planes = [read(indices[0])]
        with reading(name):
            check_pixels(planes[0].nbytes * len(indices), stored)
        planes += map(read, indices[1:])
        gaps = [np.atleast_3d(np.ma.getmask(each)).any(axis=2) for each in planes if np.ma.is_masked(each)]
        pixels = np.dstack([np.ma.getdata(plane) for plane in planes])
        yield stack.picture(
            pixels[..., 0] if pixels.shape[2] == 1 else pixels,
            name,
            page,
            position,
            allowed=~np.logical_or.reduce(gaps) if gaps else None,
        )
