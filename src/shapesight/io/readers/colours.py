"""From pixels as they are stored to pixels as a viewer shows them."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.types import Array, Ints

_BLOCK = 64  # Rows and columns that are turned together, so that both sides stay in the cache.


def upright(pixels: Array, orientation: object) -> Array:
    """Apply an EXIF or TIFF orientation, 1 to 8. Any other value changes nothing, as in a viewer."""
    if orientation not in range(2, 9):
        return pixels
    view = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    view = view[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    if view.dtype != np.uint8 or view.shape[2:] != (3,):
        return np.ascontiguousarray(view)
    turned = np.empty(view.shape, np.uint8)
    _copy_photo(view, turned)
    return turned


def shortest_palette(palette: Array) -> Array:
    """An (n, 3) or (n, 4) palette without the channels that say nothing: equal colours, full opacity."""
    is_grey = (palette[:, :3] == palette[:, :1]).all()
    channels = [0] if is_grey else [0, 1, 2]
    if palette.shape[1] == 4 and palette[:, 3].min() < 255:
        channels.append(3)
    return palette[:, channels]


def cmyk_to_rgb(inks: Array) -> Array:
    """Plain conversion without a colour profile. Channels after the fourth are kept."""
    full = np.iinfo(inks.dtype).max
    rgb = (full - inks[..., :3]) * ((full - inks[..., 3:4]) / np.float32(full))
    return np.concatenate([np.rint(rgb).astype(inks.dtype), inks[..., 4:]], axis=2)


@kernel
def _copy_photo(source: Ints, target: Ints) -> None:
    height, width, _ = target.shape
    for top in range(0, height, _BLOCK):
        for left in range(0, width, _BLOCK):
            for y in range(top, min(top + _BLOCK, height)):
                for x in range(left, min(left + _BLOCK, width)):
                    for channel in range(3):
                        target[np.uint64(y), np.uint64(x), channel] = source[
                            np.uint64(y), np.uint64(x), channel
                        ]
