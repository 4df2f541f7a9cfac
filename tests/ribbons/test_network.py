import numpy as np
import pytest
import shapely
from drawn_ribbons import SHAPE, cover, noise, segment
from scipy import ndimage

from shapesight.core.picture import Picture
from shapesight.ribbons.network import COLUMNS, trace_network
from shapesight.ribbons.skeleton import skeleton_chains


def trace(lines, width):
    mask = cover(lines, width) > 0.4
    return trace_network(mask, Picture(mask), "road")


@pytest.mark.parametrize("grain", [0.7, 1.5, 4])
def test_chains_are_unbroken_and_keep_every_hole(grain):
    mask = noise(3, (90, 110), grain) > 0
    skeleton = np.zeros_like(mask)
    chains = skeleton_chains(mask)
    skeleton[chains.values[:, 1], chains.values[:, 0]] = True
    assert mask[skeleton].all()
    assert all(np.abs(np.diff(chains[row], axis=0)).max() == 1 for row in range(len(chains)))
    assert holes(skeleton) == holes(mask)


def holes(mask):
    return ndimage.label(~np.pad(mask, 1))[1]


@pytest.mark.parametrize("angle", [0, 10, 30, 45, 90, 135])
@pytest.mark.parametrize("width", [2, 6, 16])
def test_a_bar_has_its_length_and_width(angle, width):
    ribbons = trace([segment(angle)], width)
    assert tuple(ribbons.columns) == COLUMNS
    assert ribbons["length"] == pytest.approx([180], abs=2)
    assert ribbons["width"] == pytest.approx([ribbons.mask.sum() / 180], abs=0.35)


@pytest.mark.parametrize("width", [3, 12])
def test_a_crossing_is_one_junction_of_four_branches(width):
    ribbons = trace([segment(20), segment(95)], width)
    assert ribbons.junctions["branches"].tolist() == [4]
    assert (ribbons.junctions["x"][0], ribbons.junctions["y"][0]) == pytest.approx((160, 120), abs=1.5)
    assert ribbons["length"] == pytest.approx([90] * 4, abs=2.5)
    assert (ribbons["start_junction"] + ribbons["end_junction"] == 1).all()


def test_a_ring_has_no_end_and_no_direction():
    ribbons = trace([shapely.Point(160, 120).buffer(80, 64).exterior], 5)
    assert ribbons["length"] == pytest.approx([2 * np.pi * 80], rel=0.005)
    assert ribbons["junctions"] == 0 and np.isnan(ribbons["angle"])


def test_a_gap_is_bridged_only_along_the_ribbons():
    first = [(20, 100), (140, 100)]
    assert trace([first, [(165, 102), (300, 108)]], 4)["length"] == pytest.approx([280], abs=2)
    assert len(trace([first, [(145, 120), (300, 120)]], 4)) == 2
    assert len(trace([first, [(220, 100), (300, 100)]], 4)) == 2


def test_an_end_just_short_of_a_ribbon_joins_it():
    ribbons = trace([[(20, 100), (300, 100)], [(150, 109), (150, 220)]], 4)
    assert ribbons.junctions["branches"].tolist() == [3] and set(ribbons["piece"]) == {1}


def test_bumps_pinholes_and_blobs_add_nothing():
    mask = cover([segment(0, 280)], 14) > 0.5
    mask[110:113, 100:104] = mask[30:50, 30:52] = True
    mask[119:122, 200:203] = False
    ribbons = trace_network(mask, Picture(mask), "road")
    assert len(ribbons) == 1 and not ribbons.mask[:100].any()


def test_oblong_pixels_scale_lengths_and_widths_by_direction():
    ribbons = trace([[(20, 40), (220, 40)], [(280, 60), (280, 200)]], 6).scaled(
        lambda _: np.diag([2, 1]), "mm"
    )
    assert ribbons["length"] == pytest.approx([400, 140], abs=1)
    assert ribbons["width"] == pytest.approx([6, 12], abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_any_mask_gives_a_consistent_network(seed):
    mask = noise(seed, SHAPE, 0.6 + seed) > 0.2 * seed
    ribbons = trace_network(mask, Picture(mask), "road")
    assert np.isfinite(ribbons["width"]).all() and (ribbons["length"] > 0).all()
    assert (ribbons.junctions["branches"] >= 3).all()
    assert set(ribbons["piece"]) == set(range(1, len(ribbons.pieces) + 1))
