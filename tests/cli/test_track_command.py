import json
import re

import av
import numpy as np
import pandas as pd
import pytest
import tifffile
from motions import observe, traffic
from scanning import disc, photo, run, save, table

from shapesight.core.errors import InputError
from shapesight.pipelines.track import run as tracking
from shapesight.pipelines.track.run import track


def frame(time):
    """A large and a small disc that pass each other."""
    return disc(20 + 8 * time, 40, 12) | disc(140 - 8 * time, 75, 7)


@pytest.fixture
def frames(tmp_path):
    return [save(tmp_path / "frames" / f"t{time}.png", frame(time)) for time in range(12)]


def tracked(tmp_path, source, *options, status=0):
    run("track", source, "-o", tmp_path / "out", *options, status=status)
    return table(tmp_path / "out", "tracks.csv")


def shown(tmp_path):
    """The columns of the report's table."""
    data = re.findall(
        r'"application/json">(.*?)</script>', (tmp_path / "out/report.html").read_text("utf-8")
    )[-1]
    return {column["heading"]: column["cells"] for column in json.loads(data)["columns"]}


def assert_two_discs(found):
    assert found["track"].tolist() == np.where(found["area"] > 300, 1, 2).tolist()
    assert found["vx"].to_numpy() == pytest.approx(np.where(found["track"] == 1, 8, -8), abs=0.1)


def test_a_table_keeps_its_rows_and_columns(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("note,frame,x,y,track\n=1+1,2,16.123456789,0,a\n007,0,0,0,b\n,1,8,0,c\n")
    tracked(tmp_path, path)
    found = pd.read_csv(tmp_path / "out" / "tracks.csv", dtype=str, keep_default_na=False)
    assert " ".join(found) == "note frame x y track_given track parent x_smooth y_smooth vx vy"
    assert found.iloc[:, [0, 1, 4, 5]].to_numpy().tolist() == [
        ["'=1+1", "2", "a", "1"],
        ["007", "0", "b", "1"],
        ["", "1", "c", "1"],
    ]
    assert found["x"][0] == "16.123456789"


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("\ufeffMy points;;\r\nFrame;X;Y\r\n0;0,5;1\r\n;;\r\n1;8,5;1\r\n3;24,5;1\r\n", "utf-8")
    found = tracked(tmp_path, path)
    assert found[["frame", "x", "track"]].to_numpy().tolist() == [[0, 0.5, 1], [1, 8.5, 1], [3, 24.5, 1]]


@pytest.mark.parametrize("order", ["frame", "truth"])
def test_a_table_read_in_blocks_gives_the_librarys_tracks(tmp_path, monkeypatch, order):
    monkeypatch.setattr(tracking, "_ROWS_AT_ONCE", 37)
    rng = np.random.default_rng(0)
    points = observe(rng, traffic(rng, 20, 30), 0.5, 0.05).sort_values(order, kind="stable")
    points.to_csv(tmp_path / "points.csv", index=False)
    found = tracked(tmp_path, tmp_path / "points.csv")
    assert found["track"].tolist() == track(points)["track"].tolist()
    assert found["truth"].tolist() == points["truth"].tolist()
    estimates = json.loads((tmp_path / "out" / "run.json").read_text())["estimates"]
    assert estimates["position_error"] == pytest.approx(0.5, rel=0.25)


def test_a_table_with_no_rows_gives_headers(tmp_path):
    (tmp_path / "points.csv").write_text("frame,x,y\n")
    assert list(tracked(tmp_path, tmp_path / "points.csv"))[:4] == ["frame", "x", "y", "track"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("frame,x\n0,1\n", "no column y"),
        ("frame,x,y\n0,1,\n", "row 2"),
        ("frame,x,y\n0.5,1,1\n", "whole number"),
        ("frame,x,y\n0,1e300,1\n", "below"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "points.csv").write_text(text)
    said = run("track", tmp_path / "points.csv", "-o", tmp_path / "out", status=1)
    assert "points.csv" in said and message in said
    assert not (tmp_path / "out" / "tracks.csv").exists()


@pytest.mark.parametrize("options", [["--max-gap", "-1"], ["--max-distance", "0"], ["--labels"]])
def test_wrong_settings_are_wrong_usage(tmp_path, options):
    (tmp_path / "points.csv").write_text("frame,x,y\n0,1,1\n")
    run("track", tmp_path / "points.csv", "-o", tmp_path / "out", *options, status=2)


def test_a_stack_of_photos_and_arrays_are_tracked(tmp_path):
    stack = np.stack([photo(frame(time), time) for time in range(8)])
    tifffile.imwrite(tmp_path / "stack.tif", stack, photometric="minisblack")
    assert_two_discs(tracked(tmp_path, tmp_path / "stack.tif"))
    assert_two_discs(track(stack))


def test_a_table_from_trackmate_keeps_its_units(tmp_path):
    header = "LABEL,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME\n" + "Label,X,Y,Z,T,Frame\n" * 2
    rows = [f"ID,{3 * at},5,{4 * at + depth},{at / 2},{at}" for at in range(8) for depth in (0, 50)]
    (tmp_path / "spots.csv").write_text(f"{header},(µm),(µm),(µm),(sec),\n" + "\n".join(rows), "utf-8")
    assert tracked(tmp_path, tmp_path / "spots.csv")["track"].tolist() == [1, 2] * 8
    assert shown(tmp_path)["speed (µm/sec)"] == [10, 10]


@pytest.mark.parametrize("labels", [False, True])
def test_a_stacks_times_are_frames_and_its_depths_a_coordinate(tmp_path, labels):
    """Two balls, one above the other, pass in opposite directions."""
    stack = np.zeros((6, 7, 120, 160), np.uint8)
    for time, ball, level in np.ndindex(6, 2, 3):
        section = disc(60 + 8 * (5 - time if ball else time), 60, (7, 10, 7)[level]) > 0
        stack[time, 4 * ball + level][section] = ball + 1 if labels else 255
    metadata = {"axes": "TZYX", "spacing": 1.5, "unit": "um", "finterval": 4}
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, resolution=(2, 2), metadata=metadata)
    found = tracked(tmp_path, tmp_path / "a.tif", *["--labels"] * labels)
    assert found[["frame", "time", "track", "planes"]].to_numpy().tolist() == [
        [time, 4 * time, ball, 3] for time in range(6) for ball in (1, 2)
    ]
    assert found["z"].tolist() == pytest.approx([3, 15] * 6)


def test_no_track_joins_two_series_of_a_file(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for start in 0, 5:
            stack = np.uint8([255 * (frame(time) > 0) for time in range(start, start + 5)])
            file.write(stack, photometric="minisblack", metadata={"axes": "TYX"})
    found = tracked(tmp_path, tmp_path / "a.ome.tif")
    assert found.groupby("track")["frame"].apply(list).tolist() == [[0, 1, 2, 3, 4]] * 4


def test_a_video_gives_its_times_and_a_lost_frame_counts(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as video:
        stream = video.add_stream("ffv1", rate=10, width=160, height=120, pix_fmt="gray")
        for time in 0, 1, 2, 3, 5, 6, 7:
            picture = av.VideoFrame.from_ndarray(np.uint8(255 * (frame(time) > 0)), "gray")
            picture.pts = time
            video.mux(stream.encode(picture))
        video.mux(stream.encode())
    found = tracked(tmp_path, tmp_path / "a.mkv", "--pixel-size", "0.5mm")
    assert found["time"].tolist() == pytest.approx(found["frame"] / 10) and 4 not in set(found["frame"])
    assert found["vx"].abs().tolist() == pytest.approx([8] * 14, abs=0.1)
    assert shown(tmp_path)["speed (mm/s)"] == [40, 40]


def test_the_speed_is_that_along_the_path(tmp_path):
    turns = np.arange(61) * 2 * np.pi / 60
    points = pd.DataFrame({"frame": range(61), "x": 30 * np.cos(turns), "y": 30 * np.sin(turns)})
    points.to_csv(tmp_path / "a.csv", index=False)
    tracked(tmp_path, tmp_path / "a.csv")
    columns = shown(tmp_path)
    assert columns["path length (units)"] == pytest.approx([60 * np.pi], rel=0.02)
    assert columns["speed (units/frame)"] == pytest.approx([np.pi], rel=0.02)


def test_missing_empty_and_broken_frames_count_as_time(tmp_path, frames):
    frames[3].unlink()
    save(frames[6], 0 * frame(0))
    frames[9].write_bytes(b"not a picture")
    found = tracked(tmp_path, frames[0].parent, status=1)
    assert sorted(set(found["frame"])) == [0, 1, 2, 4, 5, 7, 8, 10, 11]
    assert_two_discs(found)
    with pytest.raises(InputError, match=r"t9\.png"):
        track(frames[0].parent)


def test_frames_of_different_sizes_are_refused(tmp_path, frames):
    save(frames[5], frame(5)[:100])
    said = run("track", frames[0].parent, "-o", tmp_path / "out", status=1)
    assert "t5.png: frame 5 is 160 x 100 pixels, but the first is 160 x 120" in said


def test_the_report_lists_the_tracks(tmp_path, frames, open_report):
    tracked(tmp_path, frames[0].parent)
    page = open_report(tmp_path / "out" / "report.html")
    assert page.locator(".figures dd").all_inner_texts()[:2] == ["2", "24"]
    assert page.locator("tbody tr:has(td)").count() >= 2
