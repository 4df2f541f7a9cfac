"""Working through many files, so that a bad one costs only itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from shapesight.core.errors import InputError, ShapesightError, debugging, explain
from shapesight.core.pool import Mapper, imap

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    """An input that could not be done. ``message`` names it and the cause."""

    path: str
    message: str


class Batch:
    """The failures of one run, and the place where it tells of its progress.

    This one is silent. The command hands in one that draws a bar.
    """

    def __init__(self) -> None:
        self.failures: list[Failure] = []

    def begin(self, label: str, total: float | None = None) -> None:
        """A step starts, with ``total`` work to do if that is known."""

    def advance(self, amount: float = 1) -> None:
        """Some of the step's work is done."""

    def fail(self, failure: Failure) -> None:
        self.failures.append(failure)

    def map(
        self, label: str, function: Callable[[Item], Result], paths: Sequence[Item], mapper: Mapper = imap
    ) -> Iterator[tuple[Item, Result]]:
        """Yield ``path, function(path)`` in order, on every core, for the paths that do not fail."""
        self.begin(label, len(paths))
        for path, result in zip(paths, mapper(partial(attempt, function), paths), strict=True):
            self.advance()
            if isinstance(result, Failure):
                self.fail(result)
            else:
                yield path, result


class StrictBatch(Batch):
    """For a call that gives one answer or none: the first failure is raised."""

    def fail(self, failure: Failure) -> None:
        raise InputError(failure.message)


def attempt(function: Callable[[Item], Result], path: Item) -> Result | Failure:
    """Call ``function(path)``. What would stop every other file too, such as a full disk, is raised."""
    try:
        return function(path)
    except Exception as error:
        if not isinstance(error, InputError) and (
            isinstance(error, ShapesightError | OSError) or debugging()
        ):
            raise
        message = explain(error)
        return Failure(str(path), message if str(path) in message else f"{path}: {message}")
