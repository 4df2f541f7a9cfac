"""What a user can tell a scan."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapesight.core.errors import UsageError
from shapesight.io.guards import PathLike
from shapesight.io.inputs import SHAPE_SUFFIXES, find_inputs

if TYPE_CHECKING:
    from shapesight.model.file import Model
    from shapesight.name.library import Library
    from shapesight.odd.normal import Normal


@dataclass(frozen=True, kw_only=True)
class ScanSettings:
    """Everything that decides a scan's rows. ``shapesight.scan`` describes each."""

    examples: "PathLike | Library | None" = None
    model: "PathLike | Model | Sequence[PathLike | Model] | None" = None
    upright: bool = False
    normal: "PathLike | Normal | None" = None
    pixel_size: str | None = None
    reference: str | None = None
    labels: bool = False
    min_size: str | float | None = None
    max_size: str | float | None = None
    polarity: str = "auto"
    channel: int | str | None = None
    threshold: float | None = None
    split: bool | None = None
    mask: PathLike | None = None
    invert_mask: bool = False
    exclude_border: bool = False

    def __post_init__(self) -> None:
        if self.pixel_size is not None and self.reference is not None:
            raise UsageError("give a pixel size or a reference, not both")
        if self.labels and self.threshold is not None:
            raise UsageError("a label image takes no threshold")
        if self.invert_mask and self.mask is None:
            raise UsageError("there is no mask to invert")
        for name, source in self._sources:
            if isinstance(source, str | os.PathLike) and not Path(source).exists():
                raise UsageError(f"{source}: no such file or folder, given as the {name}")

    @property
    def models(self) -> "list[PathLike | Model]":
        given: Any = self.model
        return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]

    @property
    def files(self) -> list[Path]:
        """Every file that the settings name, those inside folders included."""
        paths = [source for _, source in self._sources if isinstance(source, str | os.PathLike)]
        return [entry.path for path in paths for entry in find_inputs(path, suffixes=SHAPE_SUFFIXES)]

    @property
    def in_memory(self) -> bool:
        """Whether examples or a model were given as objects, not as paths."""
        return not all(isinstance(source, str | os.PathLike | None) for _, source in self._sources)

    @property
    def _sources(self) -> list[tuple[str, Any]]:
        single = [(name, getattr(self, name)) for name in ("examples", "normal", "mask")]
        return single + [("model", model) for model in self.models]

    def to_json(self) -> dict[str, Any]:
        """The settings as plain values, for ``run.json`` and the report."""
        plain = {name: _plain(value) for name, value in vars(self).items()}
        return plain | {"model": list(map(_plain, self.models))}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "item"):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else f"a {type(value).__name__} in memory"


@dataclass(frozen=True, kw_only=True)
class Resources:
    """Where and in what pieces a scan runs. None of it changes a row."""

    workers: int | None = None
    tile: int = 4096
    scheduler: Any = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"workers must be at least 1, got {self.workers}")
        if self.tile < 1:
            raise UsageError(f"tile must be a positive number of pixels, got {self.tile}")


def split_options(options: Mapping[str, Any]) -> tuple[ScanSettings, Resources]:
    """Sort a scan's keyword arguments."""
    groups = [[field.name for field in fields(kind)] for kind in (ScanSettings, Resources)]
    names = [name for group in groups for name in group]
    for name in options:
        if name not in names:
            raise TypeError(f"a scan has no option {name!r}; there are: {', '.join(names)}")
    settings, resources = ({name: options[name] for name in group if name in options} for group in groups)
    return ScanSettings(**settings), Resources(**resources)
