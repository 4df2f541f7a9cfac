"""The decoded tiles and strips that overlapping windows share."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from shapesight.core.types import Array


class BlockCache:
    """The blocks last decoded in this process. Threads that want the same one wait for the first."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, list[Array], int]] = OrderedDict()
        self._bytes = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._slots

    def get(self, key: Hashable, decode: Callable[[], Array], size: int, budget: int) -> Array:
        with self._lock:
            if key not in self._slots:
                while self._slots and self._bytes + size > budget:
                    self._bytes -= self._slots.popitem(last=False)[1][2]
                self._slots[key] = threading.Lock(), [], size
                self._bytes += size
            self._slots.move_to_end(key)
            lock, held, _ = self._slots[key]
        with lock:
            if not held:
                held.append(decode())
        return held[0]


blocks = BlockCache()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=blocks.clear)
