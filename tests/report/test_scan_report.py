"""A scan's report, driven in a browser."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scanning import blocks, run, save, save_batch, table

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.pipelines.scan.run import scan
from shapesight.report import sample
from shapesight.report.scan import ScanReport

ROWS = "#objects tr[data-key]"
DRAWN = """({album: {drawing, viewer}}) =>
    drawing.figures.flatMap((figure, at) => (figure[3] && viewer.shown(at) ? [+figure[3]] : []))"""
UNDERSTOOD = {
    "Washer": "name == 'washer'",
    "length > 21 name=gear": "name == 'gear' and length > 21",
    "length > 20.5mm": "length > 20.5",
    "length>2,05 cm": "length > 20.5",
    "length >= 20,500 µm": "length > 20.5",
    "area (mm²) < 1.8cm2 and not bolt": "area < 180 and name != 'bolt'",
    "odd": "odd",
    "odd = no": "not odd",
    "(nut or gear) && 100 < x <= 600": "name in ('nut', 'gear') and 100 < x <= 600",
    "x > 1,000": "x > 1000",
    "intensity mean > 0, name != key": "name != 'key'",
}
NOT_UNDERSTOOD = {
    "hu_1 > 2": "no column “hu_1”",
    "length > 20px": "is in mm",
    "area > 20mm": "is in mm²",
    "length > big": "needs a number",
    "name > 3": "holds text",
    "(nut": "brackets",
    "zebra": "No row holds “zebra”",
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run("demo", "-o", folder)
    return folder


@pytest.fixture
def page(demo, open_report):
    return open_report(demo / "report.html")


def listed_ids(page):
    return [int(text) for text in page.locator(f"{ROWS} td:first-child").all_inner_texts()]


def odd_ones(folder):
    return table(folder).dropna(subset="odd_reason").sort_values("oddness", ascending=False)


def view(page):
    return page.locator(".viewer").evaluate(
        "({album: {viewer: {camera: c}}}) => ({x: c.x / 10, y: c.y / 10, zoom: c.scale / c.fitScale})"
    )


def test_the_page_holds_every_object_with_the_odd_one_first(demo, page):
    objects = table(demo)
    assert page.locator("nav a").all_inner_texts() == ["Summary", "Odd ones", "Objects", "Sizes", "Gallery"]
    assert listed_ids(page) == objects["id"].tolist()
    assert page.locator("#odd .card span").all_text_contents() == odd_ones(demo)["odd_reason"].tolist()
    assert page.locator("#gallery h3").count() == objects["name"].nunique()
    assert page.locator("#gallery .card image").count() == len(objects)
    assert page.locator("#sizes figcaption").first.inner_text() == "length (mm)"
    assert page.locator(".note").count() == 0


def test_a_click_on_an_outline_selects_its_row(demo, page):
    width, height = Image.open(demo / "tray.png").size
    box, last = page.locator("canvas").bounding_box(), table(demo).iloc[-1]
    scale = min(box["width"] / width, box["height"] / height)
    x, y = box["width"] / 2 + scale * (last.x - width / 2), box["height"] / 2 + scale * (last.y - height / 2)
    page.locator("canvas").click(position={"x": x, "y": y})
    expect(page.locator("tr.selected td").first).to_have_text(str(last.id))
    expect(page.locator("tr.selected")).to_be_in_viewport()
    expect(page.locator(".stage output")).to_contain_text(f"{last['name']} {last.id}")


def test_a_click_on_the_odd_card_zooms_to_a_red_outline(demo, page):
    odd = odd_ones(demo).iloc[0]
    page.locator("#odd .card").first.click()
    assert view(page)["zoom"] > 2
    # The view stops at the picture's edge, so an object there is not quite in the middle.
    assert (view(page)["x"], view(page)["y"]) == pytest.approx((odd.x, odd.y), abs=2 * (odd.x1 - odd.x0))
    red = """canvas => {
        canvas.closest(".viewer").album.viewer.paint();
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xff4f3ff4).length;
    }"""
    assert page.locator("canvas").evaluate(red) > 500
    page.get_by_role("button", name="Outlines").click()
    assert page.locator("canvas").evaluate(red) == 0


def test_the_table_sorts_and_filters(demo, page):
    objects = table(demo).set_index("id")
    for _ in range(2):
        page.locator("#objects").get_by_role("button", name="area (mm²)").click()
    assert (np.diff(objects["area"][listed_ids(page)]) <= 0.1).all()  # As they are rounded.
    for text, query in UNDERSTOOD.items():
        page.locator("#objects").get_by_label("Filter rows").fill(text)
        wanted = set(objects.query(query).index)
        assert set(listed_ids(page)) == wanted, text
        assert 0 < len(wanted) < len(objects), text
        assert set(page.locator(".viewer").evaluate(DRAWN)) == wanted, text
    for text, remark in NOT_UNDERSTOOD.items():
        page.locator("#objects").get_by_label("Filter rows").fill(text)
        expect(page.locator("#objects .remark")).to_contain_text(remark)


def test_the_table_the_tip_and_the_card_give_the_same_numbers(page):
    headings = page.locator("#objects th").all_inner_texts()
    tips = page.locator(".viewer").evaluate("({album}) => album.drawing.figures.map((figure) => figure[4])")
    cards = dict(text.split("\n") for text in page.locator("#gallery figcaption").all_inner_texts())
    for text in page.locator(ROWS).all_inner_texts():
        row = dict(zip(headings, text.split("\t"), strict=True))
        size = f"{row['length (mm)']} \N{MULTIPLICATION SIGN} {row['width (mm)']} mm"
        assert any(tip.startswith(f"{row['name']} {row['id']} · {size}") for tip in tips)
        assert cards[row["id"]] == f"{row['length (mm)']} mm"


def test_the_keyboard_zooms_pans_and_steps_through_rows(page):
    canvas = page.locator("canvas")
    for key in "++":
        canvas.press(key)
    before = view(page)
    canvas.press("ArrowRight")
    assert before["zoom"] == pytest.approx(1.6**2)
    assert view(page)["x"] > before["x"]
    canvas.press("0")
    assert view(page)["zoom"] == 1
    for key in ["ArrowDown"] * 3 + ["ArrowUp"]:
        page.locator("#objects .scroll").press(key)
    expect(page.locator("tr.selected td").first).to_have_text("2")
    page.keyboard.press("Escape")
    expect(page.locator(".selected")).to_have_count(0)


def test_on_a_phone_a_swipe_scrolls_a_pinch_zooms_at_the_fingers_and_a_row_shows_its_outline(
    demo, open_report
):
    page = open_report(demo / "report.html", viewport={"width": 390, "height": 800}, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    canvas, session = page.locator("canvas"), page.context.new_cdp_session(page)

    def touch(*moments):
        box = canvas.bounding_box()
        for at, fingers in enumerate([*moments, []]):
            points = [{"x": box["x"] + x, "y": box["y"] + y} for x, y in fingers]
            kind = "touchEnd" if not fingers else "touchMove" if at else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    under = "({album}) => album.viewer.camera.toDrawing([100, 90])"
    canvas.evaluate("node => node.scrollIntoView({block: 'center'})")
    before = page.locator(".viewer").evaluate(under)
    touch(*([(100 - reach, 90), (100 + reach, 90)] for reach in range(20, 61, 10)))
    page.wait_for_function("!document.querySelector('canvas.fitted')")
    assert view(page)["zoom"] > 2
    assert page.locator(".viewer").evaluate(under) == pytest.approx(before, abs=150)

    page.locator("#objects .table").evaluate("node => node.scrollIntoView()")
    page.locator(ROWS).nth(3).tap()
    expect(canvas).to_be_in_viewport(ratio=0.99)
    expect(page.locator("tr.selected")).to_be_in_viewport()

    page.get_by_role("button", name="Fit").tap()
    expect(canvas).to_have_class("fitted")
    top = page.evaluate("scrollY")
    touch(*([(200, y)] for y in range(150, 20, -20)))
    page.wait_for_function(f"scrollY > {top + 50}")


def test_numbers_cover_no_other_object_and_can_be_hidden(tmp_path, crowd, open_report):
    page = open_report(crowd_report(tmp_path / "report.html", crowd, 3000))
    covered = """async ({album: {viewer}}, zoom) => {
        const { placeLabels } = await import("labels.js");
        const { camera, figures } = viewer;
        camera.look(3000, 3000, zoom);
        const [left, top] = camera.box;
        const labels = placeLabels(figures, figures.within(camera.box, () => true), camera, () => 26);
        const under = ({ box, index }) => figures.within(
            box.map((edge, side) => (side % 2 ? top : left) + edge / zoom), (at) => at !== index);
        return [labels.length, labels.flatMap(under).length];
    }"""
    assert page.locator(".viewer").evaluate(covered, 0.25)[1] == 0
    placed, hidden = page.locator(".viewer").evaluate(covered, 0.6)
    assert placed > 20
    assert hidden == 0
    shot = "({album: {viewer}}) => viewer.paint() && viewer.canvas.toDataURL()"
    numbered = page.locator(".viewer").evaluate(shot)
    page.get_by_role("button", name="Numbers").click()
    assert page.locator(".viewer").evaluate(shot) not in (False, numbered)


def test_markup_in_names_and_files_stays_text(tmp_path, open_report):
    names = ["<b>x", "=1+1", "<!--<script>", "\"'>{{ 7 * 7 }}", "constructor"]
    for at, name in enumerate(names):
        mask = blocks((10, 10, 30 + 25 * at, 30))
        for folder in "in", f"examples/{name}":
            save(tmp_path / folder / f"{name}.png", mask)
    (tmp_path / "in" / "<img src=x>.png").write_text("broken")
    run("scan", tmp_path / "in", "--examples", tmp_path / "examples", "-o", tmp_path / "out", status=1)
    page = open_report(tmp_path / "out" / "report.html")
    page.get_by_role("button", name="All pictures").click()
    assert sorted(page.locator(f"{ROWS} td:nth-child(3)").all_inner_texts()) == sorted(names)
    assert sorted(page.locator("option").all_inner_texts()) == sorted(f"{name}.png" for name in names)
    assert page.locator("#failed td").first.inner_text() == "<img src=x>.png"
    assert page.locator("img, h3 b, td b, .legend b").count() == 0


def test_the_table_and_the_picture_follow_each_other(tmp_path, open_report):
    save_batch(tmp_path / "in", 3)
    run("scan", tmp_path / "in", "-o", tmp_path / "out")
    page = open_report(tmp_path / "out" / "report.html")
    page.get_by_label("Picture", exact=True).select_option("1.png")
    assert page.locator(f"{ROWS} td:first-child").all_inner_texts() == ["1.png"] * 4
    page.get_by_role("button", name="All pictures").click()
    page.locator(ROWS).last.click()
    expect(page.get_by_label("Picture", exact=True)).to_have_value("2.png")
    page.locator("#pictures tr[data-key]").nth(1).click()
    expect(page.get_by_label("Picture", exact=True)).to_have_value("1.png")


def test_an_empty_picture_is_shown_and_said_to_be_empty(tmp_path, open_report):
    run("scan", save(tmp_path / "blank.png", blocks()), "-o", tmp_path / "out")
    page = open_report(tmp_path / "out" / "report.html")
    expect(page.get_by_text("No objects were found.")).to_be_visible()
    expect(page.locator("canvas")).to_be_visible()


def test_a_batch_in_which_all_failed_has_a_report(tmp_path, open_report):
    (tmp_path / "a.png").touch()
    run("scan", tmp_path / "a.png", "-o", tmp_path / "out", status=1)
    assert open_report(tmp_path / "out" / "report.html").locator("h2").all_inner_texts() == ["Failed"]


def row_of(objects, image=""):
    size = {"width": objects.picture.width, "height": objects.picture.height}
    return {"image": image, "page": 0, "count": len(objects), "status": "ok", **size}


@pytest.fixture(scope="module")
def crowd():
    return scan(np.tile(blocks((3, 3, 10, 9), size=(12, 12)), (50, 60)))


def crowd_report(path, crowd, block, reopen=None):
    report = ScanReport([row_of(crowd, crowd["image"][0])], {})
    for start in range(0, len(crowd), block):
        report.add(crowd[start : start + block])
    report.write(path, reopen or (lambda *_: crowd.picture))
    return path


def test_a_crowd_is_sampled_alike_in_any_blocks_and_the_page_says_so(
    tmp_path, crowd, monkeypatch, open_report
):
    monkeypatch.setattr(sample, "MOST_OBJECTS", 400)
    whole, cut = (crowd_report(tmp_path / f"{block}.html", crowd, block) for block in (3000, 77))
    assert whole.read_bytes() == cut.read_bytes()
    page = open_report(cut)
    shown = int(page.locator("#objects .tools output").inner_text().split()[0])
    assert 200 <= shown <= 400
    expect(page.locator(".note")).to_contain_text(f"{shown} of the 3,000 objects are shown")


def test_a_long_table_scrolls_to_its_end_with_few_rows_in_the_page(tmp_path, crowd, open_report):
    page = open_report(crowd_report(tmp_path / "report.html", crowd, 3000))
    page.locator("#objects .scroll").evaluate("node => { node.scrollTop = node.scrollHeight; }")
    expect(page.locator(ROWS).last.locator("td").first).to_have_text("3000")
    assert page.locator(ROWS).count() <= 80


def test_a_picture_that_has_gone_leaves_its_outlines(tmp_path, crowd):
    def reopen(image, page):
        raise InputError("gone")

    assert (
        "could not be read again" in crowd_report(tmp_path / "report.html", crowd, 3000, reopen).read_text()
    )


def test_ten_thousand_noisy_pictures_open_a_hundred_and_fit_in_30_mb(tmp_path, crowd):
    noise = Picture(np.random.default_rng(0).integers(256, size=(600, 660, 3), dtype=np.uint8))
    few, opened = crowd[:5], []
    rows = [row_of(few, f"plate/{index}.png") for index in range(10_000)]
    report = ScanReport(rows, {})
    for row in rows:
        report.add(few.with_columns({"image": np.full(5, row["image"], object)}))
    report.write(tmp_path / "report.html", lambda image, page: opened.append(image) or noise)
    assert len(set(opened)) == len(opened) == 100
    assert (tmp_path / "report.html").stat().st_size < 30e6
    assert "100 of the 10,000 pictures are shown" in (tmp_path / "report.html").read_text()
