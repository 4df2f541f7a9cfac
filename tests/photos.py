"""Drawn photos of single things: a figure with a surface, on a noisy background."""

import numpy as np
from figures import mask
from PIL import Image
from scipy.ndimage import gaussian_filter

from shapesight.core.picture import Picture
from shapesight.core.shape import Shape

SURFACES = {
    "smooth": lambda x, y: 0 * x,
    "striped": lambda x, y: np.sign(np.sin(x / 2.2)) * 0.7,
    "spotted": lambda x, y: np.sign(np.sin(x / 3) * np.sin(y / 3)) * 0.7,
}


def photo_pixels(
    figure, surface="smooth", colour=(150, 90, 60), *, angle=0, scale=1, light=1, seed=0, pad=14
):
    """The uint8 RGB pixels and the figure's mask. ``light`` is a gain, or one for each channel."""
    inside = np.pad(mask(figure, angle, scale), pad)
    y, x = np.indices(inside.shape) / scale
    turned = (x + 1j * y) * np.exp(-1j * np.radians(angle))
    shade = 1 + 0.4 * SURFACES[surface](turned.real, turned.imag)
    pixels = np.where(inside[..., None], shade[..., None] * colour, 205.0) * light
    noisy = np.random.default_rng(seed).normal(gaussian_filter(pixels, (0.7, 0.7, 0)), 3)
    return noisy.clip(0, 255).astype(np.uint8), inside


def photo(figure, *looks, pixel_size=None, **options):
    pixels, inside = photo_pixels(figure, *looks, **options)
    return Shape(Shape.from_mask(inside).rings, Picture(pixels, pixel_size=pixel_size))


def save_photo(path, figure, *looks, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(photo_pixels(figure, *looks, **options)[0]).save(path)
    return path
