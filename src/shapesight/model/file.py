"""The model file: what shapesight was taught, as one zip of JSON and arrays."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shapesight.core.errors import InputError, UsageError
from shapesight.core.version import VERSION
from shapesight.io.archive import read_archive, write_archive
from shapesight.io.guards import PathLike

if TYPE_CHECKING:
    from shapesight.detect.auto.taught import TaughtDetector
    from shapesight.detect.teach.taught import TaughtScorer
    from shapesight.name.library import Library
    from shapesight.odd.normal import Normal
    from shapesight.ribbons.kind import RibbonKind

FORMAT = 2
MARK = b"content.json"
"""How a model file begins, for ``output_files``."""

_KIND = "shapesight model"
# A part's code is imported only if a model holds that part, which keeps a scan's start short.
_PARTS = {
    "library": ("shapesight.name.library", "Library"),
    "scorer": ("shapesight.detect.teach.taught", "TaughtScorer"),
    "normal": ("shapesight.odd.normal", "Normal"),
    "ribbons": ("shapesight.ribbons.kind", "RibbonKind"),
    "detector": ("shapesight.detect.auto.taught", "TaughtDetector"),
}


@dataclass(frozen=True, eq=False)
class Model:
    """What was taught. Any part may be missing.

    Attributes
    ----------
    library
        Named examples.
    scorer
        What the classic detector learnt from annotated pictures.
    normal
        Known good examples.
    ribbons
        A kind of ribbon, learnt from masks.
    detector
        What the default detector learnt from annotated pictures or from marks.
    """

    library: "Library | None" = None
    scorer: "TaughtScorer | None" = None
    normal: "Normal | None" = None
    ribbons: "RibbonKind | None" = None
    detector: "TaughtDetector | None" = None

    @property
    def names(self) -> list[str]:
        """The names that it can give to objects, sorted."""
        return sorted(
            {
                name
                for part in (self.library, self.scorer, self.detector)
                if part is not None
                for name in part.names
            }
        )


def join_models(models: Sequence[Model]) -> Model:
    """One model with the parts of all. Raises UsageError if two have the same part."""
    parts = {}
    for name in _PARTS:
        held = [part for model in models if (part := getattr(model, name)) is not None]
        if len(held) > 1:
            raise UsageError(f"two of the models hold the part {name!r}; give only one of them")
        parts[name] = held[0] if held else None
    if parts["scorer"] is not None and parts["detector"] is not None:
        raise UsageError("two of the models find objects; give only one of them")
    return Model(**parts)


def save_model(model: Model, path: PathLike) -> None:
    """Write a model file, whole or not at all."""
    parts = {name: part.to_arrays() for name in _PARTS if (part := getattr(model, name)) is not None}
    write_archive(path, {"kind": _KIND, "format": FORMAT, "written_by": VERSION, "parts": parts})


def load_model(path: PathLike) -> Model:
    """Read and check a model file. No code in it is run.

    Raises
    ------
    InputError
        If the file is missing, damaged, not a model, or from a newer shapesight.
    """
    content = read_archive(path, "model")
    kind, number, parts = (content.get(key) for key in ("kind", "format", "parts"))
    if not isinstance(kind, str) or kind != _KIND or type(number) is not int or number < 1:
        raise InputError(f"{path}: not a shapesight model, or a damaged one")
    if number > FORMAT:
        raise InputError(
            f"{path}: a model of format {number}, and shapesight {VERSION} reads up to format {FORMAT}; "
            "upgrade shapesight"
        )
    if not isinstance(parts, dict) or not set(parts) <= set(_PARTS):
        raise InputError(f"{path}: a damaged model (its parts must be among {', '.join(_PARTS)})")
    return Model(**{name: _load_part(path, name, arrays) for name, arrays in parts.items()})


def _load_part(path: PathLike, name: str, arrays: Any) -> Any:
    module, kind = _PARTS[name]
    restore = getattr(importlib.import_module(module), kind).from_arrays
    try:
        return restore(arrays)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path}: a damaged model ({name}: {error})") from error
