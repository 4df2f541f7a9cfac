"""One picture of a watch, from its pixels to its rows in the journal and the tables."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from shapesight.core.errors import InputError, ShapesightError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.units import PIXELS
from shapesight.engine.progress import Failure, Progress, as_failure
from shapesight.engine.runner import Runner
from shapesight.io.atomic import atomic_path
from shapesight.io.exports.formats import open_exports
from shapesight.io.guards import PathLike
from shapesight.io.inputs import Input
from shapesight.io.outputs import Ledger, shown_path
from shapesight.io.tables import write_table
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.results import IMAGES, OBJECTS, SPOTS
from shapesight.pipelines.scan.review import Review
from shapesight.pipelines.scan.scanned import PictureRow, ScannedPicture
from shapesight.pipelines.scan.stages import scan_picture
from shapesight.pipelines.watch.arrivals import Arrival, State, state_of
from shapesight.pipelines.watch.journal import Done, Journal, Origin, Seen
from shapesight.pipelines.watch.tables import LiveTables
from shapesight.summary.groups import groups_of

EXPORTS_PER_PICTURE = "labels", "rois", "chips"

_EXPLAINED = 10


class Line:
    """Scans the pictures of one watch in turn, each once. Made with the output folder locked."""

    def __init__(
        self,
        job: Job,
        folder: Path,
        output: Path,
        groups: PathLike | None,
        exports: Sequence[str],
        journal: Journal,
        seen: Seen,
        progress: Progress,
    ) -> None:
        self._job, self._folder, self._output, self._groups = job, folder, output, groups
        self._exports, self._journal, self._seen, self._progress = exports, journal, seen, progress
        self._ledger, self._unit, self._has_worked = Ledger(output, "watch-exports", ()), PIXELS, False
        blank = Review(job, [ScannedPicture(PictureRow("", 0, error="none"))])
        headers = {OBJECTS: blank.columns, IMAGES: list(blank.images())}
        if job.channels.spots is not None:
            headers = {SPOTS: ["image", "page"], **headers}
        self.tables = LiveTables(output, journal, headers, progress)
        for done in journal:
            if self._remember(done, job) and done.origin.name:
                with suppress(InputError):  # The file may have gone.
                    self._job = self._job.for_batch([folder / done.origin.name])
            self.tables.expect(done)
        self.tables.rewrite()
        _warm_up(job)

    def is_done(self, path: Path, state: State) -> bool:
        return self._seen.has_file(self._name(path), state)

    def take_file(self, arrival: Arrival) -> Iterator[Done]:
        """The file's new pages. One that changes meanwhile, or cannot be read yet, is left for later."""
        path, origin = arrival.path, Origin(self._name(arrival.path), 0, arrival.state)
        try:
            job = self._job.for_batch([path]) if self._unit == PIXELS else self._job.with_photos([path])
            for picture, following in pairwise(chain(job.read(path), [None])):
                assert picture is not None
                content = _digest(picture) or str(arrival.state)
                origin = replace(origin, page=picture.page, content=content, is_last=following is None)
                if self._seen.has_page(origin):
                    self._seen.add(origin)
                    continue
                page = self._scan(job, picture)
                if state_of(path) != arrival.state:
                    return
                yield self._commit(job, origin, replace(page, group=self._group(path)), picture)
                origin = replace(origin, page=picture.page + 1)
        except Exception as error:
            message = as_failure(error, str(path)).message
            if arrival.overdue and state_of(path) == arrival.state:
                page = ScannedPicture(PictureRow(str(path), origin.page, error=message), path)
                yield self._commit(self._job, replace(origin, content="", is_last=True), page, None)

    def take_frame(self, picture: Picture) -> Done:
        job = self._job.for_pictures([picture]) if self._unit == PIXELS else self._job
        return self._commit(job, Origin(), self._scan(job, picture), picture)

    def _scan(self, job: Job, picture: Picture) -> ScannedPicture:
        try:
            return ScannedPicture.of(Runner().page(partial(scan_picture, job), picture))
        except Exception as error:
            row = PictureRow(picture.name, picture.page, error=as_failure(error, picture.name).message)
            return ScannedPicture(row, Path(picture.name))

    def _commit(self, job: Job, origin: Origin, page: ScannedPicture, picture: Picture | None) -> Done:
        number, source = self._journal.count + 1, page.row.image
        image = shown_path(source, self._output) if origin.name else source
        page = page.renamed(image, page.row.error.replace(source, image))
        try:
            review, blocks = self._review(job, page, number)
        except UsageError as error:  # The spec names a column that this picture lacks.
            if not self._has_worked:
                raise
            page = ScannedPicture(PictureRow(image, page.row.page, error=f"{image}: {error}"), page.path)
            review, blocks = self._review(job, page, number)
        if self._exports and picture is not None and not page.row.error:
            stem = f"{Path(origin.name).with_suffix('') if origin.name else 'frame'}-{number}"
            self._export(replace(job.shown(picture), name=image, page=0), stem, blocks)
        cases = list(review.oddness.evidence.items())[:_EXPLAINED]
        row, evidence = review.rows[page] | {"number": number}, {key[2]: case for key, case in cases}
        done = Done(
            number, origin, replace(page, blocks=(), neighbours={}, channels={}), row, blocks, evidence
        )
        self._journal.append(done)
        self._remember(done, job)
        self.tables.add(done)
        if page.row.error:
            self._progress.fail(Failure(source, page.row.error))
        return done

    def _review(self, job: Job, page: ScannedPicture, number: int) -> tuple[Review, list[Objects]]:
        review = Review(job, [page], unit=self._unit)
        blocks = [] if page.row.error else list(review.blocks(page))
        return review, [each.with_columns({"number": np.full(len(each), number)}) for each in blocks]

    def _remember(self, done: Done, job: Job) -> bool:
        """Returns whether it is the first with a scale, which fixes the unit and the scale bar's caption."""
        self._seen.add(done.origin)
        self._has_worked |= not done.page.row.error
        if self._unit != PIXELS or done.page.row.unit in ("", PIXELS):
            return False
        self._unit = done.page.row.unit
        self._job = replace(job, calibration=replace(job.calibration, unit=self._unit))
        return True

    def _export(self, picture: Picture, stem: str, blocks: list[Objects]) -> None:
        names = []

        def draft(name: str) -> Path:
            names.append(name)
            return drafts.enter_context(atomic_path(self._output / name))

        with ExitStack() as drafts, open_exports(self._exports, draft) as exports:
            exports.start(picture, stem)
            for objects in blocks:
                exports.add(objects)
        self._ledger.append(names)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def _group(self, path: Path) -> str:
        if self._groups is None:
            return self._name(path).rpartition("/")[0]
        try:
            return groups_of([Input(path, Path(path.stem))], self._groups)[path]
        except UsageError:
            self._progress.note(f"{self._groups}: gives no group for some pictures, so theirs is empty")
            return ""


def _digest(picture: Picture) -> str:
    """Empty for a picture that is too large to be in memory."""
    pixels = picture.pixels
    return (
        hashlib.sha1(np.ascontiguousarray(pixels).data).hexdigest() if isinstance(pixels, np.ndarray) else ""
    )


def _warm_up(job: Job) -> None:
    """Load the decoders and the compiled code on made-up files, so that the first real one does not wait."""
    y, x = np.mgrid[:400, :600] % 200 - 100
    noise = np.random.default_rng(0).normal(0, 2, x.shape)
    grey = Image.fromarray((60 + 120 * np.clip(60 - np.hypot(x, 1.5 * y), 0, 1) + noise).astype(np.uint8))
    plain = Job(model=job.model, detector=job.detector)
    with tempfile.TemporaryDirectory() as folder, suppress(ShapesightError):
        grey.save(first := Path(folder, "grey.png"), compress_level=1)
        grey.convert("RGB").save(second := Path(folder, "colour.jpg"), quality=95)
        pages = list(
            map(ScannedPicture.of, Runner().pages("", partial(scan_picture, plain), [first, second]))
        )
        for objects in Review(plain, pages).blocks(pages[0]):
            write_table(Path(folder, "objects.csv"), objects.columns)
