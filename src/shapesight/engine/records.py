"""Any job's results in a file. Reading one builds only arrays, plain values and shapesight's dataclasses."""

import importlib
import json
import struct
import zlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.types import Array
from shapesight.io.atomic import atomic_path
from shapesight.io.guards import reading

# A record is this head, a JSON document, and the bytes of each array in turn. Unlike a zip of arrays, it
# is written and read without a copy, which a million objects make worth while.
_HEAD = struct.Struct("<QQI")  # The sizes of the file and of the document, and a checksum of all the rest.


def write_record(path: Path, value: Any) -> None:
    """Save arrays, numbers, text, bytes, paths, lists, tuples, dicts, dataclasses and named tuples."""
    chunks: list[Array] = []
    tree = _pack(value, chunks)
    document = json.dumps([tree, list(map(len, chunks))]).encode()
    parts: list[Any] = [document, *chunks]
    with atomic_path(path) as draft, draft.open("wb") as file:
        file.write(_HEAD.pack(_HEAD.size + sum(map(len, parts)), len(document), _checksum(parts)))
        file.writelines(parts)


def read_record(path: Path) -> Any:
    """Load what ``write_record`` saved. Raises InputError if the file is missing or damaged."""
    with reading(path, "a damaged work file"), path.open("rb") as file:
        size, length, checksum = _HEAD.unpack(file.read(_HEAD.size))
        tree, sizes = json.loads(document := file.read(min(length, path.stat().st_size)))
        if not _HEAD.size + length + sum(sizes) == size == path.stat().st_size:
            raise ValueError("it is not of its stated size")
        chunks: list[Any] = [np.empty(each, np.uint8) for each in sizes]
        for chunk in chunks:
            file.readinto(chunk)
        if _checksum([document, *chunks]) != checksum:
            raise ValueError("its checksum is wrong")
        return _unpack(tree, chunks)


def is_whole(path: Path) -> bool:
    """A quick check for a record that is missing, or that a power cut has left empty or short."""
    try:
        with path.open("rb") as file:
            return _HEAD.unpack(file.read(_HEAD.size))[0] == path.stat().st_size
    except (OSError, struct.error):
        return False


def _checksum(parts: Sequence[Any]) -> int:
    return reduce(lambda value, part: zlib.crc32(part, value), parts, 0)


def _pack(value: Any, chunks: list[Array]) -> Any:
    """A JSON value. Each list in it starts with a word that says what it stands for."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        return _pack_array(value, chunks)
    if isinstance(value, bytes):
        return ["bytes", _pack_array(np.frombuffer(value, np.uint8), chunks)]
    if isinstance(value, Path):
        return ["path", str(value)]
    kind = type(value)
    if _is_ours(kind):
        names = [each.name for each in fields(kind) if each.init] if is_dataclass(kind) else value._fields
        content = {name: getattr(value, name) for name in names}
        return ["instance", kind.__module__, kind.__name__, _pack(content, chunks)]
    if isinstance(value, dict):
        return ["dict", *(_pack(each, chunks) for pair in value.items() for each in pair)]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", *(_pack(each, chunks) for each in value)]
    raise TypeError(f"cannot store a {kind.__name__}")


def _pack_array(array: Array, chunks: list[Array]) -> list[Any]:
    if array.dtype == object:
        cells = array.tolist()
        codes = {text: code for code, text in enumerate(dict.fromkeys(cells))}
        numbers = np.fromiter(map(codes.get, cells), np.int32, len(cells)) if len(codes) > 1 else len(cells)
        return ["texts", _pack(list(codes), chunks), _pack(numbers, chunks)]
    chunks.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8))
    layout = np.lib.format.dtype_to_descr(array.dtype), array.shape
    return ["array", len(chunks) - 1, _pack(layout, chunks)]


def _unpack(tree: Any, chunks: list[Array]) -> Any:
    if not isinstance(tree, list):
        return tree
    match tree[0], [_unpack(each, chunks) for each in tree[1:]]:
        case "array", [index, (description, shape)]:
            return chunks[index].view(np.lib.format.descr_to_dtype(description)).reshape(shape)
        case "texts", [texts, numbers]:
            cells = np.array(texts, object)
            return cells.repeat(numbers) if isinstance(numbers, int) else cells[numbers]
        case "bytes", [array]:
            return array.tobytes()
        case "path", [text]:
            return Path(text)
        case "instance", [module, name, content]:
            return _find_class(module, name)(**content)
        case "dict", items:
            return dict(zip(items[::2], items[1::2], strict=True))
        case "list", items:
            return items
        case "tuple", items:
            return tuple(items)
    raise ValueError(f"unknown entry {tree[0]!r}")


def _is_ours(kind: Any) -> bool:
    return kind.__module__.startswith("shapesight.") and (is_dataclass(kind) or hasattr(kind, "_fields"))


def _find_class(module: str, name: str) -> Any:
    if module.startswith("shapesight.") and "__" not in module:
        kind = getattr(importlib.import_module(module), name)
        if isinstance(kind, type) and _is_ours(kind):
            return kind
    raise ValueError(f"{module}.{name} is not a kind of result")
