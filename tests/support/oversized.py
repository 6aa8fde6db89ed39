"""Input at and past the limits. As a program, it tries each under a cap on memory and time, and prints JSON."""

import gzip
import json
import os
import resource
import sys
import time
from pathlib import Path

from support.readers import READERS, glossary, judged, sheet, sourced, translated, workbook_parts, zipped

from hexapla import InputError, Segment, combine, read_corpus
from hexapla.core.limits import CANDIDATES, SEGMENT_CHARACTERS

MEMORY, SECONDS = 2**30, 120
LONG, DEEP = "word " * (SEGMENT_CHARACTERS // 5 + 1), 20_000


def edited(name, old, new):
    read, sound = READERS[name]
    assert old.encode() in sound
    return name, read, sound.replace(old.encode(), new.encode(), 1)


def too_long():
    for name in "lines.txt", "table.tsv", "table.jsonl", "moses.nbest", "fairseq.out", "wmt.xml", "mqm.tsv":
        yield edited(name, "dos" if name == "table.tsv" else "uno", LONG)
    yield edited("table.csv", "una", LONG)
    yield "book.xlsx", read_corpus, zipped({n: x.replace(b"uno", LONG.encode()) for n, x in workbook_parts().items()})


def too_many():
    names = [f"e{at}" for at in range(CANDIDATES + 1)]
    yield "wide.csv", read_corpus, f"source,{','.join(names)}\none,{','.join(names)}\n".encode()
    yield "wide.jsonl", read_corpus, json.dumps({name: name for name in ["source", *names]}).encode()
    yield edited("moses.nbest", "0 |||", "0 ||| x ||| f ||| 0\n" * CANDIDATES + "0 |||")
    yield edited("fairseq.out", "H-0", "H-0\t0\tx\n" * CANDIDATES + "H-0")
    yield edited("wmt.xml", "<hyp", "".join(f'<hyp system="{n}"><seg id="1">x</seg></hyp>' for n in names) + "<hyp")
    yield "sparse.jsonl", read_corpus, "".join(f'{{"source": "a", "{at}": "b"}}\n' for at in range(100_000)).encode()
    yield "sparse.csv", read_corpus, b"source" + b"," * 20_000 + b"\na" * 20_000
    yield edited("sheet.xlsx", 'r="C3"', 'r="XFD1048576"')
    yield edited("sheet.xlsx", '<row r="3"', '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row><row r="3"')
    yield edited("sheet.xlsx", "</sheetData>", '<row r="1048576">' + "<c><v>1</v></c>" * 16_000 + "</row></sheetData>")
    yield edited("moses.nbest", "\n1 |||", "\n999999999999 |||")
    yield edited("model.arpa", "1=3", "1=999999999999")


def too_deep():
    yield edited("table.jsonl", "2.5", "[" * 500 + "]" * 500)
    yield edited("table.jsonl", "2.5", "[" * DEEP + "]" * DEEP)
    yield edited("hexapla.toml", "500", "[" * DEEP + "]" * DEEP)
    entities = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(10))
    for name, word in {"wmt.xml": "uno", "terms.tbx": "archivo", "memory.tmx": "Open", "app2.xlf": "Open"}.items():
        yield edited(name, word, "<g>" * DEEP + "</g>" * DEEP)
        _, read, data = edited(name, word, "&e10;")
        yield name, read, f'<!DOCTYPE x [<!ENTITY e0 "word">{entities}]>'.encode() + data


def too_packed():
    """A hundred kilobytes that unpack to 64 MB: one line, or countless."""
    for filler in b"a", b"0 ||| a,\tb\n":
        bomb = gzip.compress(filler * (2**22 // len(filler))) * 16
        for name, (read, sound) in READERS.items():
            streams = name == "model.arpa" or (name == "lines.txt" and filler != b"a")
            if not streams and not name.endswith((".gz", ".xlsx", ".toml")):
                yield f"{name}.gz", read, gzip.compress(sound) + bomb
    yield "book.xlsx", read_corpus, zipped(workbook_parts() | {"xl/sharedStrings.xml": b" " * 2**25})


def within_limits():
    """Each must end, whether in a result or a refusal."""
    for unit in "a", "a ", "{a} ", "<a b=", "<b>", "1 ", "%", "www.", "a@", "'", "(", ". ", "{n, plural, one {":
        text = unit * (SEGMENT_CHARACTERS // len(unit) - 10)
        yield unit, lambda text=text: list(combine([Segment(text, (f"{text}x", f"y {text}"), ("a", "b"))], fuse=True))
    figures = [" ; ".join(map(str, range(first, first + 10_000))) + " miles" for first in (10_000, 900_000)]
    yield "figures", lambda: list(combine([Segment(figures[0], tuple(figures[1:]), ("a",))]))
    source = "the quick brown fox jumps over the lazy dog and then runs far away from here " * 3
    copies = tuple(f"{source}{'!' * (at % 50)} {at}" for at in range(CANDIDATES))
    yield "copies", lambda: list(combine([Segment(source, copies, (None,) * CANDIDATES)], fuse=True))


def odd_files():
    """Small, yet shaped to make a careless reader take quadratic time."""
    names = [f"e{at}" for at in range(CANDIDATES)]
    yield "wide.csv", read_corpus, f"source,{','.join(names)}\none,{','.join(names)}\n".encode()
    yield "quotes.tsv", read_corpus, b'source\ta\n"' + b"a\tb\n" * 20_000
    yield "spaces.csv", judged, b"segment,ranking\n1,a" + b" " * 90_000 + b"> b" + b" " * 30_000 + b"c\n"
    yield "spaces.nbest", sourced, b"0 ||| " + b" |||" * 200_000
    yield "columns.csv", glossary, ",".join(names).encode() * 2
    yield "tags.xlsx", sheet, b"<c " * 200_000
    yield edited("app.po", "%d files", "%d <b>file</b> " * 6_000)
    yield edited("memory.tmx", "Open", "a <ph>x</ph>" * 5_000)
    yield edited("app2.xlf", "Open", '<pc id="1">' * 240 + "a" + "</pc>" * 240)
    yield "icu.csv", translated, b'source\n"' + b"{n, select, a {x} other {" * 3_000 + b'"\n'
    yield "long.txt", translated, LONG.encode()


def outcome(work):
    start = time.process_time()
    try:
        work()
        result = "done"
    except InputError as error:
        result = f"refused: {error}"
    except Exception as error:
        result = f"crashed: {error!r}"
    return result[:300], round(time.process_time() - start, 2)


def main(folder):
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    for kind in too_long, too_many, too_deep, too_packed, odd_files:
        for name, read, data in kind():
            Path(name).write_bytes(data)
            print(json.dumps([kind.__name__, name, *outcome(lambda: read(Path(name)))]), flush=True)  # noqa: B023
    for name, work in within_limits():
        print(json.dumps(["within_limits", name, *outcome(work)]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
