"""The step before any detector: leaving out what is in the file but is no picture of anything."""

from dataclasses import replace

from shapesight.core.picture import Picture
from shapesight.detect.image.defects import without_defects
from shapesight.detect.image.margins import Within, inner_box


def usable_area(picture: Picture) -> Picture:
    """The same picture without its margins and its sensor's defects.

    A uniform frame, letterbox or scanner margin and untagged nodata become not valid. Hot and dead pixels
    take the median of their neighbours. Coordinates are unchanged, only small parts of the picture are
    read now, and the result pickles if the picture does. It is not meant for masks or label images.
    """
    box = inner_box(picture)
    if box != picture.box:
        picture = replace(picture, allowed=Within(box, (picture.height, picture.width), picture.allowed))
    return without_defects(picture)
