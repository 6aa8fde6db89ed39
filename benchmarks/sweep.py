"""CPU time of every command, method and format, on corpora of many shapes. It takes about 15 minutes.

usage: python benchmarks/sweep.py DATA [commands] [api] [formats] [gateway]
"""

import json
import sys
import tempfile
import time
from functools import partial
from html import escape
from pathlib import Path

from common import HEXAPLA, data_folder, print_table, read, write
from shapes import CORPUS, LANGUAGE, Shape, write_shape
from usage import usage_of

import hexapla
from hexapla.formats.corpus import open_corpus
from hexapla.formats.output import write_choices
from hexapla.live.documents.job import FileJob
from hexapla.methods.mbr import mbr_choices
from hexapla.metrics.scoring import Scorer

SHAPES = [
    *(Shape(10, 2), Shape(10, 50), Shape(1_000, 2), Shape(1_000, 50)),
    *(Shape(100, 500, nbest=True), Shape(100, 5, sentences=30), Shape(100_000, 2)),
]
METRICS = ("bleu", "chrf", "chrf++", "ter", "per", "nist", "meteor")


class Site:
    """One shape on disk, with a model of each method that was trained on other text."""

    def __init__(self, corpus, shape, folder):
        self.shape, self.folder = shape, folder
        self.corpus = write_shape(corpus / "test", shape, folder)
        self.source, self.reference = folder / "source.txt", folder / "reference.txt"
        self.references = ["-r", self.reference] * shape.nbest
        self.named, self.small = not shape.nbest, shape.segments <= 1_000
        self.segments = hexapla.read_corpus(self.corpus[0], source=self.source, references=self.reference)
        self.models = _models(corpus, shape, folder.parent)


def _models(corpus, shape, root):
    lesson = Shape(200, min(shape.candidates, 50), nbest=shape.nbest)
    folder = root / f"trained on {lesson}"
    if not folder.exists():
        path = write_shape(corpus / "train", lesson, folder)[0]
        known = hexapla.read_corpus(path, source=folder / "source.txt", references=folder / "reference.txt")
        for method in "consensus", "tournament":
            hexapla.save_model(hexapla.train(known, LANGUAGE, method=method), folder / method)
    return folder / "consensus", folder / "tournament"


def cpu_of(work):
    """After a first run that warms the caches, unless that is slow enough to speak for itself."""
    for _ in range(2):
        start = time.process_time()
        work()
        if (taken := time.process_time() - start) > 2:
            break
    return taken


def commands(site):
    model, out, labelled = site.models[0], site.folder / "out", [*site.corpus, *site.references, "--lang", LANGUAGE]
    jobs = {
        "combine, no model": ["combine", *site.corpus],
        "combine --explain": ["combine", *site.corpus, "--model", model, "--explain", out],
        "route": site.named and ["route", site.source, "--model", model],
        "score": site.named and ["score", *site.folder.glob("engines/*"), "-r", site.reference],
        "translate": site.named and ["translate", site.source, "--model", model, *_echoes(site), "-o", out],
        "evaluate --html": site.small and ["evaluate", *labelled, "--model", model, "--html", out],
        "export": site.small and site.named and ["export", *labelled, "-o", site.folder / "pairs.csv"],
        "train": site.small and ["train", *labelled, "-o", site.folder / "own"],
        "learn": site.small and ["learn", site.folder / "own", *labelled, "--no-feedback"],
    }
    for name, arguments in jobs.items():
        yield name, arguments and usage_of([*HEXAPLA, *arguments], cwd=site.folder).cpu


def _echoes(site):
    """Engines that cost next to nothing, so that the time is hexapla's."""
    engine = '[engines.e{0:02}]\ntype = "command"\ncommand = ["sed", "s/[aeiou]/&{1}/g"]\nbatch = 1000\n'
    write(site.folder / "hexapla.toml", (engine.format(at, chr(97 + at % 26)) for at in range(site.shape.candidates)))
    return "--config", site.folder / "hexapla.toml", "--no-cache"


def api(site):
    segments, (model, tournament) = site.segments, map(hexapla.load_model, site.models)
    outputs = {str(at): [one.texts[at] for one in segments] for at in range(min(site.shape.candidates, 50))}

    def combined(model, **options):
        return lambda: list(hexapla.combine(segments, model, **options))

    def scored(metric):
        return lambda: Scorer(read(site.reference), metric, LANGUAGE).compare(outputs)

    jobs = {
        "read_corpus": partial(hexapla.read_corpus, site.corpus[0], source=site.source),
        "combine, no model": combined(None),
        "combine": combined(model),
        "combine, fuse": combined(model, fuse=True),
        "combine, budget": site.named and combined(model, budget=1.5),
        "combine, tournament": combined(tournament),
        "plain consensus": partial(mbr_choices, segments),
        "route": site.named and (lambda: list(hexapla.route([one.source for one in segments], model))),
        **{f"score, {metric}, up to 50 outputs": scored(metric) for metric in METRICS},
        "evaluate, no routing": site.small and partial(hexapla.evaluate, segments, model, routing=False),
        "train, tournament": site.small and partial(hexapla.train, segments, LANGUAGE, method="tournament"),
    }
    for name, work in jobs.items():
        yield name, work and cpu_of(work)


def formats(site):
    if not site.named:
        return
    corpus = open_corpus(site.folder)
    choices = [hexapla.Choice(one.texts[0], one.engines[0], 0, one.engines, ()) for one in corpus]
    for suffix in "tsv", "csv", "csv.gz", "jsonl", "xlsx":
        path = site.folder / f"table.{suffix}"
        yield f"write {suffix}", cpu_of(partial(write_choices, corpus, choices, path))
        yield f"read {suffix}", cpu_of(partial(hexapla.read_corpus, path))
    write(site.folder / "wmt.xml", _wmt(site.segments))
    yield "read WMT XML", cpu_of(partial(hexapla.read_corpus, site.folder / "wmt.xml"))
    for suffix, lines in _documents([one.source for one in site.segments]).items():
        write(site.folder / f"document.{suffix}", lines)
        yield f"open {suffix}", cpu_of(partial(_units, site.folder / f"document.{suffix}"))


def _units(path):
    return FileJob(path, path.with_stem("translated"), LANGUAGE).items


def _wmt(segments):
    def side(texts):
        return "".join(f'<seg id="{at}">{escape(text)}</seg>' for at, text in enumerate(texts, 1))

    yield f"<dataset><doc><src>{side(one.source for one in segments)}</src>"
    for at, engine in enumerate(segments[0].engines):
        yield f'<hyp system="{engine}">{side(one.texts[at] for one in segments)}</hyp>'
    yield "</doc></dataset>"


def _documents(sources):
    texts = list(enumerate(map(escape, sources)))
    return {
        "po": [f'msgid {json.dumps(source, ensure_ascii=False)}\nmsgstr ""\n' for source in dict.fromkeys(sources)],
        "xlf": [
            '<xliff version="1.2"><file source-language="en" target-language="de"><body>',
            *(f'<trans-unit id="{at}"><source>{text}</source></trans-unit>' for at, text in texts),
            "</body></file></xliff>",
        ],
        "tmx": [
            '<tmx version="1.4"><header srclang="en"/><body>',
            *(f'<tu><tuv xml:lang="en"><seg>{text}</seg></tuv></tu>' for _, text in texts),
            "</body></tmx>",
        ],
    }


def gateway(site):
    """The server's own time, for the corpus's sources in requests of 10 texts."""
    if not (site.named and site.small):
        return
    import httpx
    import psutil
    from gateway_speed import UNLIMITED, server

    _echoes(site)
    settings, sources = site.folder / "hexapla.toml", read(site.source)
    settings.write_text(f'{settings.read_text()}{UNLIMITED}[pairs.{LANGUAGE}]\nmodel = "{site.models[0]}"\n')
    doors = {
        "/v1/translate": lambda texts: {"texts": texts, "source": "en", "target": "de"},
        "/v2/translate": lambda texts: {"text": texts, "source_lang": "EN", "target_lang": "DE"},
        "/translate": lambda texts: {"q": texts, "source": "en", "target": "de"},
    }
    with (
        server([*HEXAPLA, "serve", "--port", "0", "--config", settings]) as port,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        process = next(child for child in psutil.Process().children() if "serve" in child.cmdline())
        for name, door in [("first time, with the engines' calls", "/v1/translate"), *((d, d) for d in doors)]:
            start = sum(process.cpu_times()[:2])
            for at in range(0, len(sources), 10):
                client.post(door, json=doors[door](sources[at : at + 10])).raise_for_status()
            yield name, sum(process.cpu_times()[:2]) - start


def main(corpus, parts, root):
    sites = [Site(corpus, shape, root / str(at)) for at, shape in enumerate(SHAPES)]
    for part in parts:
        columns = [dict(part(site)) for site in sites]
        rows = [[job, *(_cell(column.get(job)) for column in columns)] for job in columns[0]]
        print_table([f"{part.__name__}, CPU seconds", *SHAPES], rows)
        print()


def _cell(seconds):
    return f"{seconds:.3f}" if isinstance(seconds, float) else ""


if __name__ == "__main__":
    wanted = [part for part in (commands, api, formats, gateway) if part.__name__ in sys.argv[2:] or not sys.argv[2:]]
    with tempfile.TemporaryDirectory() as scratch:
        main(data_folder().resolve() / CORPUS, wanted, Path(scratch))
