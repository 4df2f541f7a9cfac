"""Tone, colour and spots within a batch, and reasons that agree with their numbers."""

import re
from dataclasses import replace

import numpy as np
import pytest
from odd_parts import disc, objects_of, tray
from scipy import ndimage
from shapely import affinity, box

from shapesight.core.picture import Picture
from shapesight.core.runs import paint
from shapesight.odd.description import Description, describe
from shapesight.odd.judge import judge

BEANS = [disc(24, 40 + 70 * (at % 6), 40 + 70 * (at // 6)) for at in range(12)]
BOX = 0, 0, 430, 150


def photographed(change=None, outlines=BEANS, colour=(200, 180, 150)):
    rng, labels = np.random.default_rng(0), paint(objects_of(BEANS).runs, BOX)
    colours = np.vstack([[90, 90, 90], np.multiply(colour, rng.normal(1, 0.02, (12, 1)))])
    rgb = colours[labels]
    if change is not None:
        change(rgb, labels == 4)
    rgb = ndimage.gaussian_filter(rgb, (0.7, 0.7, 0)) + rng.normal(0, 2, rgb.shape)
    return replace(objects_of(outlines), subpixel=True, picture=Picture(rgb.clip(0, 255).astype(np.uint8)))


def tinted(factors):
    def change(rgb, bean):
        rgb[bean] *= factors

    return change


def cracked(rgb, _):
    rgb[28:36, 244:246] = 70


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (tinted([0.8, 1.1, 1]), "discoloured"),
        (tinted(0.7), "dark: "),
        (cracked, "dark spot at the upper left"),
    ],
)
def test_one_that_looks_different_is_odd(change, words):
    result = judge(describe(photographed(change)))
    assert result.oddest().tolist() == [3]
    assert result.reasons[3].startswith(words)


def test_a_shadow_over_object_and_background_is_no_defect():
    def shade(rgb, _):
        rgb[:75, 215:285] *= 0.6

    assert not judge(describe(photographed(shade))).odd.any()


def test_uneven_light_is_no_defect_in_a_negative_either():
    def light(rgb, _):
        rgb[:] = 255 - rgb * np.repeat([0.4, 1], [75, 355])[:, None]

    assert not judge(describe(photographed(light, colour=(180, 180, 180)))).odd.any()


def test_each_picture_has_its_own_light():
    parts = [describe(photographed())] * 5 + [describe(photographed(colour=(130, 135, 150)))]
    assert not judge(Description.concat(parts), pictures=np.repeat(range(6), 12)).odd.any()


def test_an_outline_that_follows_no_edge_is_no_defect_and_a_real_chip_is():
    def chip(rgb, _):
        rgb[:75, 262:280] = 90

    outlines = [*BEANS[:3], BEANS[3] - box(262, 0, 280, 75), *BEANS[4:]]
    assert not judge(describe(photographed(None, outlines))).odd.any()
    assert judge(describe(photographed(chip, outlines))).oddest().tolist() == [3]


def test_an_embedding_unlike_the_others_is_odd():
    rng = np.random.default_rng(0)
    embeddings = rng.normal(1, 0.2, (12, 384)) + (np.arange(12) == 7)[:, None] * rng.normal(0, 1, 384)
    result = judge(replace(describe(photographed()), embeddings=embeddings.astype(np.float16)))
    assert result.oddest().tolist() == [7]
    assert result.reasons[7].startswith("looks unlike the others")


def test_a_value_lies_outside_the_range_that_its_reason_quotes():
    """Coarse little rods may be more bent than a large one, which alone is odd."""
    rod = box(-45, -8, 45, 8).segmentize(2)
    bent = [type(rod)([(x, y + bow * x * x) for x, y in rod.exterior.coords]) for bow in (0.0015, 0.003)]
    parts = [rod] * 30 + [affinity.scale(bent[1], 0.3, 0.3), bent[0]]
    description = describe(tray(parts))
    description.rows["grain"][30] = 1000
    reason = judge(description, ["rod"] * 32).reasons[31]
    value, share, low, high = map(float, re.findall(r"[\d.]+(?= %)", reason))
    assert reason.startswith("bent")
    assert low <= high < value
    assert 90 < share < 100
