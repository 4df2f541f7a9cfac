import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapesight.core.errors import UsageError
from shapesight.core.units import Length, format_length, parse_length, parse_pixel_size


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("0.25mm", 0.25, "mm"),
        (" .5 MM ", 0.5, "mm"),
        ("3e-1\N{MICRO SIGN}m", 0.3, "um"),
        ("3\N{GREEK SMALL LETTER MU}m", 3, "um"),
        ("2 inches", 2, "in"),
        ("12", 12, "px"),
        (7.5, 7.5, "px"),
    ],
)
def test_lengths_are_read_as_people_write_them(text, value, unit):
    assert parse_length(text) == Length(value, unit)


@pytest.mark.parametrize(
    "text", ["", "mm", "-1mm", "0mm", "nan", "inf", "1e999m", "2 furlongs", "1,5mm", "1mm2"]
)
def test_a_wrong_length_names_its_setting(text):
    with pytest.raises(UsageError, match="min-size"):
        parse_length(text, "min-size")


def test_real_units_convert_but_pixels_do_not():
    assert Length(2, "in").to("mm") == pytest.approx(50.8)
    with pytest.raises(UsageError, match="size of a pixel"):
        Length(2, "mm").to("px")


def test_a_pixel_has_one_size_or_two():
    assert parse_pixel_size("0.25mm") == (0.25, 0.25, "mm")
    assert parse_pixel_size("2mm, 500um") == (2, pytest.approx(0.5), "mm")


@pytest.mark.parametrize("text", ["1,5mm", "0.25", "2px", "1mm,2mm,3mm", "1mm,", "1mm,2"])
def test_a_decimal_comma_or_a_missing_unit_is_no_pixel_size(text):
    with pytest.raises(UsageError, match="pixel size"):
        parse_pixel_size(text)


@pytest.mark.parametrize(("value", "text"), [(0, "0 px"), (0.4, "0.4 px"), (9.96, "10 px"), (100, "100 px")])
def test_lengths_are_written_short(value, text):
    assert format_length(value) == text


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(st.text("0123456789.,e+- mupxin\N{MICRO SIGN}", max_size=12) | st.text(max_size=8))
def test_any_text_gives_a_usable_size_or_a_clear_error(text):
    for read in lambda: [parse_length(text).value], lambda: parse_pixel_size(text)[:2]:
        try:
            values = read()
        except UsageError:
            continue
        assert all(0 < value < math.inf for value in values)
