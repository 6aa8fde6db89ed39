"""Which language a text is in, by py3langid, a fork of langid.py (Lui and Baldwin, 2012)."""

import threading
from functools import cache
from typing import Any

_LOADING = threading.Lock()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_probabilities(text: str) -> dict[str, float]:
    """By ISO 639 code, where zxx is no language. The first call loads the model, which takes half a second."""
    with _LOADING:
        identifier = _identifier()
    return dict(identifier.rank(text))
