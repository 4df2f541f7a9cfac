"""Units, summaries, verdicts, spots and edits, as a scan puts them together."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tifffile
from scanning import blocks, cluttered, disc, photo, run, save, save_batch, table

import shapesight as ss


def save_calibrated(path, image, size, unit):
    metadata = {f"PhysicalSize{axis}": size for axis in "XY"} | {f"PhysicalSize{a}Unit": unit for a in "XY"}
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, image, ome=True, metadata={"axes": "YX", **metadata})


def test_files_give_their_own_scale_in_one_unit_unless_pixels_are_asked_for(tmp_path):
    square = blocks((10, 10, 30, 30))
    save_calibrated(tmp_path / "in/a.tif", square, 0.5, "µm")
    save_calibrated(tmp_path / "in/b.tif", square, 250, "nm")
    save(tmp_path / "in/c.png", square)
    for _ in range(2):  # The second time from the cache.
        run("scan", tmp_path / "in", "-o", tmp_path / "out", "--no-report")
        images = table(tmp_path / "out", "images.csv").fillna({"scale_source": ""})
        assert images[["unit", "scale", "scale_source"]].to_numpy().tolist() == [
            ["um", 0.5, "file"],
            ["um", 0.25, "file"],
            ["px", 1, ""],
        ]
    totals = table(tmp_path / "out", "summary.csv").query("image.isna()")
    assert totals[["unit", "count", "length_mean"]].to_numpy().tolist() == [["um", 2, 7.5], ["px", 1, 20]]
    assert list(ss.scan(tmp_path / "in", pixel_size="px")["length"]) == [20] * 3
    sides = [each.scale.pixel[0] for each in ss.scan(tmp_path / "in").by_picture()]
    assert sides == pytest.approx([0.5, 0.25, 1])
    assert ss.measure(ss.scan(tmp_path / "in"))["length"] == pytest.approx([10, 5, 20])
    assert ss.measure(square > 0, tmp_path / "in/a.tif")["length"] == pytest.approx([10])


def test_a_reference_is_in_no_count(tmp_path):
    save(tmp_path / "examples/coin/1.png", disc(80, 60, 30))
    save(tmp_path / "examples/bar/1.png", blocks((10, 10, 70, 25)))
    save(tmp_path / "a.png", disc(40, 40, 25) | blocks((80, 20, 140, 35), (80, 80, 140, 95)))
    options = "--examples", tmp_path / "examples", "--reference", "coin=25mm"
    assert "2 objects in" in run("scan", tmp_path / "a.png", "-o", tmp_path / "out", *options)
    assert len(table(tmp_path / "out")) == 3 and table(tmp_path / "out", "images.csv")["count"].item() == 2
    assert table(tmp_path / "out", "summary.csv")["count"].max() == 2


def test_groups_come_from_sub_folders_or_a_table_and_go_into_the_workbook(tmp_path):
    save_batch(tmp_path / "in/control", 1), save_batch(tmp_path / "in/treated", 2)

    def counts():
        totals = table(tmp_path / "out", "summary.csv").query("image.isna() and group.notna()")
        return dict(zip(totals.group, totals["count"], strict=True))

    ss.scan_files(tmp_path / "in", tmp_path / "out", report=False)
    assert counts() == {"control": 4, "treated": 8}
    (tmp_path / "groups.csv").write_text("image,group\ncontrol/0.png,x\ntreated/0.png,x\n1.png,=y\n")
    summary = ss.scan_files(tmp_path / "in", tmp_path / "out", groups=tmp_path / "groups.csv", formats="xlsx")
    assert summary.resumed == 3 and counts() == {"x": 8, "'=y": 4}
    book = openpyxl.load_workbook(tmp_path / "out/results.xlsx")
    assert book.sheetnames[:3] == ["summary", "images", "objects"] and book["objects"].max_row == 13
    assert [row[-1] for row in book["objects"].values][-1] == "=y"


@pytest.mark.parametrize(
    ("spec", "status", "pictures", "failing"),
    [
        ("length = [10, 45]", 0, [True, True], 0),
        ("length = [10, 40.5]", 3, [True, False], 1),
        ("count = 5", 3, [False, False], 0),
    ],
)
def test_a_spec_gives_verdicts_and_a_status(tmp_path, spec, status, pictures, failing):
    save_batch(tmp_path / "in", 2)
    (tmp_path / "spec.toml").write_text(f"[all]\n{spec}")
    said = run(
        "scan", tmp_path / "in", "-o", tmp_path / "out", "--spec", tmp_path / "spec.toml", status=status
    )
    assert list(table(tmp_path / "out", "images.csv").passed) == pictures
    assert (~table(tmp_path / "out").passed).sum() == failing and ("FAIL" in said) == bool(status)
    assert list(ss.scan(tmp_path / "in", spec=tmp_path / "spec.toml").images().passed) == pictures


def test_an_unreadable_picture_or_a_mistyped_column_never_passes(tmp_path):
    save_batch(tmp_path / "in", 1), (tmp_path / "in/bad.png").touch()
    summary = ss.scan_files(tmp_path / "in", tmp_path / "out", spec={"all": {"count": 4}})
    assert summary.passed is False and list(table(tmp_path / "out", "images.csv").passed) == [True, False]
    with pytest.raises(ss.UsageError, match="no column"):
        ss.scan_files(tmp_path / "in", tmp_path / "out", spec={"all": {"DAPI_mean": [1, 2]}})


def cells():
    """Two nuclei in the second channel, with one focus and with three in the first; and their labels."""
    y, x = np.indices((120, 160)) + 0.5
    labels = disc(40, 60, 25) // 255 + disc(115, 60, 25) // 255 * 2
    places = (40, 60), (105, 55), (122, 52), (115, 72)
    foci = sum(900 * np.exp(-((x - u) ** 2 + (y - v) ** 2) / 4) for u, v in places)
    return np.random.default_rng(0).poisson([100 + foci, 100 + 900.0 * (labels > 0)]).astype("u2"), labels


def test_spots_are_counted_in_a_projected_stack_and_on_the_photo_of_a_label_image(tmp_path):
    image, labels = cells()
    metadata = {"axes": "ZCYX", "Channel": {"Name": ["H2AX", "DAPI"]}}
    (tmp_path / "in").mkdir()
    tifffile.imwrite(tmp_path / "in/a.ome.tif", np.stack([image // 2, image]), metadata=metadata)
    options = "--spots", "h2ax", "--channel", "DAPI", "--project", "max", "--ring", "3"
    assert "Spots:  4" in run("scan", tmp_path / "in", "-o", tmp_path / "out", *options)
    found = table(tmp_path / "out").sort_values("x")
    assert list(found.spots) == [1, 3] and set(table(tmp_path / "out", "spots.csv").image) == {"in/a.ome.tif"}
    assert found.DAPI_mean.to_numpy() == pytest.approx(1000, rel=0.02) and "H2AX_ring" in found

    save(tmp_path / "masks/a.ome_mask.png", labels)
    given = ss.scan(tmp_path / "masks", labels=True, photos=tmp_path / "in", project="max", spots="H2AX")
    assert list(given["spots"]) == [1, 3] and given["DAPI_mean"] == pytest.approx(1000, rel=0.02)
    arrays = ss.scan([labels, labels.T], labels=True, photos=[image.transpose(1, 2, 0), image.T], spots=1)
    assert list(arrays["spots"]) == [1, 3, 1, 3] and list(arrays.spots().page) == [0] * 4 + [1] * 4


def test_a_labels_number_is_no_intensity():
    image, labels = cells()
    alone, measured = ss.scan(labels, labels=True), ss.scan(labels, labels=True, photos=image[1])
    assert np.isnan(alone["intensity_mean"]).all() and list(alone.columns) == list(measured.columns)
    with pytest.raises(ss.InputError, match="its photo is 120 x 160"):
        ss.scan(labels, labels=True, photos=image[1].T)


def test_a_list_of_arrays_is_a_batch():
    images = [photo(disc(40, 60, 15) | disc(120, 60, 20)), photo(blocks()), photo(disc(30, 30, 10, (60, 60)))]
    objects = ss.scan(images, pixel_size="0.5mm")
    assert list(objects["page"]) == [0, 0, 2] and list(objects.images()["count"]) == [2, 0, 1]
    large = list(objects[objects["diameter"] > 12].by_picture())
    assert [len(each) for each in large] == [2, 0, 0] and large[2].picture.pixels is images[2]
    pd.testing.assert_series_equal(
        large[0].to_pandas().area, ss.scan(images[0], pixel_size="0.5mm").to_pandas().area
    )


def test_a_later_scan_applies_the_workbenchs_edits_and_redoes_only_their_picture(tmp_path):
    paths = save_batch(tmp_path / "in", 2)
    ss.scan_files(tmp_path / "in", tmp_path / "out", report=False)
    ss.Editor(tmp_path / "out").on(ss.scan(paths[1])).remove([0])
    assert ss.scan_files(tmp_path / "in", tmp_path / "out", report=False).resumed == 1
    assert list(table(tmp_path / "out", "images.csv")["count"]) == [4, 3]


def test_the_workbenchs_least_score_applies_unless_one_is_given(tmp_path):
    save(tmp_path / "a.png", cluttered())

    def count(**options):
        return ss.scan_files(
            tmp_path / "a.png", tmp_path / "out", detector="classic", report=False, **options
        ).objects

    usual = count()
    ss.Editor(tmp_path / "out").set_min_score(0.9999)
    assert count() == count(min_score=0.9999) < usual == count(min_score=0.5)


def test_saved_edits_give_names_verdicts_and_a_scale(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "data/edits", tmp_path, dirs_exist_ok=True)
    ss.scan_files(tmp_path / "blocks.png", tmp_path)
    stone = table(tmp_path).query("name == 'stone'")
    assert stone.odd.item() and table(tmp_path, "images.csv").scale_source.item() == "workbench"
