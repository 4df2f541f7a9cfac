import errno
import json

import pytest

from shapesight.core.errors import ShapesightError, UsageError
from shapesight.io.outputs import check_output_file, output_folder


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


def test_a_single_file_is_replaced_only_if_it_bears_the_mark(tmp_path):
    path = tmp_path / "names.csv"
    check_output_file(path, [], b"runner_up")
    path.write_text("image,name,runner_up\n")
    check_output_file(path, [], b"runner_up")
    with pytest.raises(UsageError, match="is an input"):
        check_output_file(path, [path], b"runner_up")
    with pytest.raises(UsageError, match="did not write"):
        check_output_file(path, [], b"odd_reason")
