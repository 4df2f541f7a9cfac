"""Where a picture lies on the ground."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Georef:
    path: str
