"""The errors that are the user's to fix. The command prints them without a traceback."""


class ShapesightError(Exception):
    """A failure whose message names its cause and, where there is one, the fix."""


class InputError(ShapesightError, ValueError):
    """A file or an array that cannot be used. The command exits with 1."""


class UsageError(ShapesightError, ValueError):
    """Settings that are wrong or contradict each other. The command exits with 2."""
