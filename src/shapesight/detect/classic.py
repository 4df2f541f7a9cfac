"""The classic detector: thresholds where a picture is plain, and elsewhere a search from coarse to fine."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper
from shapesight.core.types import Bools, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.detector import HALFWAY, Detector, Instances
from shapesight.detect.image.planes import Planes
from shapesight.detect.image.tiles import meeting, meeting_any
from shapesight.detect.outline.speckle import lowered
from shapesight.detect.overlaps import find_overlaps
from shapesight.detect.propose.pyramid import Pyramid, PyramidTile
from shapesight.detect.score.backdrops import backdrops
from shapesight.detect.score.scorer import Scorer, default_scorer
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.components import Components, plain_components
from shapesight.detect.threshold.first_pass import FirstPass, first_pass

if TYPE_CHECKING:
    from shapesight.io.annotations.base import Annotations

_CHEAP_PIXELS = 1_100_000  # A level no larger than this is searched without a trial.
_TRIALS, _TRIAL_REACH = 4, 100
_WELL_SEEN = 9  # An object this many pixels thick on one level has no need of a finer one.
_LEEWAY = 1.4  # A candidate's size can be this far from that of its final outline.


@dataclass(frozen=True, eq=False)
class ClassicDetector(Detector):
    """Proposes masks and scores them with boosted trees, or with a taught ``scorer``."""

    scorer: Scorer | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.scorer.names if self.scorer else ()

    def detect(
        self, picture: Picture, settings: FindSettings, mapper: Mapper, marks: "Annotations | None" = None
    ) -> Instances:
        first = first_pass(Planes.of(picture, settings.channel), mapper)
        return classic_instances(first, settings, self.scorer, mapper)


def classic_instances(
    first: FirstPass, settings: FindSettings, scorer: Scorer | None, mapper: Mapper
) -> Instances:
    height = HALFWAY if scorer is None else scorer.height
    return _instances(first, choose_objects(first, settings, scorer, mapper), height)


def choose_objects(
    first: FirstPass, settings: FindSettings, scorer: Scorer | None, mapper: Mapper
) -> Candidates:
    """The picture's objects as candidates with a ``score``, and a ``name`` if the scorer was taught names."""
    components = _components(first, settings, mapper, thresholded=scorer is None)
    if not len(components.doubtful):
        named = scorer is not None and scorer.names
        return components.certain.with_columns(name=np.empty(0, object)) if named else components.certain
    found = _Search(first, settings, scorer or default_scorer(), mapper, components.doubtful).run()
    if scorer is not None:
        return scorer.choose(found, settings.min_score)
    found = _marked(first, found, settings.min_score)
    found = found.take(found["chosen"])
    found = components.joined(found) if len(components.certain) or len(components.spare) else found
    return found.take(found["score"] >= (settings.min_score or 0))


def plain_instances(first: FirstPass, settings: FindSettings, mapper: Mapper) -> Instances | None:
    """The objects of a picture that thresholds explain wholly, an empty one included; else None."""
    if any(tile.runs is None for tile in first.tiles.values()):
        return None
    components = _components(first, settings, mapper)
    return None if len(components.doubtful) else _instances(first, components.certain, HALFWAY)


def scored_candidates(
    first: FirstPass, settings: FindSettings, mapper: Mapper, *, finest: int = 0
) -> Candidates:
    """All the likely candidates of a picture, before non-maximum suppression.

    Among their columns are ``level``, ``score`` (the probability of being an object), ``mask_score`` (that
    of having just the right outline) and ``chosen``, which marks the default scorer's own objects.
    Levels of the pyramid finer than ``finest`` are not searched; the coarsest always is.
    """
    everywhere = np.array([first.planes.picture.box])
    return _marked(
        first, _Search(first, settings, default_scorer(), mapper, everywhere).run(finest), settings.min_score
    )


def _marked(first: FirstPass, found: Candidates, cut: float | None) -> Candidates:
    """The default scorer's choice, made again without any dish or squared paper that it chose."""
    while True:
        marked = default_scorer().marked(found, cut)
        dropped = backdrops(marked, math.prod(first.planes.size(0)))[: len(found)]
        if not dropped.any():
            return marked
        found = found.take(~dropped)


def _instances(first: FirstPass, chosen: Candidates, height: float) -> Instances:
    return Instances(chosen, first.planes, lowered(height, first, chosen.boxes()))


def _components(
    first: FirstPass, settings: FindSettings, mapper: Mapper, *, thresholded: bool = True
) -> Components:
    """What thresholds settle. Unless ``thresholded``, they only rule out the empty tiles."""
    signs = {"auto": (1, -1), "bright": (1,), "dark": (-1,)}[settings.polarity]
    tiles = first.tiles
    plain = {
        box: tile.runs
        for box, tile in tiles.items()
        if tile.runs is not None and (not len(tile.runs) or tile.sign in signs)
    }
    # In a picture that is mostly not plain, the plain tiles hold its dust.
    standing = sum(tile.standing for tile in tiles.values())
    if not thresholded or 2 * sum(tiles[box].standing for box in plain) < standing:
        plain = {box: runs for box, runs in plain.items() if not len(runs)}
    doubtful = np.array([box for box in tiles if box not in plain], int).reshape(-1, 4)
    return plain_components(plain.values(), doubtful, first.planes.picture.box, mapper)


@dataclass(frozen=True, eq=False)
class _Search:
    first: FirstPass
    settings: FindSettings
    scorer: Scorer
    mapper: Mapper
    doubtful: Ints

    def run(self, finest: int = 0) -> Candidates:
        """The likely candidates of every level that is worth its cost."""
        pyramid = Pyramid(self.first.planes, self.first.tone, self.mapper)
        parts: list[Candidates] = []
        waiting: list[PyramidTile] = []
        for level in self.scorer.levels(pyramid):
            if level < finest and (parts or waiting):
                break
            tiles = [
                each for each in pyramid.tiles(level) if meeting(self.doubtful >> level, each.core).any()
            ]
            if sum(tile.pixels for tile in tiles) > _CHEAP_PIXELS and (parts or waiting):
                parts, waiting = parts + self._score_tiles(waiting), []
                if not self._is_needed(level, parts, pyramid):
                    continue
            waiting += tiles
        return Candidates.concat(parts + self._score_tiles(waiting))

    def _score_tiles(self, tiles: list[PyramidTile]) -> list[Candidates]:
        # The largest first, so that no thread is left with one at the end.
        order = sorted(tiles, key=lambda tile: tile.level)
        return [found.take(self._allowed(found)) for found in self.mapper(self.scorer.score_tile, order)]

    def _allowed(self, found: Candidates) -> Bools:
        settings, diameters = self.settings, np.sqrt(4 / np.pi * found.areas())
        allowed = diameters * _LEEWAY >= (settings.min_size or 0)
        if settings.max_size is not None:
            allowed &= diameters <= _LEEWAY * settings.max_size
        if settings.polarity != "auto":
            allowed &= (found["direction"][:, 0] > 0) == (settings.polarity == "bright")
        return allowed

    def _choose(self, parts: list[Candidates]) -> Candidates:
        return self.scorer.choose(Candidates.concat(parts), self.settings.min_score)

    def _is_needed(self, level: int, parts: list[Candidates], pyramid: Pyramid) -> bool:
        """Whether a costly level could add to the coarser ones, going by them and by a few trials."""
        chosen = self._choose(parts)
        settled = len(chosen) >= 3 or chosen.areas().sum() > 0.002 * np.prod(pyramid.planes.size(0))
        if not settled or np.quantile(chosen["thickness"], 0.1) < _WELL_SEEN << level + 1:
            return True
        busiest = sorted((tile.specks for tile in self.first.tiles.values() if tile.specks[0]), reverse=True)
        points = np.array([(x, y, x, y) for _, x, y in busiest], int).reshape(-1, 4)
        places = (points[~meeting_any(points, chosen.boxes())][:_TRIALS, :2] >> level).tolist()
        reach = _TRIAL_REACH
        trial = [pyramid.tile(level, (x - reach, y - reach, x + reach, y + reach), 0) for x, y in places]
        again = self._choose(parts + self._score_tiles(trial))
        pairs, new = find_overlaps(again, chosen), again["level"] == level
        new[pairs.one[pairs.iou > 0.5]] = False
        return bool(new.any())
