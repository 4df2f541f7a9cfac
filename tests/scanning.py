"""Pictures to scan, and the command to scan them with."""

import sys

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from typer.testing import CliRunner

from shapesight.cli.app import app

PROGRAM = [sys.executable, "-m", "shapesight"]


def run(*arguments, status=0):
    """Run the command in this process, and return what it printed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "a fault in shapesight" not in result.output
    return result.output


def table(folder, name="objects.csv"):
    return pd.read_csv(folder / name)


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, **options)
    return path


def blocks(*boxes, size=(120, 160)):
    """A 0/255 mask of boxes given as ``x0, y0, x1, y1``."""
    mask = np.zeros(size, np.uint8)
    for x0, y0, x1, y1 in boxes:
        mask[y0:y1, x0:x1] = 255
    return mask


def disc(x, y, radius, size=(120, 160)):
    rows, columns = np.indices(size) + 0.5
    return (np.hypot(columns - x, rows - y) < radius).astype(np.uint8) * 255


def photo(mask, seed=0):
    """A mask as a camera would see it."""
    noise = np.random.default_rng(seed).normal(0, 2, mask.shape)
    return (ndimage.gaussian_filter(60 + mask / 255 * 130, 0.7) + noise).round().astype(np.uint8)


def cluttered(seed=0):
    """Two discs on a mottled background, which no threshold separates."""
    mottle = ndimage.gaussian_filter(np.random.default_rng(seed).normal(0, 200, (120, 160)), 3)
    return (photo(disc(40, 60, 18) | disc(115, 50, 18), seed) / 2 + 60 + mottle).clip(0, 255).astype(np.uint8)


def save_batch(folder, count):
    """Small masks, each with three squares and a bar of its own length."""
    squares = [(10 + 40 * column, 10, 30 + 40 * column, 30) for column in range(3)]
    return [
        save(folder / f"{index}.png", blocks(*squares, (10, 60, 50 + index, 70))) for index in range(count)
    ]
