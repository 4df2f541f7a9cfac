import pickle
import re
from dataclasses import replace

import numpy as np
import pytest
from odd_parts import CHIPPED, PARTS, disc, photo, placed, silhouette, tray
from shapely import affinity, box

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.odd.description import describe, describe_shapes
from shapesight.odd.judge import judge
from shapesight.odd.normal import Normal

TABLET = disc(40)
PRINT = [(box(-25, -3, 25, 3), 110), (box(-20, 10, -12, 25), 110), (disc(5, 12, -18), 110)]
SCRATCH = (affinity.rotate(box(8, 17, 26, 18.5), 20), 130)
PLATE = box(-45, -25, 45, 25) - disc(4, -35, -15) - disc(4, 35, -15) - disc(4, -35, 15) - disc(4, 35, 15)


def against(normal, shapes):
    return judge(describe_shapes(shapes, normal), normal=normal)


@pytest.fixture(scope="module")
def tablets():
    rng = np.random.default_rng(0)
    return Normal.from_shapes([photo(TABLET, rng, PRINT) for _ in range(15)])


def test_good_ones_pass_at_any_angle_and_in_any_light(tablets):
    rng = np.random.default_rng(1)
    assert not against(tablets, [photo(TABLET, rng, PRINT) for _ in range(10)]).odd.any()


def test_a_scratch_is_flagged_at_its_place(tablets):
    shape = photo(TABLET, np.random.default_rng(1), [*PRINT, SCRATCH], turn=90)
    result = against(tablets, [shape])
    assert result.reasons[0].startswith("dark spot at the lower left")
    np.testing.assert_allclose(result.places[0], (60 - 18, 60 + 17), atol=7)


@pytest.mark.parametrize(
    ("part", "marks", "words"),
    [
        (TABLET, PRINT[:2], "light spot"),
        (TABLET, [*PRINT, (disc(9, 15, 20), 170)], "spot"),
        (TABLET - disc(5, 40), PRINT, "notch"),
        (disc(45), PRINT, "large|spot"),
    ],
)
def test_other_faults_are_flagged(tablets, part, marks, words):
    assert re.search(words, against(tablets, [photo(part, np.random.default_rng(2), marks)]).reasons[0])


def test_a_batch_in_which_all_are_bad_is_all_flagged(tablets):
    rng = np.random.default_rng(3)
    assert against(tablets, [photo(TABLET, rng, PRINT[1:]) for _ in range(5)]).odd.all()


def test_a_damaged_one_among_the_good_ones_hides_nothing():
    rng = np.random.default_rng(0)
    shapes = [photo(TABLET, rng, PRINT + [SCRATCH] * (at in (3, 12))) for at in range(13)]
    assert against(Normal.from_shapes(shapes[:12]), shapes[12:]).odd[0]


def test_a_part_that_grazes_the_border_passes_and_one_that_is_cut_does_not(tablets):
    def cropped(shape, right):
        rings = tuple(np.minimum(ring, (right, np.inf)) for ring in shape.rings)
        return replace(shape, rings=rings, picture=Picture(shape.picture.pixels[:, :right]))

    rng = np.random.default_rng(4)
    good, scratched = photo(TABLET, rng, PRINT), photo(TABLET, rng, [*PRINT, SCRATCH], turn=90)
    result = against(tablets, [cropped(good, 98), cropped(scratched, 98), cropped(good, 75)])
    assert result.odd.tolist() == [False, True, True]


def test_a_stain_shows_by_colour_alone():
    def coloured(shape, stained):
        pixels = shape.picture.pixels[..., None] * np.array([1.0, 0.8, 0.6])
        pixels[54:62, 50:58] *= [0.8, 1.25, 1] if stained else 1
        return replace(shape, picture=Picture(pixels))

    rng = np.random.default_rng(0)
    shapes = [coloured(photo(PARTS["rod"].buffer(8), rng), at == 11) for at in range(12)]
    assert against(Normal.from_shapes(shapes[:8]), shapes[8:]).odd.tolist() == [False, False, False, True]


def test_silhouettes_show_a_small_hole_out_of_place():
    rng = np.random.default_rng(0)
    normal = Normal.from_shapes([silhouette(placed(PLATE, rng)) for _ in range(8)])
    moved = (PLATE | disc(5, 35, 15)) - disc(4, 25, 8)
    result = against(normal, [silhouette(placed(part, rng)) for part in [PLATE] * 10 + [moved]])
    assert result.oddest().tolist() == [10]


def test_drawings_of_several_kinds_judge_a_calibrated_tray_at_another_scale():
    rng = np.random.default_rng(0)
    normal = Normal.from_shapes([silhouette(placed(part, rng)) for part in [*PARTS.values()] * 4])
    parts = [affinity.scale(part, 0.8, 0.8) for part in [*PARTS.values()] * 3 + [CHIPPED]]
    result = judge(describe(tray(parts), scale=0.5 * np.eye(2), unit="mm", normal=normal), normal=normal)
    assert result.oddest().tolist() == [15]
    assert result.reasons[15].startswith("notch 3")


def test_stored_and_pickled_examples_give_the_same_scores(tablets):
    rng = np.random.default_rng(5)
    shapes = [photo(TABLET, rng, marks) for marks in (PRINT, PRINT[1:])]
    for copy in Normal.from_arrays(tablets.to_arrays()), pickle.loads(pickle.dumps(tablets)):
        np.testing.assert_array_equal(against(copy, shapes).scores, against(tablets, shapes).scores)


@pytest.mark.parametrize(
    "damage",
    [
        {"rings": []},
        {"rings": [np.full((5, 2), np.nan)]},
        {"rings": [np.array([[0, 0], [1e9, 0], [0, 1e9]])]},
        {"pixels": np.zeros((3, 3))},
        {"place": [0, 0, 0]},
        {"place": [0, 0, 1e30]},
        {"place": "here"},
        {"photo": {"rgb": np.zeros((4, 4)), "place": [0, 0, 1]}},
        {"photo": {"rgb": np.zeros((4, 4, 3), np.uint8), "place": [0, 0, 0]}},
    ],
)
def test_damaged_examples_are_refused(tablets, damage):
    first, *rest = tablets.to_arrays()["examples"]
    with pytest.raises(InputError, match="damaged"):
        Normal.from_arrays({"examples": [first | damage, *rest]})


def test_too_few_or_unlike_examples_are_refused():
    rng = np.random.default_rng(0)
    shapes = [silhouette(placed(PLATE, rng)) for _ in range(2)]
    for few in [], shapes:
        with pytest.raises(InputError, match="at least 3 good examples"):
            Normal.from_shapes(few)
    with pytest.raises(InputError, match=r"mask\.png"):
        Normal.from_shapes([photo(TABLET, rng), replace(shapes[0], source="mask.png")])


def test_a_grey_photo_saved_in_colour_is_judged_as_it_is_in_grey(tablets):
    grey = photo(TABLET, np.random.default_rng(1), PRINT)
    colour = replace(grey, picture=Picture(np.dstack([grey.picture.pixels] * 3)))
    assert np.ptp(against(tablets, [grey, colour]).scores) < 0.05


def test_examples_as_format_1_stored_them_are_compared_by_their_pixels(tablets):
    examples = [
        {key: each[key] for key in ("rings", "pixels", "place")} for each in tablets.to_arrays()["examples"]
    ]
    normal, rng = Normal.from_arrays({"examples": examples}), np.random.default_rng(1)
    assert not normal.embedded
    shapes = [photo(TABLET, rng, PRINT + [SCRATCH] * (at == 3)) for at in range(4)]
    assert against(normal, shapes).odd.tolist() == [False, False, False, True]


def test_a_missing_part_and_a_mirrored_one_are_defects():
    rng, bracket = np.random.default_rng(0), box(-35, -30, 35, -12) | box(-35, -30, -17, 10)
    normal = Normal.from_shapes([photo(bracket, rng) for _ in range(6)])
    shapes = [photo(bracket, rng), photo(affinity.scale(bracket, -1, 1, origin=(0, 0)), rng)]
    empty = Picture(rng.normal(35, 2, (120, 120)).astype(np.uint8))
    reasons = against(normal, [*shapes, replace(shapes[0], picture=empty)]).reasons
    assert reasons.tolist() == ["", "wrong-handed: the mirror image of the good ones", "a part is missing"]


def test_one_good_photo_ranks_the_rest():
    rng = np.random.default_rng(0)
    normal = Normal.from_shapes([photo(TABLET, rng, PRINT)])
    shapes = [photo(TABLET, rng, PRINT + [SCRATCH] * (at == 2)) for at in range(5)]
    assert against(normal, shapes).scores.argmax() == 2
    assert "order of oddness" in normal.notes[0]
