"""Label images with the photos that they were made from, which give intensities and the scale."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import chain, repeat
from pathlib import Path

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.io.guards import PathLike


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelsWithPhoto(Picture):
    photo: Picture


def with_photo(labels: Picture, photo: Picture) -> LabelsWithPhoto:
    """The label image, with the photo's calibration if that has one."""
    if labels.box != photo.box:
        raise InputError(
            f"{labels.name or 'the label image'}: is {labels.width} x {labels.height} pixels, but "
            f"{photo.name or 'its photo'} is {photo.width} x {photo.height}"
        )
    own = {each.name: getattr(labels, each.name) for each in fields(Picture)}
    own.update(pixel_size=photo.pixel_size or labels.pixel_size, georef=photo.georef or labels.georef)
    return LabelsWithPhoto(**own, photo=photo)


def read_with_photos(
    read: Callable[..., Iterator[Picture]], photos: Mapping[Path, Path], path: PathLike
) -> Iterator[Picture]:
    """The pages of a label image, each with that of its photo. ``photos`` go by absolute paths."""
    source = photos[Path(path).absolute()]
    for labels, photo in zip(read(path), chain(read(source, labels=False), repeat(None)), strict=False):
        if photo is None:
            raise InputError(f"{path}: has more pages than its photo {source}")
        yield with_photo(labels, photo)
