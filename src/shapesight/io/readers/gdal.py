"""What GDAL stores about a raster, in a TIFF tag or in a file beside it: missing pixels and bands' names."""

import html
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from shapesight.io.guards import reading

Nodata = float | tuple[float, ...] | None


@dataclass(frozen=True)
class Bands:
    """``nodata`` holds one value for all bands, or one for each. ``names`` are by band, from 0."""

    nodata: tuple[float, ...]
    names: dict[int, str]

    @classmethod
    def read(cls, path: Path, nodata: str | None = None, metadata: str | None = None) -> "Bands":
        """From a TIFF's two tags, if any. As in GDAL, an ``.aux.xml`` file overrides them."""
        names: dict[int, str] = {}
        items = []
        with suppress(ElementTree.ParseError):  # GDAL, too, reads the pixels in spite of it.
            items = list(ElementTree.fromstring(metadata).iter("Item")) if metadata else []
        for role in "colorinterp", "description":
            names |= {
                int(item.get("sample", 0)): html.unescape(item.text or "")  # GDAL escapes it twice.
                for item in items
                if item.get("role") == role and item.text not in ("Undefined", "Gray")
            }
        nodata = next((item.text for item in items if item.get("name") == "NODATA_VALUES"), nodata)
        if (beside := sidecar(path, ".aux.xml")) is not None:
            with reading(beside, "not valid XML"):
                root = ElementTree.parse(beside).getroot()
            nodata = (
                root.findtext("Metadata/MDI[@key='NODATA_VALUES']")
                or root.findtext("PAMRasterBand/NoDataValue")
                or nodata
            )
        return cls(tuple(float(word.replace(",", ".")) for word in (nodata or "").split()), names)

    def missing(self, dtype: np.dtype[Any], bands: int) -> Nodata:
        """The value of a missing pixel, rounded as the samples are; None if no pixel can equal it."""
        values = self.nodata
        if dtype.kind in "fc":
            with np.errstate(over="ignore"):
                values = tuple(np.array(values).astype(dtype).real.tolist())
        else:
            limits = np.iinfo(np.uint8 if dtype.kind == "b" else dtype)
            fit = all(value.is_integer() and limits.min <= value <= limits.max for value in values)
            values = tuple(map(int, values)) if fit else ()
        return values[0] if len(values) == 1 else values if len(values) == bands else None


def sidecar(path: Path, suffix: str) -> Path | None:
    """The file whose name is this one's with ``suffix`` added, if there is one."""
    names = Path(f"{path}{suffix}"), Path(f"{path}{suffix.upper()}")
    return next(filter(os.path.isfile, names), None)
