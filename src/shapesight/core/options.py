"""Settings that describe themselves, so that the command's options and ``help()`` follow one declaration."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import Field, field, fields
from typing import Any, TypeVar

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])

PATH_WORDS = "FILE", "DIR", "PATH"


def option(
    default: Value, text: str, metavar: str = "", *, kind: Any = None, flag: str = "", late: bool = False
) -> Value:
    """A field of a settings dataclass.

    Parameters
    ----------
    text, metavar
        The help, and the word that stands for the value in it.
    kind
        The type that the command line gives. By default a path if ``metavar`` is among ``PATH_WORDS``,
        a switch if there is no ``metavar``, and otherwise text. A function parses the text.
    flag
        The command's spelling, if it is not the field's name.
    late
        The setting applies once the pictures are done, so changing it redoes none of them.
    """
    metadata = {"text": text, "metavar": metavar, "kind": kind, "flag": flag, "late": late}
    return field(default=default, metadata=metadata)


def options_of(*groups: type) -> dict[str, Field[Any]]:
    """The fields of these settings dataclasses, by name."""
    return {each.name: each for group in groups for each in fields(group)}


def with_keywords(function: Function, keywords: list[inspect.Parameter]) -> Function:
    """Show these parameters in place of the function's ``**options``."""
    signature = inspect.signature(function)
    named = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    vars(function)["__signature__"] = signature.replace(parameters=[*named, *keywords])
    return function


def takes(*groups: type) -> Callable[[Function], Function]:
    """List these settings in the signature and the docstring of a function that takes ``**options``."""

    def describe(function: Function) -> Function:
        options, only = options_of(*groups), inspect.Parameter.KEYWORD_ONLY
        entries = [
            f"{name}\n{textwrap.indent(textwrap.fill(each.metadata['text'], 100), '    ')}"
            for name, each in options.items()
        ]
        heading = "\nOther Parameters\n----------------"
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", heading, *entries])
        keywords = [
            inspect.Parameter(name, only, default=each.default, annotation=each.type)
            for name, each in options.items()
        ]
        return with_keywords(function, keywords)

    return describe
