import numpy as np
import pytest
from odd_parts import disc

from shapesight.core.errors import InputError
from shapesight.core.shape import Shape
from shapesight.odd.attention import WEIGHTS, ChoiceRule
from shapesight.pipelines.choices import choose_odd, fit_choices, read_picks


def rivals(corners):
    """Regular polygons: the second is odd for its size, and the third for its corners."""
    figures = (10, corners), (30, corners), (10, corners + 3), (10, corners)
    return [Shape.from_outline(disc(radius, corners=count).exterior.coords) for radius, count in figures]


def test_weights_fitted_to_picks_carry_over_to_a_new_set():
    assert choose_odd(rivals(6)).first == 2
    rule = fit_choices([rivals(corners) for corners in (3, 4, 5)], [1, 1, [1]])
    assert max(rule.weights, key=rule.weights.get) == "area"
    assert choose_odd(rivals(6), rule).first == 1


def test_the_second_choice_and_the_attention_are_given():
    choice = choose_odd(rivals(4), ChoiceRule(WEIGHTS[1]))
    assert (choice.first, choice.second) == (2, 1)
    assert choice.attention["vertex"] == 1
    assert choice.attention["convex"] == 0


@pytest.mark.parametrize(
    ("picks", "words"), [([4], "from 0 to 3"), ([[]], "needs a pick"), ([0, 1], "1 sets")]
)
def test_wrong_picks_are_refused(picks, words):
    with pytest.raises(InputError, match=words):
        fit_choices([rivals(4)], picks)


def test_a_choice_needs_three_shapes():
    with pytest.raises(InputError, match="at least 3"):
        choose_odd(rivals(4)[:2])


@pytest.fixture
def picks(tmp_path):
    for at, shape in enumerate(rivals(4)):
        np.savetxt(tmp_path / f"{at}.csv", shape.rings[0], delimiter=",", header="x,y", comments="")
    return tmp_path / "picks.csv"


def test_picks_are_read_as_a_spreadsheet_saves_them(picks):
    picks.write_text("Set;Image;Picked\na;0.csv;\n\na;1.csv;X\nA;2.csv;0.0\na;3.csv;TRUE\n")
    sets, picked = read_picks(picks)
    assert [len(shapes) for shapes in sets] == [4]
    assert picked == [[1, 3]]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("a,0.csv,maybe", "maybe"),
        (",0.csv,1", "both a set"),
        ("", "no picks"),
        ("a,9.csv,1", r"picks\.csv.*9\.csv"),
        ("a,0.csv,\na,1.csv,\na,2.csv,", "set 'a'"),
    ],
)
def test_a_mistake_in_the_picks_is_named(picks, rows, words):
    picks.write_text(f"set,image,picked\n{rows}\n")
    with pytest.raises(InputError, match=words):
        read_picks(picks)
