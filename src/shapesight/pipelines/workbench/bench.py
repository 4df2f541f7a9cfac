"""A batch of pictures that is segmented in the background while the user points and corrects."""

import os
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Condition, Lock, Thread
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.errors import InputError, UsageError, explain
from shapesight.core.objects import Objects
from shapesight.core.pool import workers
from shapesight.edits.editor import Editor, PictureEditor
from shapesight.engine.cache import file_state
from shapesight.engine.progress import Progress
from shapesight.io.annotations.base import Annotations
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.reader import Reader
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import ScanOptions, ScanSettings, split_options
from shapesight.pipelines.workbench import BY_HAND, finishing
from shapesight.pipelines.workbench.entry import Entry, Snapshot
from shapesight.pipelines.workbench.review import USUAL_SCORE, Review, doubts_of, odd_ones
from shapesight.pipelines.workbench.source import Source
from shapesight.report.backdrop import Backdrop
from shapesight.report.table import short_paths

ADDED = "pictures"
"""The folder, in the output folder, of the pictures that were dropped on the page."""

_SPARE_PICTURES, _TEACHING_PICTURES = 3, 24  # Kept open: lately seen, and with marks.
_KEPT_OBJECTS = 100_000
# Seconds of quiet after an edit, before the picture in view is searched again, reviewed, or others are.
_SETTLE, _REVIEW_AFTER, _OTHERS_AFTER = 0.08, 0.6, 2.0


class Workbench:
    """Interactive segmentation: everything that ``shapesight open`` does, without its page.

    Use it in a ``with`` block. Pictures are known by their place in ``pictures``. Every edit is saved at
    once in ``output``, and earlier ones are taken up from there.

    Parameters
    ----------
    inputs
        Pictures, or folders of them.
    **options
        Those of ``scan``, but for ``like``, ``min_score`` and ``reference``, which are edits here.

    Attributes
    ----------
    editor
        Undoes and redoes, and holds the classes and the least score.
    revision
        Grows with every change; see ``wait``.
    epoch
        Grows with each change that concerns all pictures, such as a new example.
    """

    def __init__(
        self, inputs: PathLike | Iterable[PathLike], output: PathLike, **options: Unpack[ScanOptions]
    ) -> None:
        if given := [name for name in BY_HAND if name in options]:
            raise UsageError(f"the workbench sets {given[0]} itself, so it cannot be given")
        self.inputs = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [*map(Path, inputs)]
        self.output, self.options = Path(output), options
        if self.output.exists() and not self.output.is_dir():
            raise UsageError(f"{output}: is a file; the output must be a folder")
        self._progress = Progress()
        self._job = self._any_batch = Job.of(split_options(options, ScanSettings)[0], self._progress)
        self.lock, self._reading = Condition(), Lock()
        self._reader, self._sources = Reader(self._job.read), dict[Entry, Source]()
        self.pictures: list[Entry] = []
        self._pages: set[tuple[Path, int]] = set()
        self.revision = self.epoch = 1
        self._current, self._edited_at, self._closed, self._paused = 0, 0.0, False, False
        self._seen: dict[Entry, Any] = {}  # The teaching under which each was last in view.
        self._marks: dict[Entry, Annotations] = {}
        self._teaching: Any = None
        self._shared: Any = None
        self.editor = Editor(output, self._take_edits)
        self.edits = self.editor.edits
        self.notes: list[str] = []
        self.refresh()
        self._threads = [Thread(target=self._work, args=[near], daemon=True) for near in (True, False)]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self, timeout: float | None = None) -> None:
        """Stop the work in the background. Nothing is left to save."""
        with self.lock:
            self._closed = True
            self.lock.notify_all()
        for thread in self._threads:
            thread.join(timeout)

    @property
    def sources(self) -> list[Path]:
        """The inputs, and the folder of added pictures if it has any."""
        with suppress(UsageError):
            if find_inputs(self.output / ADDED):
                return list(dict.fromkeys([*self.inputs, self.output / ADDED]))
        return self.inputs

    @property
    def marks(self) -> dict[tuple[Path, int], Annotations]:
        """The examples and counter-examples, by file and page."""
        return {(entry.path, entry.page): marks for entry, marks in self._marks.items()}

    def refresh(self) -> None:
        """Take up the files that are new among the inputs."""
        paths = [each.path for each in find_inputs(self.sources, skip=self.output)] if self.sources else []
        job = self._any_batch.for_batch(paths)
        with self.lock:
            self._job, self._reader = job, Reader(job.read)
            for path, title in zip(paths, short_paths(list(map(str, paths))), strict=True):
                for page in sorted({0, *self.edits.keys(path)}):
                    self._add(path, title, page)
            self.notes = self._progress.notes + self.edits.set_aside(paths)
            self._link(self.pictures)
            self._take_edits()

    def look_at(self, index: int) -> None:
        """Work on this picture first, and on the one after it next."""
        entry = self.pictures[index]
        with self.lock:
            self._current = entry.index
            if entry.error:
                entry.epoch = 0
            self.lock.notify_all()

    def objects(self, index: int) -> Objects:
        """A picture's measured objects, once the latest examples have been applied to it."""
        entry = self.pictures[index]
        self.look_at(index)
        self.source(index)
        with self.lock:
            self.lock.wait_for(lambda: self._closed or self.is_done(entry, in_full=True))
        if entry.error:
            raise InputError(entry.error)
        return replace(self.snapshot(index).objects, picture=self.source(index).picture)

    def snapshot(self, index: int) -> Snapshot:
        """A picture's objects as they stand now, without waiting for the detector."""
        entry, source = self.pictures[index], self.source(index)
        with self.lock:
            edits = self.edits.under(entry.key)
            least = self.edits.choices.min_score or USUAL_SCORE
            snapshot = entry.snapshot(source.picture, edits, source.scale(edits.scale), least)
            if entry.found is not None:
                self._count(entry, snapshot.objects)
                if entry.index == self._current:
                    self._seen[entry] = entry.taught
            return snapshot

    def source(self, index: int) -> Source:
        """The open picture. Raises InputError if its file cannot be read."""
        entry = self.pictures[index]
        source = self._sources.get(entry)
        return source if source and entry.file_state == file_state(entry.path) else self._open(entry)

    def edit(self, index: int, *, teach: bool = True, seen: Snapshot | None = None) -> PictureEditor:
        """Make one correction to a picture. Rows are those of ``seen``, or of the latest snapshot."""
        self.look_at(index)
        source, objects = self.source(index), (seen or self.snapshot(index)).objects
        return self.editor.on(replace(objects, picture=source.picture), teach=teach and not source.is_given)

    def outline(self, index: int, place: ArrayLike) -> Objects:
        """The object at a point ``x, y`` or in a box ``x0, y0, x1, y1``. It is not added."""
        source, corners = self.source(index), np.asarray(place, float)
        if corners.shape not in ((2,), (4,)) or not np.isfinite(corners).all():
            raise UsageError("a place is x, y or x0, y0, x1, y1, in pixels")
        ends = np.sort(np.resize(corners, (2, 2)), axis=0)
        size = np.array(source.picture.box[2:])
        if (ends[1] < 0).any() or (ends[0] >= size).any():
            raise UsageError("That lies outside the picture.")
        return source.outline(ends.clip(0, size).ravel())

    def point(self, index: int, place: ArrayLike, name: str = "", *, teach: bool = True) -> None:
        """Add the object at a point or in a box, and find its like."""
        found = self.outline(index, place)
        with self.lock:
            self.edit(index, teach=teach).add_outlined(found, name)

    def finish(self, *, formats: Iterable[str] = (), progress: Progress | None = None) -> Summary:
        """Scan every picture with the marks and the edits, and write the results and a model.

        ``formats`` are those of ``scan_files``.
        """
        self.keep_seen()
        self._paused = True
        try:
            return finishing.finish(self.recipe(formats), self.marks, progress or Progress())
        finally:
            self._paused = False

    def keep_seen(self) -> None:
        """Save the objects of the pictures that were looked at since the last example, for the final scan.

        A search that followed the examples one by one differs a little from one that starts with all.
        """
        with self.lock:
            entries = [
                each for each in self.pictures if self._seen.get(each) == each.taught == self._teaching
            ]
        sources = {each: self.source(each.index) for each in entries if each.found is not None}
        seen = [
            replace(self.snapshot(entry.index).objects, picture=source.picture)
            for entry, source in sources.items()
            if entry.is_prompted
        ]
        with self.lock:
            self.editor.keep_seen(seen)

    def recipe(self, formats: Iterable[str] = ()) -> finishing.Recipe:
        """The scan that repeats the job."""
        options: dict[str, Any] = {
            **self.options,
            "like": self.output / finishing.MARKS if self._marks else None,
            "min_score": self.edits.choices.min_score,
            "formats": ",".join(formats) or None,
        }
        given = {name: value for name, value in options.items() if value is not None}
        return finishing.Recipe(self.sources, self.output, given)

    def is_done(self, entry: Entry, *, in_full: bool = False) -> bool:
        """Whether a picture's counts, and ``in_full`` its objects too, follow the latest examples."""
        return entry.epoch == self.epoch and (not in_full or bool(entry.error) or entry.found is not None)

    def wait(self, revision: int, timeout: float) -> None:
        """Return once something has changed since this revision."""
        with self.lock:
            self.lock.wait_for(lambda: self._closed or self.revision != revision, timeout)

    def announce(self, entry: Entry | None = None) -> None:
        """Wake whoever waits for a change."""
        with self.lock:
            self.revision += 1
            if entry is not None:
                entry.changed = self.revision
            self.lock.notify_all()

    def _add(self, path: Path, title: str, page: int) -> None:
        if (path, page) not in self._pages:
            self._pages.add((path, page))
            self.pictures.append(Entry(len(self.pictures), path, title, page))
            self.announce(self.pictures[-1])

    def _link(self, entries: list[Entry]) -> None:
        for entry in entries:
            entry.key = self.edits.keys(entry.path).get(entry.page)

    def _open(self, entry: Entry) -> Source:
        state, has_more = file_state(entry.path), False
        with self._reading:
            if entry.file_state != state and (entry.file_state or not entry.page):
                self._reader = Reader(self._job.read)
            source = Source(self._job, self._reader.page(str(entry.path), entry.page))
            with suppress(InputError):
                has_more = bool(self._reader.page(str(entry.path), entry.page + 1))
        with self.lock:
            if entry.file_state not in (None, state):  # Another program has changed the file.
                self._sources.pop(entry, None)
                entry.forget()
                entry.epoch, entry.thumbnail = 0, b""
                self.refresh()
            if has_more:
                self._add(entry.path, entry.title, entry.page + 1)
            wanted = {entry, *self._near(), *list(self._marks)[-_TEACHING_PICTURES:]}
            for old in [each for each in self._sources if each not in wanted][:-_SPARE_PICTURES]:
                del self._sources[old]
            entry.file_state = state
            return self._sources.setdefault(entry, source)

    def _take_edits(self) -> None:
        """Note what the last step has changed."""
        with self.lock:
            before, self.edits = self.edits, self.editor.edits
            edits = self.edits
            if before.records.keys() != edits.records.keys():
                self._link(self.pictures)
            own = {entry: edits.under(entry.key) for entry in self.pictures if entry.key}
            taught = {entry: each.teaching for entry, each in own.items() if each.teaching}
            # Marks that have not changed stay the same objects, whose descriptions the detector keeps.
            kept = {
                entry: self._marks[entry]
                for entry in self._marks
                if taught.get(entry) == self._teaching[1][entry]
            }
            self._marks = {entry: kept.get(entry) or own[entry].marks() for entry in taught}
            self._teaching = edits.choices.min_score, taught
            shared = self._teaching, edits.choices, tuple(edits.under(None).items.values())
            self.epoch += shared != self._shared
            self._shared, self._edited_at = shared, time.monotonic()
            self.announce()

    def _count(self, entry: Entry, objects: Objects) -> None:
        counts, unit = dict(Counter(objects["name"].tolist())), objects.scale.unit
        median = float(np.median(objects["length"])) if len(objects) else 0.0
        if (counts, median, unit) != (entry.counts, entry.median_length, entry.unit):
            entry.counts, entry.median_length, entry.unit = counts, median, unit
            self.announce(entry)

    def _near(self) -> list[Entry]:
        return self.pictures[self._current : self._current + 2]

    def _work(self, in_view: bool) -> None:
        """One thread serves the picture in view, so that it never waits for the other's."""
        while True:
            with self.lock:
                while not self._closed and (entry := self._due(in_view)) is None:
                    self.lock.wait(_SETTLE if time.monotonic() < self._edited_at + 2 * _OTHERS_AFTER else 1)
                if self._closed or entry is None:
                    return
                epoch, is_review = self.epoch, self.is_done(entry, in_full=True)
            try:
                with workers(None if in_view else 1):
                    self._review(entry) if is_review else self._update(entry)
                entry.error = ""
            except Exception as error:  # The other pictures can still be done.
                entry.error = explain(error)
            entry.epoch = epoch
            self.announce(entry)

    def _due(self, in_view: bool) -> Entry | None:
        quiet, near = time.monotonic() - self._edited_at, self._near()
        if not near or quiet < _SETTLE:
            return None
        current = near[0]
        if not self.is_done(current, in_full=True):
            return current if in_view else None
        if in_view:
            is_stale = not current.error and current.reviewed != (current.found, self.edits)
            return current if is_stale and quiet > _REVIEW_AFTER else None
        if self._paused:
            return None
        following = near[1:] if near[-1].found is None else []
        rest = self.pictures[self._current + 1 :] + self.pictures[: self._current]
        return next(
            (each for each in (rest if quiet > _OTHERS_AFTER else following) if not self.is_done(each)), None
        )

    def _find(self, entry: Entry, min_score: float | None) -> Objects:
        marks = self._marks
        teachers = [each for each in list(marks)[-_TEACHING_PICTURES:] if each is not entry]
        others = [(self.source(each.index), marks[each]) for each in teachers]
        return self.source(entry.index).find(marks.get(entry), others, min_score)

    def _update(self, entry: Entry) -> None:
        teaching, source = self._teaching, self.source(entry.index)
        if entry.found is None or entry.taught != teaching:
            entry.found, entry.taught = self._find(entry, teaching[0]), teaching
            entry.is_prompted = source.learns
        self.snapshot(entry.index)
        entry.thumbnail = entry.thumbnail or Backdrop.of(source.picture, pixels=20_000).data
        with self.lock:
            held = 0
            for each in sorted(self.pictures, key=lambda each: abs(each.index - self._current)):
                held += len(each.found or ())
                if held > _KEPT_OBJECTS and each not in self._near():
                    each.forget()

    def _review(self, entry: Entry) -> None:
        found, edits, source = entry.found, self.edits, self.source(entry.index)
        assert found is not None
        least = edits.choices.min_score or USUAL_SCORE
        is_same = entry.review is not None and entry.reviewed[0] is found
        doubts = entry.review.doubts if entry.review and is_same else None
        if doubts is None:
            doubts = doubts_of(self._find(entry, least / 2), found, least)
        objects = replace(self.snapshot(entry.index).objects, picture=source.picture)
        entry.review, entry.reviewed = Review(doubts, odd_ones(objects, self._job)), (found, edits)
