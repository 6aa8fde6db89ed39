"""Every reader, with a small sound file for it."""

import gzip
import io
import zipfile
from pathlib import Path

from support.documents import translator_of

from hexapla import Segment, read_corpus
from hexapla.core.languages import parse_pair
from hexapla.formats.arpa import read_arpa
from hexapla.formats.corpus import checked_corpus
from hexapla.formats.glossaries import read_glossary
from hexapla.formats.judgments.attach import with_labels
from hexapla.formats.judgments.native import read_verdicts
from hexapla.formats.tables.workbook import write_workbook
from hexapla.localisation.job import FileJob
from hexapla.pipeline.config import load_config
from hexapla.pipeline.options import Options

EXAMPLES = Path(__file__).parents[2] / "examples/localisation"
SEGMENTS = [Segment("one", ("uno", "una"), ("a", "b")), Segment("two", ("dos", "do"), ("a", "b"))]


def sourced(path):
    path.with_name("source.txt").write_text("one\ntwo\n")
    return read_corpus(path, source=path.with_name("source.txt"))


def judged(path):
    return list(with_labels(checked_corpus(path, "ab", SEGMENTS), [path]))


def translated(path):
    job = FileJob(path, path.with_name(f"out-{path.name}"), "en-es")
    with translator_of() as translator:
        job.run(translator, Options(), alternatives=True)


def glossary(path):
    return read_glossary(path, parse_pair("en-es"))


def workbook_parts():
    stream = io.BytesIO()
    write_workbook(stream, Path(), ["source", "a", "b"], [["one", "uno", 1.5], ["two", "dos", True]])
    with zipfile.ZipFile(stream) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def sheet(path):
    """The file holds a workbook's one sheet."""
    path.write_bytes(zipped(workbook_parts() | {"xl/worksheets/sheet1.xml": path.read_bytes()}))
    return read_corpus(path)


_TEXTS = {
    "lines.txt": (sourced, "uno\ndos\n"),
    "table.csv": (read_corpus, 'id,source,reference,a,b\n1,one,uno,"u,no",una\n2,two,dos,"d""\nos",do\n'),
    "table.tsv": (read_corpus, 'source\ta\tb\none\t"u\tno"\tuna\ntwo\tdos\tdo\n'),
    "table.jsonl": (read_corpus, '{"source": "one", "a": "uno", "x": [1, {"y": 2.5}]}\n{"source": "two", "b": "do"}\n'),
    "moses.nbest": (sourced, "0 ||| uno ||| lm= -1 ||| -1.5\n0 ||| una ||| lm= 2 ||| -2\n1 ||| dos ||| lm= 1 ||| -1\n"),
    "fairseq.out": (read_corpus, "S-1\ttwo\nT-1\tdos\nH-1\t-0.5\td os\nD-1\t-0.5\tdos\nS-0\tone\nH-0\t-1\tuno\n"),
    "wmt.xml": (
        read_corpus,
        '<dataset><doc id="1"><src lang="en"><p><seg id="1">one</seg></p></src><ref lang="es"><seg id="1">uno</seg>'
        '</ref><hyp system="a" lang="es"><seg id="1">una</seg></hyp></doc></dataset>',
    ),
    "mqm.tsv": (
        read_corpus,
        "system\tdoc\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n"
        "a\td\t1\tr\tone\t<v>uno</v>\tStyle\tMinor\nb\td\t1\tr\tone\tuna\tNo-error\tNo-error\n",
    ),
    "ratings.tsv": (judged, "segment\tengine\tscore\trank\tgood\n1\ta\t-2.5\t1\tyes\n2\tb\t70\t2\tno\n"),
    "rankings.csv": (judged, "segment,ranking,rater\n1,a > b,x\n2,a = b,y\n"),
    "duels.jsonl": (judged, '{"segment": 1, "better": "a", "worse": "b"}\n'),
    "appraise-scores.csv": (judged, "u1,a,1,TGT,eng,spa,70,d,False,1.0,2.0\nu1,b,2,TGT,eng,spa,9,d,False,3.0,4.0\n"),
    "appraise-ranks.csv": (
        judged,
        "srclang,trglang,srcIndex,judgeID,system1Id,system1rank,system2Id,system2rank\neng,spa,1,j,a,1,b,2\n",
    ),
    "verdicts.csv": (lambda path: read_verdicts(path, SEGMENTS), "segment,engine_a,engine_b,verdict\n1,a,b,1\n"),
    "model.arpa": (
        read_arpa,
        "\\data\\\nngram 1=3\nngram 2=1\n\n\\1-grams:\n-1\t<s>\t-0.5\n-1\t</s>\n-1\tuno\t-0.2\n\n"
        "\\2-grams:\n-0.3\t<s> uno\n\n\\end\\\n",
    ),
    "terms.csv": (glossary, "en,es\nfile,archivo\n"),
    "terms.tbx": (
        glossary,
        '<martif><termEntry><langSet xml:lang="en"><tig><term>file</term></tig></langSet>'
        '<langSet xml:lang="es"><tig><term>archivo</term></tig></langSet></termEntry></martif>',
    ),
    "app.po": (
        translated,
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
        '"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n#, c-format\nmsgctxt "c"\nmsgid "%d file\\303\\251"\n'
        'msgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n\n#~ msgid "old"\n#~ msgstr "viejo"\n',
    ),
    "app.xlf": (translated, (EXAMPLES / "app.xlf").read_text()),
    "app2.xlf": (
        translated,
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f"><unit id="1">'
        '<segment><source>Open <pc id="1">the</pc> <ph id="2"/> file<cp hex="0001"/></source></segment></unit>'
        "</file></xliff>",
    ),
    "switch.xlf": (
        translated,
        '<xliff xmlns:p="urn:oasis:names:tc:xliff:pgs:1.0" version="2.2" srcLang="en"><file id="f">'
        '<unit id="1" p:switch="gender:g plural:n"><segment p:case="other 0"><source>None</source></segment>'
        '<segment p:case="other other"><source><ph id="1" disp="n"/> files</source></segment></unit></file></xliff>',
    ),
    "xcode.xlf": (
        translated,
        '<xliff version="1.2"><file source-language="en" target-language="en"><body>'
        '<trans-unit id="k|==|plural.other"><source>%lld files</source><target>%lld files</target></trans-unit>'
        "</body></file></xliff>",
    ),
    "memory.tmx": (
        translated,
        '<tmx version="1.4"><header srclang="en"/><body><tu><tuv xml:lang="en"><seg>Open <bpt i="1">&lt;b></bpt>it'
        '<ept i="1">&lt;/b></ept></seg></tuv></tu></body></tmx>',
    ),
    "messages.csv": (
        translated,
        'source,target\n"{n, plural, offset:1 =0 {No files} one {# file} other {{g, select, a {x} other {# y}}}}",\n',
    ),
    "hexapla.toml": (load_config, (EXAMPLES / "hexapla.toml").read_text() + "[pairs.en-es]\nbudget = 2\n"),
}
READERS = {name: (read, text.encode()) for name, (read, text) in _TEXTS.items()} | {
    "table.csv.gz": (read_corpus, gzip.compress(_TEXTS["table.csv"][1].encode(), mtime=0)),
    "book.xlsx": (read_corpus, zipped(workbook_parts())),
    "sheet.xlsx": (sheet, workbook_parts()["xl/worksheets/sheet1.xml"]),
}
