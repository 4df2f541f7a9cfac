"""The final scan on a thread of its own, with progress that the page shows and can cancel."""

from collections.abc import Sequence
from pathlib import Path
from threading import Thread
from typing import Any

from shapesight.core.errors import ShapesightError, explain
from shapesight.edits.file import FILE_NAME
from shapesight.engine.progress import Progress
from shapesight.io.outputs import recorded_outputs
from shapesight.pipelines.workbench.bench import Workbench


class Cancelled(ShapesightError):
    """The user has stopped the scan."""


class Finishing(Progress):
    """One run of ``Workbench.finish``. ``status`` is running, done, cancelled or failed.

    Attributes
    ----------
    files
        What can be downloaded, by its name in the output folder. A folder stands for the files in it.
    """

    def __init__(self, bench: Workbench, formats: Sequence[str]) -> None:
        super().__init__()
        bench.keep_seen()  # Now, so that this step does not make the results look outdated.
        self._bench, self._edits, self._command = bench, bench.edits, bench.recipe(formats).command
        self.status, self.cancelled = "running", False
        self.files: dict[str, list[Path]] = {}
        self._label, self._message, self._done = "Starting", "", 0.0
        self._total: float | None = None
        self._totals: dict[str, int] = {}
        Thread(target=self._run, args=[formats], daemon=True).start()

    def begin(self, label: str, total: float | None = None) -> None:
        self._label, self._total, self._done = label, total, 0
        self.advance(0)

    def advance(self, amount: float = 1) -> None:
        if self.cancelled:
            raise Cancelled("Cancelled. The pictures that were done need not be done again.")
        self._done += amount
        self._bench.announce()

    def show_note(self, text: str) -> None:
        self._bench.announce()

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "label": "Stopping" if self.cancelled else self._label,
            "share": self._done / self._total if self._total else None,
            "message": self._message,
            "remarks": self.notes + [failure.message for failure in self.failures[:50]],
            "totals": self._totals,
            "files": list(self.files),
            "command": self._command,
            "outdated": self._edits is not self._bench.edits,
        }

    def _run(self, formats: Sequence[str]) -> None:
        try:
            summary = self._bench.finish(formats=formats, progress=self)
            folder = self._bench.output.resolve()
            for path in sorted(filter(Path.is_file, {*recorded_outputs(folder), folder / FILE_NAME})):
                if path.is_relative_to(folder):
                    self.files.setdefault(path.relative_to(folder).parts[0], []).append(path)
            self._totals = {"objects": summary.objects, "pictures": summary.pictures}
            self.status = "done"
        except Exception as error:
            self._message, self.status = explain(error), "cancelled" if self.cancelled else "failed"
        self._bench.announce()
