"""``labels/<stem>.tif``."""

from typing import Any

import imagecodecs
import numpy as np
import tifffile

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.runs import paint
from shapesight.core.types import Ints
from shapesight.io.exports.base import FilePerInput

_STRIP_PIXELS = 1 << 20
_GEO_TAGS = 33550, 33922, 34264, 34735, 34736, 34737


class Labels(FilePerInput):
    """A uint32 label image for each input, a page for each of its pages. A pixel holds its object's id.

    It is stored in strips, as ImageJ cannot open tiles. A GeoTIFF's labels keep its georeference.
    """

    def open(self, picture: Picture, stem: str) -> Any:
        huge = picture.width * picture.height > 10**9
        return tifffile.TiffWriter(self.path(f"labels/{stem}.tif"), bigtiff=huge)

    def start(self, picture: Picture, stem: str) -> None:
        super().start(picture, stem)
        self._blocks: list[tuple[Ragged, Ints, Ints, Ints]] = []

    def add(self, objects: Objects) -> None:
        rows, offsets = objects.runs.values[:, 0], objects.runs.offsets
        self._blocks.append((objects.runs, objects["id"], rows[offsets[:-1]], rows[offsets[1:] - 1]))

    def end(self) -> None:
        height, width = self.picture.height, self.picture.width
        rows = max(1, min(_STRIP_PIXELS // width, height))

        def strip(top: int) -> bytes:
            bottom = min(top + rows, height)
            runs = [Ragged(np.empty((0, 3), np.int32), np.zeros(1, np.int64))]
            ids: list[Ints] = [np.empty(0, np.int64)]
            for block, numbers, first, last in self._blocks:
                if len(near := np.flatnonzero((first < bottom) & (last >= top))):
                    runs.append(block.take(near))
                    ids.append(numbers[near])
            labels = paint(Ragged.concat(runs), (0, top, width, bottom), np.concatenate(ids))
            return bytes(imagecodecs.deflate_encode(labels, level=3))

        self.file.write(
            imap(strip, range(0, height, rows)),
            shape=(height, width),
            dtype=np.uint32,
            rowsperstrip=rows,
            compression="zlib",
            photometric="minisblack",
            metadata=None,
            extratags=self._georeference(),
        )

    def _georeference(self) -> list[Any]:
        if self.picture.georef is None:
            return []
        with tifffile.TiffFile(self.picture.georef.path) as source:
            tags = [tag for tag in source.pages.first.tags if tag.code in _GEO_TAGS]
            return [(tag.code, tag.dtype, tag.count, tag.value, False) for tag in tags]
