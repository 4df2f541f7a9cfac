"""Reading the features of files that hold one shape each, for naming and comparing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesight.core.shape import Shape
from shapesight.core.types import Array
from shapesight.engine.progress import Failure, Progress
from shapesight.engine.runner import Runner
from shapesight.io.outputs import Outputs
from shapesight.name.features import Extractor, Features, sample_of
from shapesight.pipelines.shapes import read_shape

if TYPE_CHECKING:
    from shapesight.report.backdrop import Backdrop


@dataclass(frozen=True, eq=False)
class DescribedFiles:
    """The files that could be read, with a thumbnail for each photo; and the others."""

    paths: list[Path]
    features: Features
    thumbnails: "list[Backdrop | None]"
    failures: list[Failure]

    def images(self, out: Outputs) -> Array:
        return np.array([out.shown(path) for path in self.paths], object)

    def failed(self, out: Outputs) -> dict[str, str]:
        """The cause for each file that failed, both as the outputs show them."""
        return {out.shown(failure.path): out.scrub(failure.message) for failure in self.failures}


def describe_files(
    paths: Sequence[Path],
    extract: Extractor,
    runner: Runner,
    sample: Mapping[Path, Shape] | None = None,
    *,
    thumbnails: bool = False,
) -> DescribedFiles | None:
    """None if no file could be read. Those of the ``sample`` are not read again."""
    earlier = len(runner.progress.failures)
    done = list(runner.map("Reading shapes", partial(_describe, extract, sample or {}, thumbnails), paths))
    if not done:
        return None
    features, pictures = zip(*(result for _, result in done), strict=True)
    failures = runner.progress.failures[earlier:]
    return DescribedFiles([path for path, _ in done], Features.concat(features), list(pictures), failures)


def read_sample(paths: Sequence[Path]) -> dict[Path, Shape]:
    """A few of the files, to tell whether they are photos. One that fails is left for later."""
    return dict(Runner(Progress()).map("", read_shape, sample_of(paths)))


def with_failures(columns: Mapping[str, Array], failed: Mapping[str, str]) -> dict[str, Array]:
    """The table with a last column ``error``, and an otherwise empty row for each file that failed."""
    count, blanks = len(columns["image"]), [""] * len(failed)
    table = {**columns, "error": np.full(count, "", object)}
    if not failed:
        return table
    fills = {"image": list(failed), "error": list(failed.values())}
    for key, cells in table.items():
        kind = cells.dtype.kind
        more = (
            np.array(fills.get(key, blanks), object)
            if kind in "OU"
            else np.full(len(failed), kind != "b" and np.nan)
        )
        table[key] = np.concatenate([cells, more])
    return table


def _describe(
    extract: Extractor, sample: Mapping[Path, Shape], thumbnails: bool, path: Path
) -> "tuple[Features, Backdrop | None]":
    shapes = [sample.get(path) or read_shape(path)]
    if not (thumbnails and extract.photos):
        return extract(shapes), None
    from shapesight.report.thumbnails import thumbnail

    features = replace(extract, keep_crops=True)(shapes)
    return replace(features, crops=None), thumbnail(features, 0)
