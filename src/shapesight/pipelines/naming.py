"""Naming files that hold one shape each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.types import Array
from shapesight.engine.progress import Progress
from shapesight.engine.resources import Resources
from shapesight.engine.runner import Runner, run_into
from shapesight.io.guards import PathLike
from shapesight.io.outputs import output_files
from shapesight.io.tables import write_table
from shapesight.model.file import load_model
from shapesight.name.examples import Examples, check_count, example_extractor
from shapesight.name.library import DEFAULT_METHOD, Library, uses_photos
from shapesight.pipelines.described import describe_files, read_sample, with_failures
from shapesight.pipelines.shapes import report_beside, shape_paths


def read_examples(
    folder: PathLike, upright: bool = False, method: str = DEFAULT_METHOD, progress: Progress | None = None
) -> Library:
    """Learn names from a folder that has a sub-folder for each name, and one example a file.

    A file that lies in the folder itself is the one example of the name that it bears.

    Raises
    ------
    InputError
        If a name has no example, or an example cannot be read: shapes would then get wrong names.
    """
    root, progress = Path(folder), progress or Progress()
    if not root.is_dir():
        raise UsageError(f"{root}: the examples must be a folder, with a sub-folder for each name")
    paths = shape_paths(root)
    names = [path.stem if path.parent == root else path.relative_to(root).parts[0] for path in paths]
    for entry in sorted(root.iterdir()):
        if entry.is_dir() and entry.name[0] not in "._@" and entry.name not in names:
            raise InputError(f"{entry}: holds no example; add a picture or an outline, or remove the folder")
    check_count(len(paths))
    progress.begin("Learning the examples")
    sample, runner = read_sample(paths) if uses_photos(method) else {}, Runner(Progress())
    extract = example_extractor(list(sample.values()), len(paths), upright)
    read = describe_files(paths, extract, runner, sample)
    if read is None or runner.progress.failures:
        raise InputError("\n".join(failure.message for failure in runner.progress.failures))
    return _announced(
        Library(Examples(read.features, np.array(names, object), upright), upright, method), progress
    )


def stored_library(
    path: PathLike, upright: bool = False, method: str | None = None, progress: Progress | None = None
) -> Library:
    """The examples in a model file. ``upright`` and ``method`` replace its own settings if given."""
    library = load_model(path).library
    if library is None:
        raise InputError(f"{path}: holds no examples; make a model with `shapesight teach DIR`")
    settings = library.upright or upright, method or library.method
    if settings != (library.upright, library.method):
        library = Library(library.examples, *settings)
    return _announced(library, progress or Progress())


def name_files(
    sources: Sequence[Path],
    output: Path,
    *,
    examples: Path | None = None,
    model: Path | None = None,
    upright: bool = False,
    method: str | None = None,
    resources: Resources | None = None,
    progress: Progress | None = None,
) -> dict[str, Array]:
    """Name the files' shapes, and write the table with its report beside it. Returns the named rows."""
    from shapesight.report.names import write_names_report

    if (examples is None) == (model is None):
        raise UsageError("give either --examples DIR or --model FILE")
    page, paths = report_beside(output), shape_paths(sources, skip=output)
    marks = {output: b"runner_up", page: b"<title>Named shapes"}
    with run_into(output_files(marks, [*paths, *filter(None, [model])]), progress, resources) as (
        runner,
        out,
    ):
        if model is not None:
            library = stored_library(model, upright, method, runner.progress)
        elif examples is not None:
            library = read_examples(examples, upright, method or DEFAULT_METHOD, runner.progress)
        read = describe_files(paths, library.extractor, runner, thumbnails=True)
        if read is None:
            raise InputError("no shape could be read")
        runner.progress.begin("Naming", len(read.paths))
        matches = library.match(read.features, runner.progress.advance)
        columns = {"image": read.images(out), **library.columns(matches)}
        failed = read.failed(out)
        write_table(out.path(output), with_failures(columns, failed))
        write_names_report(
            out.path(page), read.features.outlines, read.thumbnails, library, matches, columns, failed
        )
    return columns


def _announced(library: Library, progress: Progress) -> Library:
    for note in library.notes:
        progress.note(note)
    return library
