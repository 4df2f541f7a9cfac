"""What a user can tell a scan.

An option is a field of one of these groups, from which the command and ``help()`` take it, and a line of
``ScanOptions``, which type checkers read.
"""

# ruff: noqa: RUF009  (``option`` makes a field)

import os
import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypedDict

from shapesight.core.errors import UsageError
from shapesight.core.options import PATH_WORDS, option, options_of
from shapesight.engine.resources import ResourceOptions
from shapesight.io.guards import PathLike

if TYPE_CHECKING:
    from shapesight.model.file import Model
    from shapesight.name.library import Library
    from shapesight.odd.normal import Normal
    from shapesight.ribbons.kind import RibbonKind


def parse_channel(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What all groups of settings can do. Each group has a ``title``, its heading in the command's help."""

    def __post_init__(self) -> None:
        for name, source in self._sources():
            if isinstance(source, str | os.PathLike) and not Path(source).exists():
                raise UsageError(f"{source}: no such file or folder, given as the {name}")

    @property
    def files(self) -> list[Path]:
        """Every file that the settings name, those inside folders included."""
        return _files(self._sources())

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def to_json(self) -> dict[str, Any]:
        """The settings as plain values, for ``run.json`` and the report."""
        return {name: _plain(value) for name, value in vars(self).items()}

    def resume_key(self) -> list[Any]:
        """Changes with each setting that decides a picture's result, and with the files that it names."""
        from shapesight.engine.cache import file_state

        early = [name for name, each in options_of(type(self)).items() if not each.metadata["late"]]
        # Each photo is in the key of its own label image.
        sources = [(name, source) for name, source in self._sources() if name in early and name != "photos"]
        # A model in memory has no state to compare, so no later run may match this one.
        in_memory = not all(isinstance(source, str | os.PathLike) for _, source in sources)
        values = {name: value for name, value in self.to_json().items() if name in early}
        return [values, list(map(file_state, _files(sources))), secrets.token_hex() if in_memory else ""]

    def _sources(self) -> list[tuple[str, Any]]:
        """The values of the settings that take a path, or an object in its place."""
        options = options_of(type(self)).items()
        names = [name for name, each in options if each.metadata["metavar"] in PATH_WORDS]
        return [(name, source) for name in names for source in _listed(getattr(self, name))]


@dataclass(frozen=True, kw_only=True)
class NamingSettings(Settings):
    title: ClassVar[str] = "Names"

    examples: "PathLike | Library | None" = option(
        None, "A folder with a sub-folder for each name, and one example a file.", "DIR"
    )
    model: "PathLike | Model | Sequence[PathLike | Model] | None" = option(
        None, "What 'shapesight teach' made. Give a second one to add ribbons.", "FILE", kind=list[Path]
    )
    upright: bool = option(False, "Examples match only at small turns and unmirrored, as characters do.")

    @property
    def models(self) -> "list[PathLike | Model]":
        return _listed(self.model)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"model": _plain(self.models)}


@dataclass(frozen=True, kw_only=True)
class OddnessSettings(Settings):
    title: ClassVar[str] = "Odd objects"

    normal: "PathLike | Normal | None" = option(
        None, "Known good examples to compare with, in place of the batch itself.", "DIR"
    )
    false_alarms: float | str | None = option(
        None, "The share of good parts that may be flagged (default: 2%).", "RATE"
    )
    defects: PathLike | None = option(None, "Known bad examples, in a sub-folder for each defect.", "DIR")
    look: bool = option(False, "Compare the batch's objects by look even in plain scenes. It is slower.")


@dataclass(frozen=True, kw_only=True)
class ScaleSettings(Settings):
    title: ClassVar[str] = "Sizes"

    pixel_size: str | None = option(
        None, "Such as 0.25mm, or 0.25mm,0.5mm for width and height; px ignores the file's own.", "L"
    )
    reference: str | None = option(
        None, "A named object in every picture, and its diameter or length, such as coin=23mm.", "NAME=L"
    )
    scale_bar: PathLike | None = option(
        None, "The length of the bar in the picture, such as 500nm; or a table of image, length.", "L|FILE"
    )
    sheet: bool = option(False, "The objects lie on the page that 'shapesight sheet' makes.")
    sheet_line: str | None = option(None, "The measured length of the sheet's line, such as 99.2mm.", "L")
    unit: str | None = option(None, "Give real sizes in this unit, such as nm, um or mm.", "WORD")

    def _sources(self) -> list[tuple[str, Any]]:
        is_table = self.scale_bar is not None and os.path.isfile(self.scale_bar)  # noqa: PTH113
        return super()._sources() + [("scale_bar", self.scale_bar)] * is_table


@dataclass(frozen=True, kw_only=True)
class SizeSettings(ScaleSettings):
    min_size: str | float | None = option(
        None, "The least diameter of the disc with an object's area, such as 12px or 2mm.", "L"
    )
    max_size: str | float | None = option(None, "The greatest diameter.", "L")


@dataclass(frozen=True, kw_only=True)
class FindingSettings(Settings):
    title: ClassVar[str] = "Finding"

    like: Any = option(None, "Clicks or boxes on a few objects: find the ones like them.", "FILE")
    detector: str = option("auto", "auto (the default), or classic, which needs no download.", "WORD")
    min_score: float | None = option(
        None, "Lower it from 0.5 to find more, raise it for fewer.", "S", kind=float
    )
    labels: bool = option(False, "The inputs are label images from another tool.")
    photos: Any = option(None, "With label images: their photos, which give the intensities.", "PATH")
    polarity: str = option("auto", "Objects are bright, dark, or auto (the default).", "WORD")
    channel: int | str | None = option(
        None, "Look at one: its name, a number from 1, red, green, blue or grey.", "C", kind=parse_channel
    )
    project: str | None = option(None, "Flatten a stack's depths by their max, mean, min or sum.", "WORD")
    threshold: float | None = option(None, "Objects are the pixels beyond this value.", "V", kind=float)
    split: bool | None = option(
        None, "Cut touching objects apart (default: unless a mask).", flag="--split/--no-split"
    )
    mask: PathLike | None = option(None, "Look only at what this raster or GeoJSON file marks.", "FILE")
    invert_mask: bool = option(False, "Look at what the mask does not mark, such as the sea beside land.")
    exclude_border: bool = option(False, "Drop the objects that the picture's edge cuts.")
    keep_burnt_in: bool = option(False, "Do not leave out text and scale bars that are part of the picture.")

    def __post_init__(self) -> None:
        if self.labels and self.threshold is not None:
            raise UsageError("a label image takes no threshold")
        if self.photos is not None and not self.labels:
            raise UsageError("photos go with label images; give labels too")
        if self.invert_mask and self.mask is None:
            raise UsageError("there is no mask to invert")
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class ChannelSettings(Settings):
    title: ClassVar[str] = "Channels and spots"

    spots: int | str | None = option(
        None, "Count the spots of this channel in each object, into spots.csv.", "C", kind=parse_channel
    )
    spot_threshold: float | None = option(
        None, "A spot's least signal-to-noise ratio; raise it to find fewer.", "V", kind=float
    )
    ring: str | float | None = option(None, "Also measure a ring this wide round each object.", "L")


@dataclass(frozen=True, kw_only=True)
class SummarySettings(Settings):
    title: ClassVar[str] = "Summaries, and pass or fail"

    groups: PathLike | None = option(
        None, "A table of image, group (default: each picture's sub-folder).", "FILE", late=True
    )
    spec: PathLike | Mapping[str, Any] | None = option(
        None, "Tolerances, in TOML. The command exits with 3 if something does not pass.", "FILE", late=True
    )


@dataclass(frozen=True, kw_only=True)
class ScanSettings(
    SummarySettings, ChannelSettings, FindingSettings, SizeSettings, OddnessSettings, NamingSettings
):
    """Everything that decides a scan's rows."""

    def __post_init__(self) -> None:
        if self.labels and self.photos is None and (self.spots is not None or self.ring is not None):
            raise UsageError("spots and rings are measured on photos; give those of the label images too")
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class OutputSettings(Settings):
    """What a scan into a folder writes only on request."""

    title: ClassVar[str] = "Output"

    formats: str | Collection[str] = option(
        "csv", "Any of csv, xlsx, parquet, geojson, coco, labels, rois, chips.", "A,B", flag="--format"
    )
    complexes: PathLike | None = option(None, "Groups of objects to look for, into complexes.csv.", "FILE")
    report: bool = option(True, "Whether to write report.html.", flag="--report/--no-report")

    @property
    def exports(self) -> list[str]:
        """The formats other than CSV, which is always written."""
        given = self.formats
        names = given.lower().replace(",", " ").split() if isinstance(given, str) else given
        return [name for name in dict.fromkeys(names) if name != "csv"]


@dataclass(frozen=True, kw_only=True)
class WatchSettings(Settings):
    title: ClassVar[str] = "Watching"

    every: float = option(
        1.0, "The least time between a camera's pictures (default: 1).", "SECONDS", kind=float
    )
    stop_after: int | None = option(None, "Stop after this many pictures.", "N", kind=int)
    stop_idle: float | None = option(None, "Stop when no file has come for so long.", "SECONDS", kind=float)
    workers: int | None = option(None, "The number of cores to use (default: all).", "N", kind=int)

    def __post_init__(self) -> None:
        for name, least in ("every", 0), ("stop_after", 1), ("stop_idle", 0), ("workers", 1):
            if (value := getattr(self, name)) is not None and not value >= least:
                raise UsageError(f"{name.replace('_', ' ')} must be at least {least}, got {value}")


@dataclass(frozen=True, kw_only=True)
class RibbonSettings(Settings):
    title: ClassVar[str] = "Ribbons"

    model: "PathLike | Model | RibbonKind | None" = option(
        None, "Find only the kind that 'shapesight teach --ribbons' learnt.", "FILE"
    )
    polarity: str = option("auto", "Without a model: ribbons are dark, bright, or auto (both).", "WORD")
    pixel_size: str | None = option(None, "Such as 0.25mm, or 0.25mm,0.5mm for width and height.", "L")
    mask: PathLike | None = option(None, "Look only where this raster or GeoJSON file marks.", "FILE")


class RibbonOptions(TypedDict, total=False):
    """The keywords of ``RibbonSettings``."""

    model: "PathLike | Model | RibbonKind | None"
    polarity: str
    pixel_size: str | None
    mask: PathLike | None


class ScanOptions(TypedDict, total=False):
    """The keywords of ``ScanSettings``."""

    examples: "PathLike | Library | None"
    model: "PathLike | Model | Sequence[PathLike | Model] | None"
    upright: bool
    normal: "PathLike | Normal | None"
    false_alarms: float | str | None
    defects: PathLike | None
    look: bool
    pixel_size: str | None
    reference: str | None
    scale_bar: PathLike | None
    sheet: bool
    sheet_line: str | None
    unit: str | None
    min_size: str | float | None
    max_size: str | float | None
    like: Any
    detector: str
    min_score: float | None
    labels: bool
    photos: Any
    project: str | None
    polarity: str
    channel: int | str | None
    threshold: float | None
    split: bool | None
    mask: PathLike | None
    invert_mask: bool
    exclude_border: bool
    keep_burnt_in: bool
    spots: int | str | None
    spot_threshold: float | None
    ring: str | float | None
    groups: PathLike | None
    spec: PathLike | Mapping[str, Any] | None


class RunOptions(ScanOptions, ResourceOptions, total=False):
    """The keywords of ``ScanSettings`` and ``Resources``."""


class OutputOptions(TypedDict, total=False):
    """The keywords of ``OutputSettings``."""

    formats: str | Collection[str]
    complexes: PathLike | None
    report: bool


class FolderOptions(RunOptions, OutputOptions, total=False):
    """The keywords of a scan into a folder."""


class WatchOptions(ScanOptions, OutputOptions, total=False):
    """The keywords of a watch."""

    every: float
    stop_after: int | None
    stop_idle: float | None
    workers: int | None


def split_options(options: Mapping[str, Any], *groups: type) -> list[Any]:
    """One instance of each group of settings, from a function's keyword arguments."""
    names = options_of(*groups)
    for name in options:
        if name not in names:
            raise TypeError(f"there is no option {name!r}; there are: {', '.join(names)}")
    return [
        group(**{name: options[name] for name in options_of(group) if name in options}) for group in groups
    ]


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _files(sources: list[tuple[str, Any]]) -> list[Path]:
    from shapesight.io.inputs import SHAPE_SUFFIXES, find_inputs

    paths = [source for _, source in sources if isinstance(source, str | os.PathLike)]
    suffixes = SHAPE_SUFFIXES | {".json", ".geojson", ".xml", ".txt", ".yaml"}  # Annotations too.
    return [entry.path for path in paths for entry in find_inputs(path, suffixes=suffixes)]


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if hasattr(value, "item") and not value.shape:
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else f"a {type(value).__name__} in memory"
