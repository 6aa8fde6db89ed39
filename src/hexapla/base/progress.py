"""Messages and progress bars. Both go to standard error, and neither holds users' text."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("hexapla")


def progress(items: Iterable[T], label: str, total: int | None = None, unit: str = "step") -> Iterable[T]:
    """Show a bar on a terminal, once the work has taken a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, unit=unit, delay=1, leave=False)
