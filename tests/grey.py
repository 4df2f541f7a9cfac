"""Grey pictures of figures whose geometry is known."""

import numpy as np
import shapely
from scipy import ndimage

from shapesight.core.picture import Picture
from shapesight.detect.classic import ClassicDetector
from shapesight.detect.finder import find_objects
from shapesight.detect.image.planes import Planes
from shapesight.detect.propose.pyramid import Pyramid
from shapesight.detect.score.scorer import default_scorer
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.first_pass import first_pass


def coverage(figures, shape, fine=6):
    """The share of each pixel that the figures cover."""
    canvas = np.zeros((shape[0] * fine, shape[1] * fine), bool)
    for figure in figures:
        x0, y0, x1, y1 = np.clip(
            np.array(figure.bounds) * fine + [0, 0, 1, 1], 0, canvas.shape[::-1] * 2
        ).astype(int)
        y, x = np.mgrid[y0:y1, x0:x1]
        canvas[y0:y1, x0:x1] |= shapely.contains_xy(figure, (x + 0.5) / fine, (y + 0.5) / fine)
    return canvas.reshape(shape[0], fine, shape[1], fine).mean(axis=(1, 3))


def picture(figures, shape, *, blur=0.7, noise=2.0, seed=0):
    """Figures of grey 190 on a background of 60, as floats."""
    image = ndimage.gaussian_filter(60 + 130 * coverage(figures, shape), blur)
    return image + np.random.default_rng(seed).normal(0, noise, shape)


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, 32)


def placed(figure, x, y, turn=0):
    return shapely.affinity.translate(shapely.affinity.rotate(figure, -turn, (0, 0)), x, y)


def boxes_of(objects):
    return np.column_stack([objects[name] for name in ("x0", "y0", "x1", "y1")])


def first_of(image):
    return first_pass(Planes.of(Picture(image), None), map)


def maps_of(image):
    """The maps that the classic detector makes of a small picture."""
    first = first_of(image)
    return Pyramid(first.planes, first.tone, map).tiles(0)[0].maps(default_scorer().network)


def find(image, **settings):
    """The classic detector's objects, whichever detector is the default."""
    image = image if isinstance(image, Picture) else Picture(image)
    return find_objects(image, FindSettings(**settings), detector=ClassicDetector())
