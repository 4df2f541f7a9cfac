from pathlib import Path

import numpy as np
import pytest
from scanning import blocks

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.engine.cache import ResultCache
from shapesight.engine.progress import Progress
from shapesight.engine.records import read_record, write_record
from shapesight.engine.runner import Runner
from shapesight.pipelines.api import measure

FILES = list(map(Path, ["a.png", "b.png", "c.png"]))


def failing_on_b(error):
    def function(path):
        if path.stem == "b":
            raise error
        return path.name.upper()

    return function


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("b.png: is cut short"), "b.png: is cut short"),
        (MemoryError(), "b.png: out of memory"),
        (IndexError("7"), "b.png: a fault in shapesight (IndexError: 7)"),
    ],
)
def test_a_bad_file_costs_only_itself(error, message):
    runner = Runner(Progress())
    assert [text for _, text in runner.map("Reading", failing_on_b(error), FILES)] == ["A.PNG", "C.PNG"]
    (failure,) = runner.progress.failures
    assert failure.path == "b.png" and failure.message.startswith(message)


@pytest.mark.parametrize("error", [UsageError("wrong"), OSError(28, "No space left")])
def test_what_would_fail_every_file_stops_the_run(error):
    with pytest.raises(type(error)):
        list(Runner(Progress()).map("Reading", failing_on_b(error), FILES))


def test_any_function_of_a_file_resumes(tmp_path):
    first = Runner(Progress(), cache=ResultCache(tmp_path, "key"))
    list(first.map("Reading", failing_on_b(InputError("b.png")), FILES))
    second = Runner(cache=ResultCache(tmp_path, "key"))
    assert [text for _, text in second.map("Reading", str, FILES)] == ["A.PNG", "b.png", "C.PNG"]
    assert second.resumed == 2


def read_made_up(path):
    """b.png has four pages and is damaged after them."""
    for page in range(4 if path.stem == "b" else 1):
        yield Picture(np.zeros((2, 2)), str(path), page)
    if path.stem == "b":
        raise InputError(f"{path}: is cut short")


def test_pages_come_in_order_with_the_failures_and_only_those_are_redone(tmp_path):
    seen = []

    def work(picture, context):
        seen.append((picture.name, picture.page))
        if seen.count(("b.png", 1)) == 1 and picture.page == 1:
            raise InputError("not now")
        context.keep(picture.page * 10, 0)
        return picture.name

    for second_page in [], [10]:
        runner = Runner(Progress(), cache=ResultCache(tmp_path, "key"))
        pages = list(runner.pages("Working", work, FILES, read_made_up))
        assert [f"{page.path.stem}{page.number}" for page in pages] == "a0 b0 b1 b2 b3 b4 c0".split()  # noqa: SIM905
        assert [list(page.parts) for page in pages] == [[0], [0], second_page, [20], [30], [], [0]]
        assert pages[5].error == "b.png: is cut short"
    assert seen[6:] == [("b.png", 1)] and runner.resumed == 2


def test_a_record_keeps_objects_with_their_scale(tmp_path):
    objects = measure(blocks((10, 10, 20, 20), (30, 10, 45, 20)) > 0, pixel_size="2mm,1mm")
    rows = np.ones(2, [("points", "<f2", (3, 2)), ("cut", "?")])
    write_record(tmp_path / "a.record", {"objects": objects, 7: (objects[:0], rows, b"x", Path("a"), np.nan)})
    saved = read_record(tmp_path / "a.record")
    assert saved["objects"].scale == Scale.parse("2mm,1mm") == objects.scale
    assert saved["objects"].to_pandas().equals(objects.to_pandas())
    np.testing.assert_array_equal(saved["objects"].outlines[1][0], objects.outlines[1][0])
    none, same_rows, data, path, number = saved[7]
    assert none.to_pandas().equals(objects[:0].to_pandas()) and same_rows.tobytes() == rows.tobytes()
    assert same_rows.dtype == rows.dtype and (data, path) == (b"x", Path("a")) and np.isnan(number)


@pytest.mark.parametrize(("module", "name"), [("pathlib", "Path"), ("shapesight.io.atomic", "write_text")])
def test_a_record_builds_nothing_but_our_dataclasses(tmp_path, monkeypatch, module, name):
    monkeypatch.setattr("shapesight.engine.records._pack", lambda *_: ["instance", module, name, ["dict"]])
    write_record(tmp_path / "a.record", None)
    with pytest.raises(InputError, match="not a kind of result"):
        read_record(tmp_path / "a.record")


def test_any_damage_to_a_record_is_noticed(tmp_path):
    path = tmp_path / "a.record"
    write_record(path, {"a": np.arange(3.0), "b": ("text", np.ones((2, 2), bool))})
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged work file"):
                read_record(path)
