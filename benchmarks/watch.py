"""How soon ``shapesight watch`` gives its verdict on a picture, and its memory over a long run."""

import io
import json
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from harness import COMMAND, hardware, parser, require, show
from PIL import Image

PARTS = 5  # Along each side.


def picture_files(side, count):
    """PNG files of a few parts on a plain background."""
    files, cell = [], side // PARTS
    y, x = np.mgrid[:side, :side] % cell - cell / 2
    for seed in range(count):
        rng = np.random.default_rng(seed)
        z = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi, (PARTS, PARTS))).repeat(cell, 0).repeat(cell, 1)
        cover = np.clip(0.2 * cell - np.hypot(z.real / 1.6, z.imag), 0, 1)
        pixels = 60 + 130 * cover + rng.normal(0, 2, cover.shape)
        Image.fromarray(pixels.round().astype(np.uint8)).save(file := io.BytesIO(), "PNG", compress_level=1)
        files.append(file.getvalue())
    return files


@contextmanager
def watching():
    """The process, and a function that saves a picture and gives the seconds until its line has come."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").mkdir()
        (folder / "spec.toml").write_text(f"[all]\ncount = {PARTS**2}\nholes = 0\n")
        command = [*COMMAND, "watch", "in", "-o", "out", "--spec", "spec.toml", "--pixel-size", "0.1mm"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=folder, **pipes) as process:

            def verdict(number, data):
                path = folder / f"in/{number}.png"
                path.write_bytes(data)
                start = time.perf_counter()
                result = json.loads(process.stdout.readline())
                took = time.perf_counter() - start
                require(result["passed"] and result["number"] == number + 1, result)
                return took

            try:
                require(any("Watching" in line for line in process.stderr), "the watch did not start")
                yield psutil.Process(process.pid), verdict
            finally:
                process.kill()


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--timed", type=int, default=100, help="pictures of 1 megapixel, 4 a second")
    arguments.add_argument("--pictures", type=int, default=10_000, help="small ones, for the memory")
    options = arguments.parse_args()
    print(hardware())
    files = picture_files(1000, min(options.timed, 10))
    with watching() as (_, verdict):
        times = []
        for number in range(options.timed):
            time.sleep(0.25)
            times.append(1000 * verdict(number, files[number % len(files)]))
    for label, value in (
        ("first", times[0]),
        ("median", np.median(times)),
        ("99th centile", np.percentile(times, 99)),
    ):
        show(f"1 megapixel, from file to verdict: {label}", value, "ms")

    files = picture_files(200, 10)
    with watching() as (process, verdict):
        for number in range(options.pictures):
            verdict(number, files[number % len(files)])
            if number + 1 in (max(options.pictures // 10, 1), options.pictures):
                helpers = sum(child.memory_info().rss for child in process.children())
                show(f"memory after {number + 1:,} pictures", process.memory_info().rss / 1e6, "MB")
                show("    and of the processes that write the summary and the report", helpers / 1e6, "MB")


if __name__ == "__main__":
    main()
