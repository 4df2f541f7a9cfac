"""From the marks of any format to annotations that fit their pictures."""

from collections.abc import Mapping, Sequence

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.outlines import Outlines
from shapesight.io.annotations.base import AnnotatedPages, Annotations, Page, Size, Spellings
from shapesight.io.annotations.entries import Mark

_IGNORED_CLASSES = "ignore", "ignored", "dontcare"
_MOST_FLAWED = 1 / 3  # With more, the file is not what it seems: made for another size, say.


def checked(marks: Mapping[Page, list[Mark]], sizes: Mapping[Page, Size], *, strict: bool) -> AnnotatedPages:
    """Cut the marks to their pictures. A few that stand for no object are left out, unless ``strict``."""
    everything = [mark for each in marks.values() for mark in each]
    in_shares, has_outlines = _are_shares(everything), _are_outlines(everything)
    fitted = {
        page: [
            _fitted(_in_pixels(mark, sizes[page]) if in_shares else mark, page, sizes[page]) for mark in each
        ]
        for page, each in marks.items()
    }
    flaws = [f"{mark.where}: {mark.flaw}" for each in fitted.values() for mark in each if mark.flaw]
    if len(flaws) > (0 if strict else _MOST_FLAWED * len(everything)):
        raise InputError(flaws[0])
    named, spellings = any(mark.name for mark in everything if not _is_ignored(mark)), Spellings()
    pages = AnnotatedPages()
    for page, each in fitted.items():
        objects = [mark for mark in each if not mark.flaw and not _is_ignored(mark)]
        pages[page] = Annotations(
            np.array([mark.box for mark in objects], float).reshape(-1, 4),
            spellings.names([mark.name for mark in objects]) if named else None,
            np.array([mark.box for mark in each if not mark.flaw and _is_ignored(mark)], float).reshape(
                -1, 4
            ),
            outlines=_outlines(objects) if has_outlines else None,
        )
    if flaws:
        pages.remarks = (f"Left out {len(flaws):,} of {len(everything):,} annotations, such as {flaws[0]}.",)
    return pages


def _is_ignored(mark: Mark) -> bool:
    return mark.ignore or mark.name.casefold().strip("_*") in _IGNORED_CLASSES


def _are_shares(marks: Sequence[Mark]) -> bool:
    """Whether coordinates run from 0 to 1 across the picture. As pixels, all would lie in its corner."""
    return all(max(mark.box) < 1.5 for mark in marks) and any(
        value % 1 for mark in marks for value in mark.box
    )


def _are_outlines(marks: Sequence[Mark]) -> bool:
    """Some tools write every box, upright or turned, as a polygon too."""
    return any(
        mark.outline.area < 0.99 * mark.outline.oriented_envelope.area
        for mark in marks
        if mark.outline is not None
    )


def _in_pixels(mark: Mark, size: Size) -> Mark:
    if mark.outline is not None:
        import shapely

        mark = mark._replace(outline=shapely.transform(mark.outline, lambda xy: xy * size))
    return mark._replace(box=[round(value * side, 3) for value, side in zip(mark.box, size * 2, strict=True)])


def _fitted(mark: Mark, page: Page, size: Size) -> Mark:
    (x0, y0, x1, y1), (width, height) = mark.box, size
    if mark.flaw or (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
        return mark
    outside = f"lies outside {page[0]}, which is {width} x {height}"
    if mark.is_point:
        is_inside = 0 <= x0 <= width and 0 <= y0 <= height
        return mark if is_inside else mark._replace(flaw=f"the point ({x0:g}, {y0:g}) {outside}")
    shown = f"the box ({x0:g}, {y0:g}, {x1:g}, {y1:g})"
    if not (x0 < x1 and y0 < y1):
        return mark._replace(flaw=f"{shown} is empty: it needs x0 < x1 and y0 < y1")
    if x0 >= width or y0 >= height or min(x1, y1) <= 0:
        return mark._replace(flaw=f"{shown} {outside}")
    if mark.outline is not None:
        import shapely

        from shapesight.io.polygons import surfaces

        inside = surfaces(shapely.intersection(shapely.make_valid(mark.outline), shapely.box(0, 0, *size)))
        if not inside.is_empty:
            return mark._replace(box=inside.bounds, outline=inside)
    return mark._replace(box=(max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)), outline=None)


def _outlines(marks: Sequence[Mark]) -> Outlines | None:
    from shapesight.io.polygons import to_outlines

    if all(mark.outline is None for mark in marks):
        return None
    return Outlines.from_rings(
        [[] if mark.outline is None else to_outlines(mark.outline)[0] for mark in marks]
    )
