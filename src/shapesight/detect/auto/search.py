"""Filling a region's pool: classic candidates, and SAM's answers to a grid of points and to theirs."""

import math
from dataclasses import replace

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import connect, paint, row_runs
from shapesight.core.types import Floats, Ints
from shapesight.detect.auto.pool import Pool, bare, distinct, own_cues, source_cues
from shapesight.detect.auto.prompting import prompted, window_sides
from shapesight.detect.auto.regions import Region
from shapesight.detect.auto.views import View
from shapesight.detect.candidates import Candidates
from shapesight.detect.classic import plain_instances, scored_candidates
from shapesight.detect.image.planes import Planes
from shapesight.detect.overlaps import find_overlaps
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.first_pass import first_pass
from shapesight.pretrained.sam_encoder import TOKEN

BEST_SIZE = 32
"""The side of an object, in a view's pixels, that is enough for the networks."""

_OVERVIEW_PIXELS, _VIEW_PIXELS, _CLASSIC_PIXELS = 250_000, 1_000_000, 500_000
_MOST_OVERVIEW_ZOOM, _MOST_ZOOM = 1.4, 2.0
_GRIDS = (24, 8), (72, 16), (180, 64)  # The pitch in pixels, and the window in tokens.
_PIXELS_A_PROMPT = 1000
_SMALL = 22  # Pixels. The classic detector needs the finest level for such objects.
_LEEWAY = 1.25  # A mask's diameter can be this far from that of its final outline.


class Search:
    """One region's views and masks so far.

    Without ``networks`` it has only classic candidates. A plain region needs no more, unless it is to be
    ``embedded`` all the same, as for a taught classifier.
    """

    def __init__(
        self, region: Region, settings: FindSettings, networks: bool = True, *, embedded: bool = False
    ) -> None:
        least, most = (size and size / 2**region.level for size in (settings.min_size, settings.max_size))
        self.region = region
        self.views: list[View] = []
        self._settings = replace(settings, channel=None, min_size=least, max_size=most)
        self._answers: list[Candidates] = []
        self._prompts = np.empty((0, 3))
        self._pool: Pool | None = None
        self.first = first_pass(Planes.of(region.picture, None), imap)
        self._finest, self._zoom = math.inf, 0.0
        plain = None if embedded else plain_instances(self.first, self._settings, imap)
        self.plain, self.networks = plain is not None, networks and plain is None
        if plain is not None:
            sure = np.ones(len(plain.masks), np.float32)
            self._classic, self._finest = (
                bare(plain.masks.runs, score=sure, mask_score=sure, chosen=sure > 0),
                0,
            )

    @property
    def view(self) -> View | None:
        """The closest view, whose embeddings describe every candidate."""
        return self.views[-1] if self.views else None

    def overview(self, size: float = math.inf) -> None:
        """Look at the whole region cheaply, for objects of any size. ``size`` is their side, if known."""
        self._propose(self._finest_for(size))
        self._look(min(_MOST_OVERVIEW_ZOOM, math.sqrt(_OVERVIEW_PIXELS / self.region.pixels)), _GRIDS)
        if self.view is not None:
            self._ask_about_foreground(self.view)

    def zoom_for(self, size: float) -> float:
        """The zoom that suits objects of this side, in half octaves, as far as time allows."""
        zoom = 2 ** (round(2 * math.log2(BEST_SIZE / size)) / 2)
        return min(zoom, _MOST_ZOOM, math.sqrt(_VIEW_PIXELS / self.region.pixels))

    def close_up(self, size: float, zoom: float | None = None) -> bool:
        """Look again for objects of this side. Returns whether that added anything."""
        zoom, before = zoom or self.zoom_for(size), (len(self.views), self._finest)
        self._propose(self._finest_for(size))
        if self.view is None or zoom > 1.25 * self._zoom:
            self._look(zoom, _GRIDS[:1] if self.views else _GRIDS[:2])
        return before != (len(self.views), self._finest)

    def finest_classic(self) -> bool:
        """Add the smallest candidates, which a large region's overview leaves out. Returns whether it had."""
        before = self._finest
        self._propose(0)
        return before > 0

    def ask(self, points: Floats, sides: Ints | int) -> None:
        """Prompt the closest view with points, on windows of so many tokens."""
        if (view := self.view) is None:
            return
        self._record(view, prompted(view, points, sides), points, sides)

    def _record(self, view: View, answers: Candidates, points: Floats, sides: Ints | int) -> None:
        self._answers.append(
            answers.with_columns(
                prompt=answers["prompt"] + len(self._prompts),
                closeness=np.full(len(answers), math.log2(view.zoom)),
            )
        )
        reach = np.broadcast_to(0.45 * TOKEN / view.zoom * np.asarray(sides), len(points))
        self._prompts, self._pool = np.vstack([self._prompts, np.column_stack([points, reach])]), None

    def pool(self, extra: Ragged | None = None) -> Pool:
        """All the candidates, followed by any ``extra`` masks."""
        if self._pool is None:
            answers, classic = self._all_answers(), self._classic
            answers = distinct(
                answers, answers["quality"] * np.sqrt(answers["stability"]) + 0.04 * answers["closeness"]
            )
            classic = distinct(classic, classic["mask_score"] + classic["chosen"])
            own, is_prompted = (
                np.concatenate([answers["quality"], classic["mask_score"]]),
                np.arange(len(answers) + len(classic)) < len(answers),
            )
            self._pool = self._pooled(
                self._described(Ragged.concat([answers.runs, classic.runs]), own, is_prompted)
            )
        if extra is None:
            return self._pool
        more = self._described(extra, np.ones(len(extra)), np.ones(len(extra), bool))
        return self._pooled(Candidates.concat([self._pool.candidates, more]))

    def _all_answers(self) -> Candidates:
        names = "prompt", "quality", "stability", "closeness"
        none = bare(self._classic.runs.part(0, 0), **{name: np.empty(0, np.int64) for name in names})
        return Candidates.concat(self._answers or [none])

    def _described(self, runs: Ragged, own: Floats, is_prompted: np.ndarray) -> Candidates:
        masks, settings = bare(runs, own=own, prompted=is_prompted), self._settings
        cues = source_cues(masks, self._all_answers(), self._prompts, self._classic)
        cues |= own_cues(runs, self.region, self.view)
        if self.view is None:
            cues["confidence"] = cues["classic_mask"]
        diameters = np.sqrt(4 / np.pi * masks.areas())
        cues["allowed"] &= diameters * _LEEWAY >= (settings.min_size or 0)
        cues["allowed"] &= diameters <= _LEEWAY * (settings.max_size or np.inf)
        if settings.polarity != "auto":
            cues["allowed"] &= (cues["brightness"] > np.median(self.region.rgb[::4, ::4]) / 255) == (
                settings.polarity == "bright"
            )
        return masks.with_columns(**cues)

    def _pooled(self, candidates: Candidates) -> Pool:
        pairs = find_overlaps(candidates)
        return Pool(candidates, pairs.take(pairs.of_one > 0), self.region.pixels, self.plain)

    def _ask_about_foreground(self, view: View) -> None:
        """A point gives only a part of a large thing. The background's mask shows the whole, as its gap."""
        answers, frame = self._all_answers(), (0, 0, *self.region.size)
        wide = (np.abs(answers.boxes() - frame) < 16 / view.zoom).sum(axis=1) >= 3
        ranks = (
            answers["quality"] * answers["stability"] * wide * (answers.areas() > 0.25 * self.region.pixels)
        )
        if ranks.max(initial=0) < 0.7:
            return
        gaps = bare(connect(row_runs(paint(answers.runs.take(ranks.argmax()[None]), frame) == 0)[0]))
        bounds = gaps.boxes()[gaps.areas() > 0.02 * self.region.pixels].astype(float)
        sides = window_sides(view, (bounds[:, 2:] - bounds[:, :2]).max(axis=1, initial=0))
        self._record(view, prompted(view, bounds, sides), np.full((len(bounds), 2), -9.0), sides)

    def _finest_for(self, size: float) -> int:
        return int(self.networks and size >= _SMALL and self.region.pixels > _CLASSIC_PIXELS)

    def _propose(self, finest: int) -> None:
        if finest < self._finest:
            found = scored_candidates(self.first, self._settings, imap, finest=finest)
            found = found.take((found["score"] > 0.03) | found["chosen"])
            self._classic = bare(
                _within(found.runs_at(0), self.region.size),
                **{name: found[name] for name in ("score", "mask_score", "chosen")},
            )
            self._finest, self._pool = finest, None

    def _look(self, zoom: float, grids: tuple[tuple[int, int], ...]) -> None:
        if not self.networks:
            return
        view = View.of(self.region.rgb, zoom)
        self.views.append(view)
        self._zoom = zoom
        for pitch, side in grids:
            self.ask(view.grid(pitch), side)
        # A grid misses what is small or thin, and the classic detector sees just that.
        seen = self._classic.take(self._classic.areas() * view.zoom**2 > 6**2)
        seen = distinct(seen, seen["score"], 0.35)
        seen = seen.take(
            np.argsort(-seen["score"], kind="stable")[: math.prod(view.size) // _PIXELS_A_PROMPT]
        )
        bounds = seen.boxes()
        y, x0, x1 = seen.runs.values[(seen.runs.offsets[:-1] + seen.runs.offsets[1:]) // 2].T
        sides = window_sides(view, 1.2 * (bounds[:, 2:] - bounds[:, :2]).max(axis=1, initial=0))
        self.ask(np.column_stack([(x0 + x1) / 2, y + 0.5]), sides.clip(max=24))


def _within(runs: Ragged, size: tuple[int, int]) -> Ragged:
    """Masks that were enlarged from a coarser level may bulge past the region's edge."""
    values = runs.values.clip([-1, 0, 0], [size[1], size[0], size[0]]).astype(np.int32)
    kept = (values[:, 0] >= 0) & (values[:, 0] < size[1]) & (values[:, 2] > values[:, 1])
    return Ragged(values[kept], offsets_of(kept)[runs.offsets])
