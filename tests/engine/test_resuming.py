import os
import subprocess

import pytest
import tifffile
from scanning import PROGRAM, blocks, disc, save, save_batch, table

from shapesight.engine.progress import Progress
from shapesight.model.file import Model, save_model
from shapesight.pipelines.naming import read_examples
from shapesight.pipelines.scan import run
from shapesight.pipelines.scan.run import scan_files


@pytest.fixture
def scanned(monkeypatch):
    """The pictures that were really scanned, as file name and page."""
    seen, real = [], run.scan_picture

    def noting(job, picture, context):
        seen.append((os.path.split(picture.name)[1], picture.page))
        return real(job, picture, context)

    monkeypatch.setattr(run, "scan_picture", noting)
    return seen


@pytest.fixture
def folder(tmp_path):
    save_batch(tmp_path / "in", 4)
    return tmp_path


def scan_into(folder, name="out", **options):
    return scan_files(folder / "in", folder / name, report=False, **options)


def same_tables(folder):
    return (folder / "out/objects.csv").read_bytes() == (folder / "fresh/objects.csv").read_bytes()


def test_only_a_changed_or_new_picture_is_redone(folder, scanned):
    scan_into(folder)
    scanned.clear()
    save(folder / "in/1.png", disc(50, 50, 20)), save(folder / "in/9.png", disc(50, 50, 25))
    (folder / "in/3.png").unlink()
    assert scan_into(folder, workers=1, tile=512, formats=["coco"]).resumed == 2
    assert sorted(scanned) == [("1.png", 0), ("9.png", 0)]
    scan_into(folder, "fresh")
    assert same_tables(folder) and len(list((folder / "out/.shapesight/scan").iterdir())) == 4


def test_changed_settings_examples_or_model_redo_everything(folder):
    save(folder / "examples/square/1.png", blocks((10, 10, 50, 50)))
    options = {"examples": folder / "examples"}
    assert [scan_into(folder, **given).resumed for given in ({}, {"min_size": 3}, options, options)] == [
        0,
        0,
        0,
        4,
    ]
    save(folder / "examples/bar/1.png", blocks((10, 10, 90, 30)))
    assert scan_into(folder, **options).resumed == 0
    for _ in range(2):
        save_model(Model(library=read_examples(folder / "examples")), folder / "parts.model")
        assert [scan_into(folder, model=folder / "parts.model").resumed for _ in range(2)] == [0, 4]
    library = read_examples(folder / "examples")
    assert [scan_into(folder, examples=library).resumed for _ in range(2)] == [0, 0]


def test_a_damaged_work_file_is_redone(folder):
    scan_into(folder), scan_into(folder, "fresh")
    next((folder / "out/.shapesight/scan").glob("*/0-0.record")).write_bytes(b"")
    assert scan_into(folder).resumed == 3 and same_tables(folder)


def test_a_stack_goes_on_from_the_page_where_it_stopped(tmp_path, scanned, monkeypatch):
    (tmp_path / "in").mkdir()
    pages = [blocks((10, 10, 20 + page, 20)) for page in range(5)]
    tifffile.imwrite(tmp_path / "in/stack.tif", pages, photometric="minisblack")
    real = run.scan_picture

    def stopping(job, picture, context):
        if picture.page == 3:
            raise KeyboardInterrupt
        return real(job, picture, context)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "scan_picture", stopping)
        scan_into(tmp_path, workers=1)
    scanned.clear()
    scan_into(tmp_path, workers=1)
    assert [page for _, page in scanned] == [3, 4] and list(table(tmp_path / "out").page) == [0, 1, 2, 3, 4]


def test_a_run_stopped_while_writing_leaves_the_earlier_table(folder):
    class Stopping(Progress):
        def begin(self, label, total=None):
            self.label = label

        def advance(self, amount=1):
            if self.label == "Writing":
                raise KeyboardInterrupt

    scan_into(folder), scan_into(folder, "fresh")
    with pytest.raises(KeyboardInterrupt):
        scan_into(folder, pixel_size="1mm", progress=Stopping())
    assert same_tables(folder)


def test_a_full_disk_is_explained_and_loses_no_finished_picture(tmp_path):
    import resource

    save_batch(tmp_path / "in", 4)
    scan_into(tmp_path, "fresh")

    def leave_room_for_work_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (25_000, 25_000))

    command = [*PROGRAM, "scan", tmp_path / "in", "-o", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=leave_room_for_work_files_only)
    assert done.returncode == 1 and "no room to write" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out/objects.csv").exists()
    assert scan_into(tmp_path).resumed == 4 and same_tables(tmp_path)
