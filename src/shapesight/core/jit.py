"""Compiling kernels.

Kernels are serial and release the GIL; ``core.pool`` spreads them over threads. Numba's cache does
not notice when a callee in another file changes, so kernels that call each other share a file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    # The C wrapper serves only callbacks from C, and takes time to compile.
    options.update(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a function on first use and keep the code on disk. Bounds are not checked."""
    return _compile(function, fastmath=False)  # Unless told, it would take after its first caller.


def fast_kernel(function: Function) -> Function:
    """Like ``kernel``, but sums may be reordered so that they vectorise. NaN and infinity still work."""
    # Unless inlined, a callee has two copies that round differently: one for a first run, one in the cache.
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"}, forceinline=True)


class _FirstCompile(event.Listener):
    def __init__(self, action: Callable[[], None]) -> None:
        self._pending = [action]

    def on_start(self, _: object) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


def on_first_compile(action: Callable[[], None]) -> None:
    """Call ``action`` once, when a kernel is first compiled rather than loaded from the cache."""
    event.register("numba:compile", _FirstCompile(action))
