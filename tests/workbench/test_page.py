"""The workbench's page, driven in Chromium against the real server."""

import zipfile
from contextlib import ExitStack
from threading import Event

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scanning import blocks, save

import shapesight as ss
from shapesight.pipelines.workbench import finishing
from shapesight.pipelines.workbench.bench import Workbench
from shapesight.workbench.server import Server

BOXES = (10, 10, 50, 30), (70, 10, 90, 30), (91, 10, 111, 30), (10, 60, 40, 90), (100, 70, 120, 90)
PATIENCE = 120_000
ON_SCREEN = """({viewer: {camera, canvas}}, [x, y]) => {
    const [{ left, top }, [x0, y0]] = [canvas.getBoundingClientRect(), camera.box];
    return [left + (x - x0) * camera.scale, top + (y - y0) * camera.scale];
}"""


@pytest.fixture
def serve(tmp_path, open_page):
    with ExitStack() as stack:

        def start(*inputs, **device):
            server = stack.enter_context(Server(Workbench(inputs, tmp_path / "out")))
            page = open_page(server.url, **device)
            stack.callback(page.context.close)
            return page

        yield start


def counts(page, number):
    expect(page.locator("#count")).to_have_text(f"{number:,} object{'s' * (number != 1)}", timeout=PATIENCE)
    expect(page.locator("#busy")).to_be_hidden(timeout=PATIENCE)


def use(page, key, *points):
    """Take a tool by its key, and click at one point of the picture or drag through several."""
    page.locator("#canvas").press(key)
    places = [page.locator("#canvas").evaluate(ON_SCREEN, point) for point in points]
    page.mouse.move(*places[0])
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*place)
    page.mouse.up()


def test_a_job_is_corrected_seen_in_a_second_tab_and_finished(tmp_path, serve, open_page):
    page = serve(save(tmp_path / "in" / "<b>a.png", blocks(*BOXES)).parent)
    counts(page, 5)
    other = open_page(page.url.partition("#")[0])
    for count, key, *points in (
        (6, "s", (30, 5), (30, 35)),
        (5, "m", (80, 20), (100, 20)),
        (5, "r", (40, 70), (50, 70), (50, 80), (40, 80)),
        (6, "d", (130, 40), (150, 40), (150, 50), (130, 50)),
        (4, "e", (2, 2), (60, 2), (60, 40), (2, 40)),
        (3, "e", (110, 80)),
    ):
        use(page, key, *points)
        counts(page, count)
    use(page, "s", (60, 100), (80, 110))
    expect(page.locator("#toast")).to_contain_text("right across an object")
    page.keyboard.press("Control+z")
    counts(page, 4)
    counts(other, 4)
    other.get_by_role("button", name="Redo").click()
    counts(page, 3)
    other.close()

    page.get_by_role("button", name="Add a class").click()
    page.keyboard.type("<i>=1+1\n")
    expect(page.locator("#classes span")).to_have_text(["object", "<i>=1+1"])
    use(page, "v", (20, 70))
    page.keyboard.press("2")
    expect(page.locator("#classes b")).to_have_text(["2", "1"])
    use(page, "c", (10, 100), (110, 100))
    page.keyboard.type("50,0\n")
    expect(page.locator("#sizes")).to_contain_text("A pixel is 0.5 mm")
    use(page, "g", (1, 1), (125, 1), (125, 119), (1, 119))
    counts(page, 2)
    page.reload()
    counts(page, 2)
    assert page.locator("#pictures b b, #classes span i").count() == 0

    page.get_by_role("tab", name="Sizes").click()
    page.locator(".bars > div").first.click()
    expect(page.locator("#filtered")).to_contain_text("Showing 1 of 2")
    page.get_by_role("button", name="Show all").click()
    page.get_by_role("tab", name="Gallery").click()
    page.locator("#gallery .card").last.click()
    page.get_by_role("tab", name="Table").click()
    expect(page.locator("tr.selected")).to_contain_text("<i>=1+1")

    page.get_by_role("button", name="Finish").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#command")).to_contain_text("shapesight scan", timeout=PATIENCE)
    offered = page.locator("#results a").all_inner_texts()
    assert {"report.html", "results.xlsx", "summary.csv", "objects.coco.json"} <= set(offered)
    files = {}
    for name in "objects.csv", "labels":
        with page.expect_download() as download:
            page.get_by_role("link", name=name, exact=True).click()
        files[name] = download.value.path()
    rows = pd.read_csv(files["objects.csv"])
    assert rows["area"].tolist() == pytest.approx([820 / 4, 1000 / 4], rel=0.02)
    assert (set(rows["flags"]), set(rows["unit"])) == ({"edited"}, {"mm"})
    assert len(zipfile.ZipFile(files["labels"]).namelist()) == 1
    with page.expect_popup() as popup:
        page.get_by_role("link", name="report.html").click()
    expect(popup.value.locator("#objects tr[data-key]")).to_have_count(2)


def test_a_dropped_photo_is_pointed_at_and_its_odd_one_is_asked_about(tmp_path, serve):
    tray, page = ss.draw_tray(columns=6, rows=5), serve()
    tray.save(tmp_path / "tray.png")
    parts = dict(zip(tray.names, tray.polygons, strict=True))
    page.locator("#files").set_input_files(tmp_path / "tray.png")
    counts(page, 30)
    use(page, "e", parts["coin"].centroid.coords[0])
    counts(page, 29)
    expect(page.locator("#queue")).to_contain_text("really odd", timeout=PATIENCE)
    page.get_by_role("button", name="Show it in the picture").click()
    page.locator("#canvas").press("y")
    expect(page.locator("#undo")).to_have_attribute("title", "Undo: mark as odd (Ctrl+Z)")
    page.keyboard.press("0")

    x0, y0, x1, y1 = parts["gear"].bounds
    use(page, "f", (x0, y0), (x1, y1))
    expect(page.locator("#count")).not_to_have_text("29 objects", timeout=PATIENCE)
    assert tray.names.count("gear") < int(page.inner_text("#count").split()[0]) < 29
    page.keyboard.press("Control+z")
    counts(page, 29)


def test_two_fingers_zoom_and_one_draws(tmp_path, serve):
    page = serve(
        save(tmp_path / "a.png", blocks(*BOXES)), viewport={"width": 390, "height": 800}, has_touch=True
    )
    counts(page, 5)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    session = page.context.new_cdp_session(page)

    def touch(*moments):
        screen = [[page.locator("#canvas").evaluate(ON_SCREEN, point) for point in each] for each in moments]
        for at, fingers in enumerate([*screen, []]):
            kind = "touchEnd" if not fingers else "touchMove" if at else "touchStart"
            points = [{"x": x, "y": y} for x, y in fingers]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    page.get_by_role("button", name="Split").tap()
    touch(*([(25, y)] for y in range(50, 101, 10)))
    counts(page, 6)
    touch(*([(25, 75 - reach), (25, 75 + reach)] for reach in (10, 20, 30)))
    expect(page.locator("#canvas")).not_to_have_class("fitted")
    counts(page, 6)


def test_the_final_scan_can_be_stopped(tmp_path, serve, monkeypatch):
    def endless(*_, progress, **__):
        while not Event().wait(0.05):
            progress.advance()

    monkeypatch.setattr(finishing, "scan_files", endless)
    page = serve(save(tmp_path / "a.png", blocks(*BOXES)))
    for button in "Finish", "Start", "Stop":
        page.get_by_role("button", name=button).click()
    expect(page.locator("#remarks")).to_contain_text("Cancelled")
    expect(page.get_by_role("button", name="Start")).to_be_visible()


def test_a_hundred_thousand_outlines_are_drawn_a_share_in_each_frame(tmp_path, serve):
    page = serve(save(tmp_path / "a.png", np.tile(blocks((1, 1, 5, 5), size=(6, 6)), (250, 400))))
    counts(page, 100_000)
    drawn = """({viewer}) => {
        const frames = [0];
        viewer.figures.draw = () => frames[frames.length - 1]++;
        viewer.update({});
        while (!viewer.paint()) frames.push(0);
        return frames;
    }"""
    frames = page.locator("#canvas").evaluate(drawn)
    assert sum(frames) == 100_000
    assert max(frames) < 10_000
