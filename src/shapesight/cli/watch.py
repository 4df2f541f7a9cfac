"""``shapesight watch``."""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any

import typer

from shapesight.cli import console, options
from shapesight.pipelines.settings import OutputSettings, ScanSettings, WatchSettings

Source = Annotated[
    str,
    typer.Argument(
        metavar="FOLDER|CAMERA", help="A folder; or a camera's number, its device or its stream's address."
    ),
]


@options.with_settings(OutputSettings, WatchSettings, ScanSettings)
def command(source: Source, output: options.OutputFolder, **settings: Any) -> None:
    """Scan each picture as it arrives, and print its result as a line of JSON.

    It takes the options of scan and keeps the same tables current. Stop it with Ctrl-C. The same command
    goes on later with nothing lost or done twice.

    Example: `shapesight watch photos -o out --model part.model --pixel-size 0.1mm --spec spec.toml`
    """
    from shapesight.pipelines.watch.run import watch

    count, rejected = 0, 0
    with (
        console.progress(bar=False) as progress,
        _stop_on_signal() as stop,
        closing(watch(source, output, progress=progress, stop=stop, **settings)) as results,
    ):
        for result in results:
            print(json.dumps(result), flush=True)
            count, rejected = count + 1, rejected + (result.get("passed") is False)
    verdicts = f", of which {rejected:,} did not pass" * (settings["spec"] is not None)
    console.warn(f"Stopped after {console.counted(count, 'picture')}{verdicts}. The results are in {output}.")
    if not stop.is_set():
        console.finish(progress, passed=not rejected)


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C or request to end lets the picture in hand finish. A second one does not wait."""
    stop = threading.Event()

    def handle(*_: Any) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    wanted = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, handle) for number in wanted}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
