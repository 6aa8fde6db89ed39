"""Checking the arguments of the Python API against their annotations, so that a wrong type gets a clear error.

A general run-time checker would take a string for a list of strings, and refuse a NumPy array.
"""

import dataclasses
import inspect
import numbers
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set, Sized
from functools import cache, wraps
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from hexapla.core.errors import WrongTypeError

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_ALSO_ACCEPTED = {float: numbers.Real, int: numbers.Integral, bool: numbers.Integral, Any: object}
_RECORDS: set[type] = set()
_hints = cache(get_type_hints)


class _Mismatch(NamedTuple):
    place: str  # within the argument, such as "[2].source"
    value: object
    hint: object

    def inside(self, place: str) -> "_Mismatch":
        return self._replace(place=place + self.place)

    def error(self, name: str) -> WrongTypeError:
        wanted = self.hint.__name__ if isinstance(self.hint, type) else re.sub(r"\b(\w+\.)+", "", str(self.hint))
        given = repr(self.value) if get_origin(self.hint) is Literal else type(self.value).__name__
        return WrongTypeError(f"{name}{self.place} must be {wanted}, not {given}")


def checked(function: F) -> F:
    """Makes a function raise `InputError` for a wrong type. The items of an iterator are checked as they are drawn."""
    signature = inspect.signature(function)

    @wraps(function)
    def run(*arguments: object, **keywords: object) -> object:
        bound = signature.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            hint = _hints(function).get(name, Any)
            if signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
                hint, value = tuple[hint, ...], tuple(map(without_arrays, value))  # type: ignore[valid-type]
            _require(name, value := without_arrays(value), hint)
            lazy = isinstance(value, Iterator) and get_origin(hint) is Iterable
            bound.arguments[name] = _checked_items(name, value, get_args(hint)[0]) if lazy else value
        return function(*bound.args, **bound.kwargs)

    return cast(F, run)


def checked_fields(kind: type[T]) -> type[T]:
    """Marks a record that users fill in, so that `checked` looks inside it."""
    _RECORDS.add(kind)
    return kind


def without_arrays(value: Any) -> Any:
    """A NumPy array or a data frame's column as a list, also where it is a value of a dictionary."""
    if type(value) is dict:
        return {key: without_arrays(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _require(name: str, value: object, hint: object) -> None:
    if mismatch := _mismatch(value, hint):
        raise mismatch.error(name)


def _checked_items(name: str, items: Iterator[object], hint: object) -> Iterator[object]:
    for at, item in enumerate(items):
        _require(f"{name}[{at}]", item, hint)
        yield item


def _mismatch(value: Any, hint: Any) -> _Mismatch | None:
    kind, parameters = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        found = [_mismatch(value, option) for option in parameters]
        deeper = next((one for one in found if one and one.place), _Mismatch("", value, hint))
        return deeper if all(found) else None
    if not _is_kind(value, kind, parameters):
        return _Mismatch("", value, hint)
    for place, part, wanted in _parts(value, kind, parameters):
        if type(part) not in _plain_types(wanted) and (mismatch := _mismatch(part, wanted)):
            return mismatch.inside(f".{place}" if kind in _RECORDS else f"[{place!r}]")
    return None


@cache
def _plain_types(hint: object) -> frozenset[object]:
    """Those that fit with no closer look, which is most values of a long corpus."""
    options = get_args(hint) if isinstance(hint, UnionType) or get_origin(hint) is Union else [hint]
    return frozenset({str, float, int, bool, NoneType}.intersection(options))


def _is_kind(value: object, kind: Any, parameters: tuple[Any, ...]) -> bool:
    if kind is Literal:
        return isinstance(value, str) and value in parameters
    if kind in (Iterable, Collection, Sequence):
        sized = kind is Iterable or isinstance(value, Sized)
        unordered = kind is Sequence and isinstance(value, Set | Mapping)
        return (
            sized and not unordered and isinstance(value, Iterable) and not isinstance(value, (str, bytes, *_RECORDS))
        )
    if kind is Mapping:
        return hasattr(value, "items")
    return isinstance(value, _ALSO_ACCEPTED.get(kind, kind))


def _parts(value: Any, kind: Any, parameters: tuple[Any, ...]) -> Iterable[tuple[object, object, object]]:
    """Each with its place and its annotation. A stream from a file is not read for this."""
    if kind is Mapping:
        return ((pair[0], part, hint) for pair in value.items() for part, hint in zip(pair, parameters, strict=True))
    if kind in (Iterable, Collection, Sequence, list, tuple) and (
        hasattr(value, "__getitem__") or isinstance(value, Set)
    ):
        plain = _plain_types(parameters[0]).issuperset(map(type, value))
        return () if plain else ((at, item, parameters[0]) for at, item in enumerate(value))
    if kind in _RECORDS:
        fields = ((name, getattr(value, name), hint) for name, hint in _hints(kind).items())
        defaults = getattr(kind, "_field_defaults", {})  # most fields of most segments are left at these
        given = (field for field in fields if field[1] is not defaults.get(field[0], defaults))
        return (field for field in given if not isinstance(field[2], dataclasses.InitVar))
    return ()
