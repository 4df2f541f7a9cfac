"""Drawn micrographs, and the marks that instruments and authors burn into them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

STYLES = "solid", "thin", "ticks", "hollow", "split", "segments", "plate", "beside", "strip", "tick row"


def photographed(scene, noise=4, seed=0):
    blurred = ndimage.gaussian_filter(np.asarray(scene, float), 0.7)
    return (blurred + np.random.default_rng(seed).normal(0, noise, blurred.shape)).clip(0, 255).astype("u1")


def particles(background=70, level=170, seed=0):
    """Twelve discs in the upper part of 640 x 480 pixels."""
    y, x = np.mgrid[:480, :640]
    discs = sum(np.hypot(x - 110 - 140 * i, y - 110 - 90 * j) < 18 for i in range(4) for j in range(3))
    return Image.fromarray(photographed(background + (level - background) * discs, seed=seed))


def with_bar(picture, style="solid", caption="500 nm", length=120, ink="white", size=20):
    """A bar that stands for ``length`` pixels, near the bottom right."""
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    left, right, y, place = 600 - length, 600, 455, (600 - length / 2, 434)
    if style in ("strip", "tick row"):
        pen.rectangle([0, 420, 640, 480], "black")
        pen.text((10, 450), "SEI 15.0kV x20,000 WD 8mm", ink, font, "lm")
    if style == "plate":
        pen.rectangle([left - 15, 412, right + 15, 472], "black")
    if style in ("solid", "plate", "beside", "strip", "thin"):
        pen.rectangle([left, y, right - 1, y + (0 if style == "thin" else 6)], ink)
    elif style in ("ticks", "tick row"):
        if style == "ticks":
            pen.rectangle([left, y, right, y + 1], ink)
        for x in np.linspace(left, right, 2 if style == "ticks" else 11):
            pen.rectangle([round(x) - 1, y - 5, round(x), y + 6], ink)
    elif style == "hollow":
        pen.rectangle([left, y, right, y + 8], outline=ink)
    elif style == "split":
        for x in left, right - 22:
            pen.rectangle([x, y, x + 21, y + 2], ink)
    elif style == "segments":
        for step in range(4):
            x = left + step * length / 4
            pen.rectangle([x, y, x + length / 4 - 1, y + 6], "black" if step % 2 else ink)
    pen.text(
        {"split": (place[0], y), "beside": (left - 45, y + 3)}.get(style, place), caption, ink, font, "mm"
    )
    return picture
