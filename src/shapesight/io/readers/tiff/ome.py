"""OME-TIFF, whose XML says which page of which file holds each plane.

tifffile would open every file of a set for each of its files, wherever the XML points. Here only the other
channels of a file's own pictures are fetched, and only from its own folder.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import tifffile

from shapesight.core.types import Ints
from shapesight.core.units import Length
from shapesight.io.guards import check_extent, reading
from shapesight.io.readers.lengths import pixel_size, stated_length, stated_seconds, unless_printed
from shapesight.io.readers.stacks import Stack, pages_of
from shapesight.io.readers.tiff.planes import Plane
from shapesight.io.readers.tiff.samples import is_colour


@dataclass(frozen=True, eq=False)
class _Planes:
    """The file and page of each plane of one image, by the plane's number."""

    own: Path
    places: dict[int, tuple[Path, int]]
    open_file: Callable[[Path], Any]

    def files(self, numbers: Ints) -> list[Path | None]:
        """The file that holds each channel of a picture; nothing if none of them is this file."""
        paths = [self.places.get(number, (None,))[0] for number in numbers.tolist()]
        return [path if path and path.is_file() else None for path in paths] if self.own in paths else []

    def __call__(self, numbers: Ints) -> list[Plane | None]:
        return [
            None if path is None else self._plane(path, self.places[number][1])
            for number, path in zip(numbers.tolist(), self.files(numbers), strict=False)
        ]

    def _plane(self, path: Path, index: int) -> Plane | None:
        """A recording that was stopped early lacks planes that its XML announces."""
        with reading(path):
            pages = self.open_file(path).pages
            return Plane.of(pages[index].aspage()) if index < len(pages) else None


def ome_stacks(file: Any, opened: ExitStack) -> list[Stack]:
    """The images that have planes in this file; none if it has no usable OME XML."""
    own = Path(file.filehandle.path)
    try:
        root = ElementTree.fromstring(file.ome_metadata or "")
        uuid = root.get("UUID")
        if (pointer := root.find("{*}BinaryOnly")) is not None:
            root = _read_master(own.with_name(Path(pointer.get("MetadataFile", "")).name))
    except (ElementTree.ParseError, OSError, ValueError):
        return []

    @cache
    def open_file(path: Path) -> Any:
        return file if path == own else opened.enter_context(tifffile.TiffFile(path, is_ome=False))

    # A file that stands alone may have been renamed since it was written.
    is_alone = len({each.get("FileName") for each in root.iterfind(".//{*}TiffData/{*}UUID")}) < 2

    def locate(entry: Element) -> Path:
        link = entry.find("{*}UUID")
        if link is None or is_alone or (uuid and link.text == uuid):
            return own
        return own.parent / link.get("FileName", "").replace("\\", "/").rpartition("/")[2]

    stacks = (_stack(pixels, own, locate, open_file) for pixels in root.iterfind("{*}Image/{*}Pixels"))
    found = [stack for stack in stacks if stack is not None]
    if root.get("Creator", "").startswith("tifffile"):  # It makes an image of each frame that is appended.
        return found
    return [replace(stack, axes=f"R{stack.axes}", shape=(1, *stack.shape)) for stack in found]


def channel_files(path: Path) -> Iterator[list[Path]]:
    """For each picture of an OME-TIFF, the files that hold its channels, in order."""
    with ExitStack() as opened:
        file = opened.enter_context(tifffile.TiffFile(path, _multifile=False))
        for stack, numbers, _ in pages_of(str(path), ome_stacks(file, opened)):
            if files := [each for each in stack.source.files(numbers) if each]:
                yield files


def _read_master(path: Path) -> Element:
    """The XML of a set that keeps it in one TIFF or in a file of its own."""
    if not path.is_file():
        raise FileNotFoundError(path)
    is_xml = path.suffix.lower() in (".ome", ".xml")
    return ElementTree.fromstring(path.read_bytes() if is_xml else tifffile.tiffcomment(path))


def _stack(
    pixels: Element, own: Path, locate: Callable[[Element], Path], open_file: Callable[[Path], Any]
) -> Stack | None:
    entries = pixels.findall("{*}TiffData")
    first = next((entry for entry in entries if locate(entry) == own), None)
    pages = open_file(own).pages
    if first is None or int(first.get("IFD", 0)) >= len(pages):
        return None
    page = pages[int(first.get("IFD", 0))].aspage()
    axes = pixels.get("DimensionOrder", "XYCZT")[:1:-1]
    sizes = {axis: int(pixels.get(f"Size{axis}", 1)) for axis in axes}
    sizes["C"] = max(1, sizes["C"] // page.samplesperpixel)
    shape = tuple(sizes.values())
    with reading(own.name):
        check_extent((1, 1, sizes["C"]), sizes["T"] * sizes["Z"])
    places = {}
    for entry in entries:
        start = int(np.ravel_multi_index([int(entry.get(f"First{axis}", 0)) for axis in axes], shape))
        whole = 1 if "IFD" in entry.attrib else len(pages)
        count = min(
            int(entry.get("PlaneCount", entry.get("NumPlanes", 0))) or whole, math.prod(shape) - start
        )
        path, index = locate(entry), int(entry.get("IFD", 0))
        places.update({start + step: (path, index + step) for step in range(count)})
    names = [each.get("Name") or each.get("Fluor") or "" for each in pixels.iterfind("{*}Channel")]
    return Stack(
        _Planes(own, places, open_file),
        axes,
        shape,
        names=names,
        colour=is_colour(page) and page.samplesperpixel > 1 and sum(map(bool, names)) < 2,
        pixel_size=unless_printed(pixel_size(_side(pixels, "X"), _side(pixels, "Y"), "OME")),
        times=_times(pixels),
        time_step=stated_seconds(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s")),
        depth_step=_side(pixels, "Z"),
    )


def _side(pixels: Element, axis: str) -> Length | None:
    return stated_length(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "um"))


def _times(pixels: Element) -> list[float]:
    """When the first plane of each time was taken."""
    times: dict[int, float] = {}
    for plane in pixels.iterfind("{*}Plane"):
        if (seconds := stated_seconds(plane.get("DeltaT"), plane.get("DeltaTUnit", "s"))) is not None:
            index = int(plane.get("TheT", 0))
            times[index] = min(seconds, times.get(index, seconds))
    return [times[index] for index in sorted(times)]
