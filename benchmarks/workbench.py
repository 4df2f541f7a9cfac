"""How soon the workbench answers, and how many corrections a picture takes.

The simulated user corrects one error at a time, chosen at random, until the F1 at a box IoU of 0.5 is
0.95. A wrong outline is marked as wrong, or cut where it holds several objects. A missed object is clicked,
or drawn where the picture already shows a wrong outline on it. Each of these is one action, and each teaches.
"""

import shutil
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import harness
import numpy as np
import shapely
from PIL import Image
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

import shapesight as ss
from shapesight.core.errors import UsageError
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.inputs import find_inputs
from shapesight.io.polygons import to_polygons
from shapesight.pipelines.workbench.bench import Workbench
from shapesight.workbench.server import Server

GOAL = 0.95
PARTS = "latency", "crowd", "user"
# From the release of the mouse until the page has the new outline, and until it has all the others.
TIMED_CLICK = """async () => {
    const { on, store } = await import("./workbench/static/store.js");
    const [before, epoch] = [store.scene.edited.size, store.job.epoch];
    window.timing = new Promise((resolve) => {
        let [start, outlined, taught] = [0, 0, 0];
        addEventListener("pointerup", () => { start = performance.now(); }, { once: true, capture: true });
        on(["scene", "job"], () => {
            const isDone = store.job.epoch > epoch && store.pictures[store.index].epoch === store.job.epoch;
            if (store.scene.edited.size > before) outlined ||= performance.now() - start;
            if (outlined && isDone) taught ||= performance.now() - start;
            if (taught) resolve([outlined, taught]);
        });
    });
}"""
FRAME_TIMES = """({viewer}) => new Promise((resolve) => {
    const times = [];
    const frame = (now) => {
        times.push(now);
        if (times.length < 120) viewer.camera.zoom(times.length < 60 ? 1.04 : 1 / 1.04);
        if (times.length < 200) requestAnimationFrame(frame);
        else resolve(times.slice(1).map((time, at) => time - times[at]));
    };
    requestAnimationFrame(frame);
})"""
ON_SCREEN = """({viewer: {camera, canvas}}, point) => {
    const { left, top } = canvas.getBoundingClientRect();
    const [x0, y0] = camera.box;
    return [left + (point[0] - x0) * camera.scale, top + (point[1] - y0) * camera.scale];
}"""


def latencies(pictures, points, scratch, label):
    """Time the first picture of a folder in the real page, with clicks at these points."""
    with Workbench(pictures, scratch / "warm") as warm:
        warm.point(0, points[0])
        warm.objects(0)
    start, bench = time.perf_counter(), Workbench(pictures, scratch / label)
    with Server(bench) as server:
        bench.objects(0)
        harness.show(f"{label}: ready", time.perf_counter() - start, "s")
        with browser_page(server.url) as page:
            times = []
            page.get_by_role("button", name="Draw").click()
            for point in points:
                page.locator("#busy").wait_for(state="hidden")
                time.sleep(1)
                page.evaluate(TIMED_CLICK)
                page.mouse.click(*page.locator("#canvas").evaluate(ON_SCREEN, point))
                times.append(
                    page.evaluate("Promise.race([timing, new Promise((end) => setTimeout(end, 20000))])")
                )
        harness.require(any(times), "no click gave an outline")
        outlined, taught = np.median([each for each in times if each], axis=0)
        harness.show(f"{label}: from a click to its outline, median", outlined, "ms")
        harness.show(f"{label}: from a click to all the others, median", taught, "ms")
        start = time.perf_counter()
        bench.objects(1)
        harness.show(
            f"{label}: the next picture, once the user turns to it", time.perf_counter() - start, "s"
        )


def crowd(scratch, count):
    side = int(np.ceil(np.sqrt(count)))
    dot = np.hypot(*np.ogrid[-7:8, -7:8]) < 5.5
    Image.fromarray(np.tile(dot, (side, side))).save(scratch / "crowd.png")
    with (
        Server(Workbench(scratch / "crowd.png", scratch / "crowd")) as server,
        browser_page(server.url) as page,
    ):
        harness.require(page.inner_text("#count") == f"{side * side:,} objects", "not all dots were found")
        times = page.locator("#canvas").evaluate(FRAME_TIMES)
    for centile in 50, 95:
        harness.show(
            f"zooming over {side * side:,} outlines: frame, centile {centile}",
            np.percentile(times, centile),
            "ms",
        )


@contextmanager
def browser_page(url):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        page.goto(url)
        page.locator("#count", has_text="object").wait_for(timeout=300_000)
        yield page


def true_polygons(part):
    """Each picture's objects. One that is known only by its box is the ellipse in it."""
    paths = sorted((part / "images").iterdir())
    truth = part / "truth.csv" if (part / "truth.csv").exists() else part / "masks"
    polygons = {}
    for (path, _), each in read_annotations(truth, paths).items():
        if each.outlines is not None:
            polygons[path] = to_polygons(each.outlines)
        elif len(each.boxes):
            turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
            low, high = each.boxes[:, None, :2], each.boxes[:, None, 2:]
            polygons[path] = shapely.polygons(
                (low + high) / 2 + (high - low) / 2 * np.c_[np.cos(turns), np.sin(turns)]
            )
    return polygons


def errors(found, true):
    """The rows of the missed objects and of the wrong outlines, and the F1."""
    a, b = shapely.envelope(true)[:, None], shapely.envelope(found)[None]
    near = np.nonzero(shapely.intersects(a, b))
    a, b, fits = a[near[0], 0], b[0, near[1]], np.zeros((len(true), len(found)), bool)
    shared = shapely.area(shapely.intersection(a, b))
    fits[near] = 2 * shared >= shapely.area(a) + shapely.area(b) - shared
    match = (
        maximum_bipartite_matching(sparse.csr_matrix(fits), perm_type="column")
        if len(found)
        else np.full(len(true), -1)
    )
    f1 = 2 * (match >= 0).sum() / (len(found) + len(true))
    return np.flatnonzero(match < 0), np.setdiff1d(np.arange(len(found)), match), f1


def correct(bench, found, true, missed, wrong, tried, rng):
    """Make one action, for one error."""
    pick = rng.integers(len(missed) + len(wrong))
    if pick < len(missed):
        target = missed[pick]
    else:
        row = wrong[pick - len(missed)]
        under = missed[compete(true[missed], found[row])]
        if not len(under):
            return bench.edit(0).remove([row], wrong=True)
        target = rng.choice(under)
    polygon, covering = true[target], wrong[compete(found[wrong], true[target])]
    is_retry = target in tried
    tried.add(target)
    if len(covering) == 1 and not is_retry and (stroke := cut(found[covering[0]], true[missed])) is not None:
        return bench.edit(0).split(stroke)
    if is_retry or compete(found, polygon).any():
        return bench.edit(0).add(polygon)
    return bench.point(0, middle(polygon))


def compete(polygons, polygon):
    """Which polygons share over half of the smaller with this one."""
    shared = shapely.area(shapely.intersection(polygons, polygon))
    return 2 * shared > np.minimum(shapely.area(polygons), polygon.area)


def cut(outline, missed):
    """A straight stroke between the objects, if an outline holds just two."""
    inside = missed[compete(missed, outline)]
    if len(inside) != 2:
        return None
    a, b = shapely.get_coordinates(shapely.centroid(inside))
    neck = shapely.get_coordinates(shapely.shortest_line(*inside)).mean(axis=0)
    across = (b - a)[::-1] * [1, -1] / np.hypot(*(b - a))
    line = shapely.LineString([neck - outline.length * across, neck + outline.length * across])
    ends = shapely.get_coordinates(line & outline)
    return ends[[0, -1]] if len(ends) else None


def middle(polygon):
    return shapely.maximum_inscribed_circle(polygon, 0.5).coords[0]


def simulate(path, true, output, rng):
    """The F1 before any action, the F1 once the allowed actions are spent, and the actions to the goal."""
    scores, tried = [], set()
    with Workbench(path, output) as bench:
        while True:
            objects = bench.objects(0)
            found = to_polygons(objects.outlines) if len(objects) else np.empty(0, object)
            missed, wrong, f1 = errors(found, true)
            scores.append(f1)
            if f1 >= GOAL or len(scores) > 3 * len(true) + 10:
                return scores[0], scores[: int(allowed(true)) + 1][-1], len(scores) - 1
            with suppress(UsageError):  # A click that gives no outline is an action too.
                correct(bench, found, true, missed, wrong, tried, rng)


def allowed(true):
    return max(5, len(true) / 5)


def simulated_user(kinds, pictures, scratch):
    print(f"{'kind':16}{'objects':>9}{'F1 at first':>13}{'F1 at the limit':>17}{'actions':>9}{'allowed':>9}")
    totals = []
    for kind in kinds:
        truth, rng, rows = true_polygons(kind / "test"), np.random.default_rng(0), []
        paths = sorted(truth)
        for at in sorted(set(np.linspace(0, len(paths) - 1, pictures).astype(int))):
            true = truth[paths[at]]
            rows.append(
                (len(true), *simulate(paths[at], true, scratch / f"{kind.name}-{at}", rng), allowed(true))
            )
        totals.append(np.mean(rows, axis=0))
        print(f"{kind.name:16}" + "{:9.0f}{:13.2f}{:17.2f}{:9.1f}{:9.1f}".format(*totals[-1]), flush=True)
    print(f"{'mean':16}" + "{:9.0f}{:13.2f}{:17.2f}{:9.1f}{:9.1f}".format(*np.mean(totals, axis=0)))


def main(arguments, scratch):
    print(harness.hardware())
    kinds = sorted((arguments.data / "wide").iterdir()) if arguments.data else []
    if "latency" in arguments.parts:
        trays = [ss.draw_tray(seed) for seed in range(3)]
        for seed, tray in enumerate(trays):
            tray.save(scratch / "trays" / f"{seed}.png")
        latencies(
            scratch / "trays",
            list(map(middle, trays[0].polygons[: arguments.clicks])),
            scratch,
            "drawn tray, 1 MP",
        )
        for kind in (kind for kind in kinds if kind.name == "bubbles"):
            truth = true_polygons(kind / "test")
            first = truth[find_inputs(kind / "test" / "images")[0].path]
            largest = first[np.argsort(-shapely.area(first))[: arguments.clicks]]
            latencies(kind / "test" / "images", list(map(middle, largest)), scratch, "bubbles, 1 MP")
    if "crowd" in arguments.parts:
        crowd(scratch, arguments.crowd)
    if "user" in arguments.parts and kinds:
        simulated_user(
            [kind for kind in kinds if kind.name in (arguments.kinds or [kind.name])],
            arguments.pictures,
            scratch,
        )


if __name__ == "__main__":
    parser = harness.parser(__doc__, data=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--kinds", nargs="+", help="folders of wide; by default all")
    parser.add_argument("--pictures", type=int, default=3, help="of each kind, for the simulated user")
    parser.add_argument("--clicks", type=int, default=7)
    parser.add_argument("--crowd", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
