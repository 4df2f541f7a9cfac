"""Drawn scenes of assemblies among clutter, as tables of named parts."""

import numpy as np
import pandas as pd

LENGTHS = {"plate": 60.0, "screw": 24.0, "nut": 30.0, "pin": 36.0}


def random_layout(rng, count):
    """An example whose parts do not overlap: a table of ``name, x, y, length``."""
    places = []
    while len(places) < count:
        place = rng.uniform(-45, 45, 2) @ [1, 1j] * count**0.5
        if all(abs(place - other) > 55 for other in places):
            places.append(place)
    names = rng.choice(list(LENGTHS), count)
    return pd.DataFrame({"name": names, "x": np.real(places), "y": np.imag(places)}).assign(
        length=lambda table: table["name"].map(LENGTHS)
    )


def scene(rng, layout, copies=8, clutter=100, jitter=3.0):
    """Turned and scaled copies, every second one lacking a part, with clutter between and among them.

    Returns the table, and for each copy its members' ids and the name that it lacks.
    """
    example = layout["x"].to_numpy() + 1j * layout["y"].to_numpy()
    side, pitch = int(np.ceil(copies**0.5)), 3.2 * np.abs(example).max()
    rows, truth = [], []
    for copy in range(copies):
        pose = rng.uniform(0.6, 1.6) * np.exp(2j * np.pi * rng.random())
        shaken = example + jitter * rng.normal(size=(len(example), 2)) @ [1, 1j]
        places = pose * shaken + pitch * complex(copy % side + 0.5, copy // side + 0.5)
        absent = rng.integers(len(example)) if copy % 2 else -1
        present = [part for part in range(len(example)) if part != absent]
        truth.append((set(len(rows) + 1 + np.arange(len(present))), layout["name"].get(absent, "")))
        rows += [(layout["name"][part], places[part], layout["length"][part] * abs(pose)) for part in present]
    for name in rng.choice(list(LENGTHS), clutter):
        rows.append((name, rng.uniform(0, side * pitch, 2) @ [1, 1j], LENGTHS[name] * rng.uniform(0.6, 1.6)))
    names, places, lengths = map(np.array, zip(*rows, strict=True))
    lengths *= rng.normal(1, 0.05, len(rows))
    return pd.DataFrame({"name": names, "x": places.real, "y": places.imag, "length": lengths}), truth


def hits(complexes, truth):
    """How many copies were found with exactly their members and the right part missing."""
    found = {(frozenset(complexes.members[row]), complexes["missing"][row]) for row in range(len(complexes))}
    return sum((frozenset(ids), f"1 {lacks}" if lacks else "") in found for ids, lacks in truth)
