"""What the commands print: messages, progress bars and the closing summary.

Nothing printed here is read as markup, so a file may be called ``[red].png``.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TextIO

import typer

from shapesight.engine.progress import Failure, Progress
from shapesight.report.numbers import counted

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, bold: bool = False) -> None:
    """Print a result, on standard output."""
    _print(text, sys.stdout, None, bold)


def warn(text: str) -> None:
    """Print a remark, on standard error."""
    _print(text, sys.stderr, "yellow")


def error(text: str) -> None:
    _print(f"Error: {text}", sys.stderr, "red")


@contextmanager
def progress(*, bar: bool = True) -> Iterator[Progress]:
    """A ``Progress`` that names each file as it fails and, on a terminal, shows a bar."""
    with ExitStack() as stack:
        yield _ShownProgress(stack.enter_context(_bar()) if bar and sys.stderr.isatty() else None)


def finish(progress: Progress, *summary: str, passed: bool | None = None) -> None:
    """Print the closing summary, a line each. Exit with 1 if an input failed, or else 3 if not ``passed``."""
    for index, line in enumerate(summary):
        say(line, bold=index == 0)
    if progress.failures:
        warn(f"{counted(len(progress.failures), 'input')} failed; see above.")
        raise typer.Exit(1)
    if passed is False:
        raise typer.Exit(3)


class _ShownProgress(Progress):
    def __init__(self, bar: "Bar | None") -> None:
        super().__init__()
        self._bar = bar

    def begin(self, label: str, total: float | None = None) -> None:
        if self._bar is not None:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(label, total=total)

    def advance(self, amount: float = 1) -> None:
        if self._bar is not None:
            for task in self._bar.task_ids:
                self._bar.advance(task, amount)

    def show_failure(self, failure: Failure) -> None:
        error(failure.message)

    def show_note(self, text: str) -> None:
        warn(text)


def _bar() -> "Bar":
    from rich import progress as bars
    from rich.console import Console

    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )


def _print(text: str, stream: TextIO, colour: str | None, bold: bool = False) -> None:
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    print(typer.style(text, fg=colour, bold=bold) if stream.isatty() else text, file=stream, flush=True)
