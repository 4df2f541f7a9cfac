"""Finding the objects of one picture."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture, grey
from shapesight.core.pool import Mapper, imap
from shapesight.core.runs import areas, boxes, connect, row_runs
from shapesight.core.types import Floats
from shapesight.find.given import label_runs, mask_runs, outline_runs
from shapesight.find.settings import FindSettings
from shapesight.measure.table import locate

Judge = Callable[[Outlines], Floats]


def find_blocks(
    picture: Picture,
    settings: FindSettings,
    *,
    scorer: Any = None,
    judge: Judge | None = None,
    finish: Callable[[Objects], Any] | None = None,
    mapper: Mapper = imap,
    tile: int = 4096,
) -> Iterator[Any]:
    """Yield the picture's objects in blocks, by one threshold between ground and figure."""
    runs = label_runs(picture)[0] if settings.labels else mask_runs(picture, settings.polarity)
    subpixel = runs is None
    if runs is None:
        from shapesight.filters.smoothing import smooth

        image = smooth(np.nan_to_num(grey(picture.window(picture.box)[0])), 1.0)
        level = image.mean()
        for _ in range(8):
            level = (image[image > level].mean() + image[image <= level].mean()) / 2
        mask = image > level
        runs = connect(row_runs(mask if mask.mean() < 0.5 else ~mask)[0])
        runs = runs.take(np.flatnonzero(areas(runs) > 12))
    objects = replace(outline_runs(runs), picture=picture, subpixel=subpixel)
    count = len(objects)
    columns = {"image": np.full(count, picture.name, object), "page": np.full(count, picture.page)}
    columns.update(id=np.arange(1, count + 1), **locate(objects), score=np.ones(count))
    objects = objects.with_columns(columns).with_flag("border", (boxes(runs) == picture.box).any(axis=1))
    yield finish(objects) if finish else objects


def find_objects(picture: Picture, settings: FindSettings, **options: Any) -> Objects:
    """All the blocks of ``find_blocks``, joined."""
    return Objects.concat(list(find_blocks(picture, settings, **options)))
