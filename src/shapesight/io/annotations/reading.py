"""Reading ``--truth``, in whichever format it comes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.runs import boxes, connect, group_runs, row_runs
from shapesight.io.annotations import boxfiles
from shapesight.io.annotations.base import Annotations, Boxes, Catalogue, Size
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.pictures import PICTURE_SUFFIXES, label_values, open_pictures

_KINDS = {
    "json": {".json"},
    "voc": {".xml"},
    "yolo": {".txt"},
    "labels": PICTURE_SUFFIXES,
    "csv": {".csv", ".tsv"},
}
_MASK_ENDING = re.compile(r"[_.-](cp_masks|masks?|labels?|seg|gt)$", re.IGNORECASE)
_NOT_ANNOTATIONS = *boxfiles.YOLO_NAME_FILES, "readme.txt", "license.txt", "train.txt", "val.txt", "test.txt"


def read_annotations(
    path: PathLike, pictures: Iterable[Path] | Mapping[Path, Size]
) -> dict[tuple[Path, int], Annotations]:
    """Read a table of boxes, a COCO file, or a folder of label images or LabelMe, VOC or YOLO files.

    Parameters
    ----------
    pictures
        The paths that the annotations may refer to, with their widths and heights if known.

    Returns
    -------
    A Annotations for each annotated picture and page, in the pictures' order. A picture that a table or
    YOLO does not mention has no objects; in the other formats it is not annotated, and left out.

    Raises
    ------
    InputError
        Naming the row, if it refers to a missing picture or does not fit its picture.
    """
    catalogue, source = Catalogue(pictures), Path(path)
    kind, files = _choose_files(source, catalogue)
    if kind == "labels":
        pages = (
            (picture, page)
            for picture, mask in _pair(files, catalogue)
            for page in _pages(mask, picture, catalogue)
        )
        truths = {(picture, page.page): _label_truth(page) for picture, page in pages}
    else:
        gathered = Boxes(catalogue)
        classes = (
            boxfiles.yolo_classes(source if source.is_dir() else source.parent) if kind == "yolo" else []
        )
        for file, name in files.items():
            if kind == "csv":
                boxfiles.read_csv(file, gathered)
            elif kind == "json":
                boxfiles.read_json(file, name, gathered)
            elif kind == "voc":
                boxfiles.read_voc(file, name, gathered)
            else:
                boxfiles.read_yolo(file, name, gathered, classes)
        truths = gathered.truths(complete=kind in ("csv", "yolo"))
    order = {picture: index for index, picture in enumerate(catalogue.paths)}
    return dict(sorted(truths.items(), key=lambda item: (order[item[0][0]], item[0][1])))


def find_masks(folder: PathLike, pictures: Iterable[Path]) -> dict[Path, Path]:
    """The mask in ``folder`` of each picture that has one, told by its stem and checked for size."""
    catalogue = Catalogue(pictures)
    kind, files = _choose_files(Path(folder), catalogue)
    if kind != "labels":
        raise InputError(f"{folder}: holds no masks; it needs a picture with the stem of each picture")
    masks = dict(_pair(files, catalogue))
    for picture, mask in masks.items():
        next(_pages(mask, picture, catalogue))
    return {picture: masks[picture] for picture in catalogue.paths if picture in masks}


def _choose_files(source: Path, catalogue: Catalogue) -> tuple[str, dict[Path, str]]:
    """The kind of annotation at ``source``, and its files with the picture that each is named after."""
    own = {Path(picture).absolute() for picture in catalogue.paths}
    kinds: dict[str, dict[Path, str]] = {}
    for each in find_inputs(source, suffixes=frozenset().union(*_KINDS.values())):
        file = each.path
        if source.is_dir() and (file.absolute() in own or file.name.lower() in _NOT_ANNOTATIONS):
            continue
        kind = next((kind for kind, suffixes in _KINDS.items() if file.suffix.lower() in suffixes), "csv")
        name = (file.relative_to(source) if source.is_dir() else Path(file.name)).with_suffix("").as_posix()
        if kind == "labels" and not catalogue.candidates(name):
            name = _MASK_ENDING.sub("", name)
        if kind == "yolo" and file == source and not catalogue.candidates(name):
            kind = "csv"  # A spreadsheet saves tab-separated text as .txt.
        kinds.setdefault(kind, {})[file] = name
    if not kinds:
        raise InputError(f"{source}: holds no annotations, only the pictures themselves")

    def support(kind: str) -> tuple[int, bool, int]:
        named = sum(bool(catalogue.candidates(name)) for name in kinds[kind].values())
        return named, kind in ("json", "csv"), -list(_KINDS).index(kind)

    best = max(kinds, key=support)
    return best, kinds[best]


def _pair(files: Mapping[Path, str], catalogue: Catalogue) -> Iterator[tuple[Path, Path]]:
    """Each picture that has a mask, and that mask."""
    masks: dict[Path, Path] = {}
    for mask, name in files.items():
        picture = catalogue.find(name, str(mask))
        if masks.setdefault(picture, mask) != mask:
            raise InputError(f"{mask}: {picture} already has the mask {masks[picture]}")
        yield picture, mask


def _pages(mask: Path, picture: Path, catalogue: Catalogue) -> Iterator[Picture]:
    for page in open_pictures(mask, labels=True):
        catalogue.check_size(picture, (page.width, page.height), str(mask))
        yield page


def _label_truth(page: Picture) -> Annotations:
    """Each label is an object, or each piece if there is only one label. Negative labels are ignored."""
    if Path(page.name).suffix.lower() in (".jpg", ".jpeg"):
        raise InputError(f"{page.name}: JPEG changes the labels; save label images as PNG or TIFF")
    runs, labels = row_runs(label_values(page))
    marked, labels, void = runs[labels > 0], labels[labels > 0], runs[labels < 0]
    objects = connect(marked) if len(np.unique(labels)) < 2 else group_runs(marked, labels)[0]
    ignore = boxes(connect(void)).astype(float)
    return Annotations(boxes(objects).astype(float), None, ignore)
