"""``rois/<stem>.zip``, for ImageJ's ROI Manager."""

import zipfile
from typing import Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.types import Floats
from shapesight.io.exports.base import FilePerInput, exported_outlines

_MOVE, _LINE, _CLOSE = 0, 1, 4  # The steps of a Java path.


class Rois(FilePerInput):
    """A set for each input: a polygon for each object, or a composite shape if it has holes or pieces."""

    needs = "roifile", "imagej"

    def open(self, picture: Picture, stem: str) -> zipfile.ZipFile:
        return zipfile.ZipFile(self.path(f"rois/{stem}.zip"), "w", zipfile.ZIP_DEFLATED)

    def add(self, objects: Objects) -> None:
        outlines, page = exported_outlines(objects), self.picture.page
        for index, number in enumerate(objects["id"].tolist()):
            name = f"{page + 1:04}-{number:04}"
            self.file.writestr(f"{name}.roi", _roi(outlines[index], name, page).tobytes())


def _roi(rings: list[Floats], name: str, page: int) -> Any:
    from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

    roi = ImagejRoi.frompoints(np.concatenate(rings), name=name, position=page)
    roi.roitype = ROI_TYPE.POLYGON
    if len(rings) > 1:
        steps = [np.column_stack([[_MOVE] + [_LINE] * (len(ring) - 1), ring]) for ring in rings]
        roi.multi_coordinates = np.concatenate([np.append(each, _CLOSE) for each in steps]).astype(np.float32)
        roi.roitype, roi.shape_roi_size = ROI_TYPE.RECT, len(roi.multi_coordinates)
        roi.options &= ~ROI_OPTIONS.SUB_PIXEL_RESOLUTION
        roi.n_coordinates, roi.integer_coordinates, roi.subpixel_coordinates = 0, None, None
    return roi
