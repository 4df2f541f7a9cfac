"""Reading ``--truth``, in whichever format it comes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes
from shapesight.core.tracing import pixel_edges
from shapesight.core.types import Floats
from shapesight.io.annotations.base import UNREADABLE, AnnotatedPages, Annotations, Page, Size
from shapesight.io.annotations.checks import checked
from shapesight.io.annotations.entries import Entry, Mark, expecting
from shapesight.io.annotations.pairing import Catalogue
from shapesight.io.annotations.sources import LABELS, TABLE, YOLO, Source, open_source
from shapesight.io.guards import PathLike
from shapesight.io.labels import read_label_image
from shapesight.io.pictures import open_pictures


def read_annotations(path: PathLike, pictures: Iterable[Path] | Mapping[Path, Size]) -> AnnotatedPages:
    """Read annotations that mark every object, from a file or a folder in any format that we know.

    Parameters
    ----------
    pictures
        The paths that the annotations may refer to, with their widths and heights if known.

    Returns
    -------
    The annotations of each picture and page, in the pictures' order. A picture that a table or YOLO
    does not mention has no objects; in the other formats it is not annotated, and left out.
    Annotations of other pictures are passed over, with a remark.

    Raises
    ------
    InputError
        Naming the row or entry, if a file is damaged or does not fit its pictures.
    """
    catalogue = Catalogue(pictures)
    source = _open(path, catalogue)
    pages = read_source(source, catalogue)
    for page, each in pages.items():
        if each.is_counter_example.any():  # Whatever is not marked is background already.
            pages[page] = each.take(~each.is_counter_example)
    names = None if all(each.names is None for each in pages.values()) else np.empty(0, object)
    for picture in catalogue.paths if source.kind in (TABLE, YOLO) else ():
        pages.setdefault((picture, 0), Annotations(np.empty((0, 4)), names, listed=False))
    order = {picture: index for index, picture in enumerate(catalogue.paths)}
    ordered = AnnotatedPages(sorted(pages.items(), key=lambda item: (order[item[0][0]], item[0][1])))
    ordered.remarks = pages.remarks
    return ordered


def read_source(source: Source, catalogue: Catalogue, *, strict: bool = False) -> AnnotatedPages:
    """The pages that ``source`` mentions. If ``strict``, whatever would be left out is an error."""
    pairs, remarks = _paired(source, catalogue, strict)
    if source.kind == LABELS:
        pages = AnnotatedPages(
            ((picture, page.page), _from_labels(page))
            for picture, mask in _masks(pairs).items()
            for page in _pages(mask, picture, catalogue)
        )
    else:
        marks: dict[Page, list[Mark]] = {}
        for picture, entry in pairs:
            own, size = marks.setdefault((picture, entry.page), []), catalogue.size(picture)
            with expecting(entry.where, "needs numbers for the picture's width and height"):
                stated = [float(side or 0) for side in entry.size]
            if stated and all(stated):
                catalogue.check_size(picture, stated, entry.where)
            if size != UNREADABLE:
                # An export may hold one object in two files, as COCO does with and without key points.
                earlier = {(mark.name, *mark.box) for mark in own}
                own += [mark for mark in entry.marks(picture, size) if (mark.name, *mark.box) not in earlier]
        pages = checked(marks, {page: catalogue.size(page[0]) for page in marks}, strict=strict)
    pages.remarks += (*remarks, *(f"Passed over {error}." for error in source.errors))
    return pages


def find_masks(folder: PathLike, pictures: Iterable[Path]) -> dict[Path, Path]:
    """The mask in ``folder`` of each picture that has one, told by its stem and checked for size."""
    catalogue = Catalogue(pictures)
    source = _open(folder, catalogue)
    if source.kind != LABELS:
        raise InputError(f"{folder}: holds no masks; it needs a picture with the stem of each picture")
    masks = _masks(_paired(source, catalogue, strict=False)[0])
    for picture, mask in masks.items():
        next(_pages(mask, picture, catalogue))
    return {picture: masks[picture] for picture in catalogue.paths if picture in masks}


def _open(path: PathLike, catalogue: Catalogue) -> Source:
    return open_source(Path(path), catalogue.paths, lambda _, names: catalogue.candidates(names))


def _paired(source: Source, catalogue: Catalogue, strict: bool) -> tuple[list[tuple[Path, Entry]], list[str]]:
    """The entries of the catalogue's pictures, each after its picture; and a remark on any others."""
    pictures = catalogue.resolve([(entry.where, entry.names) for entry in source.entries])
    pairs = [(picture, entry) for picture, entry in zip(pictures, source.entries, strict=True) if picture]
    others = [entry for picture, entry in zip(pictures, source.entries, strict=True) if not picture]
    if not others:
        return pairs, []
    if strict or not pairs:
        where, name = others[0].where, others[0].names[0]
        raise InputError(f"{where}: picture {name!r} is not among the {len(catalogue.paths):,} given")
    count = len({entry.names[0] for entry in others})
    return pairs, [f"Annotated, but not among the pictures given: {count:,}, such as {others[0].names[0]}."]


def _masks(pairs: Sequence[tuple[Path, Entry]]) -> dict[Path, Path]:
    masks: dict[Path, Path] = {}
    for picture, entry in pairs:
        if masks.setdefault(picture, entry.file) != entry.file:
            raise InputError(f"{entry.file}: {picture} already has the mask {masks[picture]}")
    return masks


def _pages(mask: Path, picture: Path, catalogue: Catalogue) -> Iterator[Picture]:
    for page in open_pictures(mask, labels=True):
        catalogue.check_size(picture, (page.width, page.height), str(mask))
        yield page


def _from_labels(page: Picture) -> Annotations:
    runs, _, void = read_label_image(page)
    return Annotations(boxes(runs).astype(float), None, _covering(void), outlines=pixel_edges(runs))


def _covering(void: Ragged) -> Floats:
    """Boxes that stand for void regions.

    The box of one that lines the objects or frames the picture is mostly not void. It gives the boxes
    of its straight stretches instead.
    """
    whole = boxes(void)
    is_solid = 2 * areas(void) > (whole[:, 2:] - whole[:, :2]).prod(axis=1)
    runs = void.take(np.flatnonzero(~is_solid)).values
    runs = runs[np.lexsort(runs.T)]
    starts = np.flatnonzero((np.diff(runs, axis=0, prepend=-2) != [1, 0, 0]).any(axis=1))
    stretches = boxes(Ragged(runs, np.append(starts, len(runs))))
    thick = (stretches[:, 2:] - stretches[:, :2]).min(axis=1) > 2
    return np.vstack([whole[is_solid], stretches[thick]]).astype(float)
