"""What one server holds: the user's job, perhaps the demo's, and what the page has been shown of them."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path

from shapesight.core.errors import UsageError
from shapesight.io.atomic import atomic_path
from shapesight.pipelines.workbench.bench import ADDED, Workbench
from shapesight.pipelines.workbench.entry import Snapshot
from shapesight.workbench.finish import Finishing

_DEMO_PICTURES = 3
_SHOWN, _SHOWN_OBJECTS = 16, 200_000


@dataclass(eq=False)
class Job:
    """A workbench as its pages know it. A page that holds another ``name`` must load again."""

    bench: Workbench
    name: str = field(default_factory=lambda: secrets.token_hex(4))
    finishing: Finishing | None = None
    _shown: OrderedDict[tuple[int, int], Snapshot] = field(default_factory=OrderedDict)

    def show(self, index: int) -> Snapshot:
        """The latest snapshot. It is kept a while, so that an edit means the objects that the user saw."""
        snapshot = self.bench.snapshot(index)
        with self.bench.lock:
            shown = self._shown
            shown[index, snapshot.version] = snapshot
            shown.move_to_end((index, snapshot.version))
            while len(shown) > 2 and (
                len(shown) > _SHOWN or sum(len(each.objects) for each in shown.values()) > _SHOWN_OBJECTS
            ):
                shown.popitem(last=False)
        return snapshot

    def shown(self, index: int, version: int) -> Snapshot:
        """What a page was shown, unless another page has edited that picture since."""
        latest, snapshot = self.show(index), self._shown.get((index, version))
        if snapshot is None or snapshot.edits.items != latest.edits.items:
            raise UsageError("The picture changed just then, so nothing was done. Please try again.")
        return snapshot


class Session:
    """The demo has a folder of its own, so that its examples teach nothing to the user's pictures."""

    def __init__(self, bench: Workbench) -> None:
        self.own = self.job = Job(bench)
        self._demo: Job | None = None

    @property
    def in_demo(self) -> bool:
        return self.job is not self.own

    def open_demo(self) -> None:
        if self._demo is None:
            folder = self.own.bench.output / "demo"
            _draw_demo(folder / ADDED)
            self._demo = Job(Workbench([], folder))
        self._turn_to(self._demo)

    def leave_demo(self) -> None:
        self._turn_to(self.own)

    def close(self) -> None:
        for job in filter(None, (self.own, self._demo)):
            if job.finishing:
                job.finishing.cancelled = True
            job.bench.close(timeout=5)

    def _turn_to(self, job: Job) -> None:
        before, self.job = self.job, job
        before.bench.announce()


def _draw_demo(folder: Path) -> None:
    from shapesight.pipelines.demo.tray import draw_tray

    for seed in range(_DEMO_PICTURES):
        if not (path := folder / f"tray-{seed + 1}.png").exists():
            with atomic_path(path) as draft:
                draw_tray(seed).save(draft)
