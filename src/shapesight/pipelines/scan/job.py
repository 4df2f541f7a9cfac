"""A scan's settings, checked and with their files read."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from shapesight.calibrate.calibration import Calibration
from shapesight.core.errors import UsageError
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.units import PIXELS, Length, parse_length
from shapesight.detect.auto.detector import AutoDetector
from shapesight.detect.detector import Detector
from shapesight.detect.settings import FindSettings
from shapesight.engine.cache import file_state
from shapesight.engine.progress import Progress
from shapesight.geometry.channels import ChannelOptions
from shapesight.io.guards import PathLike
from shapesight.io.pictures import PROJECTIONS, open_pictures
from shapesight.model.file import Model, join_models, load_model
from shapesight.pipelines.detectors import choose_detector, detector_name
from shapesight.pipelines.scan.hiding import blanked
from shapesight.pipelines.scan.photos import LabelsWithPhoto, read_with_photos
from shapesight.pipelines.settings import ScanSettings
from shapesight.summary.spec import Spec, read_spec

if TYPE_CHECKING:
    from shapesight.edits.file import Edits
    from shapesight.edits.picture import PictureEdits


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs to scan a picture. It pickles.

    Attributes
    ----------
    limits
        The least and the greatest size. They become pixels only once a picture's scale is known.
    judged, grouped
        Whether the objects are described for oddness, and whether the user gave their groups.
    look
        Whether oddness takes in their embeddings, even if the detector has made none.
    detector
        Finds the objects, unless the picture or the settings already give them. None for the classic one.
    identity
        Joins the resume key: whatever decides the rows and is not in the settings or their files.
    photos, pairs
        Where the photos of label images are, and the photo of each label image of the batch.
    edits
        The workbench's edits, if there are any.
    root
        The folder that the inputs' paths start from. A cluster's workers started in another.
    """

    finding: FindSettings = field(default_factory=FindSettings)
    model: Model = field(default_factory=Model)
    calibration: Calibration = field(default_factory=Calibration)
    channels: ChannelOptions = field(default_factory=ChannelOptions)
    limits: tuple[Length | None, Length | None] = (None, None)
    mask: Path | None = None
    invert_mask: bool = False
    project: Any = None
    spec: Spec | None = None
    judged: bool = True
    grouped: bool = False
    look: bool = False
    detector: Detector | None = None
    identity: tuple[str, ...] = ()
    photos: Path | None = None
    pairs: Mapping[Path, Path] = field(default_factory=dict)
    edits: "Edits | None" = None
    root: Path = field(default_factory=Path.cwd)

    @classmethod
    def of(
        cls, settings: ScanSettings, progress: Progress | None = None, inputs: Sequence[Path | Picture] = ()
    ) -> Self:
        """Raises UsageError for a wrong setting, and InputError for a file that cannot be used.

        Marks may refer to the ``inputs`` by name.
        """
        progress = progress or Progress()
        if settings.project not in (None, *PROJECTIONS):
            raise UsageError(f"project must be one of {', '.join(PROJECTIONS)}, got {settings.project!r}")
        finding = FindSettings(
            **settings.pick(
                "polarity", "channel", "threshold", "split", "exclude_border", "labels", "min_score"
            )
        )
        calibration = Calibration.of(
            **settings.pick("pixel_size", "reference", "sheet", "sheet_line", "scale_bar", "unit"),
            keep_burnt_in=settings.keep_burnt_in,
        )
        channels = ChannelOptions.of(**settings.pick("spots", "spot_threshold", "ring"))
        limits, model = _limits(settings), _model(settings, progress)
        read = partial(open_pictures, project=settings.project)
        detector = choose_detector(settings.detector, model, finding, settings.like, inputs, progress, read)
        names = sorted({*model.names, *detector.names})
        if model.library is not None and settings.like is not None and detector.names:
            raise UsageError("give examples or marks with classes, not both")
        if calibration.reference is not None:
            _check_reference(calibration.reference.name, names)
        return cls(
            *(finding, model, calibration, channels, limits),
            mask=None if settings.mask is None else Path(settings.mask).absolute(),
            invert_mask=settings.invert_mask,
            project=settings.project,
            spec=None if settings.spec is None else read_spec(settings.spec, names),
            look=settings.look and model.normal is None,
            grouped=settings.groups is not None,
            detector=detector,
            identity=(detector_name(detector), *_marked(detector), *_looks(model)),
            photos=Path(settings.photos) if isinstance(settings.photos, str | os.PathLike) else None,
        )

    def for_batch(self, paths: Sequence[Path]) -> Self:
        """Settle what depends on the files: the photo of each label image, and their common unit."""
        job = self.with_photos(paths)
        return replace(job, calibration=job.calibration.for_batch(paths, lambda path: next(job.read(path))))

    def with_photos(self, paths: Sequence[Path]) -> Self:
        if self.photos is None:
            return self
        from shapesight.io.annotations.pairing import find_photos

        pairs = find_photos(self.photos, paths).items()
        return replace(self, pairs={path.absolute(): photo.absolute() for path, photo in pairs})

    def for_pictures(self, pictures: Sequence[Picture]) -> Self:
        """Like ``for_batch``, for pictures in memory."""
        named = {Path(each.name or str(each.page)): each for each in pictures}
        return replace(self, calibration=self.calibration.for_batch(named, named.__getitem__))

    def with_edits(self, output: PathLike) -> Self:
        """The job with the edits that the workbench has saved in an output folder.

        Its choice of more or fewer objects applies too, unless the settings give a least score.
        """
        if not Path(output, "edits.jsonl").exists():  # Reading them loads Shapely.
            return self
        from shapesight.edits.file import read_edits

        job = replace(self, edits=(edits := read_edits(output)))
        if self.finding.min_score is not None or (score := edits.choices.min_score) is None:
            return job
        return replace(
            job, finding=replace(job.finding, min_score=score), identity=(*job.identity, str(score))
        )

    def edits_of(self, path: PathLike, page: int) -> "PictureEdits | None":
        return (self.edits.of(self.root / path, page) or None) if self.edits else None

    def file_key(self, path: Path) -> list[Any]:
        """What decides one file's rows, beside the file itself and the settings."""
        photo = self.pairs.get(path.absolute()) if self.pairs else None
        return [photo and file_state(photo), self.edits.digest(path) if self.edits else ""]

    @property
    def read(self) -> Callable[[PathLike], Iterator[Picture]]:
        """Opens a file's pages. It pickles without the model."""
        read = partial(open_pictures, labels=self.finding.labels, project=self.project)
        return partial(read_with_photos, read, self.pairs) if self.pairs else read

    def masked(self, picture: Picture) -> Picture:
        """The picture with only the pixels valid that the user's mask allows."""
        if self.mask is not None:
            from shapesight.io.masks import with_mask

            picture = with_mask(picture, self.mask, invert=self.invert_mask)
        return self.calibration.placed(picture)

    def shown(self, picture: Picture) -> Picture:
        """The picture for any output: a label image's photo, and nothing of what the mask hides."""
        if isinstance(picture, LabelsWithPhoto):
            picture = replace(picture.photo, name=picture.name, page=picture.page, georef=picture.georef)
        picture = self.masked(picture)
        return picture if self.mask is None else blanked(picture)

    def calibrated(self, picture: Picture, by_hand: Scale | None = None) -> tuple[Picture, Scale]:
        """The picture as the detector sees it, and the scale that is known before anything is found.

        A scale that was set ``by_hand`` in the workbench yields only to one that the settings give.
        """
        calibration = self.calibration
        if by_hand is not None and not calibration.is_given:
            calibration = replace(calibration, fixed=replace(by_hand, source="workbench"), unit=None)
        return calibration.prepare(self.masked(picture), labels=self.finding.labels)

    def limited(self, scale: Scale, picture: Picture) -> FindSettings:
        """The finder's settings, with the size limits in this picture's pixels."""
        least, most = (scale.in_pixels(limit, picture) for limit in self.limits)
        return replace(self.finding, min_size=least, max_size=most)


def _marked(detector: Detector) -> list[str]:
    """The state of each marked picture, since it guides the others."""
    names = [name for name, _ in detector.marks] if isinstance(detector, AutoDetector) else []
    return [str(file_state(name)) for name in names if Path(name).is_file()]


def _looks(model: Model) -> list[str]:
    """Whether good examples are compared by look, which they are only if the weights could be had."""
    if model.normal is None or not model.normal.embedded:
        return []
    from shapesight.pretrained.weights import DINOV2, available

    return [DINOV2.sha256 * available(DINOV2)]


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


def _model(settings: ScanSettings, progress: Progress) -> Model:
    """The models joined, with the examples and the good ones."""
    model = join_models([each if isinstance(each, Model) else load_model(each) for each in settings.models])
    library = settings.examples
    normal: Any = settings.normal
    if library is not None and model.names:
        raise UsageError("give examples or a model that names objects, not both")
    if isinstance(library, str | os.PathLike):
        from shapesight.pipelines.naming import read_examples

        library = read_examples(library, settings.upright)
    if any(each is not None for each in (normal, model.normal, settings.false_alarms, settings.defects)):
        from shapesight.pipelines.odd_examples import choose_normal

        normal = choose_normal(
            normal, model.normal, **settings.pick("false_alarms", "defects"), progress=progress
        )
    library = model.library if library is None else library
    if library is not None and settings.upright and not library.upright:
        library = library.as_upright()
    for note in () if library is None else library.notes:
        progress.note(note)
    return replace(model, library=library, normal=normal)


def _check_reference(name: str, names: list[str]) -> None:
    if not names:
        raise UsageError(f"the reference needs examples, marks or a model, to know what a {name!r} is")
    if name not in names:
        raise UsageError(f"the reference {name!r} is not among the names: {', '.join(names)}")
