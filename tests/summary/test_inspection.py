import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tabled import tabled

from shapesight.core.errors import UsageError
from shapesight.summary.inspection import Inspection, inspect
from shapesight.summary.limits import parse_limits
from shapesight.summary.spec import read_spec


def parts(lengths, unit="mm", **columns):
    return tabled(
        **{"length": lengths, "unit": [unit] * len(lengths), "name": ["rod"] * len(lengths), **columns}
    )


def verdict(spec, objects):
    inspection = Inspection(read_spec(spec), "mm")
    return list(inspection.add(objects)["fail_reason"]), *inspection.finish()


@pytest.mark.parametrize(
    ("value", "low", "high"),
    [
        (45, 45, 45),
        ("45 +- 0.3", 44.7, 45.3),
        ("45±0,3 MM", 44.7, 45.3),
        ("4.5cm +/- 300 µm", 44.7, 45.3),
        ("50 +- 2%", 49, 51),
        ("45 +0.2 -0.1", 44.9, 45.2),
        ("45mm +0.2/-0", 45, 45.2),
        ([44, 46.5], 44, 46.5),
        (["4.4cm", "46mm"], 44, 46),
        ([44, math.inf], 44, math.inf),
        ("44..46", 44, 46),
        ("44 to 46 mm", 44, 46),
        ("≤ 3", -math.inf, 3),
    ],
)
def test_limits_are_read_as_people_write_them(value, low, high):
    limits = parse_limits(value, 1, "length").to("mm")
    assert (limits.low, limits.high) == pytest.approx((low, high))


@pytest.mark.parametrize(
    "value",
    ["", True, [1], [46, 44], "45 - 1", "1,200", "3 mm2", "3 miles", "5%", math.nan, {}, "2px +- 1mm"],
)
def test_unclear_limits_are_refused(value):
    with pytest.raises(UsageError):
        parse_limits(value, 1, "length")


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.text("0123456789.,e+-±<>=%/ tomcpx^", max_size=14), st.integers(0, 2))
def test_any_text_gives_ordered_limits_or_a_clear_error(text, power):
    try:
        limits = parse_limits(text, power, "key")
    except UsageError:
        return
    assert limits.low <= limits.high


def test_a_limit_itself_passes_and_a_missing_value_never_does():
    reasons, passed, why = verdict(
        {"rod": {"length": "2.7cm +- 0.4mm"}}, parts([27.4, 27.61, 26.5999, np.nan])
    )
    assert reasons == [
        "",
        "length 27.6 mm, above 27.4",
        "length 26.5999 mm, below 26.6",
        "length has no value",
    ]
    assert not passed and why == "rod 2: length 27.6 mm, above 27.4; and 2 more failed"
    assert verdict({"all": {"length": "< 3"}}, parts([3.0]))[0] == ["length 3 mm, not below 3"]


def test_a_wrong_count_fails_the_picture_and_none_of_its_objects():
    objects = parts([1, 1, 9], flags=["", "", "reference"])
    assert verdict({"rod": {"count": 3, "length": 1}}, objects) == (["", "", ""], False, "rod count 2, not 3")
    assert verdict({"all": {"count": [1, 2]}}, objects)[1]


def test_what_cannot_be_measured_does_not_pass():
    spec = {"rod": {"length": [0, 99]}}
    assert verdict(spec, parts([5], flags=["border"]))[0] == ["cut by the border"]
    assert verdict(spec, parts([5], "px"))[0] == ["length is in px, and its limits in mm"]
    assert verdict(spec, parts([5], name=["nut"]))[1:] == (False, "no object to check")
    assert verdict({"rod": {"length": 5, "count": "<= 4"}}, parts([5], name=["nut"]))[1]


def test_odd_and_unknown_objects_can_be_made_to_fail():
    objects = parts(
        [1] * 3, name=["rod", "rod", "unknown"], odd=[False, True, False], odd_reason=["", "bent", ""]
    )
    assert verdict({"all": {"odd": False, "unknown": False}}, objects)[0] == [
        "",
        "odd: bent",
        "of no known kind",
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"rods": {"length": 1}}, "did you mean 'rod'"),
        ({"rod": {"lenght": 1}}, "did you mean 'length'"),
        ({"unknown": {"DAPI_mean": 1}}, "no column 'DAPI_mean'"),
        ({"rod": {"name": 1}}, "holds text"),
        ({"rod": {"holes": "1mm"}}, "takes no unit"),
        ({"rod": {"odd": "no"}}, "true or false"),
        ({"length": 1}, "under a name"),
        ({"rod": {}}, "no tolerance"),
    ],
)
def test_a_mistake_in_the_spec_is_an_error(spec, message):
    with pytest.raises(UsageError, match=message):
        inspect(parts([1.0]), spec)


def test_a_file_is_read_whatever_its_letter_case(tmp_path):
    path = tmp_path / "spec.toml"
    path.write_text('\ufeff[Rod]\r\nLength = "1 +- 0.1"\r\n', "utf-8")
    assert list(inspect(parts([1.0, 2.0]), path)["passed"]) == [True, False]
    path.write_text("[rod]\nlength = 1 +- 0.1\n")
    with pytest.raises(UsageError, match=r"line 2.*quotes"):
        read_spec(path)


def test_yield_and_cpk():
    lengths = np.random.default_rng(0).normal(45.1, 0.1, 500)
    inspection = Inspection(read_spec({"rod": {"length": "45 +- 0.3"}}), "mm")
    inspection.add(parts(lengths))
    (found,) = inspection.capabilities()
    assert found.cpk == pytest.approx((45.3 - lengths.mean()) / 3 / lengths.std(ddof=1))
    assert inspection.yield_share == pytest.approx(np.mean(abs(lengths - 45) <= 0.3))
    assert found.counts.sum() == 500 and found.failed == inspection.failed > 0
