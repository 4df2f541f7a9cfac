"""The frame that every report shares: one HTML file that needs no network.

A report is a template that extends ``base.html`` and calls the macros of ``parts.html``.
"""

import base64
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from shapesight.core.version import VERSION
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


def _import_map() -> dict[str, dict[str, str]]:
    """Every script as a ``data:`` address. Those have no folder, so their imports go by bare names."""
    imports = {}
    for path in sorted((_FOLDER / "static").glob("*.js")):
        source = re.sub(rb'(?<= from ")\./', b"", path.read_bytes())
        imports[path.name] = f"data:text/javascript;base64,{base64.b64encode(source).decode()}"
    return {"imports": imports}


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes longer than all the rest of a small report."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with suppress(OSError, RuntimeError):  # There is no private temporary folder.
        environment.bytecode_cache = _CompiledTemplates(
            pattern=f"shapesight-{VERSION}-{jinja2.__version__}-%s"
        )
    environment.filters.update(number=format_number, counted=counted)
    environment.globals["static"] = lambda name: Markup((_FOLDER / "static" / name).read_text("utf-8"))
    environment.globals["import_map"] = _import_map
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
