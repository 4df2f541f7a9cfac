"""One picture's measured and named objects, for the jobs that look at a scene as a whole."""

from dataclasses import replace

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.stages import scan_picture
from shapesight.pipelines.settings import Resources


def scene_objects(job: Job, picture: Picture) -> Objects:
    """The objects as a scan has them, without their oddness."""
    blocks = scan_picture(picture, replace(job, judged=False), imap, Resources.tile).blocks
    return replace(Objects.concat([block.objects for block in blocks]), picture=picture)
