"""What a file says about a picture: the size of its pixels, and its place in a stack."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PixelSize:
    """The size of a pixel, as the instrument or the user recorded it in the file.

    Attributes
    ----------
    unit
        A real unit of ``core.units``, such as ``"um"``.
    source
        The kind of metadata that states it, such as ``"OME"`` or ``"DICOM"``.
    """

    width: float
    height: float
    unit: str
    source: str


@dataclass(frozen=True)
class Position:
    """A page's place in a stack or a video. What the file does not say is None.

    Attributes
    ----------
    series
        Counts the separate stacks of a file from 0, such as stage positions or wells.
    time_index, depth_index
        From 0, if the stack has more than one step along that axis.
    time
        Seconds since the stack's first frame.
    depth
        The distance from the stack's first plane, in the unit of the picture's ``PixelSize``.
    """

    series: int = 0
    time_index: int | None = None
    depth_index: int | None = None
    time: float | None = None
    depth: float | None = None
