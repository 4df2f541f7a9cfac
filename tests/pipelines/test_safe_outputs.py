"""A scan loses no earlier work, and its outputs give away neither hidden pixels nor the machine's paths."""

import numpy as np
import pytest
import tifffile
from scanning import blocks, disc, photo, run, save, save_batch, table

from shapesight.engine import cache
from shapesight.pipelines.scan.run import scan, scan_files


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".shapesight" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_rerun_in_which_all_fails_changes_nothing_and_costs_nothing(tmp_path):
    save_batch(tmp_path / "in", 2)
    command = "scan", tmp_path / "in", "-o", tmp_path / "out", "--format", "labels"
    run(*command)
    before = contents(tmp_path / "out")
    assert "earlier results" in run(*command, "--channel", "gren", status=1)
    assert contents(tmp_path / "out") == before and "2 files unchanged" in run(*command)


def test_a_rerun_in_which_a_good_picture_fails_keeps_the_earlier_results_aside(tmp_path):
    paths = save_batch(tmp_path / "in", 2)
    command = "scan", tmp_path / "in", "-o", tmp_path / "out", "--no-report"
    run(*command)
    before = contents(tmp_path / "out")
    paths[1].write_bytes(b"")
    assert "previous-results" in run(*command, status=1)
    assert contents(tmp_path / "out/previous-results") == before and len(table(tmp_path / "out")) == 4


def test_other_bundled_weights_or_another_version_redo_everything(tmp_path, monkeypatch):
    save_batch(tmp_path / "in", 1)
    real = cache.file_state

    def resumed():
        cache._program.cache_clear()
        return scan_files(tmp_path / "in", tmp_path / "out", report=False).resumed

    assert [resumed(), resumed()] == [0, 1]
    monkeypatch.setattr(cache, "file_state", lambda path: real(path) + [1] * str(path).endswith(".npz"))
    assert [resumed(), resumed()] == [0, 1]
    monkeypatch.setattr(cache, "VERSION", "99")
    assert resumed() == 0
    cache._program.cache_clear()


@pytest.mark.parametrize("command", ["scan", "ribbons", "relate"])
def test_no_output_holds_an_absolute_path(tmp_path, command):
    picture = save(tmp_path / "in/a.png", photo(disc(40, 60, 15) | blocks((0, 100, 160, 105))))
    (tmp_path / "in/bad.png").touch()
    save(tmp_path / "in/small.png", blocks(size=(20, 20)))
    more = ["--format", "coco,geojson,parquet"] * (command == "scan")
    more += ["--mask", save(tmp_path / "mask.png", blocks((0, 0, 160, 120)))]
    source, status = (picture, 0) if command == "relate" else (tmp_path / "in", 1)
    run(command, source, "-o", tmp_path / "out", *more, status=status)
    written = contents(tmp_path / "out")
    assert [name for name, data in written.items() if str(tmp_path.parent).encode() in data] == []
    assert b"in/a.png" in written["nodes.csv" if command == "relate" else "images.csv"]


@pytest.mark.parametrize("windowed", [False, True])
def test_what_the_mask_hides_changes_no_output(tmp_path, monkeypatch, windowed):
    monkeypatch.setattr("shapesight.io.guards.WINDOWED_BYTES", 1000 if windowed else 10**9)
    mask = save(tmp_path / "left.png", blocks((0, 0, 80, 120)))
    image, written = photo(disc(62, 60, 15) | disc(120, 30, 15)), []
    for out in tmp_path / "first", tmp_path / "second":
        tifffile.imwrite(tmp_path / "a.tif", image, tile=(64, 64))
        scan_files(tmp_path / "a.tif", out, mask=mask, formats="chips,labels,coco")
        written.append(contents(out))
        image[:, 80:] = 255 - image[::-1, 80:]
    assert "chips/a/1.png" in written[0] and written[0] == written[1]
    shown = scan(image, mask=mask).picture.pixels
    assert not shown[:, 80:].any() and np.array_equal(shown[:, :80], image[:, :80])


def test_an_earlier_runs_chips_are_not_scanned(tmp_path):
    save_batch(tmp_path, 1)
    scan_files(tmp_path, tmp_path / "first", formats="labels,chips", report=False)
    assert scan_files(tmp_path, tmp_path / "second", report=False).pictures == 1
