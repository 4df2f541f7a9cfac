"""Drawn pictures and outlines whose truth is known, for timing."""

import cv2
import numpy as np
from PIL import Image, ImageDraw

PITCH = 40


def field(side, seed=0, touching=False):
    """A noisy picture with a small ellipse, or a touching pair of discs, every 40 pixels; and its labels."""
    rng, count = np.random.default_rng(seed), side // PITCH
    shape = count, 1, count, 1
    steps = np.arange(PITCH, dtype=np.float32) + 0.5 - PITCH / 2
    shift = (rng.uniform(-2, 2, (*shape, 2)) @ [1, 1j]).astype(np.complex64)
    turn = np.exp(1j * rng.uniform(0, np.pi, shape)).astype(np.complex64)
    z = (steps + 1j * steps[:, None, None] - shift) * turn
    numbers = np.arange(1, count * count + 1, dtype=np.int32).reshape(shape)
    if touching:
        radius = rng.uniform(6, 8, shape)
        labels = (np.hypot(np.abs(z.real) - 0.9 * radius, z.imag) < radius) * (2 * numbers - (z.real < 0))
    else:
        major, minor = rng.uniform(7, 13, shape), rng.uniform(5, 8, shape)
        labels = (np.hypot(z.real / major, z.imag / minor) < 1) * numbers
    labels = np.pad(labels.reshape(count * PITCH, -1), (0, side - count * PITCH)).astype(np.int32)
    return photo(labels > 0, seed), labels


def photo(mask, seed=0):
    """A mask as grey values of 150 on 80, with noise."""
    noise = np.random.default_rng(seed).standard_normal(mask.shape, np.float32)
    return (80 + np.float32(70) * mask + 6 * noise).round().astype(np.uint8)


def blob(rng, points=200, ripple=0.5):
    """The outline of a lobed figure, about 1 in radius, as complex points."""
    turns, waves = np.arange(points) * 2 * np.pi / points, np.arange(2, 16)[:, None]
    ripples = (
        rng.normal(0, ripple, waves.shape) / waves * np.cos(waves * turns + rng.uniform(0, 7, waves.shape))
    )
    return np.exp(ripples.sum(axis=0) + 1j * turns)


def silhouette(outline, side, angle=0.0):
    """A 0/255 square that a turned outline nearly fills."""
    z = 0.45 * side * outline / np.abs(outline).max() * np.exp(1j * angle) + side * (0.5 + 0.5j)
    corners = np.rint(16 * np.c_[z.real, z.imag]).astype(np.int32)
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [corners], 255, shift=4)


def needles(side, seed=0):
    """A mask of slanted bars, 300 pixels by 6, in 100 x 320 cells; and their number."""
    rng, mask = np.random.default_rng(seed), np.zeros((side, side), np.uint8)
    cells = [(x, y) for x in range(160, side - 159, 320) for y in range(50, side - 49, 100)]
    for x, y in cells:
        rise = int(rng.integers(-35, 36))
        cv2.line(mask, (x - 148, y - rise), (x + 148, y + rise), 1, 5)
    return mask > 0, len(cells)


def cracks(side):
    """Wandering dark lines, 3 to 6 pixels wide, on noise; and their mask."""
    rng = np.random.default_rng(0)
    canvas = Image.new("1", (side, side))
    for _ in range(side * side // 200_000):
        heading = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.2, 60))
        points = rng.uniform(0, side, 2) + 10 * np.cumsum([np.cos(heading), np.sin(heading)], axis=1).T
        ImageDraw.Draw(canvas).line(points.ravel().tolist(), 1, int(rng.integers(3, 7)), "curve")
    mask = np.asarray(canvas)
    return (128 + 10 * rng.standard_normal(mask.shape, np.float32) - 25 * mask).astype(np.uint8), mask
