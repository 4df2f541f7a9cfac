import numpy as np
import pytest
from grey import coverage, disc, maps_of, picture
from scipy import ndimage

from shapesight.core.runs import areas, boxes, connect, paint, row_runs
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.sampling import sample
from shapesight.detect.overlaps import find_overlaps, suppress_overlaps
from shapesight.detect.propose.levels import level_sets
from shapesight.detect.propose.necks import _distances, cut_at_necks
from shapesight.detect.propose.proposers import SOURCES, propose
from shapesight.geometry.boxes import pair_overlaps


def best_overlap(image, proposer, box):
    sources = [number for number, source in enumerate(SOURCES) if source.proposer == proposer]
    offered = [boxes(runs) for _, runs in propose(maps_of(image), sources)]
    return pair_overlaps(np.vstack(offered), np.array(box)).max(initial=0)


@pytest.mark.parametrize("proposer", sorted({source.proposer for source in SOURCES}))
def test_every_proposer_offers_a_plain_disc(proposer):
    assert best_overlap(picture([disc(50, 45, 9)], (90, 100)), proposer, (41, 36, 59, 54)) > 0.6


def test_texture_alone_is_offered():
    inside = coverage([disc(60, 60, 10)], (120, 120))
    image = 100 + np.random.default_rng(0).normal(0, 1, (120, 120)) * (1 + 30 * inside)
    assert best_overlap(image, "texture", (50, 50, 70, 70)) > 0.5


def test_an_object_as_grey_as_its_background_is_offered_by_its_broken_edge():
    ring = disc(50, 50, 21) - disc(50, 50, 19) - disc(70, 50, 1.2)
    assert best_overlap(picture([ring], (100, 100)), "edges", (29, 29, 71, 71)) > 0.8


def test_each_level_set_is_a_piece_above_some_height():
    subtracted = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(40, 50)), 2).astype(np.float32)
    pieces = level_sets(subtracted, 0.05)
    assert len(pieces) > 20
    for row in range(len(pieces)):
        mask = paint(pieces.part(row, row + 1), (0, 0, 50, 40)) > 0
        labels = ndimage.label(subtracted >= subtracted[mask].min(), np.ones((3, 3)))[0]
        np.testing.assert_array_equal(mask, labels == labels[mask][0])


def test_filled_level_sets_have_no_holes():
    ring = coverage([disc(20, 20, 12) - disc(20, 20, 6)], (40, 40)) > 0.5
    assert set(areas(level_sets(np.float32(ring), 0.5, filled=True))) == {
        ndimage.binary_fill_holes(ring).sum()
    }


def test_a_neck_is_cut_only_if_it_is_narrow_enough():
    mask = coverage([disc(20, 20, 15), disc(44, 20, 15)], (40, 64)) > 0.5  # The neck is 0.6 as wide.
    cut, whole = cut_at_necks(mask, [0.75, 0.5])
    assert (areas(cut).tolist(), areas(whole).tolist()) == ([mask.sum() / 2] * 2, [mask.sum()])


def test_sampling_matches_scipy():
    rng = np.random.default_rng(0)
    plane, (x, y) = rng.random((9, 12), np.float32), rng.uniform(-2, 14, (2, 3, 50))
    expected = ndimage.map_coordinates(plane, [y - 0.5, x - 0.5], order=1, mode="nearest")
    np.testing.assert_allclose(sample(plane[None], x + 1j * y), expected, atol=3e-3)


def test_overlaps_across_levels_match_painted_masks_and_decide_the_choice():
    rng = np.random.default_rng(0)
    parts = []
    for level in 0, 1, 2:
        runs = connect(row_runs(rng.random((32 >> level, 32 >> level)) < 0.35)[0])
        parts.append(Candidates(runs, {"level": np.full(len(runs), level)}))
    found = Candidates.concat(parts)
    masks = [
        np.kron(
            paint(found.runs.part(row, row + 1), (0, 0, 32 >> level, 32 >> level)), np.ones((1 << level,) * 2)
        ).ravel()
        for row, level in enumerate(found["level"])
    ]
    shares = np.array(masks) @ np.array(masks).T / np.sum(masks, axis=1)[:, None] - np.eye(len(masks))
    pairs, table = find_overlaps(found), np.zeros_like(shares)
    table[pairs.one, pairs.other] = pairs.of_one
    np.testing.assert_allclose(table, shares, atol=1e-6)
    ranks = rng.random(len(found))
    taken, clash = (
        suppress_overlaps(ranks, pairs, np.ones(len(found), bool)),
        np.maximum(shares, shares.T) > 0.3 + 1e-6,
    )
    assert not clash[np.ix_(taken, taken)].any()
    assert all((clash[row] & taken & (ranks > ranks[row])).any() for row in np.flatnonzero(~taken))


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (150, 4), (90, 130)])
def test_distances_match_scipy(shape):
    inside = np.pad(np.random.default_rng(0).random(shape) > 0.002, 1)
    np.testing.assert_allclose(_distances(inside), ndimage.distance_transform_edt(inside), rtol=1e-6)
