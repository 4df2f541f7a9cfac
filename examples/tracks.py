"""Track drawn cells through a folder of frames, and write a table and a report."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import shapesight as ss

rng = np.random.default_rng(0)
places = np.array([[60 + 75 * column, 50 + 70 * row] for row in range(3) for column in range(5)], float)
velocities, radii = rng.uniform(-1.2, 1.2, places.shape), rng.uniform(7, 13, len(places))
y, x = np.indices((240, 420))

Path("frames").mkdir(exist_ok=True)
for frame in range(20):
    places += velocities + rng.normal(0, 0.4, places.shape)
    inside = radii - np.hypot(x[..., None] - places[:, 0], y[..., None] - places[:, 1])
    picture = 50 + 140 * (inside.max(axis=2) + 0.5).clip(0, 1) + rng.normal(0, 4, x.shape)
    Image.fromarray(picture.astype(np.uint8)).save(f"frames/t{frame:02}.png")

print(ss.track_files("frames", "tracked"))  # As: shapesight track frames -o tracked
tracks = pd.read_csv("tracked/tracks.csv")
print(tracks.groupby("track")[["area", "vx", "vy"]].mean().round(2))
