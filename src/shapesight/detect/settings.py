"""What a user can tell the finder."""

import math
from dataclasses import dataclass

from shapesight.core.errors import UsageError

POLARITIES = "auto", "bright", "dark"


@dataclass(frozen=True, kw_only=True)
class FindSettings:
    """The finder's settings. None is needed.

    Attributes
    ----------
    polarity : {"auto", "bright", "dark"}
        Whether objects are brighter or darker than their background.
    channel : int or str, optional
        Look at one channel alone: its number, from 1, or "red", "green", "blue" or "grey".
    threshold : float, optional
        Objects are the pixels beyond this value; nothing is scored.
    split : bool, optional
        Whether to cut touching objects apart. By default pictures are split and masks are not.
    min_size, max_size : float, optional
        Limits on the diameter of the disc with an object's area, in pixels.
    min_score : float, optional
        The least probability of an object; by default about a half.
    exclude_border : bool
        Drop the objects that the picture's edge cuts.
    labels : bool
        The picture is a label image: each value other than 0 is one object.
    """

    polarity: str = "auto"
    channel: int | str | None = None
    threshold: float | None = None
    split: bool | None = None
    min_size: float | None = None
    max_size: float | None = None
    exclude_border: bool = False
    labels: bool = False
    min_score: float | None = None

    def __post_init__(self) -> None:
        if self.polarity not in POLARITIES:
            raise UsageError(f"polarity must be one of {', '.join(POLARITIES)}, got {self.polarity!r}")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise UsageError(f"threshold must be a finite number, got {self.threshold}")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise UsageError(f"min score must lie between 0 and 1, got {self.min_score}")
        for name, size in ("min_size", self.min_size), ("max_size", self.max_size):
            if size is not None and not size >= 0:
                raise UsageError(f"{name} must not be negative, got {size}")
        if self.max_size is not None and (self.min_size or 0) > self.max_size:
            raise UsageError(f"min_size ({self.min_size:g} px) is above max_size ({self.max_size:g} px)")
