"""Drawn pictures with known objects, for timing."""

import numpy as np

PITCH = 40


def field(side, seed=0, touching=False):
    """A noisy picture with a small ellipse, or a touching pair of discs, every 40 pixels; and its labels."""
    rng, count = np.random.default_rng(seed), side // PITCH
    shape = count, 1, count, 1
    offsets = np.arange(PITCH, dtype=np.float32) - PITCH / 2
    z = offsets[None, None, None] + 1j * offsets[None, :, None, None] - rng.uniform(-2, 2, (*shape, 2)) @ [1, 1j]
    z = (z * np.exp(1j * rng.uniform(0, np.pi, shape))).astype(np.complex64)
    numbers = np.arange(1, count * count + 1, dtype=np.int32).reshape(shape)
    if touching:
        radius = rng.uniform(6, 8, shape)
        labels = (np.hypot(np.abs(z.real) - 0.9 * radius, z.imag) < radius) * (2 * numbers - (z.real < 0))
    else:
        labels = (np.hypot(z.real / rng.uniform(7, 13, shape), z.imag / rng.uniform(5, 8, shape)) < 1) * numbers
    labels = np.pad(labels.reshape(count * PITCH, -1), (0, side - count * PITCH)).astype(np.int32)
    image = 80 + 70 * (labels > 0).astype(np.float32) + 6 * rng.standard_normal(labels.shape, np.float32)
    return image.clip(0, 255).astype(np.uint8), labels
