"""Painting figures, textures and the faults of cameras."""

import io

import numpy as np
import shapely
from figures import spread
from PIL import Image, ImageDraw
from scipy import ndimage

from shapesight.filters.smoothing import smooth

FINE = 3


def mottle(rng, shape, sigma):
    """Smooth noise of unit deviation, with features about ``sigma`` pixels wide."""
    white = rng.standard_normal(shape, np.float32)
    return smooth(white, sigma) * np.float32(max(1, 3.54 * sigma)) if sigma > 0.3 else white


def clouds(rng, shape, low, high):
    """Mottle at every octave between two widths."""
    sigmas = low * 2.0 ** np.arange(max(1, int(np.log2(high / low)) + 1))
    weights = sigmas ** rng.uniform(-0.3, 0.8)
    return sum(w * mottle(rng, shape, s) for w, s in zip(weights, sigmas, strict=True)) / np.linalg.norm(
        weights
    )


def streaks(rng, shape, across, along):
    """Mottle drawn out along a direction that wanders: wood, fibres, brushed metal."""
    y, x = np.indices(shape)
    z = (x + 1j * y) * np.exp(1j * rng.choice([0, rng.uniform(0, 7)]))
    wander = rng.uniform(0, 8) * mottle(rng, shape, 30)
    where = [(z.imag + wander) / across, z.real / along]
    return 1.3 * ndimage.map_coordinates(mottle(rng, (256, 256), 1.0), where, order=1, mode="grid-wrap")


class Stamp:
    """How much of each pixel a figure covers, in a crop round it."""

    def __init__(self, figure, shape, margin=2):
        bounds = np.array(figure.bounds) + margin * np.array([-1, -1, 1, 1])
        x0, y0, x1, y1 = np.clip(bounds, 0, [shape[1], shape[0]] * 2).astype(int)
        x0, y0 = min(x0, shape[1] - 1), min(y0, shape[0] - 1)
        x1, y1 = max(x1, x0 + 1), max(y1, y0 + 1)
        sheet = Image.new("L", ((x1 - x0) * FINE, (y1 - y0) * FINE))
        for piece in shapely.get_parts(figure):
            for index, ring in enumerate(shapely.get_rings(piece)):
                points = (shapely.get_coordinates(ring) - [x0, y0]) * FINE
                ImageDraw.Draw(sheet).polygon(points.ravel().tolist(), 0 if index else 255)
        self.at = np.s_[y0:y1, x0:x1]
        self.cover = np.asarray(sheet.reduce(FINE), np.float32) / 255
        self.radius = np.sqrt(figure.area / np.pi)
        y, x = np.mgrid[self.at]
        self.offsets = (x - figure.centroid.x + 1j * (y - figure.centroid.y)) / self.radius

    def dome(self):
        """0 at the outline and 1 at the thickest place, like the height of a rounded thing."""
        depth = smooth(ndimage.distance_transform_edt(self.cover > 0.5), 0.7 + 0.08 * self.radius)
        return np.sqrt(1 - (1 - depth.clip(0) / max(depth.max(), 1e-6)) ** 2)

    def spot(self, rng, size):
        place = complex(*rng.normal(0, 0.35, 2))
        return np.exp(-((np.abs(self.offsets - place) / size) ** 2))

    def paint(self, image, colour, opacity=1.0):
        cover = self.cover * opacity
        image[self.at] += (cover[..., None] if image.ndim == 3 else cover) * (colour - image[self.at])

    def label(self, labels, number):
        """Where two figures overlap, each keeps the half nearer to itself."""
        crop, mine = labels[self.at], self.cover > 0.5
        if (mine & (crop > 0)).any():
            distance = ndimage.distance_transform_edt
            mine &= (crop == 0) | (distance(~mine | (crop > 0)) < distance(mine | (crop == 0)))
        crop[mine] = number


def lighting(rng, shape, strength):
    y, x = np.indices(shape) / max(shape)
    centre, width = rng.uniform(-0.2, 1.2, 2), spread(rng, 0.25, 1.5)
    return 1 - strength + strength * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / width**2)


def ragged(rng, image, size):
    """The image with every edge wavering, as those of living things about ``size`` across do."""
    shape = image.shape[:2]
    grain, reach = max(1, size * spread(rng, 0.04, 0.14)), rng.choice([0, 0.02, 0.04]) * size + 0.2
    where = np.indices(shape) + reach * np.array([mottle(rng, shape, grain) for _ in range(2)])
    planes = np.atleast_3d(image).transpose(2, 0, 1)
    return np.dstack([ndimage.map_coordinates(plane, where, order=1, mode="nearest") for plane in planes])


def photograph(rng, image, blur, noise, jpeg=0.3):
    """Blur, add noise, round to 8 bits and sometimes compress. ``image`` runs from 0 to 1."""
    planes = np.atleast_3d(image).transpose(2, 0, 1)
    image = np.stack([smooth(plane, blur) for plane in planes], axis=2)
    grain, glow = rng.choice([0, 0, 0.6, 1.0]), rng.random()
    shared = mottle(rng, image.shape[:2], grain)[..., None]
    own = rng.uniform(0, 0.6) * rng.standard_normal(image.shape, np.float32)
    image += noise * (shared + own) * np.sqrt(1 - glow + 3 * glow * image.clip(0))
    pixels = (255 * image).round().clip(0, 255).astype(np.uint8).squeeze()
    if rng.random() < jpeg:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=int(rng.integers(60, 96)))
        pixels = np.asarray(Image.open(file))
    return pixels


def tinted(rng, grey, saturation):
    return np.clip(grey * np.exp(saturation * rng.normal(0, 1, 3)), 0.02, 1.05)
