"""How many options, identifiers and placeholders of real catalogues come through Apertium intact.

usage: codes.py CATALOGUE ..., each a .po or .mo file with English sources. The codes are found by patterns of its own.
"""

import re
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

from babel.messages import Catalog
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po, write_po
from common import print_table

from hexapla import Config, FileJob, Translator
from hexapla.engines.apertium import Apertium

KINDS = {
    "options": re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*[a-z0-9]|(?<![^\s\[|(])-[A-Za-z]\b(?!-)"),
    # An underscore in a capitalised word, or at the start of one, is an accelerator.
    "identifiers": re.compile(r"\b(?:[a-z0-9]+(?:_[a-z0-9]+)+|[A-Z0-9]+(?:_[A-Z0-9]+)+|[a-z]{2,}(?:[A-Z][a-z]+)+)\b"),
    "placeholders": re.compile(r"%(?:\(\w+\))?[-#0]?\d*(?:\.[\d*]+)?[lzj]{0,2}[sdufxcr]|\{\w*\}"),
}


def entries(path):
    with path.open("rb") as file, redirect_stdout(None):  # Babel prints a warning for each surplus plural form
        return [entry for entry in (read_mo if path.suffix == ".mo" else read_po)(file) if entry.id]


def translated(paths, folder):
    """The singular entries of all the catalogues, each with its translation and hexapla's comment."""
    template = Catalog(locale="es")
    for entry in (entry for path in paths for entry in entries(path) if not entry.pluralizable):
        template.add(entry.id, flags=entry.flags - {"fuzzy"} if entry.locations else ())
    with (folder / "in.po").open("wb") as file:
        write_po(file, template)
    with Translator(Config({"rules": Apertium(batch=500)}, folder), cache=False) as translator:
        FileJob(folder / "in.po", folder / "out.po", "en-es").run(translator)
    return entries(folder / "out.po")


def main(paths):
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for entry in translated(paths, Path(folder)):
            reported = not entry.string or "Check:" in " ".join((*entry.user_comments, *entry.auto_comments))
            text = re.sub(r"%\d+\$", "%", entry.string)
            for kind, pattern in KINDS.items():
                for code, count in Counter(pattern.findall(entry.id)).items():
                    lost = max(count - text.count(code), 0)
                    counts[kind, "intact"] += count - lost
                    counts[kind, "reported" if reported else "silent"] += lost
                    if lost:
                        print("reported" if reported else "silent", code, repr(entry.id), repr(text), file=sys.stderr)
    outcomes = "intact", "reported", "silent"
    rows = [(kind, *(f"{counts[kind, outcome]:,}" for outcome in outcomes)) for kind in KINDS]
    print_table(("", "intact", "flagged or left untranslated", "changed unnoticed"), rows)


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
