"""Which language a text is in, by py3langid, a fork of langid.py (Lui and Baldwin, 2012)."""

import threading
from functools import cache, lru_cache
from typing import Any

_LOADING = threading.Lock()


@cache
def _load() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _identifier() -> Any:
    with _LOADING:  # it takes half a second, which two threads should not both spend
        return _load()


@lru_cache(4096)  # under a budget, a text is checked in each round
def likeliest_language(text: str) -> str:
    return str(_identifier().classify(text)[0])


def language_probabilities(text: str) -> dict[str, float]:
    """By ISO 639 code, where zxx is no language."""
    return dict(_identifier().rank(text))
