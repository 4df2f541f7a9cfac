import io
import json
import os
import signal
import subprocess
import threading
import time
from contextlib import closing

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageFont
from scanning import PROGRAM, blocks, cluttered, disc, photo, run, save, save_batch, table

import shapesight as ss
from shapesight.engine.progress import Progress
from shapesight.pipelines.watch import arrivals, overview, tables
from shapesight.pipelines.watch import run as watching


@pytest.fixture(autouse=True)
def quick(monkeypatch, tmp_path):
    """Short waits, and no second process."""
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 0.4)
    monkeypatch.setattr(arrivals, "PATIENCE_SECONDS", 0.5)
    monkeypatch.setattr(tables, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(overview.Refresher, "poll", lambda *_: None)
    monkeypatch.setattr(overview, "background", lambda _: io.StringIO())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()


def drain(**options):
    """The images of a watch that ends when nothing is left to do."""
    return [
        (each["image"], each["page"]) for each in ss.watch("in", "out", stop_idle=0, report=False, **options)
    ]


def square(side):
    return photo(blocks((10, 10, 10 + side, 10 + side)))


def encoded(image, kind):
    file = io.BytesIO()
    Image.fromarray(image).save(file, kind)
    return file.getvalue()


def test_the_rows_are_those_of_a_scan_and_are_in_the_tables_with_each_verdict(tmp_path):
    save(tmp_path / "in/1.png", square(20))
    spec = {"all": {"length": "10 +- 1"}}
    with closing(
        ss.watch("in", "out", pixel_size="0.5mm", spec=spec, formats="chips,coco", stop_idle=30)
    ) as line:
        assert next(line).items() >= {"number": 1, "image": "in/1.png", "count": 1, "passed": True}.items()
        save(tmp_path / "in/late/2.png", np.dstack([square(30)] * 3) // np.uint8([1, 2, 2]))
        second = next(line)
        assert (second["passed"], second["group"]) == (False, "late") and "length" in second["fail_reason"]
        assert list(table(tmp_path / "out").passed) == [True, False] and "red" in table(tmp_path / "out")
        assert (tmp_path / "out/chips/late/2-2/1.png").exists()
    scanned = ss.scan("in", pixel_size="0.5mm")
    assert table(tmp_path / "out").area.to_numpy() == pytest.approx(scanned["area"], rel=1e-5)
    assert table(tmp_path / "out", "summary.csv")["count"][0] == 2 and (tmp_path / "out/report.html").exists()
    assert len(json.loads((tmp_path / "out/objects.coco.json").read_text())["annotations"]) == 2
    assert ss.scan_files(".", "other", report=False).pictures == 2


@pytest.mark.parametrize(
    ("kind", "reserved"), [("png", False), ("jpeg", False), ("tiff", False), ("bmp", True)]
)
def test_a_file_is_read_only_when_it_is_whole(tmp_path, monkeypatch, kind, reserved):
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 20)
    monkeypatch.setattr(arrivals, "PATIENCE_SECONDS", 20)
    data = encoded(photo(disc(40, 25, 15) | disc(120, 95, 15)), kind)
    file = (tmp_path / f"in/a.{kind}").open("wb", buffering=0)
    file.truncate(len(data) * reserved)
    file.write(data[: len(data) // 2])

    class Finishing(Progress):
        def show_note(self, text):
            threading.Timer(0.3, lambda: (file.write(data[len(data) // 2 :]), file.close())).start()

    (result,) = ss.watch("in", "out", stop_idle=0, report=False, progress=Finishing())
    assert (result["status"], result["count"]) == ("ok", 2)


def test_a_restart_does_nothing_twice_and_loses_nothing(tmp_path):
    paths = save_batch(tmp_path / "in", 3)
    (tmp_path / "in/bad.png").write_text("no picture")
    assert drain(stop_after=2) == [("in/0.png", 0), ("in/1.png", 0)]
    paths[0].unlink(), paths[1].touch()
    assert drain() == [("in/2.png", 0), ("in/bad.png", 0)] and drain() == []
    save(tmp_path / "in/bad.png", square(20)), save(paths[1], square(25))
    assert sorted(drain()) == [("in/1.png", 0), ("in/bad.png", 0)]
    images = table(tmp_path / "out", "images.csv")
    assert list(images.number) == [1, 2, 3, 4, 5, 6] and list(images.status).count("failed") == 1
    assert len(table(tmp_path / "out")) == 14 == table(tmp_path / "out", "summary.csv")["count"][0]
    with pytest.raises(ss.UsageError, match="other settings"):
        drain(pixel_size="1mm")


def test_a_scale_bar_with_another_caption_fails_its_picture_even_after_a_restart(tmp_path):
    def arrives(name, caption):
        image = Image.fromarray(photo(disc(100, 100, 30, (400, 512))))
        pen = ImageDraw.Draw(image)
        pen.rectangle([360, 375, 484, 381], fill=255)
        pen.text((388, 348), caption, font=ImageFont.load_default(20), fill=255)
        image.save(tmp_path / "in" / name)

    arrives("1.png", "500 nm"), arrives("2.png", "100 nm"), drain(scale_bar="500nm")
    arrives("3.png", "100 nm"), arrives("4.png", "500 nm"), drain(scale_bar="500nm")
    assert list(table(tmp_path / "out", "images.csv").status) == ["ok", "failed", "failed", "ok"]


def test_without_weights_it_goes_on_with_the_classic_detector(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESIGHT_WEIGHTS", str(tmp_path))
    save(tmp_path / "in/1.png", square(20)), save(tmp_path / "in/2.png", cluttered())
    progress = Progress()
    assert drain(progress=progress) == [("in/1.png", 0), ("in/2.png", 0)] and not progress.failures
    assert any("classic detector is used" in note for note in progress.notes)
    assert json.loads((tmp_path / "out/run.json").read_text())["detector"] == "classic"


def test_marks_on_the_first_picture_guide_those_that_come_later(tmp_path):
    scene = disc(40, 40, 15) | disc(120, 80, 15) | blocks((20, 95, 90, 105))
    save(tmp_path / "in/1.png", photo(scene))
    (tmp_path / "marks.csv").write_text("image,x,y\n1.png,40,40\n")
    with closing(ss.watch("in", "out", like="marks.csv", detector="classic", stop_idle=30)) as line:
        first = next(line)
        save(tmp_path / "in/2.png", photo(scene[::-1], 1))
        assert first["count"] == next(line)["count"] == 2


def test_a_stack_that_grows_gives_each_page_once(tmp_path):
    for page in range(3):
        tifffile.imwrite(tmp_path / "in/a.tif", square(20 + page), append=True, metadata=None)
        assert drain() == [("in/a.tif", page)]


def test_an_edited_table_is_left_alone_and_catches_up_once_it_is_moved(tmp_path):
    save(tmp_path / "in/1.png", square(20))
    progress, objects = Progress(), tmp_path / "out/objects.csv"
    with closing(ss.watch("in", "out", report=False, progress=progress, stop_idle=30)) as line:
        next(line)
        objects.write_text("mine")
        save(tmp_path / "in/2.png", square(21))
        assert next(line)["count"] == 1 and objects.read_text() == "mine" and "edited" in progress.notes[-1]
        objects.rename(tmp_path / "mine.csv")
    assert list(table(tmp_path / "out").number) == [1, 2]


def test_a_camera_is_watched_until_it_breaks_off(tmp_path, monkeypatch):
    def frames(source):
        for page in 0, 4:
            yield ss.Picture(square(20 + page), f"camera {source}", page)
        raise ss.InputError("camera 0: stopped sending frames")

    monkeypatch.setattr(watching, "camera_frames", frames)
    said = run("watch", "0", "-o", "out", "--every", "0", status=1)
    assert "stopped sending" in said and list(table(tmp_path / "out").page) == [0, 4]
    assert (tmp_path / "out/report.html").exists()


def test_the_command_ends_with_the_status_of_a_scan(tmp_path):
    save_batch(tmp_path / "in", 1)
    (tmp_path / "spec.toml").write_text("[all]\ncount = 3")
    assert '"passed": false' in run(
        "watch", "in", "-o", "out", "--spec", "spec.toml", "--stop-after", "1", status=3
    )
    assert "neither a folder nor a camera" in run("watch", "nowhere", "-o", "out", status=2)


def test_the_command_refreshes_the_summary_and_survives_a_kill(tmp_path):
    command, numbers = [*PROGRAM, "watch", "in", "-o", "out", "--no-report"], []
    save_batch(tmp_path / "in", 12)
    for ending in signal.SIGKILL, signal.SIGTERM:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            if ending == signal.SIGTERM:
                save(tmp_path / "in/last.png", square(20))
            for line in process.stdout:
                numbers.append(json.loads(line)["number"])
                if numbers[-1] in (3, 13):
                    break
            while ending == signal.SIGTERM and not (tmp_path / "out/summary.csv").exists():
                assert process.poll() is None
                time.sleep(0.1)
            os.kill(process.pid, ending)
            said = process.communicate(timeout=120)[1]
    assert process.returncode == 0 and "Traceback" not in said and len(numbers) == len(set(numbers))
    images = table(tmp_path / "out", "images.csv")
    assert list(images.number) == list(range(1, 14)) and images.image.is_unique
    assert len(table(tmp_path / "out")) == 49 == table(tmp_path / "out", "summary.csv")["count"][0]
