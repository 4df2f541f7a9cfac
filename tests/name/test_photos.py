import pickle
from dataclasses import replace

import numpy as np
import pytest
from figures import PARTS, digitised, regular
from photos import SURFACES, photo

from shapesight.core.errors import InputError
from shapesight.core.metadata import PixelSize
from shapesight.core.picture import Picture
from shapesight.name.crops import SIDE, posed_crop
from shapesight.name.features import embeddings
from shapesight.name.library import Library

DISC, COPPER, GOLD = regular(30), (150, 80, 50), (160, 140, 50)


@pytest.fixture(scope="module")
def surfaces():
    shapes = [photo(DISC, name, angle=40 * seed, seed=seed) for name in SURFACES for seed in (1, 2)]
    return Library.from_shapes(shapes, np.repeat(list(SURFACES), 2))


@pytest.fixture(scope="module")
def others():
    return [photo(DISC, name, angle=115, scale=1.5, light=(0.8, 0.7, 0.6), seed=9) for name in SURFACES]


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESIGHT_WEIGHTS", str(tmp_path))


def coins(radii, count=1, **options):
    shapes = [
        photo(regular(radius), seed=seed, **options) for radius in radii.values() for seed in range(count)
    ]
    return Library.from_shapes(shapes, np.repeat(list(radii), count))


@pytest.mark.parametrize("scale", [1, 6])
def test_a_crop_is_the_same_at_any_rotation_and_its_mask_lies_on_the_object(scale):
    shapes = [photo(PARTS["bolt"], angle=angle, scale=scale) for angle in (20, 235)]
    first, second = (posed_crop(shape.outlines, shape.picture, upright=False) for shape in shapes)
    assert first.shape == (SIDE, SIDE, 4)
    assert abs(first.astype(int) - second)[..., :3].mean() < 4
    assert ((first[..., 2] < 132) == first[..., 3]).mean() > 0.99


def test_one_outline_is_named_by_its_surface_at_another_turn_size_and_light(surfaces, others):
    columns = surfaces.name(others)
    assert columns["name"].tolist() == list(SURFACES)
    assert columns["known"].all()
    assert surfaces.weights["look"] > 0
    assert not surfaces.notes


def test_another_shape_or_colour_is_unknown(surfaces):
    strangers = (
        photo(regular(32, 6)),
        photo(PARTS["washer"], "striped"),
        photo(DISC, "spotted", (40, 90, 170)),
    )
    assert not surfaces.name(strangers)["known"].any()


def test_a_silhouette_is_named_by_its_outline_among_photos():
    library = Library.from_shapes([photo(DISC), photo(PARTS["bolt"])], ["disc", "bolt"])
    columns = library.name([digitised(PARTS["bolt"], 30), photo(DISC, seed=1), digitised(DISC)])
    assert columns["name"].tolist() == ["bolt", "disc", "disc"]
    assert columns["known"].all()


def test_silhouettes_need_no_weights(monkeypatch):
    monkeypatch.setattr("shapesight.pretrained.weights.locate", lambda _: pytest.fail("weights were sought"))
    assert Library.from_shapes([digitised(DISC)], ["disc"]).name([photo(DISC)])["known"].all()
    assert not Library.from_shapes([photo(DISC)], ["disc"], method="outline").extractor.photos


def test_without_weights_photos_are_named_by_colour_and_the_library_says_so(offline):
    library = Library.from_shapes(
        [photo(DISC, "smooth", each) for each in (COPPER, GOLD)], ["copper", "gold"]
    )
    shapes = [photo(DISC, "smooth", each, light=(0.6, 0.7, 0.8), seed=1) for each in (COPPER, GOLD)]
    assert library.name(shapes)["name"].tolist() == ["copper", "gold"]
    assert "weights are missing" in library.notes[0]


@pytest.mark.parametrize("method", ["planes", "bubbles", "perceptron"])
def test_the_classifiers_take_the_embeddings(surfaces, others, method):
    assert Library(surfaces.examples, method=method).name(others)["name"].tolist() == list(SURFACES)


def test_embeddings_are_unit_vectors_that_a_mirror_does_not_change():
    shape = photo(PARTS["bracket"], "striped")
    rings = tuple(ring[::-1] * (-1, 1) + (shape.picture.width, 0) for ring in shape.rings)
    mirror = replace(shape, rings=rings, picture=Picture(shape.picture.pixels[:, ::-1]))
    same, mirrored, none = embeddings([shape, mirror, digitised(DISC)])
    assert same @ mirrored == pytest.approx(1, abs=0.005)
    assert np.isnan(none).all()


def test_with_two_scales_size_counts_in_real_units(offline):
    library = coins({"small": 24, "large": 30}, 3, pixel_size=PixelSize(0.5, 0.5, "mm", "test"))
    closer = [
        photo(regular(radius), pixel_size=PixelSize(400, 400, "um", "test")) for radius in (30, 37.5, 22)
    ]
    columns = library.name(closer)
    assert columns["name"][:2].tolist() == ["small", "large"]
    assert columns["known"].tolist() == [True, True, False]


@pytest.mark.parametrize("make", [photo, digitised])
@pytest.mark.parametrize("zoom", [0.8, 1, 1.25, 2])
def test_the_reference_and_the_names_are_solved_together(offline, make, zoom):
    radii = {"1c": 24, "5c": 31, "2e": 38}
    library = Library.from_shapes([make(regular(radius)) for radius in radii.values()], list(radii))
    names = ["1c", "1c", "2e", "5c", "1c"]
    columns, solved = library.name_together([make(regular(zoom * radii[name])) for name in names], "2e")
    assert columns["name"].tolist() == names
    assert solved == pytest.approx(zoom, rel=0.02)


def test_a_twin_does_not_pass_for_a_missing_reference(offline):
    columns, _ = coins({"5c": 31, "2e": 38}).name_together([photo(regular(31), seed=5)] * 2, "2e")
    assert columns["name"].tolist() == ["5c", "5c"]


def test_a_stored_library_names_alike_and_other_weights_embed_its_crops_again(surfaces, others):
    stored, expected = surfaces.to_arrays(), surfaces.name(others)
    stale = {**stored, "weights": "other", "embeddings": stored["embeddings"][::-1]}
    for copy in Library.from_arrays(stored), Library.from_arrays(stale), pickle.loads(pickle.dumps(surfaces)):
        np.testing.assert_array_equal(copy.examples.features.embeddings, stored["embeddings"])
    np.testing.assert_equal(copy.name(others), expected)


def test_a_stored_library_opens_without_the_weights(surfaces, others, offline):
    library = Library.from_arrays(surfaces.to_arrays())
    assert library.notes
    assert library.name(others[:1])["name"].tolist() == ["smooth"]


def test_examples_of_format_1_are_named_by_outline_and_tone(surfaces):
    keys = "points", "ring_offsets", "offsets", "names", "looks", "upright", "method"
    library = Library.from_arrays({key: surfaces.to_arrays()[key] for key in keys})
    assert library.weights["tone"] > 0
    assert not library.notes


@pytest.mark.parametrize("key", ["traits", "embeddings", "crops", "pixel_sizes"])
def test_damaged_photos_are_refused(surfaces, key):
    stored = surfaces.to_arrays()
    with pytest.raises(InputError, match=key):
        Library.from_arrays({**stored, key: stored[key][1:]})
