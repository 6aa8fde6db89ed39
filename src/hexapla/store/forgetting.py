"""Deleting all stored text."""

from collections.abc import Iterable
from pathlib import Path

from hexapla.core.arguments import checked
from hexapla.core.files import Location
from hexapla.store import cache, reviews
from hexapla.store.database import erase


def files_with_text(folder: Path, *, cache_only: bool = False) -> list[Path]:
    """By name, since the data folder may be one that also holds the user's own databases."""
    names = [cache.FILE] if cache_only else [cache.FILE, reviews.FILE]
    return [folder / name for name in names if (folder / name).exists()]


@checked
def forget(folder: Location, *, cache_only: bool = False, models: Iterable[Location] = ()) -> None:
    """Empty the cache and the feedback in a data folder, for good. The month's spending stays.

    The `models` and their versions lose what they learned from reviews.
    """
    for path in files_with_text(Path(folder), cache_only=cache_only):
        erase(path)
    for model in map(Path, () if cache_only else models):  # last, so that no `learn` can bring the text back
        from hexapla.model.learning.versions import Versions

        if model.parent.is_dir():
            Versions(model).forget_reviews()
