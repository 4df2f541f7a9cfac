"""The reference model of a kind of object, and how far each object departs from it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.odd.appearance import APPEARANCE
from shapesight.odd.description import CHUNK, Description, ring_points
from shapesight.odd.fitting import Fit, fit_rings, median_ring
from shapesight.odd.kinds import FEWEST, sample_of
from shapesight.odd.limits import MANY, gap_limit, trait_limits
from shapesight.odd.traits import SIZES, TRAITS

CUES = ("outline", "hole", "spot", "form", *APPEARANCE, *TRAITS)
"""The ways to be odd: the worst gap of two rings, the inspection, misfit, appearance, and the traits."""
OUTLINE, HOLE, SPOT, FORM = range(4)
FIRST_TRAIT = len(CUES) - len(TRAITS)
APPEARANCES = range(FORM + 1, FIRST_TRAIT)

ABSTRACT = [CUES.index(name) for name in ("meanvdn", "dive", "p_a_s")]
OF_HOLES = [CUES.index("hole_size"), CUES.index("hole_offset")]

_FRAGILE = [OUTLINE, FORM, *ABSTRACT, CUES.index("pieces"), CUES.index("holes")]
_OF_SIZE = np.isin(CUES, list(SIZES))
_SAMPLE, _SHOWN = 64, 500
_LEAST_GAP = 0.012  # Of the radius.
_FREE_SIZE = 0.7  # Separate figures are odd for their size only if it is halved or doubled.


@dataclass(frozen=True, eq=False)
class Template:
    """The median of some rings.

    Attributes
    ----------
    slack
        The gap that sampling alone leaves at each point; it is large at corners.
    leeway
        How much more the rings vary at each point than at a typical one, from 1 up.
    """

    ring: Array
    slack: Floats
    leeway: Floats

    @classmethod
    def of(cls, rings: Array, guessed: Bools | None = None) -> Self:
        ring = median_ring(rings)
        gaps = fit_rings(rings, ring, guessed).gaps
        bend = np.abs(np.roll(ring, 1) + np.roll(ring, -1) - 2 * ring)
        spread = _widened(np.median(np.abs(gaps), axis=0))
        trust = len(rings) / (len(rings) + 10)
        leeway = 1 + trust * (spread / np.maximum(np.median(spread), _LEAST_GAP / 10) - 1).clip(0)
        return cls(ring, 0.15 * _widened(bend), leeway)

    def excess(self, fit: Fit) -> Floats:
        """Each gap beyond what its place allows, on the scale of the steadier places."""
        size = np.abs(fit.gaps)
        return np.maximum(size - self.slack, 0.2 * size) / self.leeway


@dataclass(frozen=True, eq=False)
class ReferenceModel:
    """One kind of object.

    Attributes
    ----------
    outline, hole
        The usual outer ring, and the usual largest hole if most have one.
    values : (n, cues)
        Of the objects that it was learned from. Local gaps are shares of the ring's radius.
    free_size
        Whether only a gross difference in size is odd.
    vouched, photographed
        Whether those objects are known to be good, and whether they were photos.
    trusted
        Whether their outlines were sure enough, and many enough, to flag an object by themselves.
    """

    outline: Template
    hole: Template | None
    values: Floats
    free_size: bool
    vouched: bool = False
    photographed: bool = False
    trusted: bool = True

    @classmethod
    def of(cls, description: Description, rows: Ints) -> Self:
        sample = description.take(sample_of(rows, _SAMPLE))
        holes = sample.holes.values
        holed = len(holes) >= min(FEWEST, len(sample)) and 2 * len(holes) > len(sample)
        outline = Template.of(ring_points(sample.rows["outer"]), sample.guessed)
        hole = Template.of(ring_points(holes)) if holed else None
        reference = cls(outline, hole, np.empty(0), description.free_size)
        return replace(reference, values=reference.measure(description, rows))

    def measure(self, description: Description, rows: Ints) -> Floats:
        """Every cue for some rows, as (n, cues)."""

        def part(start: int) -> Floats:
            chosen = rows[start : start + CHUNK]
            values = np.full((len(chosen), len(CUES)), np.nan, np.float32)
            values[:, FIRST_TRAIT:] = description.rows["traits"][chosen]
            if description.rows["speck"][chosen].all():
                values[:, [OUTLINE, FORM]] = 0
                return values
            some = description.take(chosen)
            fit = fit_rings(ring_points(some.rows["outer"]), self.outline.ring, some.guessed)
            values[:, OUTLINE] = self.outline.excess(fit).max(axis=1)
            values[:, FORM] = fit.misfits
            if self.hole is not None:
                fit = fit_rings(ring_points(some.holes.values), self.hole.ring)
                values[some.holes.owners, HOLE] = self.hole.excess(fit).max(axis=1)
            return values

        return np.concatenate(list(imap(part, range(0, len(rows), CHUNK))))

    def rate(self, description: Description, rows: Ints, values: Floats) -> Floats:
        """Each cue's departure from the usual over its limit, as (n, cues). Above 1 is odd."""
        grain = description.rows["grain"][rows]
        coarseness = grain / description.rows["outer"]["radius"][rows]
        ratings = np.zeros(values.shape, np.float32)
        ratings[:, OUTLINE] = self._rate_gaps(OUTLINE, values, coarseness)
        whole = ~description.rows["guessed"][rows].any(axis=1)
        ratings[:, FORM] = self._rate_gaps(FORM, values, coarseness) * whole
        if self.hole is not None and len(description.holes.values):
            radii = description.holes.values["radius"].take(description.holes.offsets[rows], mode="clip")
            ratings[:, HOLE] = self._rate_gaps(HOLE, values, grain / radii)
        ratings[:, FIRST_TRAIT:] = self._rate_traits(values[:, FIRST_TRAIT:], coarseness)
        # A hole that should not be there, or is not, is a matter for the count of holes.
        ratings[:, OF_HOLES] *= np.isfinite(values[:, [HOLE]])
        # An outline that follows no edge for a stretch is the detector's fault, and so are its size and form.
        unsure = description.rows["unsure"][rows]
        ratings[unsure] = ratings[unsure].clip(max=1)
        ratings[description.rows["speck"][rows]] *= _OF_SIZE
        # Within the limits one worst point is mostly noise, and the whole form ranks objects better.
        ratings[:, OUTLINE] *= ratings[:, OUTLINE].clip(max=1)
        # The cut from a neighbour may itself be the fault, so such objects rank after the sure ones.
        doubtful = ~np.reshape(whole, (-1, 1)) & (ratings > 1)
        ratings[doubtful] = 1 + np.log(ratings[doubtful])
        ratings = np.nan_to_num(ratings, copy=False)
        return self._confirmed(ratings, description.inspected_oddness[rows]) if self.photographed else ratings

    def of_sound(self, odd: Bools) -> Self:
        """With only a sample of the values, leaving out the ``odd`` rows: what evidence is set against."""
        rows = np.flatnonzero(~odd | odd.all())
        return replace(self, values=self.values[sample_of(rows, _SHOWN)])

    def _confirmed(self, ratings: Floats, inspected: Floats) -> Floats:
        """A highlight can dent an outline or pass for a hole. Real damage shows in the pixels too."""
        ratings *= ratings.clip(max=1)
        cues = _FRAGILE if self.trusted else slice(None)
        most = np.where(inspected <= 1, inspected, np.inf if self.trusted else 1)
        most[np.isnan(inspected)] = np.inf
        ratings[:, cues] = np.minimum(ratings[:, cues], 0.999 * most[:, None])
        return ratings

    def _rate_traits(self, traits: Floats, coarseness: Floats) -> Floats:
        centres, below, above = trait_limits(self.values[:, FIRST_TRAIT:])
        if self.photographed:  # A shadow that moved one good outline may move another.
            departures = self.values[:, FIRST_TRAIT:] - centres
            below, above = np.maximum([below, above], 1.5 * np.array([-departures.min(0), departures.max(0)]))
        ratings = np.empty_like(traits)
        for at, (name, trait) in enumerate(TRAITS.items()):
            floor = _FREE_SIZE * SIZES[name] if name in SIZES and self.free_size else trait.floor
            if trait.written == "count" and (self.vouched or len(self.values) >= MANY):
                # Extra holes in a good one, or in over a tenth of a batch, are highlights or texture.
                most = np.quantile(self.values[:, FIRST_TRAIT + at], 1 if self.vouched else 0.9)
                above[at] = max(above[at], 2 * (most - centres[at]))
            departure = traits[:, at] - centres[at]
            limit = np.where(departure < 0, below[at], above[at])
            ratings[:, at] = np.abs(departure) / np.maximum(limit, floor + trait.grainy * coarseness)
        return ratings

    def _rate_gaps(self, cue: int, values: Floats, coarseness: Floats) -> Floats:
        known = self.values[:, cue]
        limit = gap_limit(known[np.isfinite(known)])
        return values[:, cue] / np.maximum(limit, _LEAST_GAP + coarseness)


def _widened(values: Floats) -> Floats:
    return np.maximum.reduce([values, np.roll(values, 1), np.roll(values, -1)])
