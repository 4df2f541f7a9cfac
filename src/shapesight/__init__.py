"""Find the objects in a picture, measure them, name them, and show which are odd and why.

``scan`` does all of it. The public names are listed in ``__init__.pyi``, and each is imported when it is
first used, so that a command loads only what it needs.
"""

import lazy_loader

from shapesight.core.display import html_renderers as _html_renderers
from shapesight.core.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _objects_html(objects: object) -> str:
    from shapesight.report.notebook import objects_html

    return objects_html(objects)


_html_renderers["Objects"] = _objects_html
