"""Find the odd shape three ways: among its fellows, against good ones, and as a person would pick it."""

import numpy as np

import shapesight as ss

rng = np.random.default_rng(0)
y, x = np.mgrid[-60:60, -60:60] + 0.5


def washer(chip=0.0, bore=18.0):
    radius = np.hypot(x - rng.random(), y - rng.random())
    return ss.Shape.from_mask((radius < 40) & (radius > bore) & (np.hypot(x + 28, y + 28) >= chip))


def polygon(corners, radius=10):
    turns = 2 * np.pi * np.arange(corners) / corners
    return ss.Shape.from_outline(radius * np.column_stack([np.cos(turns), np.sin(turns)]))


batch = [washer() for _ in range(18)] + [washer(chip=7), washer(bore=22)]
result = ss.oddness(batch, pixel_size="0.25mm")
print("Among twenty washers:")
for row in result.oddest():
    print(f"  {row}: oddness {result.scores[row]:.1f}, {result.reasons[row]}")

# Two chipped washers of three would outvote the sound one. Good examples settle it.
good = [washer() for _ in range(10)]
print("Against good ones:", ss.oddness([washer(chip=7), washer(chip=7), washer()], normal=good).odd)

shapes = [polygon(4), polygon(4, radius=30), polygon(7), polygon(4)]
choice = ss.choose_odd(shapes)
print(f"Maruyama's model picks {choice.first}, then {choice.second}.")
rule = ss.fit_choices(
    [[polygon(n), polygon(n), polygon(n, 25), polygon(n + 2)] for n in (3, 5, 6)], [2, 2, 2]
)
print(f"Fitted to someone who goes by size, it picks {ss.choose_odd(shapes, rule).first}.")
