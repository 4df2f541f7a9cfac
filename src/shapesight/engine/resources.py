"""Where and in what pieces a job runs."""

# ruff: noqa: RUF009  (``option`` makes a field)

from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict

from shapesight.core.errors import UsageError
from shapesight.core.options import option


@dataclass(frozen=True, kw_only=True)
class Resources:
    """None of these changes a result."""

    title: ClassVar[str] = "Large jobs"

    workers: int | None = option(None, "The number of cores to use (default: all).", "N", kind=int)
    tile: int = option(4096, "The side of the pieces of a large picture (default: 4096).", "PIXELS", kind=int)
    scheduler: Any = option(
        None, "Run on this Dask cluster, such as tcp://HOST:8786. The library also takes a Client.", "ADDRESS"
    )

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"workers must be at least 1, got {self.workers}")
        if self.tile < 1:
            raise UsageError(f"tile must be a positive number of pixels, got {self.tile}")


class ResourceOptions(TypedDict, total=False):
    workers: int | None
    tile: int
    scheduler: Any
