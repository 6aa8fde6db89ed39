"""English synonyms, read from the database files of WordNet 3.0."""

import os
import re
from functools import cache
from pathlib import Path

from hexapla.core.errors import InputError

_PARTS = ("noun", "verb", "adj", "adv")
_ENTRY = re.compile(r"\n([^ _]++) [^0-9]*+\d++ \d++ [^0-9]*+\d++ \d++( .+)")  # a single word, and its synsets' offsets
_USUAL_FOLDER = Path("/usr/share/wordnet")
# WordNet's rules of detachment (morphy), for nouns, verbs and adjectives in turn. Meteor takes the first that fits.
_ENDINGS = (
    *(("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("men", "man")),
    *(("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    *(("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
)
_ANY_ENDING = tuple(ending for ending, _ in _ENDINGS)


class WordNet:
    def __init__(self, folder: Path) -> None:
        self._entries: dict[str, str] = {}
        self._irregular: dict[str, list[str]] = {}
        for part in _PARTS:
            entries = dict(_ENTRY.findall((folder / f"index.{part}").read_text("latin-1")))
            self._entries |= entries | {
                word: self._entries[word] + entries[word] for word in self._entries.keys() & entries
            }
            for line in (folder / f"{part}.exc").read_text("latin-1").splitlines():
                form, *bases = line.split()
                self._irregular.setdefault(form, []).extend(bases)

    def senses(self, word: str) -> list[str]:
        """The synsets of the word and of its base forms. As in Meteor, a synset goes by its offset alone."""
        forms = (word, *(self._irregular.get(word) or self._regular_base(word)))
        return "".join([self._entries.get(form, "") for form in forms]).split()

    def _regular_base(self, word: str) -> list[str]:
        if len(word) > 2 and word.endswith(_ANY_ENDING) and not word.endswith("ss"):
            for ending, replacement in _ENDINGS:
                if word.endswith(ending) and (base := word.removesuffix(ending) + replacement) in self._entries:
                    return [base]
        return []


def find_wordnet() -> WordNet | None:
    """From the folder in WordNet's own variable WNSEARCHDIR, or else where Debian puts it. An empty value is none."""
    named = os.environ.get("WNSEARCHDIR")
    if named is None:
        return _load(_USUAL_FOLDER) if (_USUAL_FOLDER / "index.noun").is_file() else None
    if named and not Path(named, "index.noun").is_file():
        raise InputError(f"WNSEARCHDIR is {named}, which has no index.noun; set it to WordNet's dict folder")
    return _load(Path(named)) if named else None


_load = cache(WordNet)
