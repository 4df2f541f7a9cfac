"""The page's edits, each handed to the library call that makes it."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from shapesight.calibrate.reference import Reference
from shapesight.core.errors import UsageError
from shapesight.core.objects import Objects
from shapesight.core.units import Length, parse_real_length
from shapesight.edits.editor import PictureEditor
from shapesight.edits.shapes import as_points, enclosed
from shapesight.io.annotations.base import UNNAMED
from shapesight.pipelines.workbench.bench import Workbench
from shapesight.pipelines.workbench.entry import Snapshot
from shapesight.workbench.session import Job


def edit_job(bench: Workbench, request: Mapping[str, Any]) -> int | None:
    """Make an edit that is about no one picture. Returns the picture that an undo or a redo changed."""
    editor = bench.editor
    with bench.lock:
        match request:
            case {"action": "undo" | "redo" as action}:
                keys = {entry.key: entry.index for entry in bench.pictures}
                step = editor.undo() if action == "undo" else editor.redo()
                keys |= {entry.key: entry.index for entry in bench.pictures}
                return keys.get(step.picture) if step else None
            case {"action": "min score", "value": float(value)}:
                editor.set_min_score(value)
            case {"action": "add class", "name": str(name)}:
                editor.add_class(name)
            case {"action": "rename class", "old": str(old), "name": str(name)}:
                editor.rename_class(old, name)
            case {"action": "remove class", "name": str(name)}:
                editor.remove_class(name)
            case _:
                raise UsageError("no such edit")
    return None


def edit_picture(job: Job, index: int, request: Mapping[str, Any]) -> None:
    """Make an edit to the snapshot of a picture that the page shows."""
    bench, teach = job.bench, bool(request.get("teach", True))
    # The detector may take a while, so it is asked before the lock is taken.
    outlined = bench.outline(index, request["place"]) if "place" in request else None
    if bench.source(index).job.calibration.is_given and request.get("action") == "scale":
        raise UsageError("The scale was given when the workbench was started, so it cannot be set here.")
    with bench.lock:
        seen = job.shown(index, request["version"])
        _apply(bench.edit(index, teach=teach, seen=seen), seen, outlined, request, _namer(bench))


def _apply(
    on: PictureEditor,
    seen: Snapshot,
    outlined: Objects | None,
    request: Mapping[str, Any],
    stored: Callable[[str], str],
) -> None:
    rows = np.unique(np.array(request.get("rows", []), np.int64))
    if not set(rows.tolist()) <= set(range(len(seen.objects) + len(seen.doubts))):
        raise UsageError("no such object")
    if len(rows) and rows[-1] >= len(seen.objects):
        outlined, rows = seen.doubts[[int(rows[-1]) - len(seen.objects)]], rows[:0]
    match request:
        case {"action": "example" | "add", "name": str(name)} if outlined is not None:
            on.add_outlined(outlined, stored(name))
        case {"action": "example" | "rename", "name": str(name)}:
            on.accept(rows, name=stored(name))
        case {"action": "accept"}:
            on.accept(rows)
        case {"action": "odd", "odd": bool(odd)}:
            on.accept(rows, odd=odd)
        case {"action": "wrong"}:
            on.remove(rows, wrong=True) if outlined is None else on.reject(outlined)
        case {"action": "delete"}:
            on.remove(rows)
        case {"action": "draw", "points": points, "name": str(name)}:
            on.add(enclosed(points), stored(name))
        case {"action": "split", "points": points}:
            on.split(points)
        case {"action": "merge"}:
            on.merge(on.crossed(request["points"]) if "points" in request else rows)
        case {"action": "redraw", "points": points}:
            on.redraw(points)
        case {"action": "complete", "complete": bool(complete)}:
            on.set_complete(complete)
        case {"action": "region", "points": points, "include": bool(include), "everywhere": bool(everywhere)}:
            on.add_region(points, include=include, everywhere=everywhere)
        case {"action": "clear regions"}:
            on.clear_regions()
        case {"action": "clear scale"}:
            on.clear_scale()
        case {"action": "scale", "length": str(length), "everywhere": bool(everywhere)}:
            real = parse_real_length(length, "The length")
            side = _pixel_side(request, real, seen.objects[rows] if outlined is None else outlined)
            on.set_scale(f"{side:.8g}{real.unit}", everywhere=everywhere, reference=rows)
        case _:
            raise UsageError("no such edit")


def _pixel_side(request: Mapping[str, Any], length: Length, reference: Objects) -> float:
    """From the length of a line, of a reference object, or of one pixel."""
    if "points" in request:
        return length.value / math.dist(*as_points(request["points"], 2)[[0, -1]])
    if "rows" not in request and "place" not in request:
        return length.value
    if not len(reference):
        raise UsageError("No object could be outlined there. Drag a line across it instead.")
    named = reference[:1].with_columns({"name": np.array(["object"], object), "distance": np.zeros(1)})
    return Reference("object", length).scale(named, "The scale was not set").pixel[0]


def _namer(bench: Workbench) -> Callable[[str], str]:
    """Until the user names a class, the one that the page shows stands for no name."""
    return lambda name: "" if name == UNNAMED and not bench.edits.choices.classes else name
