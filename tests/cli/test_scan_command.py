import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scanning import PROGRAM, blocks, disc, photo, run, save, save_batch, table

import shapesight

FILES = ["distribution.csv", "images.csv", "objects.csv", "report.html", "run.json", "summary.csv"]


def written(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if path.parts[0] != ".shapesight")


def test_the_demo_names_every_part_and_finds_the_chip(tmp_path):
    said = run("demo", "-o", tmp_path)
    objects = table(tmp_path)
    assert len(objects) == 40 and "unknown" not in set(objects["name"])
    assert list(objects["name"][objects.odd]) == ["washer"] and "notch" in said
    assert objects.length[objects["name"] == "bolt"].to_numpy() == pytest.approx(24, rel=0.02)
    assert set(FILES) < set(written(tmp_path))


def test_empty_pictures_give_every_file_with_its_headers(tmp_path):
    rng, size = np.random.default_rng(1), (300, 300)
    ramp = np.linspace(20, 230, 300) + np.zeros(size)
    for index, image in enumerate([rng.normal(100, 3, size), rng.gamma(4, 8, size), ramp, np.full(size, 9)]):
        save(tmp_path / f"in/{index}.png", image.clip(0, 255).astype(np.uint8))
    assert "0 objects in 4 pictures" in run("scan", tmp_path / "in", "-o", tmp_path / "out")
    objects = table(tmp_path / "out")
    assert written(tmp_path / "out") == FILES and objects.empty
    assert {"image", "id", "area", "name", "distance", "oddness", "odd", "odd_reason"} < set(objects)
    assert list(table(tmp_path / "out", "images.csv")["count"]) == [0] * 4


def test_a_broken_file_is_named_and_the_others_are_done(tmp_path):
    whole = save(tmp_path / "in/good.jpg", photo(disc(80, 60, 20))).read_bytes()
    (tmp_path / "in/[red]cut.jpg").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "in/text.png").write_text("not a picture")
    said = run("scan", tmp_path / "in", "-o", tmp_path / "out", status=1)
    assert "[red]cut.jpg: " in said and "text.png: " in said and "2 inputs failed" in said
    images = table(tmp_path / "out", "images.csv")
    assert list(images.status) == ["failed", "ok", "failed"] and list(images.error.isna()) == [
        False,
        True,
        False,
    ]
    assert list(images["count"].isna()) == [True, False, True] and len(table(tmp_path / "out")) == 1


def test_with_nothing_readable_the_files_still_have_headers(tmp_path):
    (tmp_path / "a.png").touch()
    run("scan", tmp_path / "a.png", "-o", tmp_path / "out", "--format", "geojson,parquet,coco", status=1)
    assert "area" in table(tmp_path / "out") and set(FILES) < set(written(tmp_path / "out"))


def test_awkward_paths_are_read_and_no_output_overwrites_another(tmp_path):
    names = ["größe 图 1.png", "IMG.JPG", "one/a.png", "two/a.png", "two/a.tif"]
    for index, name in enumerate(names):
        save(tmp_path / "in" / name, photo(disc(80, 60, 10 + 3 * index)))
    run("scan", tmp_path / "in", "-o", tmp_path / "in/out", "--format", "csv,labels", "--no-report")
    run("scan", tmp_path / "in", "-o", tmp_path / "in/out", "--format", "csv,labels", "--no-report")
    assert set(table(tmp_path / "in/out").image) == set(names)
    assert len(list((tmp_path / "in/out/labels").rglob("*.tif"))) == len(names)


def test_outputs_beside_the_inputs_do_not_become_inputs(tmp_path):
    save_batch(tmp_path, 2)
    for _ in range(2):
        assert "in 2 pictures" in run(
            "scan", tmp_path, "-o", tmp_path, "--format", "labels,chips", "--no-report"
        )


def test_a_name_that_is_not_unicode_is_read(tmp_path):
    save(tmp_path / "in" / os.fsdecode(b"caf\xe9.png"), disc(80, 60, 20))
    run("scan", tmp_path / "in", "-o", tmp_path / "out", "--format", "coco,geojson,parquet,labels")
    assert len(table(tmp_path / "out")) == 1


def test_names_stay_text_in_the_table_and_the_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("examples/=1+1/1.png"), disc(80, 60, 30))
    save(Path("examples/<b>x/1.png"), blocks((10, 10, 90, 30)))
    save(Path("=2+2<i>.png"), disc(40, 40, 25) | blocks((60, 90, 140, 110)))
    assert "<b>x 1" in run("scan", "=2+2<i>.png", "-o", "out", "--examples", "examples")
    objects, page = table(Path("out")), Path("out/report.html").read_text()
    assert list(objects["name"]) == ["'=1+1", "<b>x"] and set(objects.image) == {"'=2+2<i>.png"}
    assert "<b>x" not in page and "2+2<i>" not in page and "&lt;b&gt;x" in page


def test_a_second_run_removes_stale_outputs_and_records_its_settings(tmp_path):
    command = "scan", *save_batch(tmp_path, 2), "-o", tmp_path / "out"
    run(*command, "--format", "LABELS, coco")
    run(
        *command, "--no-report", "--pixel-size", "2um", "--no-split", "--channel", "1", "--polarity", "bright"
    )
    assert written(tmp_path / "out") == [name for name in FILES if name != "report.html"]
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["version"] in run("--version")
    assert record["settings"].items() >= {"pixel_size": "2um", "split": False, "channel": 1}.items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pixel-size", "0.25"], "needs a real unit"),
        (["--reference", "23mm"], "coin=23mm"),
        (["--polarity", "light"], "auto, bright, dark"),
        (["--format", "docx"], "geojson"),
        (["--model", "missing.model"], "missing.model: no such file"),
        (["missing.png"], "missing.png: no such file"),
        (["--bogus"], "--bogus"),
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(tmp_path, options, message):
    assert message in run("scan", *save_batch(tmp_path, 1), "-o", tmp_path / "out", *options, status=2)
    assert not (tmp_path / "out").exists()


def test_control_characters_in_a_name_do_not_reach_the_terminal(tmp_path):
    (tmp_path / "\x1b[2J.png").touch()
    assert "\\x1b[2J.png" in run("scan", tmp_path, "-o", tmp_path / "out", "--no-report", status=1)


def test_it_runs_where_no_compiled_code_can_be_kept(tmp_path):
    """A file stands where each cache folder would go, which stops even root from making one."""
    package = tmp_path / "site/shapesight"
    shutil.copytree(Path(shapesight.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for marker in package.rglob("__init__.py"):
        marker.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {"PYTHONPATH": str(package.parent), "HOME": str(tmp_path / "home")}
    picture = save(tmp_path / "a.png", blocks((10, 10, 20, 20)))
    command = [*PROGRAM, "scan", picture, "-o", tmp_path / "out", "--no-report"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stderr.count("Compiling") == 1 and list(table(tmp_path / "out").area) == [100]


def test_a_plain_scan_imports_no_heavy_library(tmp_path):
    command = [
        PROGRAM[0],
        "-X",
        "importtime",
        *PROGRAM[1:],
        "scan",
        save(tmp_path / "a.png", photo(disc(80, 60, 20))),
    ]
    done = subprocess.run([*command, "-o", tmp_path / "out"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {
        "pandas",
        "sklearn",
        "shapely",
        "scipy.ndimage",
        "scipy.spatial",
        "dask",
        "rasterio",
    }
