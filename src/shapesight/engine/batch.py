"""The earlier name of ``Progress``."""

from shapesight.engine.progress import Progress

Batch = Progress
