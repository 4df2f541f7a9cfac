"""The errors that are the user's to fix. The command prints them without a traceback."""

import os


class ShapesightError(Exception):
    """A failure whose message names its cause and, where there is one, the fix."""


class InputError(ShapesightError, ValueError):
    """A file or an array that cannot be used. The command exits with 1."""


class UsageError(ShapesightError, ValueError):
    """Settings that are wrong or contradict each other. The command exits with 2."""


def debugging() -> bool:
    """Whether the user asked for tracebacks."""
    return bool(os.environ.get("SHAPESIGHT_DEBUG"))


def explain(error: Exception) -> str:
    """Any error as one message for a person."""
    if isinstance(error, ShapesightError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"a fault in shapesight ({type(error).__name__}: {error}); SHAPESIGHT_DEBUG=1 shows where"
