"""Exact nearest neighbours among bit vectors."""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from shapesight.core.errors import InputError, UsageError
from shapesight.core.jit import kernel
from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Ints

_BLOCK = 256  # Rows compared with every query while they are in the cache.


class HammingIndex:
    """Bit vectors, packed 64 to a word and searched by the number of bits that differ.

    Parameters
    ----------
    bits : (n, n_bits) array of bool

    Examples
    --------
    >>> rows, distances = HammingIndex([[0, 0, 1], [1, 1, 0]]).search([[1, 1, 1]], 2)
    >>> rows.tolist(), distances.tolist()
    ([[1, 0]], [[1, 2]])
    """

    def __init__(self, bits: ArrayLike) -> None:
        self.n_bits = np.shape(bits)[-1]
        # A word of every row lies together, so that one instruction compares several rows.
        self._words = np.ascontiguousarray(self._packed(bits).T)

    def __len__(self) -> int:
        return self._words.shape[1]

    def add(self, bits: ArrayLike) -> None:
        """Append rows."""
        self._words = np.ascontiguousarray(np.hstack([self._words, self._packed(bits).T]))

    def search(self, queries: ArrayLike, count: int = 1) -> tuple[Ints, Ints]:
        """The nearest rows and their distances, each (n_queries, count). The lower row wins a tie."""
        if not 1 <= count <= len(self):
            raise UsageError(f"count must be from 1 to the index's {len(self)} rows, got {count}")
        packed = self._packed(queries)
        # A key is distance * len(self) + row, so keys sort by distance and then by row.
        keys = np.full((len(packed), count), (self.n_bits + 1) * len(self), np.int64)

        def part(start: int, stop: int) -> None:
            _search(self._words, packed[start:stop], np.empty(_BLOCK, np.int64), keys[start:stop])

        map_ranges(part, len(packed), least=1 + 1_000_000 // max(self._words.size, 1))
        distances, rows = np.divmod(np.sort(keys, axis=1), len(self))
        return rows, distances

    def _packed(self, bits: ArrayLike) -> Array:
        flags = np.asarray(bits)
        if flags.ndim != 2 or flags.shape[1] != self.n_bits:
            raise InputError(f"bits must have shape (n, {self.n_bits}), got {flags.shape}")
        packed = np.packbits(flags if flags.dtype == bool else flags > 0, axis=1)
        return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.int64)


@intrinsic
def _bit_count(_: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@kernel
def _search(words: Ints, queries: Ints, distances: Ints, keys: Ints) -> None:
    """Each row of ``keys`` is a heap with the worst kept key on top."""
    size, count = words.shape[1], keys.shape[1]
    for first in range(0, size, _BLOCK):
        block = min(_BLOCK, size - first)
        for query in range(len(queries)):
            for row in range(block):
                distances[row] = 0
            fours = len(words) - len(words) % 4
            for word in range(0, fours, 4):  # Four words at a time save reading and writing the sums.
                a, b = words[word, first:], words[word + 1, first:]
                c, d = words[word + 2, first:], words[word + 3, first:]
                ours = queries[query, word:]
                p, q, r, s = ours[0], ours[1], ours[2], ours[3]
                for row in range(block):
                    pair = _bit_count(a[row] ^ p) + _bit_count(b[row] ^ q)
                    distances[row] += pair + _bit_count(c[row] ^ r) + _bit_count(d[row] ^ s)
            for word in range(fours, len(words)):
                stored, asked = words[word, first:], queries[query, word]
                for row in range(block):
                    distances[row] += _bit_count(stored[row] ^ asked)
            heap = keys[query]
            worst, nearest = heap[0] // size, distances[0]
            for row in range(block):
                nearest = min(nearest, distances[row])
            if nearest >= worst:
                continue
            for row in range(block):
                if distances[row] < worst:
                    key, at = distances[row] * size + first + row, 0
                    while 2 * at + 1 < count:
                        child = 2 * at + 1
                        if child + 1 < count and heap[child + 1] > heap[child]:
                            child += 1
                        if heap[child] < key:
                            break
                        heap[at], at = heap[child], child
                    heap[at] = key
                    worst = heap[0] // size
