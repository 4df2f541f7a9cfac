"""Finding the ribbons of one picture."""

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.detect.image.usable import usable_area
from shapesight.detect.masks.given import mask_runs, outline_runs
from shapesight.geometry.table import locate
from shapesight.ribbons.kind import RibbonKind
from shapesight.ribbons.network import Ribbons, set_runs, trace_network
from shapesight.ribbons.untaught import SIGNS, untaught_mask

MOST_PIXELS = 300_000_000
UNNAMED = "ribbon"


def check_size(picture: Picture) -> None:
    """Refuse a picture whose mask and network would not fit in memory."""
    if picture.width * picture.height > MOST_PIXELS:
        raise InputError(
            f"{picture.name or 'the picture'}: {picture.width:,} x {picture.height:,} pixels is more than "
            f"the {MOST_PIXELS // 10**6} megapixels that ribbons are traced in; cut it into parts"
        )


def check_polarity(polarity: str, taught: bool) -> None:
    if polarity not in SIGNS:
        raise UsageError(f"polarity must be one of {', '.join(SIGNS)}; got {polarity!r}")
    if taught and polarity != "auto":
        raise UsageError("a model knows how its ribbons look, so give either a model or a polarity")


def find_ribbons(picture: Picture, kind: RibbonKind | None = None, polarity: str = "auto") -> Ribbons:
    """The ribbons of a taught ``kind``, or else all. With no kind, a two-valued picture is their mask."""
    check_polarity(polarity, kind is not None)
    check_size(picture)
    if kind is not None:
        return trace_network(kind.mask(usable_area(picture)), picture, kind.name)
    if (given := mask_runs(picture, polarity)) is None:
        return trace_network(untaught_mask(usable_area(picture), polarity), picture, UNNAMED)
    return trace_network(set_runs(np.zeros((picture.height, picture.width), bool), given), picture, UNNAMED)


def ribbon_objects(picture: Picture, kind: RibbonKind) -> Objects:
    """Each connected piece of a kind of ribbon as a named object: a part for complexes."""
    pieces = outline_runs(find_ribbons(picture, kind).pieces)
    return pieces.with_columns(locate(pieces) | {"name": np.full(len(pieces), kind.name, object)})
