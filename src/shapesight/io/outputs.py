"""Writing results without harming what is already there.

A run writes into a hidden staging folder, and moves its files into place together when all are whole. A
ledger of checksums tells an earlier run's outputs from everything else.
"""

import errno
import hashlib
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from shapesight.core.errors import InputError, UsageError
from shapesight.io.atomic import Change, WriteError, change_together, write_text
from shapesight.io.guards import PathLike

STATE = ".shapesight"
"""The hidden folder, beside the outputs, for what is kept between runs."""

_PREVIOUS = "previous-results"

Entries = list[tuple[str, str]]
"""Files' names below a folder, each with its checksum."""


class Ledger:
    """The files that one ``owner``, a command or a single output, has written into a folder.

    A file that no ledger lists may still be replaced if it is empty or its first kilobytes hold ``mark``.
    """

    def __init__(self, folder: Path, owner: str, inputs: Iterable[Path], mark: bytes | None = None) -> None:
        self.folder, self.state, self.owner = folder, folder / STATE, owner
        self._inputs, self._mark = _identities(inputs), mark
        self.entries = _read_ledger(self.state / f"{owner}.ledger")
        self._ours = {entry for ledger in self.state.glob("*.ledger") for entry in _read_ledger(ledger)}

    def check(self, name: str) -> None:
        """Raise UsageError if writing ``name`` would replace an input, a stranger's file or an edited one."""
        target = self.folder / name
        if not _is_inside(name):
            raise UsageError(f"{target}: lies outside the output folder")
        if self._is_input(target):
            raise UsageError(f"{target}: is an input, and would be replaced; choose another output")
        if (
            os.path.lexists(target)
            and (name, checksum(target)) not in self._ours
            and not self._is_marked(name)
        ):
            ours = name in dict(self._ours)
            cause = "has been edited since shapesight wrote it" if ours else "shapesight did not write it"
            raise UsageError(f"{target}: {cause}; move it away or choose another output")

    def stale(self, fresh: Collection[str]) -> list[str]:
        """The unedited files of the earlier run that this one has not written again."""
        return [
            name
            for name, recorded in dict.fromkeys(self.entries)
            if name not in fresh
            and _is_inside(name)
            and checksum(self.folder / name) == recorded
            and not self._is_input(self.folder / name)
        ]

    def write(self, entries: Entries, folder: Path | None = None) -> None:
        write_text((folder or self.folder) / STATE / f"{self.owner}.ledger", json.dumps(entries))

    def append(self, names: Iterable[str]) -> None:
        """Record some more files, which are already in place, without writing the whole ledger again."""
        with (self.state / f"{self.owner}.ledger").open("a") as file:
            file.write(json.dumps([(name, checksum(self.folder / name)) for name in names]) + "\n")

    def _is_input(self, target: Path) -> bool:
        return bool(_identities([target]) & self._inputs)

    def _is_marked(self, name: str) -> bool:
        if self._mark is None or name in dict(self._ours) or not (self.folder / name).is_file():
            return False
        with (self.folder / name).open("rb") as file:
            start = file.read(4096)
        return not start or self._mark in start


class Outputs:
    """What one run writes. Made by ``output_folder`` or ``output_files``.

    Attributes
    ----------
    folder, cache
        Where the outputs, or the first of them, go; and a hidden folder for the run's finished work.
    previous
        Where the earlier results will be kept, if ``conclude`` found that they must be.
    """

    def __init__(self, output: Path, stagings: Mapping[Ledger, Path], inputs: Collection[Path]) -> None:
        self._output, self._stagings, self._inputs = output, stagings, inputs
        self._first = next(iter(stagings))
        self.folder, self.cache = self._first.folder, self._first.state / self._first.owner
        self.previous: Path | None = None
        self._outcome: dict[str, list[str]] = {}
        self._record = self._first.state / f"{self._first.owner}.inputs"

    def path(self, name: PathLike) -> Path:
        """Where to write the file that is to become ``folder / name``, or the single output ``name``.

        Raises UsageError if that would replace an input or a file that shapesight did not write. Ask
        for the main files before the work starts, so that the user hears of it at once.
        """
        ledger, name = self._place(Path(name))
        ledger.check(name)
        staged = self._stagings[ledger] / "new" / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def shown(self, path: PathLike) -> str:
        """An input's name in the outputs, which may be mailed; see ``shown_path``."""
        return self._names.get(Path(path)) or shown_path(path, self._output)

    def scrub(self, message: str) -> str:
        """A message with the inputs' paths as they are ``shown``."""
        return self._folders[0].sub(lambda match: self._folders[1][match[0]], message)

    def conclude(self, done: Collection[str], failed: Collection[str]) -> None:
        """Say which inputs gave results and which failed, so that a failure replaces nothing good.

        If all failed, InputError leaves the earlier results where they are. If some failed that were done
        before, the earlier results go to ``previous``.
        """
        self._outcome = {
            key: sorted(str(_absolute(path)) for path in paths)
            for key, paths in (("done", done), ("failed", failed))
        }
        earlier = _read_json(self._record)
        if not failed or not any((self.folder / name).exists() for name, _ in self._first.entries):
            return
        if not done and earlier.get("done", True):
            raise InputError(f"every input failed, so the earlier results in {self._output} are unchanged")
        good = set(earlier.get("done", self._outcome["failed"])) - set(earlier.get("failed", ()))
        if good.intersection(self._outcome["failed"]):
            names = (_PREVIOUS + f"-{number}" * (number > 1) for number in count(1))
            self.previous = next(self.folder / name for name in names if not (self.folder / name).exists())

    def _place(self, name: Path) -> tuple[Ledger, str]:
        return self._first, name.as_posix()

    @cached_property
    def _names(self) -> dict[Path, str]:
        names = {path: shown_path(path, self._output) for path in self._inputs}
        if len(set(names.values())) < len(set(map(_absolute, names))):  # One meets a path as it was typed.
            return {path: shown_path(path, Path.cwd() / "output") for path in names}
        return names

    @cached_property
    def _folders(self) -> tuple[re.Pattern[str], dict[str, str]]:
        folders = {f"{Path.cwd()}{os.sep}": ""} | {
            str(path).removesuffix(path.name): name.removesuffix(path.name)
            for path, name in self._names.items()
            if path.is_absolute()
        }
        longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        return re.compile(rf"(?<![^\s'\"(=])(?:{longest_first})"), folders

    def _publish(self) -> None:
        changes, written, stale = [], {}, list[Path]()
        for ledger, staging in self._stagings.items():
            files = [path for path in (staging / "new").rglob("*") if path.is_file()]
            fresh = written[ledger] = {path.relative_to(staging / "new").as_posix(): path for path in files}
            for name in fresh:
                ledger.check(name)
            gone = dict.fromkeys(ledger.stale(fresh))
            stale += [ledger.folder / parent for name in gone for parent in Path(name).parents[:-1]]
            changes += [
                Change(ledger.folder / name, new, staging / "old" / name)
                for name, new in (gone | fresh).items()
            ]
        sums = {
            ledger: [(name, checksum(path)) for name, path in fresh.items()]
            for ledger, fresh in written.items()
        }
        for ledger, entries in sums.items():  # Both generations, in case the run is killed in between.
            ledger.write(ledger.entries + entries)
        # The tables go last and in quick succession, after what may be a great many chips.
        change_together(sorted(changes, key=lambda change: -len(change.target.parts)))
        if self.previous is not None:
            self._keep_previous(self.previous)
        for ledger, entries in sums.items():
            ledger.write(entries)
        paths = {name: str(_absolute(path)) for path, name in self._names.items()}
        write_text(self._record, json.dumps({"paths": paths, **self._outcome}))
        for folder in sorted(set(stale), reverse=True):
            with suppress(OSError):  # It holds something else.
                folder.rmdir()

    def _keep_previous(self, folder: Path) -> None:
        for ledger, staging in self._stagings.items():
            if (staging / "old").exists():
                shutil.copytree(staging / "old", folder, copy_function=shutil.move, dirs_exist_ok=True)
                ledger.write(ledger.entries, folder)
        with suppress(OSError):
            shutil.copy(self._record, folder / STATE)


class _SingleOutputs(Outputs):
    def _place(self, name: Path) -> tuple[Ledger, str]:
        return {each.folder / each.owner: each for each in self._stagings}[name], name.name


@contextmanager
def output_folder(folder: PathLike, command: str, inputs: Iterable[Path] = ()) -> Iterator[Outputs]:
    """Write a command's files into ``folder``: all of them when the block ends, or none if it raises.

    What the same ``command`` wrote there before, and did not write again, is removed.
    """
    with locked_folder(Path(folder)), staged_folder(Path(folder), command, inputs) as out:
        yield out


@contextmanager
def staged_folder(
    folder: Path, owner: str, inputs: Iterable[Path] = (), *, publish: bool = True
) -> Iterator[Outputs]:
    """Like ``output_folder``, in a ``locked_folder``."""
    inputs = list(inputs)
    with _staging(folder, "staging-") as staging:
        out = Outputs(folder, {Ledger(folder, owner, inputs): staging}, inputs)
        yield out
        if publish:
            out._publish()


@contextmanager
def output_files(marks: Mapping[Path, bytes], inputs: Iterable[Path] = ()) -> Iterator[Outputs]:
    """Like ``output_folder``, for single files that may lie anywhere. They are checked at once.

    Each has a mark, such as a heading that the command writes, which vouches for a file with no record.
    """
    inputs = list(inputs)
    ledgers = [Ledger(path.parent, path.name, inputs, mark) for path, mark in marks.items()]
    for path, ledger in zip(marks, ledgers, strict=True):
        if path.is_dir():
            raise UsageError(f"{path}: is a folder; the output must be a file")
        ledger.check(path.name)
    with _explaining_no_room(next(iter(marks))), ExitStack() as stack:
        stagings = {ledger: stack.enter_context(_staging(ledger.folder, "draft-")) for ledger in ledgers}
        out = _SingleOutputs(next(iter(marks)), stagings, inputs)
        yield out
        out._publish()


def shown_path(path: PathLike, output: PathLike) -> str:
    """A relative path as it is, and an absolute one from the parent of the output folder or file.

    >>> Path(shown_path("/home/ann/photos/a.png", "/home/ann/out")).as_posix()
    'photos/a.png'
    """
    if not Path(path).is_absolute():
        return os.fspath(path)
    try:
        return os.path.relpath(path, _absolute(output).parent)
    except ValueError:  # On another drive.
        return str(Path(path).relative_to(Path(path).anchor))


def locate_inputs(folder: PathLike) -> Callable[[str], Path]:
    """The way back from an ``image`` in an output folder's tables to the file."""
    records = sorted(Path(folder, STATE).glob("*.inputs"), key=lambda path: path.stat().st_mtime_ns)
    paths = {name: path for record in records for name, path in _read_json(record).get("paths", {}).items()}

    def locate(image: str) -> Path:
        recorded = [Path(paths[image])] if image in paths else []
        places = [*recorded, Path(image), _absolute(folder).parent / image]  # They may have moved together.
        return next(filter(os.path.exists, places), places[0])

    return locate


def recorded_outputs(folder: PathLike) -> set[Path]:
    """The files that earlier runs wrote into ``folder``. The demo's pictures are meant as inputs."""
    ledgers = [path for path in Path(folder, STATE).glob("*.ledger") if path.stem != "demo"]
    return {Path(folder, name) for ledger in ledgers for name, _ in _read_ledger(ledger)}


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Make an output folder and keep other runs out. The system drops the lock when a run is killed."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder}: is a file; the output must be a folder")
    with _explaining_no_room(folder):
        (folder / STATE).mkdir(parents=True, exist_ok=True)
        with (folder / STATE / "lock").open("w") as file:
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
            for leftover in (folder / STATE).glob("staging*/"):  # Of a run that was killed.
                shutil.rmtree(leftover, ignore_errors=True)
            yield


def checksum(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _staging(folder: Path, prefix: str) -> Iterator[Path]:
    staging = folder / STATE / f"{prefix}{secrets.token_hex(6)}"
    staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):
            (folder / STATE).rmdir()


@contextmanager
def _explaining_no_room(output: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, WriteError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError) or cause.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise WriteError(
            f"{output}: no room to write ({cause.strerror}); free some space and run the same command again"
        ) from error


def _absolute(path: PathLike) -> Path:
    return Path(os.path.normpath(Path(path).absolute()))


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """What makes two paths one file, whatever links or letter case lead to it."""
    return {(stat.st_dev, stat.st_ino) for stat in map(os.stat, filter(os.path.exists, paths))}


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _read_ledger(path: Path) -> Entries:
    """A missing or damaged ledger vouches for nothing."""
    try:
        lines = path.read_bytes().splitlines()
        return [(str(name), str(checksum)) for line in lines for name, checksum in json.loads(line)]
    except (OSError, ValueError, TypeError):
        return []
