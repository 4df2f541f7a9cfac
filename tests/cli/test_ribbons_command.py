import numpy as np
import pytest
import tifffile
from drawn_ribbons import cover, noise, overlap, photo, segment, streets
from PIL import Image
from scanning import run, save, table

from shapesight.model.file import Model, save_model

CROSS = cover([segment(20), segment(95)], 5)


def as_bytes(image):
    return image.round().astype(np.uint8)


@pytest.fixture
def cross(tmp_path):
    return save(tmp_path / "in" / "wall" / "<b>a.png", as_bytes(photo(CROSS)))


def test_masks_and_the_network_are_written_in_real_units(tmp_path, cross):
    out = tmp_path / "out"
    said = run("ribbons", tmp_path / "in", "-o", out, "--pixel-size", "0.5mm")
    assert "4 ribbons and 1 junction in 1 picture" in said
    mask = np.array(Image.open(out / "masks" / "wall" / "<b>a.png"))
    assert set(np.unique(mask)) == {0, 255} and overlap(mask > 0, CROSS > 0.5) > 0.85
    ribbons, lines = table(out, "ribbons.csv"), table(out, "lines.csv")
    assert set(ribbons["unit"]) == {"mm"}
    assert ribbons["length"].to_numpy() == pytest.approx(45, abs=2)
    assert ribbons["width"].to_numpy() == pytest.approx(2.5, abs=0.25)
    assert lines.groupby("id")["x"].first().tolist() == ribbons["start_x"].tolist()
    assert table(out, "junctions.csv")[["x", "y", "branches"]].iloc[0].tolist() == pytest.approx(
        [160, 120, 4], abs=1.5
    )
    assert table(out, "images.csv")["length"].sum() == pytest.approx(ribbons["length"].sum())


def test_the_report_lists_the_ribbons_and_keeps_names_as_text(tmp_path, cross, open_report):
    run("ribbons", cross, "-o", tmp_path / "out")
    page = open_report(tmp_path / "out" / "report.html")
    assert page.locator(".split .table tbody tr", has_text="<b>a.png").count() == 4


@pytest.mark.parametrize("broken", [False, True])
def test_every_file_is_written_when_nothing_is_found(tmp_path, broken):
    path = save(tmp_path / "plain.png", as_bytes(100 + 5 * noise()))
    if broken:
        path.write_bytes(b"")
    run("ribbons", path, "-o", tmp_path / "out", status=int(broken))
    assert table(tmp_path / "out", "ribbons.csv").empty and (tmp_path / "out" / "report.html").exists()


def test_a_broken_file_costs_only_itself(tmp_path, cross):
    (tmp_path / "in" / "cut.png").write_bytes(cross.read_bytes()[:200])
    assert "cut.png" in run("ribbons", tmp_path / "in", "-o", tmp_path / "out", status=1)
    assert table(tmp_path / "out", "images.csv")["status"].tolist() == ["failed", "ok"]


def test_each_page_of_a_stack_has_its_mask(tmp_path):
    pages = [as_bytes(photo(cover([segment(angle)], 4))) for angle in (30, 120)]
    tifffile.imwrite(tmp_path / "stack.tif", np.stack(pages), photometric="minisblack")
    run("ribbons", tmp_path / "stack.tif", "-o", tmp_path / "out")
    assert table(tmp_path / "out", "ribbons.csv")["angle"].tolist() == pytest.approx([30, 120], abs=1)
    assert len(list((tmp_path / "out" / "masks").rglob("*.png"))) == 2


def test_only_what_the_mask_marks_is_searched(tmp_path, cross):
    left = save(tmp_path / "left.png", np.uint8(255) * (np.indices(CROSS.shape)[1] < 135))
    run("ribbons", cross, "-o", tmp_path / "out", "--mask", left, "--no-report")
    assert table(tmp_path / "out", "ribbons.csv")["angle"].tolist() == pytest.approx([20], abs=3)


def test_wrong_settings_are_named(tmp_path, cross):
    save_model(Model(), tmp_path / "empty.model")
    assert "--ribbons" in run(
        "ribbons", cross, "-o", tmp_path / "o", "--model", tmp_path / "empty.model", status=2
    )
    assert "bright" in run("ribbons", cross, "-o", tmp_path / "o", "--polarity", "pale", status=2)


def test_a_kind_taught_from_files_names_its_ribbons(tmp_path):
    for seed in range(3):
        image, mask = streets(seed, shape=(64, 80))
        save(tmp_path / "pictures" / f"{seed}.png", image)
        save(tmp_path / "masks" / f"{seed}.png", np.uint8(255) * mask)
    model = tmp_path / "street.model"
    run(
        "teach",
        tmp_path / "pictures",
        "--truth",
        tmp_path / "masks",
        "--ribbons",
        "--name",
        "street",
        "-o",
        model,
    )
    run("ribbons", save(tmp_path / "new.png", streets(11)[0]), "--model", model, "-o", tmp_path / "out")
    assert set(table(tmp_path / "out", "ribbons.csv")["name"]) == {"street"}
