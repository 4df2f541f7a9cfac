"""Finding the annotation files in what the user names, and telling their formats."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from shapesight.core.errors import InputError
from shapesight.io.annotations import coco, cvat, label_studio, labelme, table, voc, yolo
from shapesight.io.annotations.entries import Entry, expecting
from shapesight.io.annotations.pairing import mask_names
from shapesight.io.inputs import find_inputs
from shapesight.io.pictures import PICTURE_SUFFIXES

TABLE, YOLO, LABELS = "table", "yolo", "labels"
_KINDS = {
    "json": {".json", ".geojson"},
    TABLE: {".csv", ".tsv"},
    "xml": {".xml"},
    YOLO: {".txt"},
    LABELS: PICTURE_SUFFIXES,
}
_NOTES = (
    "readme",
    "license",
    "licence",
    "labelmap",
    "train.txt",
    "val.txt",
    "valid.txt",
    "test.txt",
    "notes.json",
)
_PHOTO_FOLDERS = {"jpegimages", "images"}

Locator = Callable[[Path, Sequence[str]], Sequence[Path]]
"""The pictures that an annotation file may mean by some names."""


class Source(NamedTuple):
    """The entries of the files of one kind, and why any such file that names no picture was unreadable."""

    kind: str
    entries: list[Entry]
    errors: list[InputError]


def open_source(path: Path, pictures: Sequence[Path], locate: Locator) -> Source:
    """Of the kinds of file at ``path``, the one that annotates the most pictures."""
    path = path.parent if path.suffix.lower() in (".yaml", ".yml") and path.is_file() else path
    data_set = cache(partial(yolo.describe, path if path.is_dir() else path.parent))
    sources: dict[str, Source] = {}
    for file in _files(path, pictures):
        kind = next((kind for kind, suffixes in _KINDS.items() if file.suffix.lower() in suffixes), TABLE)
        name = (file.relative_to(path) if path.is_dir() else Path(file.name)).with_suffix("").as_posix()
        is_named = bool(locate(file, [name]))
        if kind == YOLO and file == path and not is_named:
            kind = TABLE  # A spreadsheet saves tab-separated text as .txt.
        source = sources.setdefault(kind, Source(kind, [], []))
        try:
            source.entries.extend(list(_entries(kind, file, name, is_named, data_set)))
        except InputError as error:
            if is_named:
                source.entries.append(Entry(str(file), file, (name,), partial(_fail, error)))
            else:
                source.errors.append(error)
    if not sources:
        raise InputError(f"{path}: holds no annotations, only the pictures themselves")

    def support(source: Source) -> tuple[bool, int, int]:
        named = {picture for entry in source.entries for picture in locate(entry.file, entry.names)}
        are_photos = all(entry.file.suffix.lower() in (".jpg", ".jpeg") for entry in source.entries)
        return bool(named) and not are_photos, len(named), -list(_KINDS).index(source.kind)

    best = max(sources.values(), key=support)
    if best.errors and not support(best)[1]:
        raise best.errors[0]
    return best


def _files(path: Path, pictures: Sequence[Path]) -> Iterator[Path]:
    """Without the pictures, and without what exporters put beside annotations."""
    own = {Path(picture).resolve() for picture in pictures}
    found = find_inputs(path, suffixes=frozenset().union(*_KINDS.values()))
    stems = [
        mask_names(str(each.path.with_suffix("")))
        for each in found
        if each.path.suffix.lower() in PICTURE_SUFFIXES
    ]
    masked = {photo for stem, photo in stems if photo != stem}
    for each in found:
        file, folders = each.path, {part.lower() for part in each.stem.parts[:-1]}
        is_note = file.suffix.lower() not in PICTURE_SUFFIXES and file.name.lower().startswith(
            _NOTES + yolo.NAME_LISTS
        )
        is_photo = file.suffix.lower() in PICTURE_SUFFIXES and (
            folders & _PHOTO_FOLDERS or str(file.with_suffix("")) in masked
        )
        # Pascal VOC and CVAT give masks by class and by object, and the latter say more.
        is_lesser = "segmentationclass" in folders and (path / "SegmentationObject").is_dir()
        if file == path or not (
            is_note or is_photo or is_lesser or "imagesets" in folders or file.resolve() in own
        ):
            yield file


def _entries(
    kind: str, file: Path, name: str, is_named: bool, data_set: Callable[[], yolo.DataSet]
) -> Iterator[Entry]:
    if kind == LABELS:
        return iter([Entry(str(file), file, mask_names(name), lambda *_: ())])
    if kind == YOLO:
        return yolo.read(file, name, data_set())
    if kind == TABLE:
        return table.read(file, name if is_named else None)
    return _from_xml(file, name) if kind == "xml" else _from_json(file, name)


def _from_json(file: Path, name: str) -> Iterator[Entry]:
    with expecting(file, "not valid JSON"):
        try:
            document = json.loads(file.read_bytes())
        except json.JSONDecodeError as error:
            raise InputError(f"{file}, line {error.lineno}, column {error.colno}: not valid JSON") from error
    items = document if isinstance(document, list) else [document]
    first: dict[str, Any] = items[0] if items and isinstance(items[0], dict) else {}
    if first is document and "shapes" in first:
        return labelme.read(file, name, document)
    if first is document and "images" in first and "annotations" in first:
        return coco.read(file, document)
    if first.keys() & {"features", "geometry"} or not items:
        from shapesight.io.annotations import geojson

        return geojson.read(file, name, document)
    if first.keys() & {"data", "annotation_id", "annotator"}:
        return label_studio.read(file, items)
    raise InputError(f"{file}: neither COCO, LabelMe, Label Studio nor GeoJSON")


def _from_xml(file: Path, name: str) -> Iterator[Entry]:
    with expecting(file, "not valid XML"):
        try:
            root = ElementTree.fromstring(file.read_bytes())
        except ElementTree.ParseError as error:
            raise InputError(f"{file}, line {error.position[0]}: not valid XML") from error
    if root.tag not in ("annotation", "annotations"):
        raise InputError(f"{file}: neither Pascal VOC nor CVAT, since it starts with <{root.tag}>")
    return (voc.read if root.tag == "annotation" else cvat.read)(file, name, root)


def _fail(error: InputError, *_: object) -> Any:
    raise error
