"""The workbench from the library, on the real detector."""

import shlex

import numpy as np
import pytest
import tifffile
from scanning import blocks, run, save, table

import shapesight as ss
from shapesight.core.errors import InputError
from shapesight.pipelines.workbench.bench import Workbench


def test_a_click_finds_its_like_in_all_pictures_and_the_command_repeats_the_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trays = [ss.draw_tray(seed, columns=4, rows=3, chipped=False) for seed in (0, 1)]
    for seed, tray in enumerate(trays):
        tray.save(f"my photos/{seed}.png")
    parts = dict(zip(trays[0].names, trays[0].polygons, strict=True))
    with Workbench("my photos", "out") as bench:
        assert len(bench.objects(0)) == 12
        bench.editor.add_class("=gear")
        bench.editor.add_class("bolt")
        bench.point(0, parts["gear"].bounds, "=gear")
        bench.point(0, parts["bolt"].representative_point().coords[0], "bolt")
        for name in "washer", "nut", "key", "coin":
            bench.edit(0).reject(bench.outline(0, parts[name].bounds))
        seen = [bench.objects(index) for index in (0, 1)]
        for tray, objects in zip(trays, seen, strict=True):
            true = [
                tray.names[np.abs(tray.boxes - box).sum(axis=1).argmin()] for box in objects.outlines.boxes()
            ]
            pairs = list(zip(true, objects["name"], strict=True))
            assert pairs.count(("gear", "=gear")) == pairs.count(("bolt", "bolt")) == 2
            assert not {"washer", "key"} & set(true)
        summary, command = bench.finish(formats=["coco"]), bench.recipe().command
    rows = table(tmp_path / "out")
    assert summary.objects == sum(map(len, seen))
    assert rows["flags"].fillna("").str.contains("edited").sum() == 2
    np.testing.assert_allclose(rows["area"], np.concatenate([each["area"] for each in seen]), rtol=1e-3)
    assert command == "shapesight scan 'my photos' -o out --like out/marks.json"
    assert rows["score"].tolist() == pytest.approx(np.concatenate([each["score"] for each in seen]), abs=1e-4)
    run(*shlex.split(command)[1:])
    assert table(tmp_path / "out")["area"].tolist() == rows["area"].tolist()
    assert set(ss.scan("my photos/1.png", model="out/taught.model")["name"]) == {"=gear", "bolt"}


def test_stacks_bad_files_and_files_that_change_meanwhile(tmp_path):
    pages = [blocks(*[(10 + 30 * at, 10, 30 + 30 * at, 30) for at in range(count)]) for count in (1, 2, 3)]
    path = save(tmp_path / "in" / "a.png", pages[2])
    (tmp_path / "in" / "b.png").write_text("broken")
    tifffile.imwrite(tmp_path / "in" / "c.tif", np.stack(pages[:2]), photometric="minisblack")
    with Workbench(tmp_path / "in", tmp_path / "out") as bench:
        with pytest.raises(InputError, match=r"b\.png"):
            bench.objects(1)
        assert [len(bench.objects(index)) for index in (2, 3, 0)] == [1, 2, 3]
        bench.edit(0).remove([0])
        bench.edit(3).remove([0])
        save(path, pages[1])
        assert len(bench.objects(0)) == 2
        assert "a.png has changed" in bench.notes[0]
    save(path, pages[2])
    with Workbench(tmp_path / "in", tmp_path / "out") as bench:
        assert [len(bench.objects(index)) for index in (0, 2, 3)] == [2, 1, 1]
        assert not bench.notes
