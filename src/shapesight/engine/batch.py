"""The earlier names of ``engine.progress``, for the jobs that are not yet on the runner."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from shapesight.engine.progress import Failure, Progress, StrictProgress, attempt
from shapesight.engine.runner import Runner

__all__ = ["Batch", "Failure", "StrictBatch", "attempt"]


class Batch(Progress):
    def map(self, label: str, function: Callable[[Any], Any], paths: Sequence[Any]) -> Iterator[Any]:
        return Runner(self).map(label, function, paths)


class StrictBatch(StrictProgress, Batch):
    pass
