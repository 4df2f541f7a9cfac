"""Small GeoTIFFs of known ground size."""

import numpy as np
import pyproj
import rasterio
from rasterio import Affine

EARTH = pyproj.Geod(ellps="WGS84")


def write_geotiff(path, pixels, system, transform=None, **options):
    height, width = pixels.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, 1, system, transform, pixels.dtype, **options
    ) as file:
        file.write(pixels, 1)
    return path


def metre_grid(system, lon=10.0, lat=60.0, turn=0):
    """The transform of pixels one metre wide on the ground, with (150, 150) at this place."""
    east, south = (EARTH.fwd(lon, lat, bearing + turn, 1)[:2] for bearing in (90, 180))
    to_map = pyproj.Transformer.from_crs("EPSG:4326", system, always_xy=True)
    centre, across, down = (np.array(to_map.transform(*place)) for place in ((lon, lat), east, south))
    (a, d), (b, e) = across - centre, down - centre
    return Affine(a, b, centre[0] - 150 * (a + b), d, e, centre[1] - 150 * (d + e))


def hectare():
    """A mask of 300 x 300 pixels with a square of 100 x 100 in the middle."""
    return np.pad(np.ones((100, 100), np.uint8), 100)
