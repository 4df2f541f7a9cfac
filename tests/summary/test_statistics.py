from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scanning import blocks, save, table
from scipy import stats
from tabled import tabled

from shapesight.core.errors import UsageError
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.io.inputs import Input
from shapesight.pipelines.scan.run import scan, scan_files
from shapesight.summary.counting import Frame
from shapesight.summary.distribution import EXACT, Distribution
from shapesight.summary.groups import groups_of
from shapesight.summary.statistics import Statistics, summarise

FRAME = Frame(100, 100, 10_000)


def squares(sides, **columns):
    sides = np.asarray(sides, float)
    sizes = {"length": sides, "width": sides, "diameter": sides, "area": sides**2}
    return tabled(**{"x0": 0 * sides, "y0": 0 * sides, "x1": sides, "y1": sides, **sizes, **columns})


def gathered(*pictures, **options):
    statistics = Statistics(**options)
    for index, (objects, group, unit) in enumerate(pictures):
        statistics.start(f"{index}.png", 0, unit, FRAME, group)
        statistics.add(objects[:2])
        statistics.add(objects[2:])
    return statistics


def rows(*pictures, **options):
    return pd.DataFrame(gathered(*pictures, **options).table()).set_index(["group", "image", "name", "unit"])


def test_a_row_agrees_with_numpy_and_scipy():
    sides = np.random.default_rng(0).uniform(2, 20, 37)
    row = rows((squares(sides), "", "mm")).loc["", "0.png", "", "mm"]
    found = row[[f"length_{key}" for key in ("mean", "sd", "d10", "d50", "d90", "low", "high")]]
    interval = stats.ttest_1samp(sides, 0).confidence_interval()
    assert list(found) == pytest.approx(
        [sides.mean(), sides.std(ddof=1), *np.percentile(sides, [10, 50, 90]), *interval]
    )
    assert (row["count"], row.density, row.border_corrected) == (37, 0.0037, False)
    assert row.covered_share == pytest.approx((sides**2).sum() / 10_000)


def test_references_are_in_no_count_and_cut_objects_in_no_size():
    objects = squares([10, 10, 3, 50], flags=["", "", "border split", "reference"])
    row = rows((objects, "", "mm")).loc["", "", "", "mm"]
    assert (row["count"], row.measured, row.covered_area) == (3, 2, 209)
    assert (row.length_mean, row.density) == pytest.approx((10, 2.5 / 10_000))


@pytest.mark.parametrize("excluded", [False, True])
def test_the_border_correction_recovers_the_true_mean_size(excluded):
    rng = np.random.default_rng(1)
    sides, corners = rng.choice([5.0, 40.0], 60_000), rng.uniform(-50, 150, (2, 60_000))
    seen = ((corners + sides > 0) & (corners < 100)).all(axis=0)
    whole = ((corners > 0) & (corners + sides < 100)).all(axis=0)
    objects = squares(sides, flags=np.where(whole, "", "border"))[whole if excluded else seen]
    row = rows((objects, "", "px"), border_excluded=excluded).iloc[0]
    assert sides[whole].mean() < 16 and row.length_mean == pytest.approx(22.5, rel=0.02)
    assert row.density == pytest.approx(1.5, rel=0.1)


def test_groups_get_intervals_over_their_pictures():
    means = [10, 12, 17]
    table = rows(
        *[(squares([mean - 1, mean, mean + 1]), "a", "mm") for mean in means], (squares([5, 6]), "b", "mm")
    )
    a, b = table.loc["a", "", "", "mm"], table.loc["b", "", "", "mm"]
    assert (a.length_low, a.length_high) == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())
    assert (a.interval_over, a.pictures, a.count_mean) == ("pictures", 3, 3)
    assert np.isnan(b.length_low) and table.loc["", "", "", "mm"]["count"] == 11


def test_units_are_never_pooled_and_a_missing_name_counts_nought():
    table = rows((squares([1, 2], name=["nut", "rod"]), "", "mm"), (squares([30], name=["nut"]), "", "px"))
    assert [table.loc["", "", "nut", unit].length_mean for unit in ("mm", "px")] == [1, 30]
    assert table.loc["", "1.png", "rod", "px"]["count"] == 0


def test_one_large_particle_holds_most_of_the_volume():
    curves = pd.DataFrame(gathered((squares([1] * 99 + [10]), "", "um")).curves()).set_index("percent")
    assert (curves.diameter_by_number[90], curves.diameter_by_volume[60]) == (1, 10)


def test_many_values_take_bounded_memory_and_keep_their_quantiles():
    values, sizes = np.random.default_rng(2).lognormal(2, 0.8, 400_000), Distribution()
    for part in np.split(values, 40):
        sizes.add(part, np.ones(len(part)))
    shares = np.array([0.1, 0.5, 0.9])
    assert sizes.quantiles(shares) == pytest.approx(np.quantile(values, shares), rel=0.001)
    by_volume = np.quantile(values, shares, weights=values**3, method="inverted_cdf")
    assert sizes.quantiles(shares, power=3) == pytest.approx(by_volume, rel=0.02)
    assert sizes.sd() == pytest.approx(values.std(ddof=1)) and sizes._sorted().shape[1] < 2 * EXACT


def test_an_empty_batch_has_its_headers():
    assert {"count", "area_d90"} <= set(Statistics().table()) and not len(Statistics().curves()["percent"])
    assert rows((squares([]), "", "px"))["count"].tolist() == [0, 0]


def test_the_frame_is_the_valid_part():
    allowed = np.zeros((200, 300), bool)
    allowed[10:110, 20:70] = True
    picture = Picture(np.zeros((200, 300), "u1"), allowed=allowed)
    assert Frame.of(picture, Scale("mm", (2, 2))) == pytest.approx((50, 100, 20_000))


def test_any_objects_can_be_summarised():
    objects = squares([1, 2, 6], image=["a", "b", "a"], page=[0, 0, 0], unit=["mm"] * 3)
    assert summarise(objects).set_index("image").length_mean.to_dict() == {"": 3, "a": 3.5, "b": 2}


def entries(*paths):
    return [Input(Path(path), Path(path)) for path in paths]


def test_the_default_group_is_the_sub_folder():
    assert list(groups_of(entries("in/a/1.png", "in/b/c/1.png", "in/2.png")).values()) == ["a", "b/c", "."]
    assert list(groups_of(entries("in/a/1.png", "in/a/2.png")).values()) == ["", ""]


def test_a_table_gives_groups_and_must_cover_every_picture(tmp_path):
    table = tmp_path / "groups.csv"
    table.write_text("File;Treatment\na/1.png;Drug\nb/1.png;none\n2;drug\n")
    assert list(groups_of(entries("a/1.png", "a/2.png"), table).values()) == ["Drug", "Drug"]
    with pytest.raises(UsageError, match=r"no group for 3\.png"):
        groups_of(entries("a/1.png", "3.png"), table)
    with pytest.raises(UsageError, match="could be"):
        groups_of(entries("a/2.png", "b/2.png"), table)


def test_the_library_and_the_files_give_one_summary(tmp_path):
    save(tmp_path / "in/a/1.png", blocks((0, 10, 20, 30), (50, 50, 90, 60), (100, 20, 110, 30)))
    save(tmp_path / "in/a/2.png", blocks())
    save(tmp_path / "in/b/1.png", blocks((50, 50, 70, 70)))
    scan_files(tmp_path / "in", tmp_path / "out", pixel_size="2mm", report=False)
    written, found = (
        table(tmp_path / "out", "summary.csv"),
        summarise(scan(tmp_path / "in", pixel_size="2mm")),
    )
    assert list(written["count"]) == [4, 3, 1, 3, 0, 1] and list(found.group) == list(
        written.group.fillna("")
    )
    numbers = written.select_dtypes("number").columns.drop("name")
    np.testing.assert_allclose(found[numbers].astype(float), written[numbers], rtol=1e-5)
