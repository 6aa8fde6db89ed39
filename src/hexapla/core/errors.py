"""The error that users are meant to see."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A mistake that the user can mend. The message names the file, the place and the cure."""


class WrongTypeError(InputError, TypeError):
    """An argument of the Python API has the wrong type."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        cure = f'in a clone of hexapla, run: pip install ".[{extra}]"'
        raise InputError(f"This needs {module}, which the extra '{extra}' brings; {cure}") from error
