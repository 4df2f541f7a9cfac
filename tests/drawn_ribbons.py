"""Ribbons with known geometry, and grounds to lay them on."""

import numpy as np
import shapely
from scipy import ndimage

SHAPE = 240, 320


def cover(lines, width, shape=SHAPE):
    """The share of each pixel that square-ended ribbons along these ``x, y`` lines cover, roughly."""
    y, x = np.indices(shape) + 0.5
    figure = shapely.MultiLineString(lines).buffer(width / 2, cap_style="flat")
    offsets = [(-0.375, -0.125), (0.125, -0.375), (0.375, 0.125), (-0.125, 0.375)]
    return np.mean([shapely.contains_xy(figure, x + dx, y + dy) for dx, dy in offsets], axis=0)


def segment(angle, length=180, centre=(160, 120)):
    """A straight line at ``angle`` degrees anticlockwise on screen."""
    half = length / 2 * np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])
    return [centre - half, centre + half]


def wave(height=120, swing=40, period=220, width=SHAPE[1]):
    x = np.arange(-10.0, width + 11)
    return np.column_stack([x, height + swing * np.sin(2 * np.pi * x / period)])


def noise(seed=0, shape=SHAPE, grain=0):
    """Gaussian noise of deviation 1."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain, mode="wrap")
    return values / values.std()


def photo(covered, depth=-30, seed=0):
    """Ribbons on a noisy ground of deviation 5, unevenly lit."""
    return 100 + np.linspace(0, 40, covered.shape[1]) + 5 * noise(seed, covered.shape) + depth * covered


def overlap(found, true):
    return (found & true).sum() / (found | true).sum()


def streets(seed, width=5, shape=(128, 160)):
    """A colour picture in which reddish ribbons lie among bluish ones, and the mask of the reddish."""
    rng = np.random.default_rng(seed)
    wanted, other = (
        cover([segment(rng.uniform(0, 180), 900, rng.uniform(0.25, 0.75, 2) * shape[::-1])], width, shape)
        for _ in range(2)
    )
    planes = [
        photo(wanted, red, seed + 50 * red**2) + blue * other for red, blue in [(25, -25), (0, 0), (-25, 25)]
    ]
    grey_lines = -20 * np.maximum(wanted, other)[..., None]
    return (np.dstack(planes) + grey_lines).clip(0, 255).astype(np.uint8), wanted > 0.5
