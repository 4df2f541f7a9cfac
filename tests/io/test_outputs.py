import errno
import json
from pathlib import Path

import pytest

from shapesight.core.errors import ShapesightError, UsageError
from shapesight.io.outputs import locate_inputs, output_files, output_folder


def write(folder, files, command="scan", inputs=()):
    with output_folder(folder, command, inputs) as out:
        for name, text in files.items():
            out.path(name).write_text(text)


def visible(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and ".shapesight" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def test_a_run_replaces_its_own_files_and_removes_the_stale_ones(tmp_path):
    write(tmp_path, {"a.csv": "1", "labels/deep/x.tif": "1"})
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, {"a.csv": "2"})
    assert visible(tmp_path) == {"a.csv": "2", "notes.txt": "mine"}
    assert not (tmp_path / "labels").exists()


def test_another_commands_files_are_not_stale(tmp_path):
    write(tmp_path, {"objects.csv": "1", "report.html": "scan"})
    write(tmp_path, {"report.html": "ribbons"}, "ribbons")
    write(tmp_path, {"objects.csv": "2"})
    assert visible(tmp_path) == {"objects.csv": "2", "report.html": "ribbons"}


def test_a_strangers_file_is_not_replaced(tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(UsageError, match=r"a\.csv: shapesight did not write"):
        write(tmp_path, {"b.csv": "1", "a.csv": "1"})
    assert visible(tmp_path) == {"a.csv": "mine"}


def test_an_edited_output_is_neither_replaced_nor_removed(tmp_path):
    write(tmp_path, {"a.csv": "1"})
    (tmp_path / "a.csv").write_text("2")
    with pytest.raises(UsageError, match="edited"):
        write(tmp_path, {"a.csv": "3"})
    write(tmp_path, {"b.csv": "3"})
    assert visible(tmp_path) == {"a.csv": "2", "b.csv": "3"}


def test_an_earlier_output_that_is_now_an_input_stays(tmp_path):
    write(tmp_path, {"a.tif": "1"})
    with pytest.raises(UsageError, match="is an input"):
        write(tmp_path, {"a.tif": "2"}, inputs=[tmp_path / "a.tif"])
    write(tmp_path, {}, inputs=[tmp_path / "a.tif"])
    assert visible(tmp_path) == {"a.tif": "1"}


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), ShapesightError)],
)
def test_a_run_that_stops_changes_nothing(tmp_path, error, raised):
    write(tmp_path, {"a.csv": "1"})
    with pytest.raises(raised), output_folder(tmp_path, "scan") as out:
        out.path("a.csv").write_text("half")
        raise error
    assert visible(tmp_path) == {"a.csv": "1"}


def test_nothing_outside_the_folder_is_written_or_removed(tmp_path):
    with pytest.raises(UsageError, match="outside"):
        write(tmp_path / "out", {"../a.csv": "1"})
    write(tmp_path / "out", {"a.csv": "1"})
    ledger = tmp_path / "out/.shapesight/scan.ledger"
    ledger.write_text(json.dumps([["../a.csv", json.loads(ledger.read_text())[0][1]]]))
    (tmp_path / "a.csv").write_text("1")
    write(tmp_path / "out", {})
    assert (tmp_path / "a.csv").exists()


def test_two_runs_do_not_share_a_folder(tmp_path):
    with output_folder(tmp_path, "scan"), pytest.raises(UsageError, match="another run"):
        write(tmp_path, {})


def write_single(path, text, inputs=()):
    with output_files({path: b"runner_up"}, inputs) as out:
        out.path(path).write_text(text)


def test_a_single_file_is_replaced_unless_it_was_edited(tmp_path):
    path = tmp_path / "names.csv"
    (
        write_single(path, "runner_up 1"),
        write_single(tmp_path / "other.csv", "1"),
        write_single(path, "runner_up"),
    )
    assert visible(tmp_path) == {"names.csv": "runner_up", "other.csv": "1"}
    with pytest.raises(UsageError, match="is an input"):
        write_single(path, "3", [path])
    path.write_text("runner_up, checked")
    with pytest.raises(UsageError, match="edited"):
        write_single(path, "3")


def test_a_single_file_with_no_record_is_replaced_only_if_it_bears_the_mark(tmp_path):
    (tmp_path / "mine.csv").write_text("x,y"), (tmp_path / "old.csv").write_text("name,runner_up")
    with pytest.raises(UsageError, match="did not write"):
        write_single(tmp_path / "mine.csv", "1")
    write_single(tmp_path / "old.csv", "1")
    assert visible(tmp_path) == {"mine.csv": "x,y", "old.csv": "1"}


@pytest.mark.parametrize("locked", ["a.csv", "b.csv", "stale.csv"])
def test_a_table_that_is_open_in_excel_leaves_every_output_as_it_was(tmp_path, monkeypatch, locked):
    before, after = (
        {"a.csv": "1", "b.csv": "1", "stale.csv": "1"},
        {"a.csv": "2", "b.csv": "2", "c/new.png": "2"},
    )
    write(tmp_path, before)
    real = Path.replace

    def as_on_windows(source, target):
        if tmp_path / locked in (source, target):
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(source, target)

    with monkeypatch.context() as patch, pytest.raises(ShapesightError, match=f"{locked}: .* close it"):
        patch.setattr(Path, "replace", as_on_windows)
        write(tmp_path, after)
    assert visible(tmp_path) == before
    write(tmp_path, after)
    assert visible(tmp_path) == after


def test_failures_replace_nothing_good(tmp_path):
    def attempt(text, done, failed):
        with output_folder(tmp_path, "scan") as out:
            out.path("a.csv").write_text(text)
            out.conclude(done, failed)

    attempt("0", [], ["x"]), attempt("0", [], ["x"])
    attempt("1", ["y", "z"], ["x"]), attempt("2", ["y", "z"], ["x"])
    with pytest.raises(ShapesightError, match="every input failed"):
        attempt("3", [], ["x", "y", "z"])
    assert visible(tmp_path) == {"a.csv": "2"}
    attempt("4", ["y"], ["x", "z"]), attempt("5", ["y"], ["x", "z"])
    assert visible(tmp_path) == {"a.csv": "5", "previous-results/a.csv": "2"}


def test_absolute_paths_are_shown_relative_and_found_again(tmp_path, monkeypatch):
    (tmp_path / "job/photos").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    absolute, typed = tmp_path / "job/photos/a.png", Path("b.png")
    absolute.touch(), typed.touch()
    with output_folder(tmp_path / "job/out", "scan", [absolute, typed]) as out:
        assert [out.shown(absolute), out.shown(typed)] == ["photos/a.png", "b.png"]
        assert out.scrub(f"{absolute}: unlike {tmp_path}/m.png") == "photos/a.png: unlike m.png"
    monkeypatch.chdir(tmp_path / "job/photos")
    assert list(map(locate_inputs(tmp_path / "job/out"), ["photos/a.png", "b.png"])) == [
        absolute,
        tmp_path / typed,
    ]
    (tmp_path / "job").rename(tmp_path / "moved")
    assert locate_inputs(tmp_path / "moved/out")("photos/a.png") == tmp_path / "moved/photos/a.png"


def test_two_inputs_are_never_shown_under_one_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = [Path("a.png"), tmp_path / "job/a.png"]
    with output_folder(tmp_path / "job/out", "scan", inputs) as out:
        assert list(map(out.shown, inputs)) == ["a.png", "job/a.png"]
