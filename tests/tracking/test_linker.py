import tracemalloc

import motions
import numpy as np
import pandas as pd
import pytest
from motions import brownian, gaussian, observe, traffic, wrong_links

from shapesight.pipelines.track.detections import as_detections
from shapesight.pipelines.track.run import track
from shapesight.tracking import linker
from shapesight.tracking.linker import Linker


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(linker, "_WINDOW_DETECTIONS", 300)
    monkeypatch.setattr(linker, "_WINDOW_FRAMES", 8)


def line(frames, **options):
    frames = np.array(frames)
    return track({"frame": frames, "x": 8 * frames, "y": 0 * frames}, **options)


def test_a_grid_moved_by_a_fifth_of_its_pitch_gives_a_track_for_each_point():
    frame, row, column = np.indices((10, 10, 10)).reshape(3, -1)
    found = track({"frame": frame, "x": 5 * column + frame, "y": 5 * row})
    assert found["track"].tolist() == (10 * row + column + 1).tolist()


def test_a_point_unseen_for_two_frames_keeps_its_track_and_empty_frames_count_as_time():
    found = line([0, 1, 2, 3, 6, 7, 8])
    assert set(found["track"]) == {1}
    assert found["vx"].to_numpy() == pytest.approx(8, abs=1e-3)


def test_max_gap_and_max_distance_are_obeyed():
    frames = [0, 1, 2, 3, 9, 10, 11]
    assert [line(frames, max_gap=gap)["track"].max() for gap in (None, 4, 5)] == [2, 2, 1]
    assert [line(range(6), max_distance=limit)["track"].max() for limit in (7.9, 8.1)] == [6, 1]


def test_a_step_within_max_distance_is_linked_however_unusual():
    points = {"frame": range(20), "x": np.arange(20) + 60 * (np.arange(20) > 9), "y": [0] * 20}
    assert [track(points, max_distance=limit)["track"].max() for limit in (None, 70)] == [2, 1]


def test_frames_numbered_in_tens_follow_one_another():
    found = line([5, 15, 25, 45])
    assert set(found["track"]) == {1}
    assert found["vx"].to_numpy() == pytest.approx(8, abs=1e-3)


@pytest.mark.parametrize(
    "name, most",
    [
        ("crossing traffic", 0.7),
        ("dense traffic", 2),
        ("traffic in clutter", 6),
        ("random walks", 1),
        ("walks in clutter", 4),
        ("conveyor belt", 0.6),
        ("vortex", 0.3),
        ("knocked camera", 1.2),
    ],
)
def test_few_links_are_wrong_with_no_settings(rng, name, most):
    table = motions.SCENES[name](rng)
    assert wrong_links(table, track(table)["track"]) < most


@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_the_unit_and_the_order_of_rows_change_no_link(rng, scale):
    table = observe(rng, traffic(rng, 40, 30), 0.5, 0.05)
    other = table.assign(x=scale * table["x"], y=scale * table["y"]).sample(frac=1, random_state=0)
    assert wrong_links(table.assign(truth=track(table)["track"]), track(other)["track"].sort_index()) == 0


def test_smoothing_halves_the_error_and_finds_the_velocity(rng):
    places = traffic(rng, 30, spacing=400)
    found = track(observe(rng, places, 1.0, 0.05))
    true, velocity = (each[found["frame"], found["truth"]] for each in (places, np.gradient(places, axis=0)))
    assert np.std(found["x_smooth"] + 1j * found["y_smooth"] - true) < 0.5 * np.sqrt(2)
    assert np.std(found["vx"] + 1j * found["vy"] - velocity) < 0.35


def test_sizes_tell_apart_objects_that_positions_cannot(rng):
    table = observe(rng, brownian(rng, 200, 30, spacing=8))
    areas = rng.uniform(20, 200, 200)[table["truth"]] * rng.normal(1, 0.02, len(table))
    assert (
        wrong_links(table, track(table.assign(area=areas))["track"])
        < wrong_links(table, track(table)["track"]) / 4
    )


@pytest.mark.parametrize(("step", "noise", "plane"), [(1, 0.2, 1e-6), (1, 3, 1e-6), (1, 0.2, 8)])
def test_depth_tells_apart_objects_that_lie_above_one_another(rng, step, noise, plane):
    table = observe(rng, brownian(rng, 200, 30, spacing=6), 0.2)
    depths = rng.uniform(0, 300, 200) + rng.normal(0, step, (30, 200)).cumsum(axis=0)
    seen = depths[table["frame"], table["truth"]] + rng.normal(0, noise, len(table))
    found = track(table.assign(z=plane * np.round(seen / plane)))
    assert wrong_links(table, found["track"]) < wrong_links(table, track(table)["track"]) / 5
    assert np.abs(found["z_smooth"] - found["z"]).median() < 1 + noise + plane / 2


def test_a_step_in_depth_counts_towards_the_limit_and_has_a_velocity(small_windows):
    points = {
        "frame": np.arange(400),
        "x": 3.0 * np.arange(400),
        "y": np.zeros(400),
        "z": 4.0 * np.arange(400),
    }
    assert track(points, max_distance=4.9)["track"].max() == 400
    found = track(points, max_distance=5.1)
    assert found["track"].max() == 1 and found["vz"].to_numpy() == pytest.approx(4, abs=1e-3)
    assert "vz" not in track(points | {"z": np.ones(400)})


def test_daughters_get_new_tracks_and_name_their_parent(rng):
    found = track(motions.SCENES["dividing cells"](rng))
    tracks = found.groupby("track")[["parent", "truth"]].first()
    daughters = tracks[tracks["parent"] > 0]
    assert len(daughters) >= 44
    assert (tracks.loc[daughters["parent"], "truth"].to_numpy() == daughters["truth"] % 25).all()


@pytest.mark.parametrize("name", ["crossing traffic", "knocked camera", "dividing cells"])
def test_tracks_carry_over_from_window_to_window(rng, name, request):
    table = motions.SCENES[name](rng)
    whole = track(table)
    request.getfixturevalue("small_windows")
    pieces = track(table)
    assert wrong_links(table, pieces["track"]) < wrong_links(table, whole["track"]) + 0.5
    assert np.median(np.abs(pieces["x_smooth"] - whole["x_smooth"])) < 0.1


def test_the_estimates_follow_a_change_in_the_motion(rng, small_windows):
    calm, belt = brownian(rng, 60, 40, step=0.2), brownian(rng, 60, 60, step=0.2, drift=45)
    table = observe(rng, np.vstack([calm, belt - belt[0] + calm[-1]]))
    found = track(table)[table["frame"] > 60]
    assert wrong_links(found.reset_index(), found["track"]) < 1


def test_frames_one_at_a_time_give_the_same_rows_as_all_at_once(rng, small_windows):
    table = observe(rng, traffic(rng, 30), 0.5, 0.05)
    stream = Linker(None, None)
    blocks = [block for _, rows in table.groupby("frame") for block in stream.add(as_detections(rows, ""))]
    found = pd.concat(map(pd.DataFrame, [*blocks, stream.finish()]), ignore_index=True)
    pd.testing.assert_frame_equal(found, track(table)[found.columns])


def test_memory_does_not_grow_with_the_number_of_frames(rng, small_windows):
    stream, places, held = Linker(None, None), motions.strewn(rng, 100, 50), []
    for frame in range(260):
        if frame == 20:
            tracemalloc.start()
        places = places + gaussian(rng, 100)
        stream.add(as_detections({"frame": [frame] * 100, "x": places.real, "y": places.imag}, ""))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[-40:]) < 1.5 * max(held[:80])


@pytest.mark.parametrize(
    "frames, x, tracks",
    [([], [], 0), ([3], [1], 1), ([0, 0], [1, 5], 2), ([0, 1], [0, 50], 1), ([0, 0, 1, 1], [1] * 4, 2)],
)
def test_the_smallest_inputs(frames, x, tracks):
    assert track({"frame": frames, "x": x, "y": x})["track"].nunique() == tracks
