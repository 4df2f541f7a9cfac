"""One picture's measured and named objects, for the jobs that look at a scene as a whole."""

from dataclasses import replace
from functools import partial

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.engine.runner import Runner
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.scanned import ScannedPicture
from shapesight.pipelines.scan.stages import scan_picture


def scene_objects(job: Job, picture: Picture) -> Objects:
    """The objects as a scan has them, without their oddness."""
    page = ScannedPicture.of(Runner().page(partial(scan_picture, replace(job, judged=False)), picture))
    return replace(Objects.concat([block.objects for block in page.blocks]), picture=job.shown(picture))
