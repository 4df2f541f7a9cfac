"""Draw a cracked slab, trace its cracks, and measure them in millimetres."""

import numpy as np
from PIL import Image, ImageDraw

import shapesight as ss

rng = np.random.default_rng(1)
slab = Image.new("L", (640, 400), 150)
pen = ImageDraw.Draw(slab)

trunk = np.column_stack([np.linspace(0, 640, 41), 150 + np.cumsum(rng.normal(0, 5, 41))])
branch = trunk[16] + np.cumsum(np.vstack([(0, 0), rng.normal((8, 14), 3, (13, 2))]), axis=0)
pen.line(trunk[:28].ravel().tolist(), fill=115, width=5, joint="curve")
pen.line(trunk[29:].ravel().tolist(), fill=115, width=5, joint="curve")  # After a gap, to be bridged.
pen.line(branch.ravel().tolist(), fill=120, width=3, joint="curve")
photo = np.asarray(slab) + rng.normal(0, 10, (400, 640))

cracks = ss.find_ribbons(photo, pixel_size="0.2mm")
print(cracks.to_pandas()[["id", "length", "width", "unit", "angle", "junctions"]].round(2))
print(f"{cracks['length'].sum():.0f} mm of crack, {len(cracks.junctions['id'])} junction")
Image.fromarray(cracks.mask).save("cracks.png")
