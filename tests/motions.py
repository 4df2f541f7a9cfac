"""Drawn points in motion, as tables of ``frame, x, y, truth``, and the count of wrong links."""

import numpy as np
import pandas as pd


def observe(rng, places, noise=0.0, missed=0.0, clutter=0):
    """The detections of a (frames, objects) array of complex places; NaN is an object that is not there."""
    frame, truth = np.indices(places.shape).reshape(2, -1)
    seen = places.ravel() + noise * gaussian(rng, places.size)
    table = pd.DataFrame({"frame": frame, "x": seen.real, "y": seen.imag, "truth": truth}).dropna()
    table = table[rng.random(len(table)) >= missed]
    count = clutter * len(places)
    specks = {axis: rng.uniform(*table[axis].quantile([0.05, 0.95]), count) for axis in "xy"}
    specks |= {"frame": np.arange(count) // max(clutter, 1), "truth": -1 - np.arange(count)}
    table = pd.concat([table, pd.DataFrame(specks)]).sample(frac=1, random_state=rng)
    return table.sort_values("frame", kind="stable", ignore_index=True)


def gaussian(rng, *shape):
    return rng.normal(size=(*shape, 2)) @ [1, 1j]


def strewn(rng, count, spacing):
    return rng.uniform(0, spacing * count**0.5, (count, 2)) @ [1, 1j]


def traffic(rng, count=150, frames=60, spacing=50):
    """Fast points on gently turning courses."""
    heading = rng.uniform(0, 2 * np.pi, count) + rng.normal(0, 0.04, (frames, count)).cumsum(axis=0)
    return strewn(rng, count, spacing) + np.cumsum(rng.uniform(3, 10, count) * np.exp(1j * heading), axis=0)


def brownian(rng, count=150, frames=60, spacing=30, step=1.0, drift=0):
    """Random walks. ``step`` may differ from one object to the next."""
    return strewn(rng, count, spacing) + np.cumsum(step * gaussian(rng, frames, count) + drift, axis=0)


def vortex(rng, count=300, frames=40):
    """Tracers that circle one centre, the fastest at a third of their spacing a frame."""
    start = strewn(rng, count, 30) - (15 + 15j) * count**0.5
    return start * np.exp(1j * np.arange(frames)[:, None] * 20 / (abs(start) + 150))


def dividing(rng, count=25, frames=60, step=2.0):
    """Cells that each divide once. Daughter columns follow the mothers: the first ones, then the second."""
    mothers = brownian(rng, count, frames, spacing=120, step=step)
    moment, time = rng.integers(5, frames - 5, count), np.arange(frames)[:, None]
    apart = rng.uniform(8, 14, count) * np.exp(2j * np.pi * rng.random(count))
    daughters = [
        mothers[moment, np.arange(count)]
        + side * apart
        + np.cumsum(step * gaussian(rng, frames, count) * (time > moment), axis=0)
        for side in (1, -1)
    ]
    return np.hstack([np.where(time < moment, mothers, np.nan), *np.where(time >= moment, daughters, np.nan)])


def wrong_links(table, tracks):
    """Missed and false links, as a percentage of the true ones. ``table`` is ordered by frame."""

    def following(labels):
        return pd.Series(np.arange(len(table))).groupby(np.asarray(labels)).shift(-1, fill_value=-1)

    true, found = following(table["truth"]), following(tracks)
    return (
        100
        * (((true >= 0) & (true != found)).sum() + ((found >= 0) & (true != found)).sum())
        / (true >= 0).sum()
    )


def knocked(rng, places):
    """The same places, seen by a camera that jumps in one frame of ten."""
    return places + np.cumsum(
        25 * gaussian(rng, len(places), 1) * (rng.random((len(places), 1)) < 0.1), axis=0
    )


SCENES = {
    "crossing traffic": lambda rng: observe(rng, traffic(rng), 0.5, 0.05),
    "dense traffic": lambda rng: observe(rng, traffic(rng, 600, spacing=18), 0.5, 0.05),
    "traffic in clutter": lambda rng: observe(rng, traffic(rng), 0.5, 0.1, clutter=75),
    "random walks": lambda rng: observe(rng, brownian(rng), 0.2, 0.03),
    "dense walks": lambda rng: observe(rng, brownian(rng, 400, spacing=10), 0.1),
    "walks in clutter": lambda rng: observe(rng, brownian(rng), 0.2, 0.05, clutter=50),
    "stuck and lively": lambda rng: observe(rng, brownian(rng, step=rng.choice([0.1, 2.5], 150)), 0.1, 0.02),
    "conveyor belt": lambda rng: observe(rng, brownian(rng, 300, step=0.5, drift=70 + 20j), 0.2, 0.02),
    "vortex": lambda rng: observe(rng, vortex(rng), 0.3, 0.02),
    "knocked camera": lambda rng: observe(rng, knocked(rng, brownian(rng)), 0.2, 0.02),
    "dividing cells": lambda rng: observe(rng, dividing(rng), 0.2),
}
