"""Finding and teaching ribbons: in memory, or into an output folder."""

import io
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np
from PIL import Image

from shapesight.calibrate.calibration import Calibration
from shapesight.core.errors import InputError, UsageError
from shapesight.core.options import takes
from shapesight.core.picture import Picture
from shapesight.core.runs import areas
from shapesight.core.scale import Scale
from shapesight.core.types import Array, Bools
from shapesight.engine.progress import Progress
from shapesight.engine.runner import Context, Resources, run_into
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.labels import read_mask
from shapesight.io.outputs import output_folder
from shapesight.io.pictures import as_picture
from shapesight.io.reader import Reader
from shapesight.io.tables import table_writer, write_table
from shapesight.model.file import Model, load_model
from shapesight.pipelines.record import RECORD, write_run_record
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.settings import RibbonOptions, RibbonSettings
from shapesight.report.overview import MOST_PICTURES, spread_over
from shapesight.report.ribbons import view_ribbons, write_ribbon_report
from shapesight.ribbons import finder
from shapesight.ribbons.kind import RibbonKind
from shapesight.ribbons.network import COLUMNS, Ribbons

TABLE, REPORT, MASKS = "ribbons.csv", "report.html", "masks"
_IMAGES = "images.csv"
_HEADERS = {
    TABLE: COLUMNS,
    "junctions.csv": ("image", "page", "id", "x", "y", "branches"),
    "lines.csv": ("image", "page", "id", "x", "y", "width"),
}
_IMAGE_COLUMNS = "image", "page", "count", "pieces", "junctions", "unit", "length", "cover", "status", "error"


@takes(RibbonSettings)
def find_ribbons(source: Any, **options: Unpack[RibbonOptions]) -> Ribbons:
    """Find the long thin things in a picture, and trace them as a network. No setting is needed.

    Parameters
    ----------
    source
        A file or an array. A picture of two values is taken as the ribbons' mask.
    **options
        Those below. ``model`` also takes a ``Model`` or a ``RibbonKind``.

    Examples
    --------
    >>> picture = np.random.default_rng(0).normal(100, 5, (90, 200))
    >>> picture[40:44] -= 30
    >>> ribbons = find_ribbons(picture, pixel_size="0.5mm")
    >>> ribbons["length"].round().tolist(), ribbons["width"].round().tolist()
    ([100.0], [2.0])
    """
    settings = RibbonSettings(**options)
    return _find(_job(settings), settings.polarity, as_picture(source))[0]


def teach_ribbons(
    images: Any, masks: Any, *, name: str = finder.UNNAMED, progress: Progress | None = None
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
    progress = progress or Progress()
    progress.begin("Teaching", len(STAGES) + 1)
    training_set = plan_training_set([partial(_read_pair, *pair) for pair in pairs])
    progress.advance()
    return learn_ribbons(training_set, name, progress.advance)


def ribbon_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    settings: RibbonSettings,
    resources: Resources | None = None,
    *,
    report: bool = True,
    progress: Progress | None = None,
) -> dict[str, Array]:
    """Do as the ``ribbons`` command does. Returns the columns of ``images.csv``."""
    job, entries = _job(settings), {entry.path: entry for entry in find_inputs(inputs, skip=output)}
    paths, reader = list(entries), Reader(job.read)
    job = job.for_batch(paths)
    shown = {paths[index] for index in spread_over(len(paths), MOST_PICTURES) if report}
    rows, views = list[dict[str, Any]](), []
    outputs = output_folder(output, "ribbons", paths + settings.files)
    with (
        run_into(outputs, progress, resources, key=[settings.resume_key(), job.calibration.unit]) as (
            runner,
            out,
        ),
        ExitStack() as stack,
    ):
        for name in [_IMAGES, RECORD] + [REPORT] * report:
            out.path(name)
        writers = [
            stack.enter_context(table_writer(out.path(name), header)) for name, header in _HEADERS.items()
        ]
        for page in runner.pages("Finding ribbons", partial(_trace, job, settings.polarity), paths):
            path, number, image = page.path, page.number, out.shown(page.path)
            if (traced := page.result) is None:
                failed = {"unit": "", "status": "failed", "error": out.scrub(page.error)}
                rows.append({"image": image, "page": number, **failed})
                continue
            rows.append({"image": image, "page": number, **traced.row})
            ribbons = traced.ribbons(image, number)
            for writer, columns in zip(writers, _tables(ribbons), strict=True):
                writer.write(columns)
            # The first page of a stack keeps the plain name; the rest go in a folder named after the file.
            ending = f"{path.suffix}.pages/{number}.png" if number else ".png"
            out.path(entries[path].output(MASKS, ending)).write_bytes(traced.mask_file)
            if path in shown and number < MOST_PICTURES // len(shown):
                picture = replace(job.shown(reader.page(str(path), number)), name=image)
                views.append(
                    view_ribbons(replace(ribbons, picture=picture), MOST_PICTURES if number else len(shown))
                )
        table = {name: np.array([row.get(name, np.nan) for row in rows]) for name in _IMAGE_COLUMNS}
        write_table(out.path(_IMAGES), table)
        write_run_record(out, settings.to_json())
        if report:
            kind = job.model.ribbons
            lead = f"Of the taught kind “{kind.name}”." if kind else "Found with no model."
            write_ribbon_report(out.path(REPORT), views, table, lead)
    return table


class _Traced(NamedTuple):
    """What is kept of one picture: its row of ``images.csv``, its network, and its mask as a PNG file."""

    row: dict[str, Any]
    network: dict[str, Any]
    mask_file: bytes

    def ribbons(self, image: str, page: int) -> Ribbons:
        """The ribbons, on a picture that has a name but no content."""
        ribbons = Ribbons(Picture(np.zeros((1, 1), bool), image, page), **self.network)
        return replace(ribbons, columns={**ribbons.columns, "image": np.full(len(ribbons), image, object)})


def _job(settings: RibbonSettings) -> Job:
    """Check the settings and read the model."""
    is_file = isinstance(settings.model, str | Path)
    model: Any = load_model(str(settings.model)) if is_file else settings.model
    kind = model.ribbons if isinstance(model, Model) else model
    if model is not None and not isinstance(kind, RibbonKind):
        label = settings.model if is_file else "the model"
        raise UsageError(f"{label}: knows no ribbons; make one with 'shapesight teach --ribbons'")
    finder.check_polarity(settings.polarity, kind is not None)
    return Job(
        model=Model(ribbons=kind),
        calibration=Calibration.of(pixel_size=settings.pixel_size, keep_burnt_in=True),
        mask=None if settings.mask is None else Path(settings.mask).absolute(),
    )


def _find(job: Job, polarity: str, picture: Picture) -> tuple[Ribbons, Scale]:
    picture, scale = job.calibrated(picture)
    return finder.find_ribbons(picture, job.model.ribbons, polarity).scaled(scale.at, scale.unit), scale


def _trace(job: Job, polarity: str, picture: Picture, context: Context) -> _Traced:
    (ribbons, scale), file = _find(job, polarity, picture), io.BytesIO()
    Image.fromarray(ribbons.mask.view(np.uint8) * np.uint8(255)).save(file, "PNG", compress_level=3)
    row = {
        "count": len(ribbons),
        "pieces": len(ribbons.pieces),
        "junctions": len(ribbons.junctions["id"]),
        "unit": scale.unit,
        "length": ribbons["length"].sum(),
        "cover": areas(ribbons.pieces).sum() / (picture.width * picture.height),
        "status": "ok",
        "error": "",
    }
    network = {name: value for name, value in vars(ribbons).items() if name != "picture"}
    return _Traced(row, network, file.getvalue())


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
