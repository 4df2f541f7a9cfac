"""Finding and teaching ribbons: in memory, or into an output folder."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.runs import areas
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Bools
from shapesight.core.version import VERSION
from shapesight.engine.batch import Batch
from shapesight.io.atomic import write_text
from shapesight.io.guards import PathLike
from shapesight.io.inputs import Input, find_inputs
from shapesight.io.outputs import OutputFolder, output_folder
from shapesight.io.pictures import as_picture, open_pictures, read_mask
from shapesight.io.tables import table_writer, write_table
from shapesight.model.file import Model, load_model
from shapesight.pipelines.scan.job import Job
from shapesight.report.overview import MOST_PICTURES, spread_over
from shapesight.report.ribbons import RibbonView, view_ribbons, write_ribbon_report
from shapesight.ribbons import finder
from shapesight.ribbons.kind import RibbonKind
from shapesight.ribbons.network import COLUMNS, Ribbons

TABLE, REPORT, MASKS = "ribbons.csv", "report.html", "masks"
_IMAGES, _RECORD = "images.csv", "run.json"
_HEADERS = {
    TABLE: COLUMNS,
    "junctions.csv": ("image", "page", "id", "x", "y", "branches"),
    "lines.csv": ("image", "page", "id", "x", "y", "width"),
}
_IMAGE_COLUMNS = "image", "page", "count", "pieces", "junctions", "unit", "length", "cover", "status", "error"


@dataclass(frozen=True)
class RibbonSettings:
    """The options of ``find_ribbons``."""

    model: PathLike | Model | RibbonKind | None = None
    polarity: str = "auto"
    pixel_size: str | None = None
    mask: PathLike | None = None

    def job(self) -> Job:
        """Check the settings and read the model."""
        is_file = isinstance(self.model, str | Path)
        model: Any = load_model(str(self.model)) if is_file else self.model
        kind = model.ribbons if isinstance(model, Model) else model
        if model is not None and not isinstance(kind, RibbonKind):
            label = self.model if is_file else "the model"
            raise UsageError(f"{label}: knows no ribbons; make one with 'shapesight teach --ribbons'")
        finder.check_polarity(self.polarity, kind is not None)
        scale = None if self.pixel_size is None else Scale.parse(self.pixel_size)
        return Job(
            model=Model(ribbons=kind), scale=scale, mask=None if self.mask is None else Path(self.mask)
        )


def find_ribbons(source: Any, **options: Any) -> Ribbons:
    """Find the long thin things in a picture, and trace them as a network. No setting is needed.

    Parameters
    ----------
    source
        A file or an array. A picture of two values is taken as the ribbons' mask.
    model : path, Model or RibbonKind, optional
        Find only this taught kind.
    polarity : {"auto", "dark", "bright"}
        Without a model, which ribbons to find. The default finds both, and coloured ones too.
    pixel_size : str, optional
        Such as ``"0.2mm"``. Sizes are otherwise in pixels, or in metres on a georeferenced picture.
    mask : path, optional
        A raster or GeoJSON file that marks where to look.

    Examples
    --------
    >>> picture = np.random.default_rng(0).normal(100, 5, (90, 200))
    >>> picture[40:44] -= 30
    >>> ribbons = find_ribbons(picture, pixel_size="0.5mm")
    >>> ribbons["length"].round().tolist(), ribbons["width"].round().tolist()
    ([100.0], [2.0])
    """
    settings = RibbonSettings(**options)
    return _find(settings.job(), settings.polarity, as_picture(source))


def teach_ribbons(
    images: Any, masks: Any, *, name: str = finder.UNNAMED, batch: Batch | None = None
) -> RibbonKind:
    """Learn a kind of ribbon from about five pictures and their masks.

    Parameters
    ----------
    images, masks
        Files or folders of pictures, and a folder of masks with the same stems. Or two lists of
        arrays. Ribbons are the non-zero pixels of a mask.
    name : str
        What to call these ribbons in tables and in complexes.

    Returns
    -------
    RibbonKind
        Pass it to ``find_ribbons`` as ``model``, or save ``Model(ribbons=kind)``.
    """
    from shapesight.io.annotations.reading import find_masks
    from shapesight.ribbons.teaching import STAGES, learn_ribbons
    from shapesight.ribbons.training_set import plan_training_set

    if isinstance(masks, str | Path):
        pairs = list(find_masks(masks, [entry.path for entry in find_inputs(images, skip=masks)]).items())
    elif len(images) == len(masks):
        pairs = list(zip(images, masks, strict=True))
    else:
        raise UsageError(f"each picture needs a mask; got {len(images)} pictures and {len(masks)} masks")
    batch = batch or Batch()
    batch.begin("Teaching", len(STAGES) + 1)
    syllabus = plan_training_set([partial(_read_pair, *pair) for pair in pairs])
    batch.advance()
    return learn_ribbons(syllabus, name, batch.advance)


def ribbon_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    settings: RibbonSettings,
    *,
    report: bool = True,
    batch: Batch | None = None,
) -> dict[str, Array]:
    """Do as the ``ribbons`` command does. Returns the columns of ``images.csv``."""
    job, batch, entries = settings.job(), batch or Batch(), find_inputs(inputs, skip=output)
    stems = {entry.path: entry for entry in entries}
    files = [Path(path) for path in (settings.model, settings.mask) if isinstance(path, str | Path)]
    shown = {entries[index].path for index in spread_over(len(entries), MOST_PICTURES) if report}
    rows, views, failed = [], [], len(batch.failures)
    with output_folder(output, "ribbons", [*stems, *files]) as out, ExitStack() as stack:
        images, record, page = out.path(_IMAGES), out.path(_RECORD), out.path(REPORT) if report else None
        writers = [
            stack.enter_context(table_writer(out.path(name), header)) for name, header in _HEADERS.items()
        ]

        def work(path: Path) -> list[_Page]:
            return list(_pages(stems[path], job, settings.polarity, out, len(shown) * (path in shown)))

        for _, pages in batch.map("Finding ribbons", work, list(stems)):
            for done in pages:
                rows.append(done.row)
                views += [done.view] if done.view else []
                for writer, columns in zip(writers, done.tables, strict=True):
                    writer.write(columns)
        for failure in batch.failures[failed:]:
            rows.append(
                {"image": failure.path, "page": 0, "unit": "", "status": "failed", "error": failure.message}
            )
        table = {name: np.array([row.get(name, np.nan) for row in rows]) for name in _IMAGE_COLUMNS}
        write_table(images, table)
        facts = {"version": VERSION, "settings": vars(settings)}
        write_text(record, json.dumps(facts, indent=2, default=str) + "\n")
        if page:
            kind = job.model.ribbons
            lead = f"Of the taught kind “{kind.name}”." if kind else "Found with no model."
            write_ribbon_report(page, views, table, lead)
    return table


class _Page(NamedTuple):
    """What is kept of one picture: its row of ``images.csv``, its part of the other tables, its view."""

    row: dict[str, Any]
    tables: list[dict[str, Array]]
    view: RibbonView | None


def _find(job: Job, polarity: str, picture: Picture) -> Ribbons:
    picture = job.prepare(picture)
    scale = job.scale_of(picture)
    return finder.find_ribbons(picture, job.model.ribbons, polarity).scaled(scale.at, scale.unit)


def _pages(entry: Input, job: Job, polarity: str, out: OutputFolder, shown: int) -> Iterator[_Page]:
    """Write the masks of one file. If the report shows it, ``shown`` is the number of files there."""
    for picture in open_pictures(entry.path):
        ribbons, page = _find(job, polarity, picture), picture.page
        # The first page of a stack keeps the plain name; the rest go in a folder named after the file.
        name = entry.output(MASKS, f"{entry.path.suffix}.pages/{page}.png" if page else ".png")
        Image.fromarray(ribbons.mask.view(np.uint8) * np.uint8(255)).save(out.path(name), compress_level=3)
        in_report = shown and page < MOST_PICTURES // shown
        view = view_ribbons(ribbons, MOST_PICTURES if page else shown) if in_report else None
        yield _Page(_image_row(ribbons, job.scale_of(ribbons.picture).unit), _tables(ribbons), view)


def _image_row(ribbons: Ribbons, unit: str) -> dict[str, Any]:
    picture = ribbons.picture
    return {
        "image": picture.name,
        "page": picture.page,
        "count": len(ribbons),
        "pieces": len(ribbons.pieces),
        "junctions": len(ribbons.junctions["id"]),
        "unit": unit,
        "length": ribbons["length"].sum(),
        "cover": areas(ribbons.pieces).sum() / (picture.width * picture.height),
        "status": "ok",
        "error": "",
    }


def _tables(ribbons: Ribbons) -> list[dict[str, Array]]:
    """The picture's rows of each table in ``_HEADERS``."""
    x, y = ribbons.lines.values.T
    lines = {"id": ribbons.lines.owners + 1, "x": x, "y": y, "width": ribbons.widths.values}

    def labelled(table: Mapping[str, Array]) -> dict[str, Array]:
        count, picture = len(table["id"]), ribbons.picture
        return {"image": np.full(count, picture.name, object), "page": np.full(count, picture.page), **table}

    return [dict(ribbons.columns), labelled(ribbons.junctions), labelled(lines)]


def _read_pair(image: Any, mask: Any) -> tuple[Picture, Bools]:
    picture = as_picture(image)
    finder.check_size(picture)
    marks = read_mask(mask) if isinstance(mask, str | Path) else np.asarray(mask) != 0
    if marks.shape != (shape := (picture.height, picture.width)):
        raise InputError(f"{picture.name or 'a picture'}: has shape {shape}, and its mask {marks.shape}")
    return picture, marks
