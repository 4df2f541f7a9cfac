"""A gigapixel, ten times the pixels or the files, and two workers against one, all from the shell."""

import math
import shutil
import tempfile
from pathlib import Path

import tifffile
from drawn import PITCH, field
from harness import hardware, parser, require, run_command, show
from PIL import Image

TILE = 640
PER_TILE = (TILE // PITCH) ** 2


def write_scene(path, rows, columns):
    tiles = [field(TILE, seed)[0] for seed in range(7)]
    stream = (tiles[index % len(tiles)] for index in range(rows * columns))
    tifffile.imwrite(path, stream, shape=(rows * TILE, columns * TILE), dtype="uint8", tile=(TILE, TILE))
    return path


def write_files(folder, count):
    folder.mkdir()
    for index in range(count):
        Image.fromarray(field(TILE, index)[0]).save(folder / f"{index}.png", compress_level=1)
    return folder


def scan(source, tiles, *options):
    """The seconds and peak megabytes of a scan that starts from nothing and counts exactly."""
    output = source.with_name("out")
    cost = run_command("scan", source, "-o", output, *options)
    with (output / "objects.csv").open() as table:
        count = sum(1 for _ in table) - 1
    require(count == tiles * PER_TILE, f"{count} objects in {source.name}, not {tiles * PER_TILE}")
    shutil.rmtree(output)
    return cost


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--megapixels", type=float, default=1024, help="of the large scene")
    arguments.add_argument("--files", type=int, default=1000, help="in the large batch")
    options = arguments.parse_args()
    side, few = max(1, round(math.sqrt(options.megapixels * 1e6) / TILE)), max(1, options.files // 10)
    rows = max(1, side // 10)
    print(hardware())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scan(write_scene(folder / "warm.tif", 2, 2), 4)

        large = write_scene(folder / "large.tif", side, side)
        seconds, megabytes = scan(large, side * side)
        label = f"{(side * TILE) ** 2 / 1e6:,.0f} megapixels, {side * side * PER_TILE:,} objects"
        show(label, seconds, "s")
        show(f"{label}, peak memory", megabytes, "MB")
        small = write_scene(folder / "small.tif", rows, side)
        show(f"{side / rows:.0f} times the pixels", seconds / scan(small, rows * side)[0], "times the time")

        many = write_files(folder / "many", options.files)
        seconds = scan(many, options.files)[0]
        show(f"{options.files} files of {TILE} x {TILE}", seconds, "s")
        ratio = seconds / scan(write_files(folder / "few", few), few)[0]
        show(f"{options.files / few:.0f} times the files", ratio, "times the time")

        for what, source, tiles in ("one scene", large, side * side), ("files", many, options.files):
            one, two = (scan(source, tiles, "--workers", count)[0] for count in (1, 2))
            show(f"two workers against one, {what}", one / two, "times as fast")


if __name__ == "__main__":
    main()
