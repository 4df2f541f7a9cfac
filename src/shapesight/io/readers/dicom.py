"""DICOM files, through the ``pydicom`` package. Nothing but the pixels and their geometry is taken."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.metadata import PixelSize
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.guards import check_pixels, import_extra, reading
from shapesight.io.readers.lengths import pixel_size, stated_length, stated_seconds
from shapesight.io.readers.stacks import Stack, read_stacks

_CENTIMETRES = 3  # The code of that unit in an ultrasound region.


def read_dicom(name: str) -> Iterator[Picture]:
    pydicom = import_extra("pydicom", "microscopy", f"{name}: reading DICOM")
    stored = Path(name).stat().st_size
    with reading(name, "cannot be read as DICOM"):
        file = pydicom.dcmread(name)
        if "Rows" not in file:
            raise InputError(f"{name}: this DICOM file holds no picture")
        with reading(name):
            check_pixels(file.Rows * file.Columns * file.SamplesPerPixel * file.BitsAllocated // 8, stored)
        measures = _group(file, "PixelMeasuresSequence", 0)
        time_step = stated_seconds(file.get("FrameTime"), "ms")
        depth_step = stated_length(measures.get("SpacingBetweenSlices"), "mm")
        stack = Stack(
            partial(_frame, file),
            "T" if time_step or "FrameTimeVector" in file else "Z" if depth_step else "Q",
            (int(file.get("NumberOfFrames") or 1),),
            colour=not file.PhotometricInterpretation.startswith("MONOCHROME"),
            pixel_size=_pixel_size(file, measures),
            time_step=time_step,
            depth_step=depth_step,
        )
        yield from read_stacks(name, [stack], stored)


def _group(file: Any, key: str, frame: int) -> Any:
    """Where a frame's fields of one kind are: enhanced files keep them in groups, others at the top."""
    for groups, index in ("PerFrameFunctionalGroupsSequence", frame), ("SharedFunctionalGroupsSequence", 0):
        if file.get(groups) and file.get(groups)[index].get(key):
            return file.get(groups)[index].get(key)[0]
    return file


def _pixel_size(file: Any, measures: Any) -> PixelSize | None:
    """``ImagerPixelSpacing`` is not used: it holds at the detector, where things look too large."""
    if measures.get("PixelSpacing"):
        down, across = measures.PixelSpacing
        return pixel_size(stated_length(across, "mm"), stated_length(down, "mm"), "DICOM")
    sides = {
        (region.PhysicalDeltaX * 10, region.PhysicalDeltaY * 10)
        for region in file.get("SequenceOfUltrasoundRegions", ())
        if region.PhysicalUnitsXDirection == region.PhysicalUnitsYDirection == _CENTIMETRES
    }
    if len(sides) != 1:
        return None
    across, down = sides.pop()
    return pixel_size(stated_length(across, "mm"), stated_length(down, "mm"), "DICOM")


def _frame(file: Any, index: tuple[int]) -> Array:
    """One frame in the modality's own unit, such as Hounsfield's, and masked where it is padding."""
    from pydicom.pixels import apply_color_lut, apply_modality_lut, pixel_array

    stored = pixel_array(file, index=index[0])
    if file.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(stored, file)[..., :3]
    if stored.ndim == 3:
        return stored
    shown = stored
    if file.PhotometricInterpretation == "MONOCHROME1":  # The least value is white.
        shown = ~stored if stored.dtype.kind == "i" else 2**file.BitsStored - 1 - stored
    shown = apply_modality_lut(shown, _group(file, "PixelValueTransformationSequence", index[0]))
    shown = shown.astype(np.float32) if shown.dtype.kind == "f" else shown
    if (padding := file.get("PixelPaddingValue")) is None:
        return shown
    low, high = sorted([padding, file.get("PixelPaddingRangeLimit", padding)])
    return np.ma.masked_array(shown, (stored >= low) & (stored <= high))
