"""Writing results without harming what is already there.

A run writes into a hidden staging folder, and moves its files into place when all are whole. A ledger
of checksums tells an earlier run's outputs from everything else.
"""

import errno
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shapesight.core.errors import UsageError
from shapesight.io.atomic import WriteError
from shapesight.io.guards import PathLike

_STATE = ".shapesight"


class OutputFolder:
    """The folder that one run writes to. Made by ``output_folder``.

    Attributes
    ----------
    state
        A hidden folder inside it, for what a command keeps between runs.
    """

    def __init__(self, folder: Path, command: str, inputs: Iterable[Path]) -> None:
        self.folder, self.state = folder, folder / _STATE
        self._staging, self._ledger = self.state / "staging", self.state / f"{command}.ledger"
        self._inputs = _identities(inputs)
        self._earlier = {entry for ledger in self.state.glob("*.ledger") for entry in _read_ledger(ledger)}

    def path(self, name: PathLike) -> Path:
        """Where to write the file that is to become ``folder / name``.

        Raises UsageError if that would replace an input or a file that shapesight did not write. Ask
        for the main files before the work starts, so that the user hears of it at once.
        """
        self._check(Path(name).as_posix())
        staged = self._staging / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def _check(self, name: str) -> None:
        target = self.folder / name
        if not _is_inside(name):
            raise UsageError(f"{target}: lies outside the output folder")
        _refuse_input(target, self._inputs)
        if os.path.lexists(target) and (name, _checksum(target)) not in self._earlier:
            raise UsageError(
                f"{target}: shapesight did not write this file, or it has been edited since; "
                "move it away or choose another output folder"
            )

    def _publish(self) -> None:
        files = [path for path in self._staging.rglob("*") if path.is_file()]
        fresh = {path.relative_to(self._staging).as_posix(): _checksum(path) for path in files}
        for name in fresh:
            self._check(name)
        before = _read_ledger(self._ledger)
        # Both generations are listed while they change places, in case the run is killed in between.
        self._write_ledger([*before, *fresh.items()])
        for name in fresh:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._staging / name).replace(self.folder / name)
        for name, checksum in before:
            if name not in fresh:
                self._remove_stale(name, checksum)
        self._write_ledger([*fresh.items()])

    def _remove_stale(self, name: str, checksum: str) -> None:
        target = self.folder / name
        if _is_inside(name) and _checksum(target) == checksum and not _identities([target]) & self._inputs:
            target.unlink()
            with suppress(OSError):  # Stops at the first folder that holds something else.
                for parent in Path(name).parents[:-1]:
                    (self.folder / parent).rmdir()

    def _write_ledger(self, entries: list[tuple[str, str]]) -> None:
        draft = self._ledger.with_suffix(".draft")
        draft.write_text(json.dumps(entries))
        draft.replace(self._ledger)


@contextmanager
def output_folder(folder: PathLike, command: str, inputs: Iterable[Path] = ()) -> Iterator[OutputFolder]:
    """Write a command's files into ``folder``: all of them when the block ends, or none if it raises.

    What the same ``command`` wrote there before, and did not write again, is removed.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder}: is a file; the output must be a folder")
    try:
        (folder / _STATE).mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            out = OutputFolder(folder, command, inputs)
            shutil.rmtree(out._staging, ignore_errors=True)
            try:
                yield out
                out._publish()
            finally:
                shutil.rmtree(out._staging, ignore_errors=True)
    except (OSError, WriteError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError) or cause.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise WriteError(
            f"{folder}: no room to write ({cause.strerror}); free some space and run the same command again"
        ) from error


def earlier_outputs(folder: PathLike, command: str) -> set[Path]:
    """The files that ``command`` last wrote into ``folder``, resolved."""
    ledger = _read_ledger(Path(folder, _STATE, f"{command}.ledger"))
    return {Path(folder, name).resolve() for name, _ in ledger}


def check_output_file(path: PathLike, inputs: Iterable[Path], mark: bytes) -> None:
    """Raise UsageError unless a command whose output is a single file may write ``path``.

    A file that is already there may be replaced if it is empty, or if its first kilobytes hold ``mark``,
    such as a header that the command writes. An input is never replaced.
    """
    path = Path(path)
    if path.is_dir():
        raise UsageError(f"{path}: is a folder; the output must be a file")
    _refuse_input(path, _identities(inputs))
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(4096)
        if start and mark not in start:
            raise UsageError(f"{path}: this command did not write it; move it away or choose another name")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system drops the lock when a run is killed."""
    with (folder / _STATE / "lock").open("w") as file:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise UsageError(f"{folder}: another run is writing to it") from None
        except OSError:  # Some network file systems have no locks.
            pass
        yield


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """What makes two paths one file, whatever links or letter case lead to it."""
    return {(stat.st_dev, stat.st_ino) for stat in map(os.stat, filter(os.path.exists, paths))}


def _refuse_input(target: Path, inputs: set[tuple[int, int]]) -> None:
    if _identities([target]) & inputs:
        raise UsageError(f"{target}: is an input, and would be replaced; choose another output")


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _checksum(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_ledger(path: Path) -> list[tuple[str, str]]:
    """The names and checksums in a ledger. A missing or damaged one vouches for nothing."""
    try:
        return [(str(name), str(checksum)) for name, checksum in json.loads(path.read_bytes())]
    except (OSError, ValueError, TypeError):
        return []
