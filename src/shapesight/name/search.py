"""Finding the nearest examples: a shortlist by summaries, then the exact match."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.types import Floats, Ints
from shapesight.match.cues import CUES, Descriptors, cue_levels
from shapesight.match.distance import all_pairs
from shapesight.name.tones import tone_levels

SHORTLIST = 24
_EDGES = np.array(["edge" in cue for cue in CUES], np.float32)


@dataclass(frozen=True, eq=False)
class Index:
    """Examples to search: their descriptors, their sizes and tones, and their names numbered from 0."""

    descriptors: Descriptors
    tones: Floats
    labels: Ints
    shortlist: int = SHORTLIST

    def search(
        self, shapes: Descriptors, tones: Floats, weights: Floats, wanted: Ints | None = None
    ) -> tuple[Ints, Floats]:
        """Each shape's (n, k) likely examples, and its (n, k, cues) levels to them, ``TONE_CUES`` last.

        They include an example of the name ``wanted``, by default the likeliest, and one of another.
        """
        return self._search(shapes, tones, np.arange(len(shapes)), weights, wanted)

    def neighbours(self, rows: Ints, weights: Floats) -> tuple[Ints, Floats]:
        """``search`` for some of the examples themselves, each leaving itself out."""
        return self._search(self.descriptors, self.tones, rows, weights, self.labels[rows])

    def _search(
        self, shapes: Descriptors, tones: Floats, rows: Ints, weights: Floats, wanted: Ints | None
    ) -> tuple[Ints, Floats]:
        count, places = len(self.labels), np.arange(len(rows))
        own = shapes is self.descriptors
        size = min(self.shortlist, count - own)
        guesses, by_edge = np.zeros((len(rows), count)), np.empty((len(rows), 0), int)
        if size < count - own:
            rough = cue_levels(shapes, self.descriptors, all_pairs(rows, np.arange(count)), rough=True)
            guesses += np.einsum("pc,c", rough, weights[: len(CUES)].astype(np.float32)).reshape(
                guesses.shape
            )
            if weights[len(CUES) :].any():
                guesses += tone_levels(tones[rows, None], self.tones) @ weights[len(CUES) :]
            # A slight bend upsets the summary of a many-lobed outline, so the edges alone get some places.
            edges = np.einsum("pc,c", rough, _EDGES).reshape(guesses.shape)
            by_edge = np.argpartition(edges, size // 4, axis=1)[:, : size // 4]
        if own:
            guesses[places, rows] = np.inf
        wanted = self.labels[guesses.argmin(axis=1)] if wanted is None else wanted
        named = self.labels == wanted[:, None]
        for group in named, ~named:
            among = np.where(group, guesses, np.inf)
            guesses[places, among.argmin(axis=1)] -= np.where(np.isfinite(among.min(axis=1)), 100, 0)
        guesses[places[:, None], by_edge] -= 50
        examples = np.sort(np.argpartition(guesses, size - 1, axis=1)[:, :size], axis=1)
        levels = cue_levels(shapes, self.descriptors, np.c_[np.repeat(rows, size), examples.ravel()])
        levels = levels.reshape(len(rows), size, len(CUES))
        return examples, np.concatenate(
            [levels, tone_levels(tones[rows, None], self.tones[examples])], axis=2
        )
