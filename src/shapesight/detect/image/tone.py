"""What every window needs to know of the whole picture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tone:
    """What the whole picture looks like, in planes scaled so that the strongest contrast is about 1.

    Attributes
    ----------
    background
        The median of each plane.
    lean
        From -1 if all that stands out is dark, to 1 if it is all bright.
    quantum
        The step between the picture's values: no noise is taken to be finer than this allows.
    offset, span
        The picture's own values that 0 and a step of 1 stand for.
    limits
        If a few values lie far beyond all the others, the search clips every plane to these.
    """

    background: tuple[float, ...]
    lean: float
    quantum: float
    offset: float
    span: float
    limits: tuple[float, float] | None = None
