"""What the page is told. ``static/types.js`` describes the same values from its side."""

import json
from collections import Counter
from typing import Any

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.edits.picture import EDITED
from shapesight.engine.cache import digest
from shapesight.io.annotations.base import UNNAMED
from shapesight.pipelines.workbench.bench import Workbench
from shapesight.pipelines.workbench.entry import Entry, Snapshot
from shapesight.pipelines.workbench.review import USUAL_SCORE, object_keys
from shapesight.report.drawing import GREY, distinct_colours
from shapesight.report.numbers import format_number, heading_of
from shapesight.report.paths import lighten
from shapesight.report.table import Table
from shapesight.workbench.session import Session

_COLUMNS = "id", "name", "length", "width", "diameter", "area", "circularity", "score", "odd", "flags"
_MOST_POINTS = 3_000_000


def state(session: Session, since: int) -> dict[str, Any]:
    """The job as a whole, with the pictures that have changed since a revision."""
    job, bench = session.job, session.job.bench
    with bench.lock:
        journal, choices = bench.editor.journal, bench.edits.choices
        totals = Counter[str]()
        for entry in bench.pictures:
            totals.update(_named(entry.counts or {}, bench))
        return {
            "job": job.name,
            "revision": bench.revision,
            "epoch": bench.epoch,
            "title": "Demo"
            if session.in_demo
            else ", ".join(path.resolve().name for path in bench.inputs[:3]),
            "output": str(bench.output.resolve()),
            "demo": session.in_demo,
            "pictures": [_picture(entry, bench) for entry in bench.pictures if entry.changed > since],
            "classes": [
                {"name": name, "colour": colour, "total": totals[name], "own": name in _classes(bench)}
                for name, colour in _colours(bench, totals).items()
            ],
            "examples": sum(len(marks.boxes) for marks in bench.marks.values()),
            "minScore": choices.min_score or USUAL_SCORE,
            "undo": journal.done[-1].action if journal.done else "",
            "redo": journal.undone[-1].action if journal.undone else "",
            "notes": bench.notes,
            "finishing": job.finishing and job.finishing.to_json(),
        }


def objects(bench: Workbench, index: int, snapshot: Snapshot) -> bytes:
    """A snapshot: the length of a JSON header, the header, and then the outlines as 32-bit arrays."""
    found, doubts, source = snapshot.objects, snapshot.doubts, bench.source(index)
    outlines = lighten(Outlines.concat([found.outlines, doubts.outlines]), _MOST_POINTS)
    picture, scale = source.picture, found.scale
    names = np.where(found["name"] == "", _blank(bench), found["name"])
    columns = {heading_of(name, scale.unit): names if name == "name" else found[name] for name in _COLUMNS}
    keys = np.concatenate([object_keys(found), object_keys(doubts)])
    header = {
        "index": index,
        "version": snapshot.version,
        "file": digest(bench.pictures[index].file_state),
        "size": picture.box[2:],
        "channels": picture.channel_names,
        "scale": "" if scale.unit == "px" else f"{format_number(scale.side(picture))} {scale.unit}",
        "scaleByHand": snapshot.edits.scale is not None,
        "complete": snapshot.edits.complete,
        "remark": source.remark,
        "table": Table(columns).to_json() | {"keys": keys.tolist()},
        "edited": np.flatnonzero(found.flagged(EDITED)).tolist(),
        "odd": [[row, found["odd_reason"][row]] for row in np.flatnonzero(found["odd"]).tolist()],
        "unanswered": snapshot.unanswered.tolist(),
        "unsure": snapshot.unsure.tolist(),
        "doubts": [name or _blank(bench) for name in doubts["name"]],
        "shapes": [
            {
                "kind": "wrong" if item.kind == "removed" else item.kind,
                "rings": [r.tolist() for r in item.rings],
            }
            for item in snapshot.edits.items.values()
            if item.kind in ("include", "exclude") or (item.kind == "removed" and item.teaches)
        ],
        "counts": [len(outlines.offsets), len(outlines.rings.offsets), outlines.rings.values.size],
    }
    text = json.dumps(header, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    arrays = (
        outlines.offsets.astype("<u4"),
        outlines.rings.offsets.astype("<u4"),
        outlines.rings.values.astype("<f4"),
    )
    return b"".join([len(text).to_bytes(4, "little"), text, *(each.tobytes() for each in arrays)])


def _picture(entry: Entry, bench: Workbench) -> dict[str, Any]:
    counts = entry.counts
    return {
        "index": entry.index,
        "title": entry.title,
        "page": entry.page,
        "epoch": entry.epoch,
        "error": entry.error,
        "count": None if counts is None else sum(counts.values()),
        "size": f"{format_number(entry.median_length, 3)} {entry.unit}" if counts else "",
        "thumbnail": digest(entry.file_state) if entry.thumbnail else "",
        "complete": bench.edits.under(entry.key).complete if entry.key else False,
    }


def _classes(bench: Workbench) -> tuple[str, ...]:
    return bench.edits.choices.classes or (UNNAMED,)


def _blank(bench: Workbench) -> str:
    """What the page calls the objects that have no name."""
    return "unnamed" if bench.edits.choices.classes else UNNAMED


def _named(counts: dict[str, int], bench: Workbench) -> Counter[str]:
    named = Counter(counts)
    if "" in named:
        named[_blank(bench)] += named.pop("")
    return named


def _colours(bench: Workbench, totals: Counter[str]) -> dict[str, str]:
    """The user's classes in their order, so that each keeps its colour; then any names from a model."""
    names = list(dict.fromkeys([*_classes(bench), *sorted(totals)]))
    colours = zip(names, distinct_colours(len(names)), strict=True)
    return {name: GREY if name in ("unnamed", "unknown") else colour for name, colour in colours}
