"""Photos with no good examples: some of the batch stand in for them, each left out of its own comparison."""

from collections.abc import Sequence
from contextlib import suppress

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.detect.single import silhouette_shape
from shapesight.odd.description import Description, describe_shapes
from shapesight.odd.examples import Example, Examples
from shapesight.odd.inspection import Inspection
from shapesight.odd.kinds import FEWEST, sample_items
from shapesight.odd.normal import Normal
from shapesight.odd.segmentation import Segmentation, frame_shape

MOST_PEERS = 40

_ALARM = 0.05  # The chance that a sound batch has a flag.


def is_photo(picture: Picture) -> bool:
    """Whether a picture is no silhouette. A blank one counts as a photo, of nothing."""
    with suppress(InputError):
        return silhouette_shape(picture) is None
    return True


def peers_of(examples: Sequence[Example], count: int) -> Normal | None:
    """What a batch of ``count`` photos is compared with, given some of them."""
    return Normal(Examples.gather(examples), _ALARM / count).learn() if len(examples) >= FEWEST else None


def learn_peers(shapes: Sequence[Shape]) -> Normal | None:
    """``peers_of`` the shapes' pictures, if most shapes have a photo of their own."""
    sample = sample_items(shapes, MOST_PEERS)
    pictures = {id(shape.picture): shape.picture for shape in sample if shape.picture is not None}
    photos = [picture for picture in pictures.values() if is_photo(picture)]
    return (
        peers_of(list(imap(Example.of_picture, photos)), len(shapes))
        if 2 * len(photos) > len(sample)
        else None
    )


def describe_among(shapes: Sequence[Shape], peers: Normal) -> Description:
    def describe(shape: Shape) -> Description:
        return (
            describe_shapes([shape]) if shape.picture is None else describe_photo_among(shape.picture, peers)
        )

    return Description.concat(list(imap(describe, shapes)))


def describe_photo_among(picture: Picture, peers: Normal) -> Description:
    """One row: the largest part's outline where the background is plain, and the photo's worst place."""
    found = Segmentation.of(picture)
    parts = found.whole_parts()[:1] if found.plain else []
    inspections: list[Inspection] = [each for each in peers.describe_photo(picture).inspections if each]
    worst = max(inspections, key=lambda each: each.oddness, default=None)
    return describe_shapes(parts or [frame_shape(picture)]).as_inspected([worst], outlined=bool(parts))
