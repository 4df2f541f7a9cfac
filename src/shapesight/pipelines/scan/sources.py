"""What the library takes as the pictures of a scan: files, arrays, or lists of either."""

import os
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from shapesight.core.errors import UsageError
from shapesight.core.picture import Picture
from shapesight.io.guards import PathLike
from shapesight.io.pictures import as_picture
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.photos import with_photo
from shapesight.pipelines.settings import ScanSettings


def is_files(source: Any) -> bool:
    listed = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in listed)


def is_several(source: Any) -> bool:
    """Whether the source is a list of pictures, and not one picture as a list of its rows."""
    return isinstance(source, list | tuple) and all(
        isinstance(item, str | os.PathLike | Picture)
        or hasattr(item, "getbands")
        or getattr(item, "ndim", 0) > 1
        for item in source
    )


def only_picture(source: PathLike | Any, job: Job) -> Picture | None:
    """The picture, if the source is one file of one page."""
    is_file = isinstance(source, str | os.PathLike) and not Path(source).is_dir()
    pages = list(islice(job.read(source), 2)) if is_file else []
    return pages[0] if len(pages) == 1 else None


def pictures_in_memory(source: Any, settings: ScanSettings) -> list[Picture]:
    """One picture or a list of them. Those of a list that have no name are numbered as pages, from 0."""
    if settings.project is not None or settings.groups is not None:
        raise UsageError("project and groups go with files, not with arrays")
    several = is_several(source)
    pictures = [as_picture(each, labels=settings.labels) for each in (source if several else [source])]
    if several:
        pictures = [each if each.name else replace(each, page=page) for page, each in enumerate(pictures)]
        if len({(each.name, each.page) for each in pictures}) < len(pictures):
            raise UsageError("two of the pictures have the same name and page")
    if settings.photos is None:
        return pictures
    photos: Any = settings.photos if several else [settings.photos]
    if not is_several(photos) or len(photos) != len(pictures):
        raise UsageError(f"{len(pictures)} label images need a list of as many photos")
    return list(map(with_photo, pictures, map(as_picture, photos)))
