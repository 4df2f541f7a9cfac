import re
from dataclasses import replace

import numpy as np
import pytest
from maruyama import PICKS, SETS, WORKED, table

from shapesight.core.errors import UsageError
from shapesight.odd.attention import (
    WEIGHTS,
    ChoiceRule,
    PowerAttention,
    SineAttention,
    choose,
    d_table,
    dispersion_of_others,
    fit_weights,
    range_of_others,
    runner_up_gaps,
    t_table,
)

EXAMPLE = dict(zip(WORKED["table_IX"]["features"], WORKED["table_IX"]["values"], strict=True))


def rule_of(setting):
    numbers = [float(number) for number in re.findall(r"[\d.]+", setting.attention)]
    if setting.attention.startswith("sin"):
        attention = SineAttention(*numbers)
    else:
        attention = PowerAttention(*numbers) if setting.attention != "none" else PowerAttention(0)
    spread = {"interval": "range", "dispersion": "dispersion"}[setting.oddness]
    return ChoiceRule(WEIGHTS[setting.weights], attention, spread, setting.matrix)


def hits(rule, numbers=SETS):
    return sum(choose(SETS[number], rule).first in PICKS[number] for number in numbers)


def fitted(numbers):
    return fit_weights([SETS[n] for n in numbers], [PICKS[n] for n in numbers], ChoiceRule(WEIGHTS[1]))


@pytest.mark.parametrize("name", "AB")
def test_range_and_dispersion_give_tables_two_and_three(name):
    def rows(key):
        return np.array([*WORKED[key][name].values()], float)

    np.testing.assert_allclose(range_of_others(rows("table_I_values")), rows("table_II_interval"))
    np.testing.assert_allclose(dispersion_of_others(rows("table_I_values")), rows("table_III_dispersion"))


def test_spreads_agree_with_leaving_each_one_out():
    values = np.random.default_rng(0).integers(0, 9, (20, 12)) / 3
    others = np.stack([np.delete(values, at, axis=1) for at in range(12)], axis=1)
    deviations = np.abs(others - others.mean(axis=2, keepdims=True)).sum(axis=2)
    np.testing.assert_allclose(range_of_others(values), np.ptp(others, axis=2))
    np.testing.assert_allclose(dispersion_of_others(values), deviations)


def test_the_worked_example_gives_tables_ten_and_eleven():
    d = d_table(np.array([*EXAMPLE.values()]))
    np.testing.assert_allclose(d, WORKED["table_X"]["printed"], atol=0.0051)
    np.testing.assert_allclose(runner_up_gaps(d), WORKED["table_X"]["printed_gap"], atol=0.015)
    np.testing.assert_array_equal(t_table(d), WORKED["table_XI"]["recomputed"])


@pytest.mark.parametrize(("row", "second"), [("d", 0), ("t", 0), ("d_attention", 3), ("t_attention", 0)])
def test_the_worked_example_gives_table_twelve(row, second):
    rule = ChoiceRule(dict.fromkeys(EXAMPLE, 1), PowerAttention("attention" in row), table=row[0].upper())
    choice = choose(EXAMPLE, rule)
    np.testing.assert_allclose(choice.sums, WORKED["table_XII"]["recomputed"][row], atol=1e-7)
    assert (choice.first, choice.second) == (2, second)


def test_the_weights_are_those_of_table_fourteen():
    printed = table("weights").set_index("name")
    assert {number: printed[f"w{number}"].dropna().to_dict() for number in range(1, 7)} == WEIGHTS


@pytest.mark.parametrize("setting", list(table("agreement").itertuples()), ids=lambda row: str(row.Index))
def test_every_setting_makes_the_recomputed_choices(setting):
    rows = table("recomputed_choices").set_index(["table", "weights", "attention", "matrix"]).sort_index()
    expected = rows.loc[setting.table, setting.weights, setting.attention, setting.matrix]
    rule = rule_of(setting)
    assert [choose(SETS[number], rule).first + 1 for number in expected.set] == list(expected.literal_first)
    assert hits(rule) == setting.literal_hits_of_19
    assert hits(replace(rule, power=2)) == setting.literal_eds_hits_of_19


def test_the_default_agrees_with_people_on_sixteen_sets():
    assert hits(ChoiceRule()) == 16


def test_fitted_weights_do_better_on_their_own_sets_than_on_one_left_out():
    rule = fitted(SETS)
    assert sum(rule.weights.values()) == pytest.approx(1)
    assert 16 <= hits(rule) <= 18
    left_out = sum(hits(fitted([n for n in SETS if n != number]), [number]) for number in SETS)
    assert 12 <= left_out <= 16


@pytest.mark.parametrize(
    "settings",
    [{"weights": {"colour": 1}}, {"weights": {"area": -1}}, {"weights": {}}, {"table": "X"}, {"power": 0}],
)
def test_a_wrong_rule_is_refused(settings):
    with pytest.raises(UsageError):
        ChoiceRule(**settings)
