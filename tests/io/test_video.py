import http.server
import io
import os
import sys
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.io.pictures import open_pictures
from shapesight.io.video import camera_frames, is_camera

FRAMES = np.full((40, 48, 64, 3), 30, np.uint8)
for step, each in enumerate(FRAMES):
    each[8:24, step : step + 16] = 200, 60, 40


def write_video(path, codec, frames=FRAMES, layout="yuv420p", ticks=None, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=25)
        coder = stream.codec_context
        coder.height, coder.width, coder.pix_fmt, coder.bit_rate = 48, 64, layout, 10**6
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.ndim == 3 else layout)
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "h264"),
        ("a.avi", "mpeg4"),
        ("a.mkv", "ffv1"),
        ("a.mpg", "mpeg2video"),
        ("a.mts", "h264"),
        ("a.wmv", "wmv2"),
    ],
)
def test_frames_come_with_their_times(tmp_path, name, codec):
    pictures = list(open_pictures(write_video(tmp_path / name, codec)))
    assert [each.position.time_index for each in pictures] == [each.page for each in pictures] == [*range(40)]
    np.testing.assert_allclose([each.position.time for each in pictures], np.arange(40) / 25, atol=1e-3)
    assert np.abs(np.int16([each.pixels for each in pictures]) - FRAMES).mean() < 3


def test_uneven_times_and_deep_grey_are_kept(tmp_path):
    frames = FRAMES[:3, ..., 0] * np.uint16(100)
    pictures = list(open_pictures(write_video(tmp_path / "a.mkv", "ffv1", frames, "gray16le", [5, 6, 30])))
    np.testing.assert_array_equal([each.pixels for each in pictures], frames)
    assert [each.position.time for each in pictures] == pytest.approx([0, 0.04, 1])


def test_a_phones_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", "mpeg4", FRAMES[:1])
    data, one = path.read_bytes(), 1 << 16
    matrix = data.index(b"tkhd") + 44
    clockwise = np.array([0, one, 0, -one, 0, 0], ">i4").tobytes()
    path.write_bytes(data[:matrix] + clockwise + data[matrix + 24 :])
    (picture,) = open_pictures(path)
    assert np.abs(np.int16(picture.pixels) - np.rot90(FRAMES[0], -1)).mean() < 3


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.avi", {}), ("a.mkv", {})]
)
def test_a_cut_video_is_refused(tmp_path, name, options):
    path = write_video(tmp_path / name, "mpeg4", **options)
    os.truncate(path, path.stat().st_size * 7 // 10)
    with pytest.raises(InputError, match=rf"{name}: damaged or incomplete video"):
        list(open_pictures(path))


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", "mpeg4")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match="not a picture"):
        open_pictures(tmp_path / "a.mp4")


def test_without_pyav_the_extra_is_named(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", "mpeg4")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"a\.mp4: .*shapesight\[video\]"):
        next(open_pictures(path))


def test_cameras_are_told_from_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1").mkdir()
    assert all(map(is_camera, ["0", "/dev/video2", "video=USB Camera", "rtsp://camera.example/live"]))
    assert not any(map(is_camera, ["1", "2027", "photos", "a.mp4"]))


class Camera(http.server.BaseHTTPRequestHandler):
    """Sends its frames as a network camera does, and then hangs up."""

    def do_GET(self):
        self.send_response(200 if self.path.startswith("/live") else 404)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        for pixels in FRAMES if self.path.startswith("/live") else ():
            file = io.BytesIO()
            Image.fromarray(pixels).save(file, "JPEG", quality=95)
            header = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {file.tell()}\r\n\r\n"
            self.wfile.write(header.encode() + file.getvalue() + b"\r\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_camera_gives_its_newest_frame_and_says_when_it_stops(camera):
    before = set(threading.enumerate())
    frames = camera_frames(f"http://me:secret@{camera}/live?key=secret")
    pictures = [next(frames)]
    for thread in set(threading.enumerate()) - before:
        thread.join()
    with pytest.raises(InputError, match="live: stopped sending"):
        pictures.extend(frames)
    assert len(pictures) <= 2 and (pictures[-1].name, pictures[-1].page) == (f"http://{camera}/live", 39)
    assert np.abs(np.int16(pictures[-1].pixels) - FRAMES[-1]).mean() < 3


def test_an_error_does_not_show_a_cameras_password(camera):
    with pytest.raises(InputError, match="gone: cannot be opened") as caught:
        next(camera_frames(f"http://me:secret@{camera}/gone"))
    assert "secret" not in str(caught.value)
