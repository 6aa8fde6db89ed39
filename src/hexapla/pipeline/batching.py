"""How many inputs go in one call. For a language model that is found by trial, and kept in the cache."""

from contextlib import suppress

from hexapla.store.cache import Cache

_GROWTH = 1.03  # at each batch that is answered well
_PATIENCE = 200  # single texts, before a model that could follow no batch gets another try with two


class BatchLimit:
    def __init__(self, most: int, cache: Cache | None, key: bytes) -> None:
        self._most, self._cache, self._key = most, cache, key
        stored = cache.get([key]).get(key) if cache else None
        self._size = min(float(stored or most), most)

    def __int__(self) -> int:
        return int(self._size)

    def shrink(self, size: float) -> None:
        self._set(max(min(size, self._size), 1))

    def grow(self, answered: int) -> None:
        if answered > 1:
            self._set(min(_GROWTH * self._size, self._most))
        elif self._size < 2:
            self._set(min(self._size + 1 / _PATIENCE, self._most))

    def _set(self, size: float) -> None:
        changed, self._size = int(size) != int(self._size), size
        if changed and self._cache:
            with suppress(OSError):  # the next answer that cannot be kept brings a warning
                self._cache.put([(self._key, str(int(size)))])
