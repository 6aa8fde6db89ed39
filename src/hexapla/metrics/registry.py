"""Metrics by name, set up for a language and a test set."""

import importlib
from collections.abc import Iterable
from itertools import chain, islice

import regex

from hexapla.core.errors import InputError, WrongTypeError
from hexapla.core.languages import LanguagePair, primary
from hexapla.metrics.base import Metric, MetricSettings, Texts
from hexapla.text.tokens import TOKENISERS, UNSPACED

# name: (module, class, how it is written in a table)
METRICS = {
    "bleu": ("bleu", "Bleu", "BLEU"),
    "chrf": ("chrf", "Chrf", "chrF"),
    "chrf++": ("chrf", "ChrfPlusPlus", "chrF++"),
    "ter": ("ter", "Ter", "TER"),
    "per": ("per", "Per", "PER"),
    "nist": ("nist", "Nist", "NIST"),
    "meteor": ("meteor.metric", "Meteor", "Meteor"),
}
_UNSPACED_LANGUAGES = dict.fromkeys(("zh", "yue"), "zh") | dict.fromkeys(("ja", "th", "lo", "km", "my", "bo"), "char")
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 1000, 100  # how much of the references is read to see their script


def make_metric(
    name: str,
    language: LanguagePair | None,
    references: Iterable[Texts],
    *,
    tokeniser: str | None = None,
    lowercase: bool | None = None,
) -> Metric:
    """`references` holds each segment's references, for the whole test set. It is read more than once."""
    module, kind, _ = METRICS[known_name(name)]
    if tokeniser is not None and tokeniser not in TOKENISERS:
        raise InputError(f"There is no tokeniser '{tokeniser}'; choose from {', '.join(TOKENISERS)}")
    if iter(references) is references:
        raise WrongTypeError("The references are read more than once, so they cannot be an iterator")
    target = primary(language.target) if language else None
    counts = set(map(len, references)) - {0}
    tokeniser = tokeniser or _UNSPACED_LANGUAGES.get(target or "") or _tokeniser_for_script(references)
    settings = MetricSettings(target, tokeniser, lowercase, str(max(counts, default=0)) if len(counts) < 2 else "var")
    metric: Metric = getattr(importlib.import_module(f"hexapla.metrics.{module}"), kind)(settings)
    metric.prepare(references)
    return metric


def known_name(name: str) -> str:
    """A metric's name in lower case, if there is such a metric."""
    if name.lower() not in METRICS:
        raise InputError(f"There is no metric '{name}'; choose from {', '.join(METRICS)}")
    return name.lower()


def label_of(name: str) -> str:
    return METRICS[known_name(name)][2]


def _tokeniser_for_script(references: Iterable[Texts]) -> str | None:
    """zh or char where words are not spaced. A character of such a script says about as much as three letters."""
    texts = islice(filter(None, chain.from_iterable(references)), _SAMPLE_TEXTS)
    sample = "".join(text[:_SAMPLE_CHARACTERS] for text in texts)
    unspaced = "".join(regex.findall(f"[{UNSPACED}]+", sample))
    if 4 * len(unspaced) <= sum(map(str.isalpha, sample)):
        return None
    return "zh" if len(regex.findall(r"\p{Han}", unspaced)) > 0.9 * len(unspaced) else "char"
