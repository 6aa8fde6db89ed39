"""Whether repeated terms are translated alike, with and without the consistency pass, and what that costs in chrF.

usage: consistency.py CACHE CATALOGUE ... --train CATALOGUE ... [--corpora FOLDER ...]

A catalogue is a Spanish .po or .mo file, or a folder that holds some, such as Django's. It goes through the three
Apertium routes of examples/localisation, whose output is kept in CACHE. A corpus folder is named like
wmt24.en-de/train; each half of it is cut into documents, and has a model trained on the other half.

Consistency is the Herfindahl index of each repeated source word's translations (Guillou 2013), averaged over their
occurrences. The translations are found by an aligner of its own, which shares no code with the pass.
"""

import argparse
import json
import re
import shutil
import tempfile
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from codes import entries
from common import print_table
from sacrebleu import corpus_chrf
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from hexapla import Segment, Translator, combine, load_config, read_corpus, train
from hexapla.core.languages import parse_pair
from hexapla.localisation.consistency import consistent_choices
from hexapla.model.untrained import model_for

EXAMPLE = Path(__file__).parents[1] / "examples/localisation"
MOST = 1_500  # entries of a catalogue
LONGEST = 400  # characters of a source
DOCUMENT = 30  # segments of a corpus
WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[\u30a1-\u30fc]+|(?<![%\w-])[^\W\d_\u3040-\u9fff]{3,}")


def fetched(path, cache):
    """A catalogue, or a folder's Spanish ones, with each route's candidates."""
    stored = cache / f"{path.stem}.json"
    if not stored.exists():
        files = sorted(path.rglob("es/LC_MESSAGES/*.po")) if path.is_dir() else [path]
        pairs = {e.id: e.string for file in files for e in entries(file) if not e.pluralizable and e.string}
        sources = [source for source in pairs if len(source) <= LONGEST]
        sources = sources[:: -(-len(sources) // MOST)]
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
            with Translator(load_config(Path(folder, "hexapla.toml")), cache=False) as translator:
                segments = translator.fetch(sources, "en-es")
        cache.mkdir(parents=True, exist_ok=True)
        stored.write_text(json.dumps([(s.source, s.texts, s.engines, [pairs[s.source]]) for s in segments]))
    rows = json.loads(stored.read_text())
    return [Segment(source, *map(tuple, rest)) for source, *rest in rows if len(rest[0]) == 3]


@cache
def words(text):
    """Cut to five letters, so that most inflected forms are one word."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    found = (word for word in WORD.findall(unicodedata.normalize("NFC", bare)) if word not in ENGLISH_STOP_WORDS)
    return sorted({re.sub("(?<=...)[aeo]?s?$", "", word, count=1)[:5] for word in found})


def model_one(pairs, rounds=6):
    """IBM Model 1: the probability of each word of the second side, given one of the first."""
    cells, rows, tokens = {}, {}, []
    for given, others in pairs:
        tokens += [[cells.setdefault((one, other), len(cells)) for one in (*given, "")] for other in others]
    row_of = np.array([rows.setdefault(one, len(rows)) for one, _ in cells])
    cell_of, token_of = np.concatenate(tokens), np.repeat(np.arange(len(tokens)), list(map(len, tokens)))
    table = np.ones(len(cells))
    for _ in range(rounds):
        counts = np.bincount(cell_of, table[cell_of] / np.bincount(token_of, table[cell_of])[token_of])
        table = counts / np.bincount(row_of, counts)[row_of]
    return dict(zip(cells, table.tolist(), strict=True))


class Herfindahl:
    def __init__(self, segments, size):
        pairs = [(words(s.source), words(text)) for s in segments for text in (*s.texts, *s.references)]
        self.forth, self.back = model_one(pairs), model_one([pair[::-1] for pair in pairs])
        self.sources, self.size = [words(segment.source) for segment in segments], size

    def __call__(self, texts):
        used = defaultdict(Counter)
        for at, (source, text) in enumerate(zip(self.sources, texts, strict=True)):
            for term in source:
                links = [(self.forth[term, word] * self.back[word, term], word) for word in words(text)]
                used[at // self.size, term][max(links, default=(0, ""))[1]] += 1
        repeated = [counts for counts in used.values() if counts.total() > 2]
        squares = sum(count**2 / counts.total() for counts in repeated for count in counts.values())
        return 100 * squares / sum(counts.total() for counts in repeated)


def measured(segments, models, pair, size):
    """chrF and the index: of the engine with the best chrF, and for each model without the pass and with it."""
    segments = [segment._replace(language=parse_pair(pair)) for segment in segments]
    references, index = [[segment.references[0] for segment in segments]], Herfindahl(segments, size)

    def both(texts):
        return corpus_chrf(texts, references).score, index(texts)

    found = [max(both([segment.text_of(engine) for segment in segments]) for engine in segments[0].engines)]
    for model in (model_for(segments, model) for model in models):
        picked = list(combine(segments, model, estimate=False))
        parts = (slice(start, start + size) for start in range(0, len(segments), size))
        passed = [choice for part in parts for choice in consistent_choices(segments[part], picked[part], model)[0]]
        found += [both([choice.text for choice in choices]) for choices in (picked, passed)]
    return np.array(found)


def show(found):
    header = "chrF / index", "best engine", "no model", "with the pass", "trained", "with the pass"
    rows = {**found, "mean": np.mean(list(found.values()), axis=0)}
    print_table(header, [(name, *(f"{chrf:.2f} / {index:.1f}" for chrf, index in row)) for name, row in rows.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("catalogues", type=Path, nargs="*")
    for name in ("--train", "--corpora"):
        parser.add_argument(name, type=Path, nargs="+", default=[])
    given = parser.parse_args()
    if given.catalogues:
        model = train([segment for path in given.train for segment in fetched(path, given.cache)], "en-es")
        show({p.stem: measured(fetched(p, given.cache), (None, model), "en-es", MOST) for p in given.catalogues})
    found = {}
    for folder in given.corpora:
        segments, pair = list(read_corpus(folder)), folder.parent.name.split(".")[1]
        halves = segments[: len(segments) // 2], segments[len(segments) // 2 :]
        folds = [measured(one, (None, train(other, pair)), pair, DOCUMENT) for one, other in (halves, halves[::-1])]
        found[folder.parent.name] = np.mean(folds, axis=0)
    if found:
        show(found)


if __name__ == "__main__":
    main()
