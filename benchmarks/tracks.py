"""Tracking: wrong links beside trackpy, the time for up to a million points, and memory."""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
import pandas as pd
import trackpy

from shapesight.pipelines.track.run import track

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from motions import SCENES, brownian, observe, wrong_links


def by_trackpy(table, reach, memory, predict):
    link = trackpy.predict.NearestVelocityPredict().link_df if predict else trackpy.link
    options = {"pos_columns": ["x", "y"], "memory": memory, "adaptive_stop": reach / 10, "adaptive_step": 0.9}
    return link(table[["frame", "x", "y"]], reach, **options)["particle"].sort_index()


def best_of_trackpy(table):
    """Its fewest wrong links over six settings that are chosen from the true steps."""
    paths = table.groupby("truth")
    reach, memory = (
        np.hypot(paths["x"].diff(), paths["y"].diff()).quantile(0.95),
        int(paths["frame"].diff().max() > 1),
    )
    results = [np.inf]
    for factor in (1, 1.5, 3):
        for predict in (False, True):
            with contextlib.suppress(trackpy.SubnetOversizeException):
                results.append(wrong_links(table, by_trackpy(table, factor * reach, 2 * memory, predict)))
    return min(results)


def accuracy(data, peer):
    tables = {name: draw(np.random.default_rng(0)) for name, draw in SCENES.items()}
    for path in sorted((data / "tracks").glob("*.csv")) if data else []:
        table = pd.read_csv(path).rename(columns={"track": "truth"})
        tables[f"cells, {path.stem}"] = table.sort_values("frame", ignore_index=True)
    for name, table in tables.items():
        harness.show(f"{name}: wrong links", wrong_links(table, track(table)["track"]), "%")
        if peer:
            harness.show("    trackpy, the best of six settings", best_of_trackpy(table), "%")


def speed(count):
    rng = np.random.default_rng(0)
    table = observe(rng, brownian(rng, count, 102), 0.2, 0.02)
    by_trackpy(table[table["frame"] < 3], 5, 2, predict=False)
    start = time.perf_counter()
    theirs = trackpy.link(table, 5, memory=2)["particle"].sort_index()
    their_time = time.perf_counter() - start
    errors = wrong_links(table, track(table)["track"]), wrong_links(table, theirs)
    slack = 100 * 20 / len(table)  # Twenty links: in a small table, a few swaps are luck.
    harness.require(
        errors[0] < 1.1 * errors[1] + slack,
        f"{errors[0]:.2f} % of links are wrong, against {errors[1]:.2f} %",
    )
    label = f"{100 * count:,} points, against trackpy"
    harness.show_ratio(label, harness.seconds(lambda: track(table)), their_time)


def memory():
    with tempfile.TemporaryDirectory() as scratch:
        for frames in (200, 2000):
            points, rng = Path(scratch, f"{frames}.csv"), np.random.default_rng(0)
            observe(rng, brownian(rng, 1000, frames), 0.2, 0.02).round(3).to_csv(points, index=False)
            seconds, peak = harness.run_command("track", points, "-o", Path(scratch, "out"))
            harness.show(f"the command on {frames} frames of 1,000 points", seconds, "s")
            harness.show("    peak memory", peak, "MB")


if __name__ == "__main__":
    parser = harness.parser(__doc__, data=True)
    parser.add_argument("--accuracy", action="store_true", help="count wrong links in place of timing")
    parser.add_argument("--peer", action="store_true", help="with --accuracy, count trackpy's too")
    arguments = parser.parse_args()
    trackpy.quiet()
    if arguments.accuracy:
        accuracy(arguments.data, arguments.peer)
    else:
        print(harness.hardware())
        memory()
        for count in 100, 1000, 10_000:
            speed(count)
