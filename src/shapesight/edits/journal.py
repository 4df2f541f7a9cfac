"""The edits file: a line for each step, only ever added to, so that a crash can cost no earlier step."""

import json
import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from shapesight.core.errors import InputError
from shapesight.edits.items import Item, item_from_json, item_to_json
from shapesight.io.atomic import WriteError

FORMAT, VERSION = "shapesight edits", 1

Changes = Mapping[str, Item | None]
"""The new item under each key, or None to drop it."""


class Step(NamedTuple):
    """One thing that the user did. ``picture`` is the key of the picture that it was done in, if any."""

    action: str
    picture: str
    after: Changes
    before: Changes


class Journal:
    """The items that the steps of a file leave, and the steps that can be undone and redone."""

    def __init__(self, path: Path, on_step: Callable[[], None] = lambda: None) -> None:
        self.path, self._on_step = path, on_step
        self._read()

    def record(self, action: str, picture: str, changes: Changes) -> None:
        """Save a step, and then take it."""
        saved = {key: item and item_to_json(item) for key, item in changes.items()}
        self._append({"action": action, "picture": picture, "set": saved})

    def undo(self) -> Step | None:
        return self._turn("undo")

    def redo(self) -> Step | None:
        return self._turn("redo")

    def _turn(self, action: str) -> Step | None:
        self._catch_up()
        steps = self.done if action == "undo" else self.undone
        if not steps:
            return None
        step = steps[-1]
        self._append({"action": action})
        return step

    def _read(self) -> None:
        self.items: dict[str, Item] = {}
        self.done: list[Step] = []
        self.undone: list[Step] = []
        data = self.path.read_bytes() if self.path.exists() else b""
        self._size, self._whole, self._started = len(data), len(data), False
        lines = data.split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    self._take(json.loads(line))
            except InputError:
                raise
            except (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError) as error:
                if not (self._started and number == len(lines) and isinstance(error, json.JSONDecodeError)):
                    cause = f"{error} is missing" if isinstance(error, KeyError) else error
                    raise InputError(f"{self.path}: line {number} is damaged ({cause})") from error
                self._whole -= len(line)  # A step that a crash cut short was never said to be saved.
        self._ends_line = not self._whole or data[self._whole - 1] == ord("\n")

    def _take(self, saved: dict[str, Any]) -> None:
        if not self._started:
            self._check_header(saved)
        elif saved["action"] == "undo":
            self.undone.append(self.done.pop())
            self._change(self.undone[-1].before)
        elif saved["action"] == "redo":
            self.done.append(self.undone.pop())
            self._change(self.done[-1].after)
        else:
            after = {
                key: None if item is None else item_from_json(item) for key, item in saved["set"].items()
            }
            before = {key: self.items.get(key) for key in after}
            self.done.append(Step(str(saved["action"]), str(saved["picture"]), after, before))
            self.undone.clear()
            self._change(after)

    def _check_header(self, saved: dict[str, Any]) -> None:
        if saved.get("format") != FORMAT:
            raise InputError(f"{self.path}: is not a file of edits from shapesight; move it away")
        if saved["version"] > VERSION:
            raise InputError(f"{self.path}: was written by a newer shapesight; upgrade to read it")
        self._started = True

    def _change(self, changes: Changes) -> None:
        for key, item in changes.items():
            if item is None:
                self.items.pop(key, None)
            else:
                self.items[key] = item

    def _catch_up(self) -> None:
        """Take in what another program has added."""
        if (self.path.stat().st_size if self.path.exists() else 0) != self._size:
            self._read()

    def _append(self, step: dict[str, Any]) -> None:
        self._catch_up()
        entries = [{"format": FORMAT, "version": VERSION}] * (not self._started)
        entries.append({"time": datetime.now(UTC).isoformat(timespec="seconds"), **step})
        lines = [json.dumps(entry, separators=(",", ":"), allow_nan=False) + "\n" for entry in entries]
        for item in filter(None, json.loads(lines[-1]).get("set", {}).values()):
            item_from_json(item)  # What could not be read back is never written.
        data = ("\n" * (not self._ends_line) + "".join(lines)).encode()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                if self._whole < self._size:
                    file.truncate(self._whole)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise WriteError(f"{self.path}: the edit was not saved: {str(error.strerror).lower()}") from error
        self._size = self._whole = self._whole + len(data)
        self._ends_line = True
        self.items = dict(self.items)  # Whoever holds the old one keeps it as it was.
        for line in lines:
            self._take(json.loads(line))
        self._on_step()
