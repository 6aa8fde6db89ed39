"""Real resource files through an engine that copies, and the cost of reading and writing them.

    python benchmarks/formats.py FOLDER...

Every file of a monolingual format in the folders must come back as it was. The time is CPU time, for parsing, listing
the units, filling each with a new text and rendering the file. The bare parser reads the file and writes it again.
Python has none for Apple's strings or Java's properties, so translate-toolkit's stand in.
"""

import difflib
import json
import plistlib
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path

import yaml
from fluent.syntax import FluentParser, FluentSerializer
from lxml import etree
from markdown_it import MarkdownIt
from pysubs2 import SSAFile
from translate.storage import properties

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguageCodes, LanguagePair
from hexapla.engines.engine import Engine, Reply
from hexapla.localisation.document import UnitError, UnitTranslation
from hexapla.localisation.job import FileJob
from hexapla.localisation.registry import MONOLINGUAL, monolingual_format, read_source
from hexapla.pipeline.config import Config
from hexapla.pipeline.translator import Translator


class Copy(Engine):
    known_codes = LanguageCodes(any_variant=True)

    async def translate(self, texts, job):
        return Reply(list(texts))


def bare_json(data):
    return json.dumps(json.loads(data), indent=2, ensure_ascii=False)


def bare_xml(data):
    return etree.tostring(etree.fromstring(data))


def bare_strings(data):
    kind = properties.stringsfile if data[:2] in (b"\xff\xfe", b"\xfe\xff") else properties.stringsutf8file
    return bytes(kind.parsestring(data))


def bare_docx(data):
    with zipfile.ZipFile(BytesIO(data)) as old, zipfile.ZipFile(BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, bare_xml(old.read(name)) if name.endswith(".xml") else old.read(name))


BARE = {
    **dict.fromkeys(("JSON", "ARB", "Xcode string catalogue"), bare_json),
    **dict.fromkeys(("Android", "RESX"), bare_xml),
    "YAML": lambda data: yaml.serialize(yaml.compose(data, yaml.CSafeLoader), Dumper=yaml.CSafeDumper),
    "Apple strings": bare_strings,
    "Apple stringsdict": lambda data: plistlib.dumps(plistlib.loads(data)),
    "Java properties": lambda data: bytes(properties.javafile.parsestring(data)),
    "Fluent": lambda data: FluentSerializer().serialize(FluentParser().parse(data.decode())),
    "Markdown": lambda data: MarkdownIt().render(data.decode()),
    "HTML": lambda data: HTMLParser().feed(data.decode()),
    "SRT": lambda data: SSAFile.from_string(data.decode(), "srt").to_string("srt"),
    "WebVTT": lambda data: SSAFile.from_string(data.decode(), "vtt").to_string("vtt"),
    "DOCX": bare_docx,
}


def cpu_seconds(work):
    """The least of several runs, each long enough for the clock."""
    times = []
    for _ in range(3):
        runs, start = 0, time.process_time()
        while (spent := time.process_time() - start) < 0.02:
            work()
            runs += 1
        times.append(spent / runs)
    return min(times)


def rewrite(path, pair):
    target = read_source(path).target(None)
    for unit in target.units(pair):
        try:
            unit.fill(UnitTranslation([[*unit.sources[0], "x"]], ""), ())
        except UnitError:
            continue
    return target.rendered()


def parts(path):
    """A zipped document may be packed otherwise, and its XML spelled otherwise."""
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    return {
        name: etree.canonicalize(etree.fromstring(data)) if name.endswith(".xml") else data
        for name, data in found.items()
    }


def differences(path, translator):
    """The number of units, and what is wrong with the copy."""
    language = read_source(path).language or "en"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, path.name)
        report = FileJob(path, output, LanguagePair(language.replace("_", "-"), language.replace("_", "-"))).run(
            translator
        )
        wrong = [f"{failure.place}: {failure.reason}" for failure in report.failures]
        if parts(output) != parts(path):
            old, new = (one.read_bytes().decode(errors="replace").split("\n") for one in (path, output))
            wrong += [line[:160] for line in difflib.unified_diff(old, new, n=0, lineterm="")][2:8]
    return report.translated + report.copied + report.kept, wrong


def main(folders):
    names = {kind: name for name, kind in MONOLINGUAL.items()}
    totals, failed = defaultdict(lambda: [0, 0, 0, 0.0, 0.0]), False
    with Translator(Config({"copy": Copy()}, cache=False)) as translator:
        for path in sorted(path for folder in folders for path in Path(folder).rglob("*") if path.is_file()):
            if not (name := names.get(monolingual_format(path))):
                continue
            try:
                units, wrong = differences(path, translator)
            except InputError as error:
                units, wrong = 0, [str(error)]
            if wrong:
                failed = True
                print(path, *wrong, sep="\n    ")
            row = 1, not wrong, units, *(times(path, BARE.get(name)) if units else (0, 0))
            totals[name] = [total + more for total, more in zip(totals[name], row, strict=True)]
    print(f"{'format':24}{'files':>6}{'same':>6}{'units':>8}{'ms':>9}{'bare ms':>9}{'ratio':>7}")
    for name, (files, same, units, own, bare) in totals.items():
        ratio = f"{own / bare:7.1f}" if bare else f"{'-':>7}"
        print(f"{name:24}{files:6}{same:6}{units:8}{own * 1000:9.1f}{bare * 1000:9.1f}{ratio}")
    return failed


def times(path, bare):
    """Nothing for a file that the bare parser cannot read, such as JSON with comments."""
    try:
        theirs = cpu_seconds(lambda: bare(path.read_bytes())) if bare else 0
    except (ValueError, yaml.YAMLError):
        return 0, 0
    return cpu_seconds(lambda: rewrite(path, LanguagePair("en", "de"))), theirs


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
