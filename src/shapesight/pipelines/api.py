"""Finding and measuring by themselves, for callers who need no more of a scan."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.detect.finder import find_objects
from shapesight.detect.settings import FindSettings
from shapesight.geometry.table import measure_objects
from shapesight.io.guards import PathLike
from shapesight.io.pictures import as_picture
from shapesight.model.file import Model, load_model
from shapesight.pipelines.detectors import choose_detector, falling_back


class FindOptions(TypedDict, total=False):
    """The keywords of ``FindSettings``."""

    polarity: str
    channel: int | str | None
    threshold: float | None
    split: bool | None
    min_size: float | None
    max_size: float | None
    exclude_border: bool
    labels: bool
    min_score: float | None


@falling_back
def find(
    image: Any,
    *,
    model: PathLike | Model | None = None,
    like: Any = None,
    detector: str = "auto",
    **settings: Unpack[FindOptions],
) -> Objects:
    """Find the objects in a picture: their outlines, positions and scores.

    Parameters
    ----------
    image : path or array
        An array has shape (height, width) or (height, width, channels).
    model : path or Model, optional
        What ``teach`` made. It says what is an object, or its examples choose the cuts.
    like : path or marks, optional
        A few of the objects, whose like are to be found: a list of points ``x, y`` or of boxes
        ``x0, y0, x1, y1``, a dict from class to such a list, or a file of marks. The class ``"not"``
        holds counter-examples.
    detector : {"auto", "classic"}
        The classic detector needs no pretrained weights.
    **settings
        ``polarity``, ``channel``, ``threshold``, ``split``, ``min_size``, ``max_size`` (in pixels),
        ``min_score`` and ``exclude_border``; see ``FindSettings``.

    Examples
    --------
    >>> import numpy as np
    >>> image = np.random.default_rng(0).normal(50, 3, (60, 80))
    >>> image[20:30, 10:30] += 100
    >>> find(image).to_pandas()[["x0", "y0", "x1", "y1"]].round().to_numpy().tolist()
    [[10.0, 20.0, 30.0, 30.0]]
    """
    options = FindSettings(**settings)
    taught = model if isinstance(model, Model) else Model() if model is None else load_model(model)
    judge = None if taught.library is None else taught.library.misfit
    picture = as_picture(image, labels=options.labels)
    inputs = [Path(image) if isinstance(image, str | os.PathLike) else picture]
    chosen = choose_detector(detector, taught, options, like, inputs)
    found = find_objects(picture, options, detector=chosen, judge=judge)
    if chosen.names and "name" not in found.columns:  # A mask is not scored.
        return found.with_columns({"name": np.full(len(found), "", object)})
    return found


def measure(labels: Any, image: Any = None, pixel_size: str | None = None) -> Objects:
    """Measure objects that are already found.

    Parameters
    ----------
    labels : Objects, or a label image as a path or an array
        Each value other than 0 is one object; rows go by ascending ``label``. An array of bool
        is a mask, whose 8-connected pieces are the objects.
    image : path or array, optional
        The picture that gives the intensity and colour columns. Found objects know their own.
    pixel_size : str, optional
        Such as ``"0.25mm"``, or ``"0.25mm,0.5mm"`` for width and height, or ``"px"``. By default
        measured objects keep their scale, and otherwise the file's own calibration is used.

    Examples
    --------
    >>> import numpy as np
    >>> measure(np.array([[1, 1, 0], [0, 0, 7]]), pixel_size="2mm")["area"].tolist()
    [8.0, 4.0]
    """
    if pixel_size is not None and not isinstance(pixel_size, str):
        raise UsageError(f'pixel_size needs a unit, as in "0.25mm"; got {pixel_size!r}')
    given = None if pixel_size is None else Scale.parse(pixel_size)
    if isinstance(labels, Objects) and len(labels.sources) > 1 and len(labels) and image is None:
        parts = [measure(part, None, pixel_size) for part in labels.by_picture(empty=False)]
        return replace(Objects.concat(parts), picture=None)
    if isinstance(labels, Objects):
        objects, frame = labels, labels.picture
    else:
        frame = as_picture(labels, labels=True)
        is_mask = frame.pixels.dtype == bool
        settings = FindSettings(threshold=0.5, polarity="bright") if is_mask else FindSettings(labels=True)
        objects = replace(find_objects(frame, settings), picture=None)
        if not is_mask:
            objects = objects[objects["label"].argsort()].with_columns({"id": objects["id"]})
    if image is not None:
        picture = as_picture(image)
        if frame is not None and picture.box != frame.box:
            sizes = f"is {picture.width} x {picture.height}, and its labels {frame.width} x {frame.height}"
            raise InputError(f"{picture.name or 'the image'}: {sizes}")
        objects = replace(objects, picture=picture)
    return measure_objects(replace(objects, scale=given or _known_scale(objects, frame)))


def _known_scale(objects: Objects, labels: Picture | None) -> Scale:
    """That of objects that were measured before, or else what their files say."""
    stated = [each for each in (objects.picture, labels) if each is not None and each.pixel_size]
    if "unit" in objects.columns or not stated:
        return objects.scale
    from shapesight.calibrate.calibration import Calibration

    return Calibration().prepare(replace(stated[0], georef=None), labels=True)[1]
