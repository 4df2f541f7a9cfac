"""A zip of one JSON document and its ``.npy`` arrays. Reading one runs no code."""

import json
import math
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from shapesight.core.types import Array
from shapesight.io.atomic import atomic_path
from shapesight.io.guards import PathLike, check_unpacked, reading

_DOCUMENT = "content.json"
_ARRAY = "$array"
# Parsed JSON takes up to 30 times its text, so a tightly packed document is believed only if it is short.
_SHORT_DOCUMENT, _DOCUMENT_PACKING = 8 * 10**6, 20


def write_archive(path: PathLike, content: Mapping[str, Any], *, compress: bool = True) -> None:
    """Save nested dicts and lists of JSON values and arrays. The same content gives the same bytes.

    An array of ``object`` must hold text, and comes back as one.
    """
    arrays: dict[str, Array] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"cannot store a {type(value).__name__}")
        if value.dtype == object:
            return {_ARRAY: value.tolist()}
        name = f"{len(arrays)}.npy"
        arrays[name] = value
        return {_ARRAY: name}

    def member(name: str) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name)  # Dated 1980, not now.
        info.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        return info

    document = json.dumps(content, default=set_aside)
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(member(_DOCUMENT), document)
        for name, array in arrays.items():
            with archive.open(member(name), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, version=(1, 0), allow_pickle=False)


def read_archive(path: PathLike, kind: str = "archive") -> dict[str, Any]:
    """Load what ``write_archive`` saved. Arrays are writable, C-ordered and in native byte order.

    Raises
    ------
    InputError
        If the file is missing, damaged, too large or something else; ``kind`` says what was expected.
    """
    with reading(path, f"not a shapesight {kind}, or a damaged one"), zipfile.ZipFile(path) as archive:
        members = {info.filename: info for info in archive.infolist()}
        with reading(path):
            check_unpacked(sum(info.file_size for info in members.values()), archive.start_dir)
        longest = max(_SHORT_DOCUMENT, _DOCUMENT_PACKING * archive.start_dir)
        if _DOCUMENT not in members or members[_DOCUMENT].file_size > longest:
            raise ValueError(f"{_DOCUMENT} is missing or too large")
        if any(
            info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in members.values()
        ):
            raise ValueError("unknown compression")

        def restore(value: dict[str, Any]) -> Any:
            if _ARRAY not in value:
                return value
            if isinstance(value[_ARRAY], list):
                return np.array(value[_ARRAY], object)
            # Each array is taken once, so that a short document cannot multiply the memory.
            return _read_array(archive, members.pop(value[_ARRAY]))

        with archive.open(_DOCUMENT) as file:
            content = json.loads(file.read(members[_DOCUMENT].file_size), object_hook=restore)
        if not isinstance(content, dict):
            raise ValueError(f"{_DOCUMENT} is not an object")
        return content


def _read_array(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Array:
    with archive.open(info) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "biufcU" or math.prod(shape) * dtype.itemsize != info.file_size - file.tell():
            raise ValueError(f"{info.filename} does not hold the array that it describes")
        file.seek(0)
        array = np.lib.format.read_array(file, allow_pickle=False)
    return np.asarray(array, dtype.newbyteorder("="), order="C")
