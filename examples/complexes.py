"""Find the assemblies on a drawn tray from one good example, and say which lacks a screw."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import shapesight as ss

PLATE = np.array([-30 - 12j, 30 - 12j, 30 + 12j, -30 + 12j])
SCREWS = np.array([-60 - 35j, 55 - 40j, 62 + 38j, -35 + 55j])
HEAD = 11 * np.exp(2j * np.pi * np.arange(40) / 40)


def draw(path, size, outlines):
    picture = Image.new("L", size)
    for outline in outlines:
        ImageDraw.Draw(picture).polygon([(point.real, point.imag) for point in outline], fill=255)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def assembly(place, pose=1, screws=4):
    return [place + pose * outline for outline in [PLATE, *(screw + HEAD for screw in SCREWS[:screws])]]


draw("parts/plate/plate.png", (100, 100), [50 + 50j + PLATE])
draw("parts/screw/screw.png", (100, 100), [50 + 50j + 2 * HEAD])
draw("hinge.png", (200, 200), assembly(100 + 100j))
loose = [place + HEAD for place in (250 + 40j, 480 + 230j, 40 + 250j)]
tray = (
    assembly(130 + 130j, 1j) + assembly(370 + 140j, 1.2 * np.exp(2j), screws=3) + assembly(620 + 130j, -0.9)
)
draw("tray.png", (740, 290), tray + loose)

# As: shapesight scan tray.png --examples parts --complexes hinge.png -o checked
ss.scan_files("tray.png", "checked", examples="parts", complexes="hinge.png")

# Or in memory:
found = ss.find_complexes(ss.scan("tray.png", examples="parts"), ss.scan("hinge.png", examples="parts"))
print(found.to_pandas()[["score", "members", "missing", "missing_at", "angle", "scale"]])
