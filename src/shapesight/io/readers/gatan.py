"""Gatan's DM3 and DM4 files: a tree of tags, some of which hold pictures.

The maintained readers of both versions are under the GPL, so the tree is parsed here.
"""

import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.guards import reading
from shapesight.io.readers.lengths import pixel_size, stated_length, stated_seconds
from shapesight.io.readers.stacks import Stack, read_stacks

_GROUP, _DATA = 20, 21
_STRUCT, _STRING, _ARRAY = 15, 18, 20
_NUMBERS = dict(enumerate(["i2", "i4", "u2", "u4", "f4", "f8", "u1", "i1", "u1", "i8", "u8"], start=2))
_PIXELS = {
    1: "i2",
    2: "f4",
    3: "c8",
    6: "u1",
    7: "i4",
    9: "i1",
    10: "u2",
    11: "u4",
    12: "f8",
    13: "c16",
    14: "u1",
}
_COLOUR_PIXELS = 8, 23  # Blue, green, red and a spare byte.


def read_dm(name: str) -> Iterator[Picture]:
    with reading(name, "damaged or incomplete Gatan file"):
        data = np.memmap(name, mode="r")
        tags = Tags(data)
        root = tags.group()
        previews = {each["ImageIndex"] for each in root.get("Thumbnails", {}).values()}
        images = [
            each["ImageData"] for at, each in enumerate(root["ImageList"].values()) if at not in previews
        ]
        stacks = [_stack(image, tags.order) for image in images if len(image["Dimensions"]) > 1]
        if not stacks:
            raise InputError(f"{name}: holds no picture")
        yield from read_stacks(name, stacks, len(data))


class Tags:
    """Reads the tree. Its structure is big-endian, and its values are in the file's own byte ``order``."""

    def __init__(self, data: Array) -> None:
        self._data, self._at = data, 0
        self._long = "Q" if self._unpack("I") == 4 else "I"
        self._unpack(self._long)
        self.order = "<" if self._unpack("I") else ">"

    def group(self) -> dict[str | int, Any]:
        """Tags by name, or by their place if they have none. An array is a view of the file."""
        self._take(2)
        tags: dict[str | int, Any] = {}
        for place in range(self._unpack(self._long)):
            kind, name = self._unpack("B"), self._take(self._unpack("H")).tobytes().decode("latin-1")
            if kind not in (_GROUP, _DATA):
                raise ValueError(f"a tag of unknown kind {kind}")
            if self._long == "Q":
                self._unpack("Q")
            tags[name or place] = self.group() if kind == _GROUP else self._value()
        return tags

    def _value(self) -> Any:
        if self._take(4).tobytes() != b"%%%%":
            raise ValueError("a tag lacks its marker")
        size = struct.calcsize(f">{self._long}")
        kind, *rest = self._take(size * self._unpack(self._long)).view(f">u{size}").tolist()
        if kind == _STRING:
            return self._take(rest[0])
        if kind == _ARRAY:
            return self._items(rest[:-1], rest[-1])
        item = self._items([kind, *rest], 1)
        return item if kind == _STRUCT else item.item()

    def _items(self, layout: list[int], count: int) -> Array:
        """Numbers in their own type, and structures as bytes."""
        if layout[0] == _STRUCT:
            return self._take(count * sum(np.dtype(_NUMBERS[field]).itemsize for field in layout[4::2]))
        dtype = np.dtype(self.order + _NUMBERS[layout[0]])
        return self._take(count * dtype.itemsize).view(dtype)

    def _unpack(self, code: str) -> int:
        return struct.unpack(f">{code}", self._take(struct.calcsize(f">{code}")).data)[0]

    def _take(self, count: int) -> Array:
        start, self._at = self._at, self._at + count
        if self._at > len(self._data):
            raise EOFError("it ends before its tags do")
        return np.asarray(self._data[start : self._at])


def _stack(image: Any, order: str) -> Stack:
    shape = tuple(image["Dimensions"].values())[::-1]
    raw, colour = image["Data"].view(np.uint8), image["DataType"] in _COLOUR_PIXELS
    if colour:
        pixels = raw.reshape(*shape, 4)[..., 2::-1]
    elif image["DataType"] in _PIXELS:
        pixels = raw.view(order + _PIXELS[image["DataType"]]).reshape(shape)
    else:
        raise ValueError(f"pixels of type {image['DataType']} are not supported")
    axes = image.get("Calibrations", {}).get("Dimension", {}).values()
    steps = [(axis["Scale"], "".join(map(chr, axis["Units"]))) for axis in axes] + [(None, "")] * 3
    time_step, depth_step = stated_seconds(*steps[2]), stated_length(*steps[2])
    outer = "T" if time_step else "Z" if depth_step else "Q"
    return Stack(
        partial(_plane, pixels),
        outer if len(shape) == 3 else "Q" * (len(shape) - 2),
        shape[:-2],
        colour=colour,
        pixel_size=pixel_size(stated_length(*steps[0]), stated_length(*steps[1]), "Gatan"),
        time_step=time_step,
        depth_step=depth_step,
    )


def _plane(pixels: Array, index: tuple[int, ...]) -> Array:
    return np.abs(pixels[index]) if pixels.dtype.kind == "c" else pixels[index]
