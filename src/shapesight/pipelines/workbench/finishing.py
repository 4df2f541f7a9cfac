"""From the workbench to results: the file of marks, the scan of the whole batch, and a model."""

import json
import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shapesight.core.errors import InputError, UsageError
from shapesight.core.options import options_of
from shapesight.edits.file import relative_path
from shapesight.engine.progress import Progress
from shapesight.io.annotations.base import UNNAMED, Annotations
from shapesight.io.atomic import write_text
from shapesight.io.outputs import output_folder
from shapesight.pipelines.scan.run import scan_files
from shapesight.pipelines.scan.totals import Summary
from shapesight.pipelines.settings import OutputSettings, ScanSettings
from shapesight.pipelines.teach import teach
from shapesight.pretrained.weights import WeightsMissing

MARKS, MODEL = "marks.json", "taught.model"


@dataclass(frozen=True)
class Recipe:
    """The arguments of ``scan_files``."""

    inputs: list[Path]
    output: Path
    options: Mapping[str, Any]

    @property
    def command(self) -> str:
        """The same scan, for this system's shell."""
        settings = options_of(OutputSettings, ScanSettings)
        words: list[Any] = ["shapesight", "scan", *self.inputs, "-o", self.output]
        for name, value in self.options.items():
            flags = (settings[name].metadata["flag"] or f"--{name.replace('_', '-')}").split("/")
            if isinstance(value, bool):
                words += flags[:1] if value else flags[1:]
            else:
                words += [
                    word
                    for each in (value if isinstance(value, list) else [value])
                    for word in (*flags, each)
                ]
        return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def finish(recipe: Recipe, marks: Mapping[tuple[Path, int], Annotations], progress: Progress) -> Summary:
    """Write the marks, scan with them, and then teach a model from them."""
    with output_folder(recipe.output, "marks") as out:
        if marks:
            write_text(out.path(MARKS), json.dumps(_as_coco(marks, recipe.output)))
    summary = scan_files(recipe.inputs, recipe.output, progress=progress, **recipe.options)
    with output_folder(recipe.output, "model") as out:
        if not all(each.is_counter_example.all() for each in marks.values()):
            progress.begin("Saving the model")
            try:
                _teach(recipe, out.path(MODEL), progress)
            except (InputError, UsageError, WeightsMissing) as error:  # The results stand without it.
                progress.note(f"No model was saved: {error}")
    return summary


def _teach(recipe: Recipe, path: Path, progress: Progress) -> None:
    options = {
        name: recipe.options[name] for name in ("like", "detector", "channel") if name in recipe.options
    }
    models = ScanSettings(model=recipe.options.get("model")).models
    teach(output=path, model=models[0] if models else None, progress=progress, **options)


def _as_coco(marks: Mapping[tuple[Path, int], Annotations], folder: Path) -> dict[str, Any]:
    images, annotations, classes = list[Any](), list[Any](), dict[str, int]()
    for (path, page), each in marks.items():
        images.append({"id": len(images) + 1, "file_name": relative_path(path, folder), "page": page})
        for row, (x0, y0, x1, y1) in enumerate(each.boxes.tolist()):
            name = UNNAMED if each.names is None else each.names[row]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": len(images),
                    "category_id": classes.setdefault(name, len(classes) + 1),
                    "bbox": [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)],
                    "segmentation": [
                        ring.ravel().tolist() for ring in (each.outlines[row] if each.outlines else ())
                    ],
                }
            )
    categories = [{"id": number, "name": name} for name, number in classes.items()]
    return {"images": images, "categories": categories, "annotations": annotations}
