"""``chips/<stem>/<id>.png``."""

import io

import imagecodecs
import numpy as np
import tifffile

from shapesight.core.objects import Objects
from shapesight.core.pool import imap
from shapesight.core.runs import boxes
from shapesight.core.types import Box
from shapesight.io.exports.base import Export

_MARGIN, _LEAST_MARGIN = 0.1, 4  # A share of the box's longer side, and pixels.


class Chips(Export):
    """The picture round each object, with its values unchanged: PNG where that holds them, else TIFF."""

    def add(self, objects: Objects) -> None:
        corners = boxes(objects.runs)
        margins = np.maximum(_MARGIN * (corners[:, 2:] - corners[:, :2]).max(axis=1), _LEAST_MARGIN)
        corners = corners + margins.astype(int)[:, None] * [-1, -1, 1, 1]
        chips = imap(self._encode, map(self.picture.clip, corners.tolist()))
        page = f"page{self.picture.page}-" if self.picture.page else ""
        for number, (suffix, data) in zip(objects["id"].tolist(), chips, strict=True):
            self.path(f"chips/{self.stem}/{page}{number}{suffix}").write_bytes(data)

    def _encode(self, box: Box) -> tuple[str, bytes]:
        values, channels = np.ascontiguousarray(self.picture.window(box)[0]), self.picture.channels
        values = values[..., 0] if channels == 1 else values
        if values.dtype in (np.uint8, np.uint16) and channels in (1, 3):
            return ".png", bytes(imagecodecs.png_encode(values, level=3))
        file = io.BytesIO()
        tifffile.imwrite(
            file, values, photometric="minisblack", planarconfig="contig" if channels > 1 else None
        )
        return ".tif", file.getvalue()
