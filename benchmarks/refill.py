"""Empty each PO catalogue and refill it from itself as a memory. It must come back equal, with no engine call.

usage: python benchmarks/refill.py FOLDER...

Entries that are fuzzy or lack a form are left out. The Translate Toolkit reads and empties the files.
"""

import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import print_table
from translate.storage import pypo

from hexapla import Config, FileJob, Translator
from hexapla.core.languages import clean_tag

COLUMNS = ("catalogues", "entries", "equal", "for review", "texts for engines", "plural rules changed")


def translations(catalogue):
    forms = int(catalogue.getheaderplural()[0] or 2) if "INTEGER" not in str(catalogue.getheaderplural()) else 2
    texts = ((unit, list(map(str, getattr(unit.target, "strings", [unit.target])))) for unit in catalogue.units)
    return {
        unit.getid(): strings
        for unit, strings in texts
        if unit.istranslatable() and not unit.isfuzzy() and all(strings) and len(strings) >= forms * unit.hasplural()
    }


def refill(path, scratch):
    catalogue = pypo.pofile.parsefile(str(path))
    expected = translations(catalogue)
    if not expected:
        return Counter()
    catalogue.units = [unit for unit in catalogue.units if unit.isheader() or unit.getid() in expected]
    for unit in catalogue.units:
        if not unit.isheader():
            unit.msgstr = {at: ['""'] for at in unit.msgstr} if unit.hasplural() else ['""']
    scratch.write_bytes(bytes(catalogue))
    job = FileJob(scratch, scratch, f"en:{clean_tag(catalogue.gettargetlanguage())}", memories=[path])
    if job.items:
        print(f"{path}: asks for {job.items[0].source!r}", file=sys.stderr)
        return Counter({"catalogues": 1, "entries": len(expected), "texts for engines": len(job.items)})
    with Translator(Config({}, cache=False)) as translator:
        job.run(translator)
    after = pypo.pofile.parsefile(str(scratch))
    found = translations(after)
    wrong = [key for key in expected if found.get(key) != expected[key]]
    if wrong:
        print(f"{path}: differs in {wrong[0]!r}", file=sys.stderr)
    review = sum(unit.isfuzzy() and not unit.isheader() for unit in after.units)
    changed = after.getheaderplural() != catalogue.getheaderplural()
    return Counter(dict(zip(COLUMNS, (1, len(expected), len(expected) - len(wrong), review, 0, changed), strict=True)))


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.disable(logging.INFO)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for root in map(Path, sys.argv[1:]):
            counts = sum((refill(path, Path(folder, "empty.po")) for path in sorted(root.rglob("*.po"))), Counter())
            rows.append([root.name, *(f"{counts[column]:,}" for column in COLUMNS)])
    print_table(["folder", *COLUMNS], rows)


if __name__ == "__main__":
    main()
