"""What a scan's report adds to the time of the command, and how large it is."""

import tempfile
from itertools import count
from pathlib import Path

import harness
from PIL import Image

import shapesight as ss


def measure(label, source, scratch):
    # Each run has a new folder, so that none resumes.
    folders = (scratch / f"{label} {number}" for number in count())
    first = next(folders)
    harness.run_command("scan", source, "-o", first)
    harness.require("data:image/" in (first / "report.html").read_text("utf-8"), "the report has no picture")
    full = harness.seconds(lambda: harness.run_command("scan", source, "-o", next(folders)))
    bare = harness.seconds(lambda: harness.run_command("scan", source, "-o", next(folders), "--no-report"))
    harness.show(f"{label}: time for the report", full - bare, "s")
    harness.show(f"{label}: size of the report", (first / "report.html").stat().st_size / 1e6, "MB")


def main(scratch):
    print(harness.hardware())
    Image.fromarray(ss.draw_tray(columns=4, rows=3).image).save(scratch / "small.png")
    (scratch / "photos").mkdir()
    for seed in range(6):
        Image.fromarray(ss.draw_tray(seed).image).resize((4400, 2750)).save(
            scratch / "photos" / f"{seed}.jpg"
        )
    measure("a small picture", scratch / "small.png", scratch)
    measure("six photos of 12 megapixels", scratch / "photos", scratch)


if __name__ == "__main__":
    harness.parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
