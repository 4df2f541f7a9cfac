"""How the core types show themselves in a notebook. The package's root hands in the code that draws."""

from collections.abc import Callable
from typing import Any

html_renderers: dict[str, Callable[[Any], str]] = {}
"""By the name of the class."""
