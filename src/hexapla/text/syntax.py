"""Part-of-speech and parse features, from a spaCy pipeline. Needs the extra 'parser'."""

import threading
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from hexapla.core.arrays import Floats
from hexapla.core.errors import InputError, import_extra

_TAGS = {
    "nouns": ("NOUN", "PROPN"),
    "verbs": ("VERB", "AUX"),
    "modifiers": ("ADJ", "ADV"),
    "pronouns": ("PRON",),
    "function_words": ("ADP", "DET", "CCONJ", "SCONJ", "PART"),
    "untagged": ("X",),
}
SYNTAX_FEATURES = (
    *("max_children", "mean_children", "internal_nodes", "depth", "roots", "unattached"),
    "parse_likelihood",  # the best parse's share of the beam's probability
    "parse_score",  # its score for each word, which falls where words do not fit together
    *_TAGS,
)
_BEAM = {"beam_width": 4, "beam_density": 1e-4}
_BATCH = 64
_LOCK = threading.Lock()  # a pipeline's vocabulary grows as it reads


def syntax_features(texts: Sequence[str], parser: str) -> Floats:
    """[text, feature]. `parser` names an installed spaCy pipeline, such as en_core_web_sm. A blank text gets zeros."""
    distinct = list(dict.fromkeys(text for text in texts if text.strip()))
    rows: dict[str, list[float]] = {}
    for first in range(0, len(distinct), _BATCH):
        batch = distinct[first : first + _BATCH]
        with _LOCK:
            rows.update(zip(batch, _parse(_pipeline(parser), batch), strict=True))
    blank = [0.0] * len(SYNTAX_FEATURES)
    return np.array([rows.get(text, blank) for text in texts]).reshape(len(texts), len(SYNTAX_FEATURES))


@cache
def _pipeline(name: str) -> Any:
    spacy = import_extra("spacy", "parser")
    # The name may come from a model file, and spaCy would import any package so named.
    if name not in spacy.util.get_installed_models():
        raise InputError(f"The spaCy pipeline '{name}' is not installed; run: python -m spacy download {name}")
    pipeline = spacy.load(name, exclude=["ner", "lemmatizer"])
    if "parser" not in pipeline.pipe_names:
        raise InputError(f"The spaCy pipeline '{name}' has no parser; name one that has, such as en_core_web_sm")
    return pipeline


def _parse(pipeline: Any, texts: list[str]) -> list[list[float]]:
    parser = pipeline.get_pipe("parser")
    with pipeline.memory_zone():  # frees the new words afterwards, so a server does not grow
        documents = list(pipeline.pipe((" ".join(text.split()) for text in texts), disable=["parser"]))
        beams = parser.beam_parse(documents, **_BEAM)
        parser.set_annotations(documents, beams)
        return [_describe(document, beam) for document, beam in zip(documents, beams, strict=True)]


def _describe(document: Any, beam: Any) -> list[float]:
    children = [count for word in document if (count := word.n_lefts + word.n_rights)]
    tags, relations = Counter(word.pos_ for word in document), Counter(word.dep_ for word in document)
    return [
        max(children, default=0),
        sum(children) / max(len(children), 1),
        len(children),
        max(sum(1 for _ in word.ancestors) for word in document),
        relations["ROOT"],
        relations["dep"],
        beam.probs[0],
        beam.score / len(document),
        *(sum(tags[tag] for tag in group) / len(document) for group in _TAGS.values()),
    ]
