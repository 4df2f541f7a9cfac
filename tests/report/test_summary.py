"""The summary, the spec and the scale in a scan's report, and reports of any objects."""

import numpy as np
import pytest
from playwright.sync_api import expect
from scanning import blocks, run, save, table

import shapesight as ss
from shapesight.core.errors import UsageError
from shapesight.report.objects import write_report


def bars(*lengths):
    return blocks(*((10, 5 + 20 * row, 10 + length, 15 + 20 * row) for row, length in enumerate(lengths)))


def rows_of(page, section):
    headings = page.locator(f"{section} th").all_inner_texts()
    texts = page.locator(f"{section} tbody tr:has(td)").all_inner_texts()
    return [dict(zip(headings, text.split("\t"), strict=True)) for text in texts]


def figures(page):
    return dict(text.split("\n") for text in page.locator(".figures > div").all_inner_texts())


def test_the_top_of_the_report_gives_the_summary_the_yield_and_the_scale(tmp_path, open_report):
    pictures = {
        "control/a": (40, 42, 41),
        "control/b": (39, 41),
        "treated/a": (44, 60, 43),
        "treated/b": (45,),
    }
    for name, lengths in pictures.items():
        save(tmp_path / "in" / f"{name}.png", bars(*lengths))
    (tmp_path / "spec.toml").write_text("[all]\nlength = [19, 23]\ncount = [2, 5]\n")
    options = "--pixel-size", "0.5mm", "--spec", tmp_path / "spec.toml"
    run("scan", tmp_path / "in", "-o", tmp_path / "out", *options, status=3)
    page, summary = open_report(tmp_path / "out" / "report.html"), table(tmp_path / "out", "summary.csv")

    assert figures(page).items() >= {"Objects": "9", "Yield": "88.8 %", "Pictures passed": "2 of 4"}.items()
    expect(page.locator(".lead")).to_contain_text("from the pixel size that was given. A pixel is 0.5 mm.")
    control = summary[(summary.group == "control") & summary.image.isna()].iloc[0]
    shown = {row["group"]: row for row in rows_of(page, "#summary")}
    assert list(shown) == ["all", "control", "treated"]
    assert (
        shown["control"]["mean length (mm)"]
        == f"20.3 ({control.length_low:.1f} to {control.length_high:.1f})"
    )
    assert shown["control"]["D50 (mm)"] == f"{control.diameter_d50:.1f}"
    assert page.locator(".curves polyline").count() == 2 * 3
    assert page.locator(".intervals").first.locator("circle").count() == 2
    assert [row["count"] for row in rows_of(page, "#pictures")] == ["3", "2", "3", "1"]

    lengths = np.concatenate(list(pictures.values())) / 2
    cpk = (23 - lengths.mean()) / (3 * lengths.std(ddof=1))
    expect(page.locator("#spec .chart p")).to_contain_text(f"Cpk {cpk:.2f}")
    assert page.locator("#spec .mark").count() == 2
    assert [(row["picture"], row["object"]) for row in rows_of(page, "#spec")] == [
        ("treated/a.png", "object 2"),
        ("treated/b.png", ""),
    ]
    page.locator("#spec tr[data-key]").first.click()
    expect(page.locator(".stage output")).to_contain_text("above 23")


def test_a_report_is_written_for_filtered_unmeasured_and_empty_objects(tmp_path, open_report):
    both = ss.scan([bars(20, 50, 70), bars(30, 80)], pixel_size="1mm")
    cases = {
        "filtered": (both[both["length"] > 40], 2),
        "found": (ss.find(bars(20, 50)), 1),
        "none": (both[:0], 2),
    }
    for name, (objects, pictures) in cases.items():
        write_report(objects, tmp_path / f"{name}.html")
        page = open_report(tmp_path / f"{name}.html")
        assert figures(page)["Objects"] == str(len(objects))
        backdrops = page.locator(".viewer").evaluate(
            "({album}) => album.drawings.map((each) => each.backdrops)"
        )
        assert list(map(len, backdrops)) == [1] * pictures
        assert "objects.csv" not in page.locator(".lead").inner_text()
    with pytest.raises(UsageError, match="html"):
        write_report(both, tmp_path / "objects.csv")
