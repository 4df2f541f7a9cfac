"""One pool of candidates from every source, each with the cues by which it is scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from shapesight.core.ragged import Ragged, spans
from shapesight.core.runs import areas, boxes
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.detect.auto.regions import Region
from shapesight.detect.auto.views import EMBEDDING, View, unit
from shapesight.detect.candidates import Candidates
from shapesight.detect.overlaps import Overlaps, find_overlaps, suppress_overlaps
from shapesight.geometry.columns import measure_outlines
from shapesight.pretrained.sam_encoder import TOKEN

TRAITS = "size", "elongation", "solidity", "circularity", "hollowness", "brightness", "red", "blue"
_SAME = 0.8  # The IoU from which two masks of one source are one candidate.


@dataclass(frozen=True, eq=False)
class Pool:
    """A region's candidates, in its pixels. In a ``plain`` region they are its exact silhouettes.

    The columns are:

    ``quality``, ``stability``, ``confidence``, ``agreement``
        Of the point prompts that gave about this mask: the best IoU that SAM expects, the best stability,
        the best product of the two, and their share among the prompts that lie on it.
    ``classic``, ``classic_mask``, ``classic_iou``
        The two scores of the classic candidates that are about this mask, and its IoU with a chosen one.
    ``prompted``, ``own``
        Whether it came from SAM, and what its own source thinks of its outline.
    ``size``, ``elongation``, ``solidity``, ``circularity``, ``hollowness``, ``border``
        Its shape. The first two are logarithms, the size of the root of its area in the picture's pixels.
    ``brightness``, ``red``, ``blue``, ``roughness``
        Its mean grey from 0 to 1, how much redder and bluer it is, and the share of it that has texture.
    ``embedding``, ``distinctness``, ``contrast``
        The direction and the length of its tokens' mean, and its cosine distance from those around it.
        The embedding is zero if the networks did not run.
    ``allowed``
        Whether it may be an object at all.
    """

    candidates: Candidates
    overlaps: Overlaps
    pixels: int
    plain: bool

    def __len__(self) -> int:
        return len(self.candidates)

    def __getitem__(self, name: str) -> Array:
        return self.candidates[name]

    @cached_property
    def boxes(self) -> Floats:
        return self.candidates.boxes().astype(float)

    @cached_property
    def traits(self) -> Floats:
        return np.column_stack([self[name] for name in TRAITS]).astype(np.float32)

    def selected(self, logits: Floats, least: float = 0.0) -> Ints:
        """The rows that reach ``least`` and survive non-maximum suppression."""
        return np.flatnonzero(suppress_overlaps(logits, self.overlaps, (logits >= least) & self["allowed"]))

    def among(self, rows: Ints) -> Bools:
        return np.bincount(rows, minlength=len(self)) > 0

    def greatest(self, values: Array) -> Floats:
        """For each candidate, the greatest of a value given for every overlapping pair; at least 0."""
        return greatest(len(self), self.overlaps.one, values)


def greatest(count: int, rows: Ints, values: Array) -> Floats:
    out = np.zeros(count, np.float32)
    np.maximum.at(out, rows, values)
    return out


def bare(runs: Ragged, **columns: Array) -> Candidates:
    """Masks in a region's own pixels."""
    return Candidates(runs, {"level": np.zeros(len(runs), np.int8), **columns})


def dots(points: Floats) -> Candidates:
    """The pixels under (n, 2) points."""
    x, y = points.astype(np.int32).T
    return bare(Ragged(np.column_stack([y, x, x + 1]), np.arange(len(points) + 1)))


def distinct(candidates: Candidates, ranks: Floats, iou: float = _SAME) -> Candidates:
    """The best of each group of near copies."""
    pairs = find_overlaps(candidates)
    alike = pairs.take(pairs.iou > iou)
    return candidates.take(suppress_overlaps(ranks, alike, np.ones(len(candidates), bool)))


def source_cues(
    masks: Candidates, answers: Candidates, prompts: Floats, classic: Candidates
) -> dict[str, Array]:
    """What SAM and the classic detector think of each mask.

    ``answers`` are SAM's masks for the ``prompts``, which are rows of ``x, y`` and their window's reach.
    """
    count, pairs = len(masks), find_overlaps(masks, answers)
    fit = ((pairs.iou - 0.55) / 0.3).clip(0, 1)
    quality, stability = answers["quality"][pairs.other], answers["stability"][pairs.other]
    votes = np.unique((pairs.one << 32 | answers["prompt"][pairs.other])[pairs.iou > 0.7]) >> 32
    asked = find_overlaps(masks, dots(prompts[:, :2]))
    # A prompt whose window could not hold the mask says nothing against it.
    extents = np.abs(masks.boxes()[asked.one] - np.tile(prompts[asked.other, :2], 2)).max(axis=1, initial=0)
    able = np.bincount(asked.one, (asked.of_other > 0) & (extents < prompts[asked.other, 2]), count)
    rivals = find_overlaps(masks, classic)
    likeness = ((rivals.iou - 0.5) / 0.3).clip(0, 1)
    return {
        "quality": greatest(count, pairs.one, fit * quality),
        "stability": greatest(count, pairs.one, fit * stability),
        "confidence": greatest(count, pairs.one, fit * quality * stability),
        "agreement": (np.bincount(votes, minlength=count) / (able + 1)).clip(0, 1),
        "classic": greatest(count, rivals.one, likeness * classic["score"][rivals.other]),
        "classic_mask": greatest(count, rivals.one, likeness * classic["mask_score"][rivals.other]),
        "classic_iou": greatest(count, rivals.one, rivals.iou * classic["chosen"][rivals.other]),
    }


def own_cues(runs: Ragged, region: Region, view: View | None) -> dict[str, Array]:
    """Each mask's shape, colour and embedding."""
    outlines, sizes = mask_outlines(pixel_edges(runs)), areas(runs)
    geometry, holes = (
        measure_outlines(outlines),
        np.bincount(outlines.owners, (-outlines.ring_areas()).clip(0), len(runs)),
    )
    y, x0, x1 = runs.values.T
    lengths = sparse.csr_array((x1 - x0, np.arange(len(y)), runs.offsets), (len(runs), len(y)))
    samples = sum(region.rgb[y, x0 + (x1 - x0) * step // 6].astype(np.float32) for step in (1, 3, 5))
    red, green, blue = (lengths @ samples).T / (3 * 255 * sizes)
    brightness = (red + green + blue) / 3
    touching = np.abs(boxes(runs) - [0, 0, *region.size]) <= 1
    valid = np.ones(len(runs)) if region.valid is None else lengths @ region.valid[y, (x0 + x1) // 2] / sizes
    cues = {
        "size": np.log(sizes << 2 * region.level) / 2,
        "elongation": np.log(geometry["axis_major"] / geometry["axis_minor"]),
        "solidity": geometry["solidity"],
        "circularity": np.nan_to_num(geometry["circularity"], nan=1),
        "hollowness": holes / (holes + sizes),
        "border": touching.sum(axis=1),
        "brightness": brightness,
        "red": red - brightness,
        "blue": blue - brightness,
        "roughness": lengths
        @ (sum(region.rough[y // 4, (x0 + (x1 - x0) * step // 6) // 4] for step in (1, 3, 5)) / 3)
        / sizes,
        "allowed": (touching.sum(axis=1) < 3) & ~(touching & region.cut_sides).any(axis=1) & (valid > 0.6),
    }
    return cues | (_unseen(len(runs)) if view is None else _pooled(runs, view))


def coverage(runs: Ragged, view: View, cell: int = TOKEN) -> sparse.csr_array:
    """The share of each of a view's cells, in reading order, that each mask covers."""
    (columns, rows), (across, down) = np.array(view.size) // cell, view.zooms / cell
    y = np.minimum(((runs.values[:, 0] + 0.5) * down).astype(np.int64), rows - 1)
    left, right = runs.values[:, 1] * across, np.minimum(runs.values[:, 2] * across, columns - 1e-6)
    counts = right.astype(np.int64) - left.astype(np.int64) + 1
    x, run = spans(left.astype(np.int64), counts), np.repeat(np.arange(len(y)), counts)
    shares = (np.minimum(right[run], x + 1) - np.maximum(left[run], x)) * down
    return sparse.csr_array(
        (shares.astype(np.float32), (runs.owners[run], y[run] * columns + x)), (len(runs), rows * columns)
    )


def mean_over(weights: sparse.csr_array, values: Floats) -> Floats:
    return weights @ values / np.maximum(weights.sum(axis=1), np.float32(1e-6))[:, None]


def _pooled(runs: Ragged, view: View) -> dict[str, Array]:
    inside = coverage(runs, view)
    beside = (
        sparse.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(side, side))
        for side in view.patches.shape[:2]
    )
    near = inside @ sparse.kron(*beside, "csr").astype(np.float32)
    mean, around = (
        mean_over(inside, view.embeddings),
        unit((near - near * inside.minimum(1)) @ view.embeddings),
    )
    embedding = unit(mean)
    return {
        "embedding": embedding,
        "distinctness": np.linalg.norm(mean, axis=1),
        "contrast": 1 - np.einsum("ij,ij->i", embedding, around),
    }


def _unseen(count: int) -> dict[str, Array]:
    even = np.full(count, 0.5, np.float32)
    return {"embedding": np.zeros((count, EMBEDDING), np.float32), "distinctness": even, "contrast": even}
