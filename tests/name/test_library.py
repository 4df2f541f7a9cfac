import pickle
from dataclasses import replace

import numpy as np
import pytest
from figures import PARTS, blob, digitised, exact, mask, regular, wobbled
from shapely import affinity, box

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.pool import workers
from shapesight.core.shape import Shape
from shapesight.match.distance import distances, outlines_of
from shapesight.name.library import Library

CHIP = affinity.translate(regular(8), 30)


def library_of(figures, **options):
    return Library.from_shapes([digitised(figure) for figure in figures.values()], list(figures), **options)


@pytest.fixture(scope="module")
def parts():
    return library_of(PARTS)


def photo(figure, colour, angle=0, scale=1):
    pixels = mask(figure, angle, scale)
    return replace(Shape.from_mask(pixels), picture=Picture(pixels[..., None] * np.array(colour, np.uint8)))


def families(rng, kinds, count):
    shapes = [Shape.from_outline(wobbled(kind, rng, 4)) for kind in kinds for _ in range(count)]
    return shapes, np.repeat([f"kind {number}" for number in range(len(kinds))], count)


@pytest.mark.parametrize(("angle", "scale"), [(31, 1), (140, 0.5), (257, 3)])
def test_parts_are_named_and_known_at_any_turn_and_size(parts, angle, scale):
    shapes = [digitised(figure, angle, scale) for figure in PARTS.values()]
    columns = parts.name(shapes)
    assert columns["name"].tolist() == list(PARTS)
    assert columns["known"].all()
    assert not columns["mirrored"].any()
    assert (columns["runner_up"] != columns["name"]).all()
    np.testing.assert_allclose(
        columns["distance"], distances(shapes, parts.examples.outlines).diagonal(), atol=1e-6
    )


def test_a_chipped_washer_is_still_a_washer(parts):
    columns = parts.name([digitised(PARTS["washer"] - CHIP, angle) for angle in range(0, 360, 50)])
    assert set(columns["name"]) == {"washer"}
    assert columns["known"].all()


def test_a_wrong_handed_part_is_marked(parts):
    columns = parts.name([digitised(affinity.scale(PARTS["bracket"], -1, 1), 40)])
    assert (columns["name"][0], columns["known"][0], columns["mirrored"][0]) == ("bracket", True, True)


@pytest.mark.parametrize("example", ["disc", "ring", "hexagon"])
def test_a_disc_a_ring_and_a_hexagon_are_strangers_to_each_other(example):
    figures = {"disc": regular(30), "ring": regular(30) - regular(14), "hexagon": regular(30, 6)}
    columns = library_of({example: figures[example]}).name([digitised(x, 20) for x in figures.values()])
    assert columns["known"].tolist() == [name == example for name in figures]
    assert set(columns["name"]) == {example}
    assert set(columns["runner_up"]) == {""}


def test_the_unit_of_an_outline_does_not_loosen_the_fit():
    library = Library.from_shapes([exact(regular(1, 6))], ["hexagon"])
    assert library.name([exact(regular(1)), exact(regular(0.01, 6))])["known"].tolist() == [False, True]


def test_the_misfit_tells_whole_parts_from_joined_and_halved_ones(parts):
    whole = PARTS["washer"] - box(28, -30, 40, 30), PARTS["bolt"] | affinity.translate(regular(4), 0, 8)
    wrong = (
        PARTS["washer"] | affinity.translate(PARTS["disc"], 55),
        PARTS["rod"] | affinity.translate(PARTS["rod"], 10, 15),
        PARTS["washer"] & box(0, -50, 50, 50),
        PARTS["rod"] & box(0, -50, 50, 50),
    )
    misfits = parts.misfit(outlines_of([digitised(figure, 25) for figure in (*whole, *wrong)]))
    assert misfits[:2].max() < 0.7
    assert misfits[2:].min() > 1.5


def test_size_tells_apart_names_of_one_shape_and_harms_no_other():
    m4, m6 = regular(22.5) - regular(10.75), regular(30) - regular(16)
    library = library_of({"M4": m4, "M6": m6, "nut": PARTS["nut"], "disc": regular(20)})
    shapes = [digitised(x, angle) for x in (m4, m6, m6 - CHIP) for angle in (10, 50)]
    assert library.name(shapes)["name"].tolist() == ["M4"] * 2 + ["M6"] * 4
    columns = library.name([digitised(PARTS["nut"], 9, 0.75), digitised(regular(30))])
    assert columns["name"].tolist() == ["nut", "disc"]


def test_size_tells_apart_kinds_that_vary_but_do_not_overlap():
    rng = np.random.default_rng(0)
    seed, names = blob(rng), ["small", "large"] * 10
    sizes = np.tile([1, 1.7], 10) * rng.uniform(0.93, 1.07, 20)
    shapes = [Shape.from_outline(size * wobbled(seed, rng)) for size in sizes]
    assert Library.from_shapes(shapes[:8], names[:8]).name(shapes[8:])["name"].tolist() == names[8:]


def test_colour_tells_apart_names_of_one_shape_and_another_light_does_no_harm():
    copper, steel = (200, 110, 60), (150, 150, 160)
    examples = photo(PARTS["disc"], copper), photo(PARTS["disc"], steel), photo(regular(26, 6), (90, 90, 20))
    library = Library.from_shapes(examples, ["copper", "steel", "hexagon"])
    shapes = photo(PARTS["disc"], (120, 120, 125), 30), photo(PARTS["disc"], (170, 90, 50), 70)
    shapes += photo(regular(26, 6), copper, 10), digitised(regular(50, 6))
    assert library.name(shapes)["name"].tolist() == ["steel", "copper", "hexagon", "hexagon"]


def test_several_examples_teach_how_far_a_name_reaches():
    rng = np.random.default_rng(0)
    kinds = [blob(rng) for _ in range(16)]
    library = Library.from_shapes(*families(rng, kinds[:8], 5))
    shapes, names = families(rng, kinds, 10)
    columns = library.name(shapes)
    assert (columns["name"] == names)[:80].mean() > 0.97
    assert columns["known"][:80].mean() > 0.9
    assert columns["known"][80:].mean() < 0.25


def test_the_shortlist_agrees_with_matching_every_example_whatever_the_threads():
    rng = np.random.default_rng(1)
    kinds = [blob(rng) for _ in range(60)]
    library, (shapes, _) = Library.from_shapes(*families(rng, kinds, 3)), families(rng, kinds, 2)
    columns = library.name(shapes)
    assert (columns["name"] == Library(library.examples, shortlist=180).name(shapes)["name"]).mean() > 0.99
    with workers(1):
        np.testing.assert_equal(
            library.name(shapes[70:]), {key: cells[70:] for key, cells in columns.items()}
        )


def test_there_is_a_runner_up_when_one_name_fills_the_shortlist():
    rng = np.random.default_rng(2)
    shapes, names = families(rng, [blob(rng)], 60)
    library = Library.from_shapes([*shapes[1:], exact(PARTS["rod"])], [*names[1:], "rod"])
    assert library.name(shapes[:1])["runner_up"].tolist() == ["rod"]


def test_correlation_is_a_selectable_method():
    figures = {name: PARTS[name] for name in ("disc", "bolt", "bracket", "rod")}
    columns = library_of(figures, method="correlation").name([digitised(x, 70) for x in figures.values()])
    assert columns["name"].tolist() == list(figures)
    with pytest.raises(UsageError, match="there are: elastic, outline, correlation"):
        library_of(figures, method="magic")


def test_no_shapes_give_no_rows(parts):
    assert {key: len(cells) for key, cells in parts.name([]).items()} == dict.fromkeys(
        parts.name([exact(CHIP)]), 0
    )


def test_a_stored_or_pickled_library_names_alike(parts):
    shapes = [digitised(figure, 77) for figure in PARTS.values()]
    for copy in Library.from_arrays(parts.to_arrays()), pickle.loads(pickle.dumps(parts)):
        np.testing.assert_equal(copy.name(shapes), parts.name(shapes))


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("points", lambda x: x[:-1]),
        ("points", lambda x: x * np.nan),
        ("points", lambda x: x * 0),
        ("ring_offsets", lambda x: x[::-1]),
        ("ring_offsets", lambda x: x.astype(float)),
        ("offsets", lambda x: x + 1),
        ("names", lambda x: x[1:]),
        ("names", lambda x: np.arange(len(x))),
        ("looks", lambda x: None),
        ("upright", lambda x: "no"),
    ],
)
def test_a_damaged_library_is_refused(parts, key, damage):
    stored = parts.to_arrays()
    with pytest.raises(InputError):
        Library.from_arrays({**stored, key: damage(stored[key])})


def test_a_library_needs_examples_and_a_name_for_each():
    with pytest.raises(InputError, match="from 1 to"):
        Library.from_shapes([], [])
    with pytest.raises(InputError, match="2 examples need 2 names"):
        Library.from_shapes([exact(CHIP)] * 2, ["chip"])
