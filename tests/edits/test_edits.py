"""Corrections, their file, and what they do to a detector's objects."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scanning import blocks, save

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.runs import areas
from shapesight.edits.editor import Editor
from shapesight.edits.file import read_edits
from shapesight.edits.shapes import enclosed
from shapesight.pipelines.api import find

KEPT = Path(__file__).parents[1] / "data" / "edits"
BOXES = (10, 10, 50, 30), (70, 10, 90, 30), (91, 10, 111, 30), (10, 60, 40, 90), (100, 70, 120, 90)


def corners(objects):
    return [tuple(box) for box in objects.to_pandas()[["x0", "y0", "x1", "y1"]].to_numpy().tolist()]


def edited(path, out, parts=1):
    found = find(path)
    found = found.with_columns({"name": np.full(len(found), "", object), "odd": found["x"] > 100})
    found = found.with_columns({"odd_reason": np.where(found["odd"], "far", "").astype(object)})
    own = pickle.loads(pickle.dumps(read_edits(out))).of(path)
    cut = (found[rows] for rows in np.array_split(np.arange(len(found)), parts))
    return own.settle(Objects.concat(list(own.apply(cut, found.picture))))


class Job:
    def __init__(self, folder):
        self.path, self.out = save(folder / "photos" / "a.png", blocks(*BOXES)), folder / "out"
        self.editor = Editor(self.out)

    @property
    def objects(self):
        return edited(self.path, self.out)

    @property
    def on(self):
        return self.editor.on(self.objects)


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def test_each_correction_gives_the_exact_shapes_and_can_be_undone_and_redone(job):
    over_the_edge = [(150, 100), (170, 100), (170, 110), (150, 110)]
    steps = [
        (lambda: job.on.split([(30, 5), (30, 29)]), [400, 400, 400, 400, 900, 400]),
        (lambda: job.on.merge(job.on.crossed([(80, 20), (100, 20)])), [400, 400, 820, 900, 400]),
        (lambda: job.on.redraw([(40, 70), (50, 70), (50, 80), (40, 80)]), [400, 400, 820, 1000, 400]),
        (lambda: job.on.redraw([(10, 70), (20, 70), (20, 80), (10, 80)]), [400, 400, 820, 900, 400]),
        (lambda: job.on.add(enclosed(over_the_edge)), [400, 400, 820, 900, 400, 100]),
        (lambda: job.on.remove_within([(0, 0), (60, 0), (60, 40), (0, 40)]), [820, 900, 400, 100]),
        (lambda: job.on.add(shapely.box(100, 70, 110, 90)), [820, 900, 200, 100]),
        (lambda: job.on.remove([2]), [820, 900, 100]),
        (lambda: job.on.add_region([(0, 0), (140, 0), (140, 120), (0, 120)], include=True), [820, 900]),
        (lambda: job.on.add_region([(0, 50), (60, 50), (60, 120), (0, 120)], include=False), [820]),
    ]  # fmt: skip
    history = [areas(job.objects.runs).tolist()]
    for step, wanted in steps:
        step()
        history.append(areas(job.objects.runs).tolist())
        assert history[-1] == pytest.approx(wanted, abs=3)
    assert read_edits(job.out).of(job.path).counted_area(job.objects.picture) == 140 * 120 - 60 * 70
    for before in history[-2::-1]:
        Editor(job.out).undo()
        assert areas(job.objects.runs).tolist() == before
    assert job.editor.undo() is None
    for after in history[1:]:
        job.editor.redo()
        assert areas(job.objects.runs).tolist() == after


def test_edited_rows_are_flagged_named_and_numbered_alike_in_any_blocks(job):
    job.on.add(shapely.box(140, 40, 160, 50), "seed")
    job.on.accept([5], name="stone", odd=False)
    job.on.accept([0], odd=True)
    job.on.remove([1], wrong=True)
    for objects in (edited(job.path, job.out, parts) for parts in (1, 3, 7)):
        assert objects["id"].tolist() == [1, 2, 3, 4, 5]
        assert objects["flags"].tolist() == ["edited", "", "border edited", "", "edited"]
        assert objects["name"].tolist() == ["", "", "seed", "", "stone"]
        assert objects["odd_reason"].tolist() == ["marked as odd by hand", "far", "", "", ""]
    marks = read_edits(job.out).of(job.path).marks()
    assert marks.names.tolist() == ["seed", "stone", "not"]
    np.testing.assert_allclose(marks.boxes, [(140, 40, 160, 50), BOXES[4], BOXES[1]], atol=0.5)


def test_a_picture_that_is_done_takes_no_new_finds(job):
    job.editor.on(job.objects[:2]).set_complete()
    assert corners(job.objects) == list(BOXES[:2])
    job.on.set_complete(False)
    assert corners(job.objects) == list(BOXES)


def test_finds_that_were_seen_stand_in_for_a_later_search_and_are_not_flagged(job):
    job.on.accept([0])
    for _ in range(2):
        job.editor.keep_seen([job.objects[:3]])
    assert (corners(job.objects), job.objects["flags"].tolist()) == (list(BOXES[:3]), ["edited", "", ""])
    assert len(job.editor.journal.done) == 2
    job.editor.keep_seen([])
    assert corners(job.objects) == list(BOXES)


def test_a_correction_that_cannot_be_made_saves_nothing(job):
    for attempt in (
        lambda: job.on.split([(30, 5), (30, 15)]),
        lambda: job.on.merge([0]),
        lambda: job.on.add(shapely.box(300, 300, 320, 320)),
        lambda: job.on.redraw([(140, 110), (150, 110)]),
        lambda: job.on.split([(0, np.nan), (1, 1)]),
        lambda: job.on.set_scale("3 furlongs"),
        lambda: job.editor.add_class("Not"),
        lambda: job.editor.add_class(" "),
    ):
        with pytest.raises(UsageError):
            attempt()
    assert not job.out.exists()


def test_edits_follow_a_moved_file_and_are_kept_aside_for_a_changed_one(job, tmp_path):
    job.on.remove([0])
    original, digest = job.path.read_bytes(), read_edits(job.out).digest(job.path)
    copy = shutil.copy(job.path, tmp_path / "copy.png")
    assert (len(job.objects), len(edited(copy, job.out))) == (4, 5)
    save(job.path, blocks(*BOXES[:3]))
    assert (len(job.objects), len(edited(copy, job.out))) == (3, 4)
    assert "a.png has changed" in read_edits(job.out).set_aside([job.path])[0]
    assert read_edits(job.out).digest(job.path) == ""
    job.path.write_bytes(original)
    assert (len(job.objects), read_edits(job.out).set_aside([job.path])) == (4, [])
    assert read_edits(job.out).digest(job.path) == digest != ""
    assert str(tmp_path) not in (job.out / "edits.jsonl").read_text()


def test_a_crash_in_the_middle_of_a_step_costs_only_that_step(job):
    job.on.remove([0])
    job.on.remove([0])
    file = job.out / "edits.jsonl"
    file.write_bytes(file.read_bytes()[:-20])
    assert len(job.objects) == 4
    Editor(job.out).on(job.objects).remove([3])
    assert corners(job.objects) == list(BOXES[1:4])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "shapesight edits", "version": 2}\n', "newer shapesight"),
        ('{"prompt": "hello"}\n', "not a file of edits"),
        ("my own notes", "line 1 is damaged"),
        ('{"format": "shapesight edits", "version": 1}\n{"act\n{}\n', "line 2 is damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_left_alone(tmp_path, text, cause):
    (tmp_path / "edits.jsonl").write_text(text)
    with pytest.raises(InputError, match=cause):
        Editor(tmp_path)
    assert (tmp_path / "edits.jsonl").read_text() == text


def test_a_file_of_version_1_still_gives_the_same_objects():
    objects, edits = edited(KEPT / "blocks.png", KEPT), read_edits(KEPT)
    assert corners(objects) == [(10, 10, 30, 30), (30, 10, 50, 30), (10, 60, 40, 90), (60, 100, 80, 110)]
    assert objects["name"].tolist() == ["seed", "seed", "", "stone"]
    assert objects["odd"].tolist() == [False, False, False, True]
    own = edits.of(KEPT / "blocks.png")
    assert (own.scale.unit, own.scale.pixel) == ("mm", (0.25, 0.25))
    assert (edits.choices.classes, edits.choices.min_score) == (("seed", "stone"), 0.4)
    assert own.marks().names.tolist() == ["seed", "seed", "not", "stone"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=8,
)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_any_damaged_value_is_read_or_refused_by_name(tmp_path_factory, data):
    entries = [json.loads(line) for line in (KEPT / "edits.jsonl").read_text().splitlines()]
    items = [item for entry in entries for item in entry.get("set", {}).values() if item]
    spoilt = data.draw(st.sampled_from(entries + items))
    spoilt[data.draw(st.sampled_from(list(spoilt)))] = data.draw(VALUES)
    folder = tmp_path_factory.getbasetemp()
    (folder / "edits.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    try:
        assert len(edited(KEPT / "blocks.png", folder)) <= 9
    except InputError as error:
        assert "edits.jsonl" in str(error)
