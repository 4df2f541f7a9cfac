import numpy as np
import pytest

from shapesight.report.charts import Axis, histogram, scatter
from shapesight.report.drawing import Tag


@pytest.mark.parametrize(
    ("low", "high", "texts"),
    [
        (0.08, 0.33, "0.1 0.15 0.2 0.25 0.3"),
        (-5, 4100, "0 1,000 2,000 3,000 4,000"),
        (-1.1, 1.1, "-1 -0.5 0 0.5 1"),
    ],
)
def test_ticks_are_round_numbers(low, high, texts):
    assert [text for _, text in Axis("", low, high).ticks] == texts.split()


def test_bars_are_stacked_by_colour_and_count_only_finite_values():
    chart = histogram([5, 5, 5, 9, np.nan, np.inf], "size", colours=list("aabaaa"))
    assert chart.tallest == 3
    assert [(bottom, round(height), colour) for _, _, bottom, height, colour, _ in chart.bars] == [
        (0, 67, "a"),
        (0, 33, "a"),
        (66.67, 33, "b"),
    ]


def test_one_giant_among_many_gets_a_log_scale_and_a_visible_bar():
    chart = histogram([*np.linspace(10, 30, 5000), 1e5], "area")
    assert [text for _, text in chart.x.ticks] == ["10", "100", "1,000", "10,000", "100,000"]
    assert chart.bars[-1][3] >= 2


@pytest.mark.parametrize("values", [[], [np.nan], [0, 0], [3e-9]])
def test_values_without_a_spread_still_get_an_axis(values):
    assert histogram(values, "size").x.ticks


def test_a_point_that_is_not_finite_is_dropped_with_its_tag():
    chart = scatter([[0, 0], [np.nan, 1], [2, 2]], ("x", "y"), tags=map(Tag, "abc"))
    assert [(round(x), round(y), tag.key) for x, y, _, tag in chart.dots] == [(4, 4, "a"), (96, 96, "c")]


def test_a_few_whole_numbers_get_a_bar_and_a_tick_each():
    chart = histogram([3, 3, 4], "relations")
    assert "3.5" not in [text for _, text in chart.x.ticks]
    assert [bar[5] for bar in chart.bars] == ["2.5 to 3.5: 2", "3.5 to 4.5: 1"]
