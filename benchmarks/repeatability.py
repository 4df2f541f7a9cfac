"""Measure how a drawn part's length varies over random poses, and over random views of the sheet."""

from io import BytesIO

import numpy as np
from harness import parser, require, show
from PIL import Image
from scipy import ndimage

import shapesight as ss
from shapesight.calibrate.sheet import draw_sheet
from shapesight.core.homography import fit_homography

FINE = 8  # Samples along a pixel's side.


def photographed(scene, rng):
    """With a blur of 0.8 px and a noise of 3 grey levels."""
    noisy = ndimage.gaussian_filter(scene, 0.8) + rng.normal(0, 3, scene.shape)
    return noisy.clip(0, 255).round().astype(np.uint8)


def posed_rod(rng, length, width):
    """At any angle, anywhere on the pixel grid, 150 grey levels above its background."""
    side = length + 40
    steps = (np.arange(side * FINE, dtype=np.float32) + 0.5) / FINE - side / 2
    x, y, angle = steps + rng.random(), steps[:, None] + rng.random(), rng.uniform(0, np.pi)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    inside = (abs(along) < length / 2) & (abs(across) < width / 2)
    return photographed(60 + 150 * inside.reshape(side, FINE, side, FINE).mean(axis=(1, 3)), rng)


def viewed_sheet(rng, page):
    """1,500 x 1,500 pixels, from 45 cm away, at any turn and up to 30 degrees off the vertical."""
    turn, tilt = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(0, 30))
    corners = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * page.size
    z = (corners - corners.mean(axis=0)) @ [0.1, 0.1j] * np.exp(1j * turn)
    seen = np.c_[z.real, z.imag * np.cos(tilt)] * (1600 / (450 + z.imag * np.sin(tilt)))[:, None] + 750
    back = fit_homography(2 * seen, corners)
    coefficients = (back / back[2, 2]).ravel()[:8]
    view = page.transform((3000, 3000), Image.PERSPECTIVE, coefficients, Image.BILINEAR, fillcolor=110)
    return photographed(0.85 * np.array(view.reduce(2)), rng)


def report(label, errors, unit):
    show(f"{label}: mean error", np.mean(errors), unit)
    show(f"{label}: standard deviation", np.std(errors, ddof=1), unit)
    show(f"{label}: worst error", np.abs(errors).max(), unit)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--poses", type=int, default=100)
    arguments.add_argument("--views", type=int, default=10)
    options, rng = arguments.parse_args(), np.random.default_rng(0)
    for length, width in (90, 16), (200, 40):
        rods = [ss.measure(ss.find(posed_rod(rng, length, width))) for _ in range(options.poses)]
        require(all(len(rod) == 1 for rod in rods), "a rod was not found whole")
        report(f"rod of {length} x {width} px", [rod["length"][0] - length for rod in rods], "px")
    page = Image.open(BytesIO(draw_sheet())).convert("L")
    for x, y in (500, 700), (1200, 1100), (600, 2100):
        page.paste(60, (x, y, x + 400, y + 80))
    lengths = [ss.scan(viewed_sheet(rng, page), sheet=True)["length"] for _ in range(options.views)]
    require(all(len(each) == 3 for each in lengths), "a bar was not found whole")
    report("bars of 40 x 8 mm on the sheet", np.concatenate(lengths) - 40, "mm")


if __name__ == "__main__":
    main()
