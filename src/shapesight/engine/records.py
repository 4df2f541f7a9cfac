"""Any job's results in a file. Reading one builds only arrays, plain values and shapesight's dataclasses."""

import importlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.types import Array
from shapesight.io.archive import read_archive, write_archive
from shapesight.io.guards import reading

_KIND = "work file"


def write_record(path: Path, value: Any) -> None:
    """Save arrays, numbers, text, bytes, paths, lists, tuples, dicts, dataclasses and named tuples.

    All arrays share one member of the archive, since a member for each is slow.
    """
    chunks: list[Array] = [np.zeros(0, np.uint8)]
    tree = _pack(value, chunks)
    sizes = [len(chunk) for chunk in chunks]
    write_archive(path, {"tree": tree, "sizes": sizes, "data": np.concatenate(chunks)}, compress=False)


def read_record(path: Path) -> Any:
    """Load what ``write_record`` saved. Raises InputError if the file is missing or damaged."""
    saved = read_archive(path, _KIND)
    with reading(path, f"a damaged {_KIND}"):
        return _unpack(saved["tree"], np.split(saved["data"], np.cumsum(saved["sizes"])))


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
            # A copy, or one column would keep the whole record in memory.
            return chunks[index].copy().view(np.lib.format.descr_to_dtype(description)).reshape(shape)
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
