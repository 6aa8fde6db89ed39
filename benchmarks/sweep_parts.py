"""The parts of `sweep.py` that call the library in this process, or the gateway. Each yields jobs and their seconds."""

import json
import time
from functools import partial
from html import escape

from common import HEXAPLA, read, write
from shapes import LANGUAGE

import hexapla
from hexapla.evaluation.systems import mbr_choices
from hexapla.formats.opening import open_corpus
from hexapla.formats.output import write_choices
from hexapla.localisation.job import FileJob
from hexapla.metrics.scoring import Scorer

METRICS = ("bleu", "chrf", "chrf++", "ter", "per", "nist", "meteor")


def cpu_of(work):
    """After a first run that warms the caches, unless that is slow enough to speak for itself."""
    for _ in range(2):
        start = time.process_time()
        work()
        if (taken := time.process_time() - start) > 2:
            break
    return f"{taken:.3f}"


def _segments(site):
    return hexapla.read_corpus(site.corpus[0], source=site.source, references=site.reference)


def api(site):
    if site.huge:
        return
    segments, model, tournament = _segments(site), *map(hexapla.load_model, (site.model, site.tournament))
    outputs = {str(at): [one.texts[at] for one in segments] for at in range(min(site.shape.candidates, 50))}

    def combined(model, **options):
        return lambda: list(hexapla.combine(segments, model, **options))

    def scored(metric):
        return lambda: Scorer(read(site.reference), metric, LANGUAGE).compare(outputs)

    jobs = {
        "read_corpus": partial(hexapla.read_corpus, site.corpus[0], source=site.source),
        "combine, no model": combined(None),
        "combine": combined(model),
        "combine, fuse": site.small and combined(model, fuse=True),
        "combine, budget": site.small and site.named and combined(model, budget=1.5),
        "combine, tournament": site.small and combined(tournament),
        "plain consensus": partial(mbr_choices, segments),
        "route": site.named and (lambda: list(hexapla.route([one.source for one in segments], model))),
        **{f"score, {metric}, up to 50 outputs": scored(metric) for metric in METRICS},
        "evaluate, no routing": site.small and partial(hexapla.evaluate, segments, model, routing=False),
        "train": site.small and partial(hexapla.train, segments, LANGUAGE),
    }
    for name, work in jobs.items():
        if work:
            yield name, cpu_of(work)


def formats(site):
    if site.huge or not site.named:
        return
    corpus, segments = open_corpus(site.folder), _segments(site)
    choices = [hexapla.Choice(one.texts[0], one.engines[0], 1, one.engines, ()) for one in corpus]
    for suffix in "tsv", "csv", "csv.gz", "jsonl", "xlsx":
        path = site.folder / f"table.{suffix}"
        yield f"write {suffix}", cpu_of(partial(write_choices, corpus, choices, path))
        yield f"read {suffix}", cpu_of(partial(hexapla.read_corpus, path))
    write(site.folder / "wmt.xml", _wmt(segments))
    yield "read WMT XML", cpu_of(partial(hexapla.read_corpus, site.folder / "wmt.xml"))
    for suffix, lines in _documents([one.source for one in segments]).items():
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

    settings, sources = site.folder / "gateway.toml", read(site.source)
    settings.write_text(f'{site.config.read_text()}{UNLIMITED}[pairs.{LANGUAGE}]\nmodel = "{site.model}"\n')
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
            yield name, f"{sum(process.cpu_times()[:2]) - start:.2f}"
