import pickle
import re

import numpy as np
import pytest
import shapely
from odd_parts import CHIPPED, PARTS, disc, objects_of, placed, silhouette, tray
from shapely import affinity, box

from shapesight.core.errors import UsageError
from shapesight.core.pool import workers
from shapesight.core.shape import Shape
from shapesight.odd.description import Description, describe, describe_shapes
from shapesight.odd.judge import judge

WASHER, NUT, ROD = PARTS["washer"], PARTS["nut"], PARTS["rod"]
BENT = shapely.transform(ROD.segmentize(2), lambda xy: xy + np.outer(xy[:, 0] ** 2, [0, 0.003]))


def judged(parts, names=None, **options):
    return judge(describe(tray(parts), **options), names)


def number_in(reason):
    return float(re.search(r"\d[\d,.]*", reason)[0].replace(",", ""))


def test_a_chip_is_flagged_with_its_depth_and_place():
    others = [affinity.translate(WASHER, 100 * at + 0.2 * at, 50) for at in range(2, 7)]
    result = judge(
        describe(objects_of([affinity.translate(affinity.rotate(CHIPPED, 225, (0, 0)), 50, 50), *others]))
    )
    assert result.odd.tolist() == [True] + [False] * 5
    assert re.fullmatch(
        r"notch \S+ px deep at the upper left; the others are within 0\.\d+ px", result.reasons[0]
    )
    assert number_in(result.reasons[0]) == pytest.approx(8, abs=0.6)
    np.testing.assert_allclose(result.places[0], 50 - 22 / np.sqrt(2), atol=2)
    assert (result.reasons[1:] == "").all()
    assert np.isnan(result.places[1:]).all()


@pytest.mark.parametrize(
    ("usual", "odd", "words"),
    [
        (WASHER, WASHER | disc(5, 30), "bump"),
        (WASHER, WASHER - disc(5, 14), "notch .* of the hole"),
        (WASHER, disc(30), "too few holes"),
        (WASHER, WASHER - disc(4, 22), "too many holes"),
        (WASHER, disc(30) - disc(18), "wide hole"),
        (WASHER, disc(30) - disc(14, 5), "hole off centre"),
        (WASHER, affinity.scale(WASHER, 1.2, 1.2), "large: area 3,1"),
        (WASHER, affinity.scale(WASHER, 1.15, 1), "long: Feret diameter 69"),
        (WASHER, NUT, "outline .* the usual|small"),
        (ROD, affinity.scale(ROD, 1, 0.75), "slender"),
        (ROD, BENT, "bent: bow over length [67]"),
        (ROD, ROD - box(10, -9, 13, 9), "too many pieces"),
    ],
)
def test_each_fault_is_told_in_its_own_words(usual, odd, words):
    result = judged([usual] * 7 + [odd])
    assert result.oddest().tolist() == [7]
    assert re.match(words, result.reasons[7]), result.reasons[7]


def test_the_usual_shape_is_drawn_at_its_own_size_under_one_that_is_too_large():
    evidence = judged([NUT] * 5 + [affinity.scale(NUT, 1.3, 1.3)]).evidence(5)
    assert shapely.Polygon(evidence.usual[0], evidence.usual[1:]).area == pytest.approx(NUT.area, rel=0.03)


def test_several_odd_ones_are_found_among_mixed_kinds_without_names():
    result = judged([*PARTS.values()] * 14 + [CHIPPED] * 3 + [BENT, NUT - disc(6, 30)])
    assert sorted(result.oddest()) == [70, 71, 72, 73, 74]


@pytest.mark.parametrize("fault", [CHIPPED, disc(30), affinity.scale(WASHER, 1.1, 1.1)])
def test_a_fifth_of_a_name_may_have_one_fault(fault):
    assert sorted(judged([WASHER] * 32 + [fault] * 8, ["washer"] * 40).oddest()) == list(range(32, 40))


def test_sizes_of_one_shape_are_kinds_of_their_own():
    assert not judged([disc(20)] * 12 + [disc(30)] * 5).odd.any()


@pytest.mark.parametrize("count", [3, 5, 30, 1500])
def test_a_sound_batch_of_any_size_has_no_flags(count):
    sizes = np.random.default_rng(count).normal(1, 0.01, (count, 2))
    assert judged([affinity.scale(PARTS["bolt"], *each) for each in sizes]).scores.max() < 1


def test_a_natural_population_is_not_flooded():
    rng, turns = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 60, endpoint=False)
    waves = rng.normal(0, 1, (600, 4, 1)) * np.cos(
        np.outer(range(2, 6), turns) + rng.uniform(0, 7, (600, 4, 1))
    )
    radii = rng.lognormal(3, 0.2, (600, 1)) * np.exp([0.12, 0.04, 0.02, 0.01] @ waves)
    result = judged([shapely.Polygon(np.c_[r * np.cos(turns), r * np.sin(turns)]) for r in radii])
    assert result.odd.mean() < 0.01


def test_identical_shapes_have_no_odd_one_however_they_are_placed():
    rng, corners = np.random.default_rng(0), np.array(PARTS["bracket"].exterior.coords)[:-1] @ [1, 1j]
    copies = [np.roll(corners, at) * rng.uniform(0.8, 1.2) * np.exp(1j * at) for at in range(8)]
    shapes = [Shape.from_outline(np.c_[z.real, z.imag * (-1) ** at]) for at, z in enumerate(copies)]
    assert judge(describe_shapes(shapes)).scores.max() < 0.3
    assert judge(describe_shapes([shapes[0]] * 4)).scores.max() < 0.01


def test_a_moved_corner_is_found_among_jittered_ones():
    rng, right = np.random.default_rng(0), 0
    for _ in range(60):
        corners = np.array([0, 1.5, 1.1 + 1.3j, 0.3 + 1.3j]) + rng.normal(0, 0.05, (6, 4, 2)) @ [1, 1j]
        corners[2, 1] += 0.45 * np.exp(2j * np.pi * rng.random())
        corners *= np.exp(rng.normal(0, 0.1, (6, 1)) + 2j * np.pi * rng.random((6, 1)))
        shapes = [Shape.from_outline(np.c_[z.real, z.imag]) for z in corners]
        right += judge(describe_shapes(shapes)).scores.argmax() == 2
    assert right >= 53


def test_a_name_with_fewer_than_three_members_has_no_oddness():
    result = judged([WASHER] * 3 + [ROD, BENT], ["washer"] * 3 + ["rod"] * 2)
    assert np.isnan(result.scores).tolist() == [False] * 3 + [True] * 2
    assert not result.odd.any()
    with pytest.raises(UsageError, match="no oddness"):
        result.evidence(4)


def test_an_unknown_part_is_judged_with_those_it_resembles_and_an_unknown_kind_by_itself():
    parts = [WASHER] * 5 + [ROD] * 5 + [PARTS["bracket"]] * 4 + [CHIPPED]
    result = judged(parts, ["washer"] * 5 + ["rod"] * 5 + ["unknown"] * 5)
    assert np.isfinite(result.scores).all()
    assert result.oddest().tolist() == [14]
    assert result.reasons[14].startswith("notch")


def test_an_object_cut_by_the_border_is_not_odd_for_that():
    objects = tray([WASHER] * 5 + [WASHER - box(10, -40, 40, 40)])
    assert judge(describe(objects)).odd[5]
    result = judge(describe(objects.with_flag("border", np.arange(6) == 5)))
    assert np.isnan(result.scores[5])
    assert not result.odd.any()


def test_where_a_split_object_touched_its_neighbour_is_no_defect_but_the_rest_counts():
    left, right = disc(30, 50, 50) - box(76, 0, 99, 99), disc(30, 102, 50) - box(0, 0, 76, 99)
    objects = objects_of([left, right - disc(8, 132, 50), *(disc(30, 100.3 * at, 50) for at in range(2, 8))])
    assert judge(describe(objects)).odd[0]
    result = judge(describe(objects.with_flag("split", np.arange(8) < 2)))
    assert result.oddest().tolist() == [1]
    assert "at the right" in result.reasons[1]


def test_reasons_are_in_the_users_unit_and_places_stay_in_pixels():
    parts = [WASHER] * 5 + [CHIPPED]
    plain, scaled = judged(parts), judged(parts, scale=np.diag([0.25, -0.25]), unit="mm")
    assert re.match(r"notch (1\.9|2) mm deep", scaled.reasons[5])
    np.testing.assert_allclose(scaled.places[5], plain.places[5], atol=0.1)
    np.testing.assert_allclose(scaled.scores[5], plain.scores[5], rtol=0.02)


def test_oblong_pixels_do_not_make_turned_parts_odd():
    rng = np.random.default_rng(0)
    squeezed = [affinity.scale(placed(part, rng), 0.5, 1, origin=(0, 0)) for part in [ROD] * 9 + [BENT]]
    assert judge(describe(objects_of(squeezed), scale=np.diag([2.0, 1]), unit="mm")).oddest().tolist() == [9]


def test_an_object_without_a_scale_is_left_out():
    scales = np.tile(np.eye(2), (5, 1, 1))
    scales[0] = np.nan
    assert np.isnan(judged([NUT] * 5, scale=scales).scores).tolist() == [True] + [False] * 4


def test_blocks_threads_and_storage_change_no_score():
    objects = tray([*PARTS.values()] * 120 + [CHIPPED])
    with workers(1):
        whole = judge(describe(objects))
    blocks = [pickle.loads(pickle.dumps(describe(objects[part]))) for part in np.s_[:0, :77, 77:]]
    joined = Description.concat(blocks)
    with workers(3):
        np.testing.assert_array_equal(judge(joined).scores, whole.scores)
    assert joined.rows.nbytes + joined.holes.values.nbytes < 700 * len(objects)


def test_nothing_and_specks_are_judged_without_a_warning(recwarn):
    assert len(judge(describe(tray([])))) == 0
    specks = objects_of([box(0, 0, 1, 1), box(3, 0, 5, 2), box(7, 0, 27, 1), box(30, 0, 31, 1)])
    result = judge(describe(specks))
    assert np.isfinite(result.scores).all()
    assert all(result.evidence(row).reason for row in range(4))
    assert not recwarn


def test_evidence_lays_the_usual_shape_over_the_odd_one():
    rng = np.random.default_rng(0)
    sound = [placed(PARTS["bracket"], rng) for _ in range(6)]
    chipped = placed(PARTS["bracket"] - disc(7, 0, -30), np.random.default_rng(0))
    evidence = judge(describe_shapes([silhouette(each) for each in [chipped, *sound[1:]]])).evidence(0)
    assert shapely.distance(shapely.points(evidence.usual[0]), sound[0].exterior).max() < 1.5
    assert shapely.distance(shapely.points(evidence.outline[0]), chipped.exterior).max() < 1.5
    spread = evidence.spreads[0]
    assert len(spread.others) == 5
    assert spread.value > 5 * spread.others.max()
