"""Find the objects in a picture, measure them, name them, and show which are odd and why.

``scan`` does all of it. The public names are listed in ``__init__.pyi``, and each is imported when it is
first used, so that a command loads only what it needs.
"""

import importlib

import lazy_loader

from shapesight.core.version import VERSION

__version__ = VERSION

# These functions share their names with sub-packages. Python binds a sub-package to its parent only when
# it first imports it, so doing that now and unbinding it leaves the name to the function.
for _name in "find", "measure", "relate", "track":
    importlib.import_module(f"{__name__}.{_name}")
    del globals()[_name]

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
