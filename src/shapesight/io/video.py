"""Frames from a video file or a camera, through PyAV. They are decoded one at a time."""

import re
import sys
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.metadata import Position
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.guards import import_extra, reading

# FFmpeg is told the container, since it would also take a playlist and fetch whatever that names.
_CONTAINERS = {
    rb"....(ftyp|moov|mdat|wide|free)": "mov",
    rb"RIFF....AVI ": "avi",
    rb"\x1a\x45\xdf\xa3": "matroska",
    rb"\0\0\x01\xba": "mpeg",
    rb"\x30\x26\xb2\x75": "asf",
    rb"(....)?G.{187}(....)?G.{187}(....)?G": "mpegts",
}
MAGIC = b"|".join(_CONTAINERS)
_CAMERA = re.compile(r"[0-9]{1,2}|/dev/video[0-9]+|/dev/v4l/.+|video=.+|(rtsps?|https?)://.+", re.IGNORECASE)
_PATIENCE = 10  # Seconds that a camera may take over a frame.
_SLACK = 0.25  # Seconds by which a whole file may fall short of its stated length.


def read_video(name: str, head: bytes) -> Iterator[Picture]:
    """The frames of a file whose ``head`` matches ``MAGIC``, upright, with their times."""
    av = import_extra("av", "video", f"{name}: reading video")
    kind = next(kind for magic, kind in _CONTAINERS.items() if re.match(magic, head, re.DOTALL))
    damaged = "damaged or incomplete video"
    with reading(name, damaged), Path(name).open("rb") as file, av.open(file, "r", kind) as container:
        start = None
        for page, frame in enumerate(_decode(name, container, kind)):
            start = frame.time if start is None else start
            seconds = None if frame.time is None else frame.time - start
            pixels = _pixels(frame, container.streams.video[0].sample_aspect_ratio)
            yield Picture(pixels, name, page, position=Position(time_index=page, time=seconds))


def _decode(name: str, container: Any, kind: str) -> Iterator[Any]:
    """FFmpeg takes the end of a cut file for the end of the video, so its stated length is checked."""
    if not container.streams.video:
        raise InputError(f"{name}: holds no video")
    video, reached, longest, frames = container.streams.video[0], 0.0, 0.0, 0
    for packet in container.demux():
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            end = float((stamp + (packet.duration or 0)) * packet.time_base)
            reached, longest = max(reached, end), max(longest, end - reached)
        if packet.stream.index == video.index:
            if packet.is_corrupt:
                raise ValueError(f"it breaks off after {frames} frames")
            for frame in packet.decode():
                frames += 1
                yield frame
    stated = float(video.frames * video.time_base) if kind == "avi" else (container.duration or 0) / 1e6
    if not frames or reached < stated - max(_SLACK, 2 * longest):
        raise EOFError(f"it ends after {reached:.1f} of {stated:.1f} seconds")


def _pixels(frame: Any, aspect: Any = None) -> Array:
    """A frame as a player shows it, grey or RGB, in 8 bits or else in 16."""
    is_grey, is_deep = frame.format.name.startswith(("gray", "mono")), frame.format.components[0].bits > 8
    layout = ("gray16le" if is_deep else "gray") if is_grey else ("rgb48le" if is_deep else "rgb24")
    pixels = frame.to_ndarray(format=layout, width=round(frame.width * (aspect or 1)), height=frame.height)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


def is_camera(source: str) -> bool:
    """Whether the text names a camera: its number, its device, ``video=NAME``, or a stream's address."""
    return _CAMERA.fullmatch(source) is not None and not Path(source).is_dir()


def camera_frames(source: str | int) -> Generator[Picture, None, None]:
    """Frames from a camera, each the newest at the moment that it is asked for.

    A picture's ``page`` counts all the camera's frames, dropped ones too, and its ``name`` holds no password.
    Closing the generator releases the camera.

    Raises
    ------
    InputError
        If the camera cannot be opened, or stops sending.
    """
    name, address, kind = _locate(str(source))
    av = import_extra("av", "video", f"{name}: reading a camera")
    options = (
        {"framerate": "30"} if kind == "avfoundation" else {}
    )  # Its default is one that few cameras have.
    try:
        container = av.open(address, "r", kind, options, timeout=_PATIENCE)
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{name}: cannot be opened ({_cause(error)})") from None
    feed, start = _Feed(container), None
    try:
        while (newest := feed.take()) is not None:
            page, moment, frame = newest
            start = moment if start is None else start
            yield Picture(_pixels(frame), name, page, position=Position(time_index=page, time=moment - start))
        raise InputError(f"{name}: stopped sending frames{feed.cause and f' ({feed.cause})'}")
    finally:
        feed.stop()


def _locate(source: str) -> tuple[str, str, str | None]:
    """A camera's name for messages and tables, its address for FFmpeg, and FFmpeg's driver for it."""
    if "://" in source:
        parts = urlsplit(source)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", source, None
    name = f"camera {source.removeprefix('video=')}"
    if sys.platform == "darwin":
        return name, source.removeprefix("video="), "avfoundation"
    if sys.platform == "win32":
        if source.isdecimal():
            raise InputError(
                f'{name}: on Windows, give its name in the Device Manager, as "video=USB Camera"'
            )
        return name, source, "dshow"
    return name, f"/dev/video{source}" if source.isdecimal() else source, "v4l2"


def _cause(error: Exception) -> str:
    """FFmpeg's own message repeats the address, with its password."""
    return str(getattr(error, "strerror", None) or type(error).__name__).lower()


class _Feed:
    """Decodes on a thread of its own, so that frames do not queue up while one is being scanned."""

    def __init__(self, container: Any) -> None:
        self.cause, self._running = "", True
        self._newest: tuple[int, float, Any] | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, args=(container,), daemon=True)
        self._thread.start()

    def take(self) -> tuple[int, float, Any] | None:
        """The number, time and content of a frame that is not yet taken; None once no more will come."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest or not self._running)
            newest, self._newest = self._newest, None
        return newest

    def stop(self) -> None:
        self._running = False
        self._thread.join(_PATIENCE)

    def _run(self, container: Any) -> None:
        try:
            with container:
                for page, frame in enumerate(container.decode(video=0)):
                    with self._changed:
                        self._newest = page, time.monotonic(), frame
                        self._changed.notify()
                    if not self._running:
                        break
        except Exception as error:
            self.cause = _cause(error)
        finally:
            with self._changed:
                self._running = False
                self._changed.notify()
