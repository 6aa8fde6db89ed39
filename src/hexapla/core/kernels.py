"""Kernels: inner loops that numba compiles, keeps in its cache, and runs without the interpreter lock."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from hexapla.core.console import log

F = TypeVar("F", bound=Callable[..., object])

# "contract" lets a multiplication and an addition be one step, but reorders no sum.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: F) -> F:
    """Like `numba.njit`, but numba is imported at the first call: a command that runs no kernel never waits for it."""
    return cast(F, _Kernel(function))


def brief_kernel(function: F) -> F:
    """One that keeps the interpreter lock: it is done sooner than another thread could hand that back."""
    return cast(F, _Kernel(function, nogil=False))


class _Kernel:
    def __init__(self, function: Callable[..., object], **options: bool) -> None:
        self._function, self._options = function, _OPTIONS | options

    def __call__(self, *arguments: object) -> object:
        return self._dispatcher(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks of an object that another kernel calls."""
        return _numba().typeof(self._dispatcher)

    @cached_property
    def _dispatcher(self) -> Any:
        try:
            return _numba().njit(self._function, cache=True, **self._options)
        except RuntimeError:  # numba found no folder to write to
            _tell("Compiled code cannot be cached, so every run compiles it. Set NUMBA_CACHE_DIR to a writable folder.")
            return _numba().njit(self._function, **self._options)


@cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"].py_func.__module__.startswith("hexapla."):
                _tell("Compiling kernels for this machine. This happens once per install.")

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Notice())
    return numba


@cache
def _tell(message: str) -> None:
    log.info(message)
