"""Leica's LIF files, through the ``liffile`` package."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.core.units import Length
from shapesight.io.guards import import_extra, reading
from shapesight.io.readers.lengths import pixel_size, stated_length, stated_seconds
from shapesight.io.readers.stacks import Stack, read_stacks

_WAVELENGTHS = "\N{GREEK SMALL LETTER LAMDA}", "\N{GREEK CAPITAL LETTER LAMDA}"  # Emitted, and exciting.
_AXES = {"T": "T", "Z": "Z", "M": "M"} | dict.fromkeys(["C", "C0", "C1", *_WAVELENGTHS], "C")
_DIMENSION_IDS = {"X": 1, "Y": 2, "Z": 3, "T": 4}
_DESCRIPTION = "Data/Image/ImageDescription"


def read_lif(name: str) -> Iterator[Picture]:
    liffile = import_extra("liffile", "microscopy", f"{name}: reading LIF")
    with reading(name, "damaged or incomplete LIF file"), liffile.LifFile(name) as file:
        images = [each for each in file.images if not each.is_flim and {"X", "Y"} <= set(each.sizes)]
        if not images:
            raise InputError(f"{name}: holds no picture with an x and a y axis")
        yield from read_stacks(name, map(_stack, images), Path(name).stat().st_size)


def _stack(image: Any) -> Stack:
    sizes = {axis: size for axis, size in image.sizes.items() if axis not in ("X", "Y", "S")}
    return Stack(
        partial(_plane, image, list(sizes)),
        # Each image of a file is a field of view of its own.
        "R" + "".join(_AXES.get(axis, "Q") for axis in sizes),
        (1, *sizes.values()),
        names=_names(image, [axis for axis in sizes if _AXES.get(axis) == "C"]),
        colour="S" in image.sizes,
        pixel_size=pixel_size(_side(image, "X"), _side(image, "Y"), "LIF"),
        time_step=stated_seconds(*_step(image, "T")),
        depth_step=_side(image, "Z"),
    )


def _plane(image: Any, axes: list[str], index: tuple[int, ...]) -> Array:
    chosen = dict(zip(axes, index[1:], strict=True))
    if [axis for axis in image.dims if axis != "S"][-2:] == ["Y", "X"]:
        return image.frame(**chosen)
    return image.asarray(out="memmap")[tuple(chosen.get(axis, slice(None)) for axis in image.dims)]


def _side(image: Any, axis: str) -> Length | None:
    return stated_length(*_step(image, axis))


def _step(image: Any, axis: str) -> tuple[float | None, str]:
    """The distance between two samples along an axis, whose stated length is from the first to the last."""
    found = image.xml_element.find(f"{_DESCRIPTION}/Dimensions/*[@DimID='{_DIMENSION_IDS[axis]}']")
    if found is None or image.sizes.get(axis, 1) < 2:
        return None, ""
    return float(found.get("Length", 0)) / (image.sizes[axis] - 1), found.get("Unit", "")


def _names(image: Any, axes: list[str]) -> list[str]:
    if len(axes) == 1 and axes[0] in _WAVELENGTHS:
        return [f"{metres * 1e9:.4g}nm" for metres in image.coords.get(axes[0], ())]
    channels = image.xml_element.findall(f"{_DESCRIPTION}/Channels/ChannelDescription")
    channels.sort(key=lambda channel: int(channel.get("BytesInc", 0)))
    dyes = [channel.findtext("ChannelProperty[Key='DyeName']/Value") or "" for channel in channels]
    return [dye.removeprefix("Leica/") for dye in dyes] if axes in ([], ["C"]) else []
