import pickle

import aerial
import numpy as np
import pytest
from scanning import run, save, table

from shapesight.core.outlines import Outlines
from shapesight.core.shape import Shape
from shapesight.name.methods import METHODS

NAMES = [*aerial.AIRCRAFT, "ship", "tank"]


def drawn(labels, seed):
    rng = np.random.default_rng(seed)
    return Outlines.from_rings([Shape.from_mask(aerial.silhouette(NAMES[at], rng)).rings for at in labels])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_one_example_a_name_is_enough_for_turned_and_noisy_shapes(method):
    labels = np.arange(60) % len(NAMES)
    costs = METHODS[method](drawn(labels[:6], 0), labels[:6], False)
    assert (costs(drawn(labels, 1)).argmin(axis=1) == labels).mean() >= 0.9


@pytest.mark.parametrize("method", METHODS)
def test_upright_tells_a_shape_from_its_mirror_image(method):
    hook = np.zeros((40, 30), bool)
    hook[:, :6] = hook[-6:] = True
    shapes = Outlines.from_rings([Shape.from_mask(mask).rings for mask in (hook, hook[:, ::-1], hook[::-1])])
    assert METHODS[method](shapes, np.arange(3), True)(shapes).argmin(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("method", METHODS)
def test_a_fitted_method_travels_to_workers_and_takes_one_name_specks_and_no_shapes(method):
    costs = METHODS[method](drawn([0], 0), np.array([0]), False)
    specks = Outlines.from_rings([Shape.from_mask(np.ones(size)).rings for size in [(1, 1), (1, 300)]])
    assert np.isfinite(costs(specks)).all()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(costs))(specks), costs(specks))
    assert costs(Outlines.from_rings([])).shape == (0, 1)


@pytest.mark.parametrize("method", METHODS)
def test_the_command_names_by_the_chosen_method(method, tmp_path):
    rng = np.random.default_rng(2)
    for name in "delta", "ship", "tank":
        for path in f"examples/{name}/1.png", f"shapes/{name}.png":
            save(tmp_path / path, aerial.silhouette(name, rng))
    options = "--examples", tmp_path / "examples", "--method", method
    run("name", tmp_path / "shapes", *options, "-o", tmp_path / "names.csv")
    assert table(tmp_path, "names.csv")["name"].tolist() == ["delta", "ship", "tank"]
