"""What stands between a file and the program: limits of size, and failures put in the user's words."""

import importlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from shapesight.core.errors import InputError, ShapesightError

PathLike = str | os.PathLike[str]

MAX_PIXELS = 10**11
MAX_PAGES = 100_000
MAX_CHANNELS = 1024
MAX_BYTES_AT_ONCE = 4 * 10**9
"""The most that is unpacked in one piece: a PNG or JPEG, a strip of a TIFF, an archive."""

WINDOWED_BYTES = 64 << 20
"""A TIFF page larger than this stays in its file, and is read a window at a time."""

# Up to here a file is believed, however well it is packed. A mask with a few objects packs to almost nothing.
_TRUSTED_BYTES, _TRUSTED_PIXEL_BYTES = 128 * 10**6, 10**9


def check_unpacked(size: int, stored: int, *, at_once: bool = True) -> None:
    """Refuse ``size`` bytes packed into ``stored`` if they are too many, or too many to be true."""
    # Deflate packs nothing but a blank 1000 to 1. Tiles get more rope, since they cost only time.
    ratio = 1000 if at_once else 10_000
    if size > max(_TRUSTED_BYTES, stored * ratio):
        raise ValueError(
            f"claims {size / 1e6:,.0f} MB but holds only {stored:,} bytes; the limit is {ratio:,} to 1"
        )
    if at_once:
        check_at_once(size)


def check_pixels(size: int, stored: int, *, at_once: bool = True) -> None:
    """Like ``check_unpacked``, for pixels in a format that can pack a nearly blank picture very well."""
    if size > _TRUSTED_PIXEL_BYTES:
        check_unpacked(size, stored, at_once=at_once)


def check_at_once(size: int) -> None:
    if size > MAX_BYTES_AT_ONCE:
        raise ValueError(
            f"needs {size / 1e9:.1f} GB in one piece, and the limit is {MAX_BYTES_AT_ONCE / 1e9:g} GB"
            " (a picture can be larger as a tiled TIFF)"
        )


def check_extent(shape: tuple[int, ...], pages: int = 1) -> None:
    """Refuse a picture of shape (height, width[, channels]) that is past the stated limits."""
    for count, limit, what in (
        (math.prod(shape[:2]), MAX_PIXELS, "pixels"),
        (max(shape[:2], default=0), 2**31 - 1, "pixels along one side"),
        (math.prod(shape[2:]), MAX_CHANNELS, "channels"),
        (pages, MAX_PAGES, "pages"),
    ):
        if count > limit:
            raise ValueError(f"has {count:,} {what}, and the limit is {limit:,}")


@contextmanager
def reading(path: PathLike, problem: str = "") -> Iterator[None]:
    """Turn a failure inside the block into an InputError that names the file, then ``problem``.

    Decoders raise every kind of exception on a damaged file, so all are caught.
    """
    try:
        yield
    except ShapesightError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: {error.strerror.lower()}") from error
        cause = str(error) or type(error).__name__
        raise InputError(f"{path}: {problem} ({cause})" if problem else f"{path}: {cause}") from error


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it. ``purpose`` starts the message."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{purpose} needs the {extra} extra: pip install 'shapesight[{extra}]'") from error
