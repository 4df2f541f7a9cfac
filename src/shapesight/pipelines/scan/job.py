"""A scan's settings, checked and with their files read."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from shapesight.calibrate.reference import Reference
from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.units import PIXELS, Length, parse_length
from shapesight.detect.detector import Detector
from shapesight.detect.settings import FindSettings
from shapesight.io.guards import PathLike
from shapesight.io.pictures import open_pictures
from shapesight.model.file import Model, join_models, load_model
from shapesight.pipelines.settings import ScanSettings


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs to scan a picture. It pickles.

    Attributes
    ----------
    limits
        The least and the greatest size. They become pixels only once a picture's scale is known.
    judged
        Whether the objects are described for oddness.
    detector
        Finds the objects, unless the picture or the settings already give them. None for the classic one.
    identity
        Joins the resume key: whatever decides the rows and is not in the settings or their files.
    """

    finding: FindSettings = field(default_factory=FindSettings)
    model: Model = field(default_factory=Model)
    scale: Scale | None = None
    reference: Reference | None = None
    limits: tuple[Length | None, Length | None] = (None, None)
    mask: Path | None = None
    invert_mask: bool = False
    judged: bool = True
    detector: Detector | None = None
    identity: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: ScanSettings) -> Self:
        """Raises UsageError for a wrong setting, and InputError for a file that cannot be used."""
        finding = FindSettings(
            polarity=settings.polarity,
            channel=settings.channel,
            threshold=settings.threshold,
            split=settings.split,
            exclude_border=settings.exclude_border,
            labels=settings.labels,
        )
        scale = None if settings.pixel_size is None else Scale.parse(settings.pixel_size)
        reference = None if settings.reference is None else Reference.parse(settings.reference)
        limits, model = _limits(settings), _model(settings)
        if reference is not None:
            _check_reference(reference, model)
        mask = None if settings.mask is None else Path(settings.mask).absolute()
        detector, identity = choose_detector(settings, model)
        return cls(
            finding=finding,
            model=model,
            scale=scale,
            reference=reference,
            limits=limits,
            mask=mask,
            invert_mask=settings.invert_mask,
            detector=detector,
            identity=(identity,),
        )

    @property
    def read(self) -> Callable[[PathLike], Iterator[Picture]]:
        """Opens a file's pages. It pickles without the model."""
        return partial(open_pictures, labels=self.finding.labels)

    def masked(self, picture: Picture) -> Picture:
        """The picture under the user's mask, as every output must show it."""
        if self.mask is not None:
            from shapesight.io.masks import with_mask

            picture = with_mask(picture, self.mask, invert=self.invert_mask)
        return self.placed(picture)

    def prepare(self, picture: Picture) -> Picture:
        """The picture as the detector sees it."""
        return self.masked(picture)

    def placed(self, picture: Picture) -> Picture:
        """The picture without its georeference, if that cannot be used and the user gave a scale."""
        if picture.georef is not None and (self.scale or self.reference):
            try:
                picture.georef.lonlat(np.zeros((1, 2)))
            except InputError:
                picture = replace(picture, georef=None)
        return picture

    def scale_of(self, picture: Picture) -> Scale:
        """The scale that is known before anything is found."""
        return self.scale or (Scale() if picture.georef is None else Scale("m", georef=picture.georef))

    def limited(self, scale: Scale, picture: Picture) -> FindSettings:
        """The finder's settings, with the size limits in this picture's pixels."""
        least, most = (scale.in_pixels(limit, picture) for limit in self.limits)
        return replace(self.finding, min_size=least, max_size=most)


def choose_detector(settings: ScanSettings, model: Model) -> tuple[Detector | None, str]:
    """The detector for a whole batch, and a text that changes if its results may, for the resume key."""
    return model.detector, "classic"


def _limits(settings: ScanSettings) -> tuple[Length | None, Length | None]:
    least = None if settings.min_size in (None, 0, "0") else parse_length(settings.min_size or 0, "min size")
    most = None if settings.max_size is None else parse_length(settings.max_size, "max size")
    if (
        least
        and most
        and (least.unit == PIXELS) == (most.unit == PIXELS)
        and least.to(most.unit) > most.value
    ):
        raise UsageError(f"min size ({least}) is above max size ({most})")
    return least, most


def _model(settings: ScanSettings) -> Model:
    """The models joined, with the examples and the good ones."""
    model = join_models([each if isinstance(each, Model) else load_model(each) for each in settings.models])
    library, normal = settings.examples, settings.normal
    if library is not None and model.names:
        raise UsageError("give examples or a model that names objects, not both")
    if isinstance(library, str | os.PathLike):
        from shapesight.pipelines.naming import read_examples

        library = read_examples(library, settings.upright)
    if isinstance(normal, str | os.PathLike):
        from shapesight.pipelines.odd import read_normal

        normal = read_normal(normal)
    library = model.library if library is None else library
    if library is not None and settings.upright and not library.upright:
        library = library.as_upright()
    return replace(model, library=library, normal=model.normal if normal is None else normal)


def _check_reference(reference: Reference, model: Model) -> None:
    names = model.names
    if not names:
        raise UsageError(f"the reference needs examples or a model, to know what a {reference.name!r} is")
    if reference.name not in names:
        raise UsageError(f"the reference {reference.name!r} is not among the names: {', '.join(names)}")
