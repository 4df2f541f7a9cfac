"""Random scenes with known objects, of every kind in turn."""

import numpy as np
from echoes import speckle
from slides import cells, section, smear
from tables import close_up, heap, table

from shapesight.core.picture import Picture
from shapesight.detect.image.planes import Planes
from shapesight.detect.propose.pyramid import Pyramid
from shapesight.detect.threshold.first_pass import first_pass

KINDS = table, cells, speckle, section, table, smear, cells, heap, table, speckle, close_up, cells, section


def draw_scene(seed):
    """A picture and its label image. Of most kinds, one scene in twelve has no objects."""
    rng = np.random.default_rng(seed)
    labels = np.zeros(rng.integers(200, 360, 2), np.int32)
    return KINDS[seed % len(KINDS)](rng, labels, rng.random() > 1 / 12), labels


def pyramid_of(image):
    first = first_pass(Planes.of(Picture(image), None), map)
    return Pyramid(first.planes, first.tone, map)
