import numpy as np
import pytest

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture


def picture(channels, **fields):
    return Picture(np.zeros((2, 2, channels), np.uint8), "a.tif", **fields)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (picture(3), "red green blue"),
        (picture(4, alpha=True), "red green blue"),
        (picture(3, colour=False), "channel_1 channel_2 channel_3"),
        (picture(1), "channel_1"),
        (picture(3, names=("DAPI", "", "Cy5")), "DAPI channel_2 Cy5"),
        (picture(3, names=("GFP", "gfp", "DAPI")), "GFP_1 gfp_2 DAPI"),
    ],
)
def test_each_channel_has_a_name_of_its_own(source, names):
    assert source.channel_names == tuple(names.split())
    assert source.is_colour == names.startswith("red")
    assert [source.channel_index(name.upper()) for name in names.split()] == list(range(source.channels))


def test_a_channel_is_chosen_by_number_name_or_colour_word():
    stained = picture(3, names=("405", "1", "Red"))
    assert [stained.channel_index(word) for word in (1, "2", "405", " red ", "Gray")] == [0, 1, 0, 2, None]
    assert picture(4).channel_index("blue") == 2


def test_a_colour_word_is_not_guessed_among_named_channels():
    with pytest.raises(InputError, match=r"a\.tif: has no channel red; choose DAPI, GFP, RFP, grey or a"):
        picture(3, names=("DAPI", "GFP", "RFP")).channel_index("red")
