"""The frame that every report shares: one HTML file that needs no network.

A report is a template that extends ``base.html`` and calls the macros of ``parts.html``.
"""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from shapesight.io.atomic import write_text
from shapesight.io.guards import PathLike
from shapesight.report.numbers import counted, format_number

_FOLDER = Path(__file__).parent


def render(template: str, **context: Any) -> str:
    """Fill a template of ``report/templates``. Text is escaped; a name that is not given is an error."""
    return _environment().get_template(template).render(context)


def write_page(path: PathLike, template: str, **context: Any) -> None:
    """Render a template to a file, whole or not at all."""
    write_text(path, render(template, **context))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # A template is rendered once, so folding its constants only costs time.
    )
    environment.filters.update(number=format_number, counted=counted)
    environment.globals["static"] = lambda name: Markup((_FOLDER / "static" / name).read_text("utf-8"))
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
