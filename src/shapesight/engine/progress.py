"""How a run reports its progress, its remarks and the inputs that it could not do."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from shapesight.core.errors import InputError, ShapesightError, debugging, explain

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    """An input that could not be done. ``message`` names it and the cause."""

    path: str
    message: str


class Progress:
    """Collects a run's failures and notes. The command hands in one that also draws a bar."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self.notes: list[str] = []
        self._known: set[Failure] = set()

    def begin(self, label: str, total: float | None = None) -> None:
        """A step starts, with ``total`` work to do if that is known."""

    def advance(self, amount: float = 1) -> None:
        """Some of the step's work is done."""

    def fail(self, failure: Failure) -> None:
        """Report a failure, once, however many pages or attempts meet it."""
        if failure not in self._known:
            self._known.add(failure)
            self.failures.append(failure)
            self.show_failure(failure)

    def show_failure(self, failure: Failure) -> None:
        pass

    def note(self, text: str) -> None:
        """Tell the user, once, something about the run that is not a failure."""
        if text not in self.notes:
            self.notes.append(text)
            self.show_note(text)

    def show_note(self, text: str) -> None:
        logging.getLogger("shapesight").warning(text)


class StrictProgress(Progress):
    """For a call that gives one answer or none: the first failure is raised."""

    def fail(self, failure: Failure) -> None:
        raise InputError(failure.message)


def attempt(function: Callable[[Item], Result], path: Item) -> Result | Failure:
    """Call ``function(path)``. What would stop every other file too, such as a full disk, is raised."""
    try:
        return function(path)
    except Exception as error:
        return as_failure(error, str(path))


def as_failure(error: Exception, path: str) -> Failure:
    """The error as the failure of one input. It is raised again if the input is not its cause."""
    if not isinstance(error, InputError) and (isinstance(error, ShapesightError | OSError) or debugging()):
        raise error
    message = explain(error)
    return Failure(path, message if path in message else f"{path}: {message}")
