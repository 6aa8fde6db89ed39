"""CPU time of every command, method and format, on corpora of many shapes. It takes about half an hour.

usage: python benchmarks/sweep.py DATA [commands] [api] [formats] [gateway]
"""

import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import HEXAPLA, data_folder, print_table, write
from shapes import CORPUS, LANGUAGE, Shape, write_shape
from usage import usage_of

SHAPES = [
    *(Shape(segments, engines) for segments in (10, 1_000, 100_000) for engines in (2, 50)),
    *(Shape(100, 500, nbest=True), Shape(100, 5, sentences=30)),
]
PARTS = ("commands", "api", "formats", "gateway")


class Site:
    """One shape on disk, with a model of each method that was trained on other text."""

    def __init__(self, corpus, shape, folder):
        self.shape, self.folder = shape, folder
        self.source, self.reference = folder / "source.txt", folder / "reference.txt"
        self.corpus = _written(corpus / "test", shape, folder)
        self.named = not shape.nbest
        self.small, self.huge = shape.segments <= 1_000, shape.segments * shape.candidates > 1_000_000
        self.model, self.tournament = _models(corpus, shape, folder.parent)
        # Engines that cost next to nothing, so that the time is hexapla's.
        engine = '[engines.e{0:02}]\ntype = "command"\ncommand = ["sed", "s/[aeiou]/&{1}/g"]\nbatch = 1000\n'
        self.config = folder / "hexapla.toml"
        write(self.config, (engine.format(at, chr(97 + at % 26)) for at in range(shape.candidates)))


def _written(split, shape, folder):
    """By another process, since this one's peak memory would count as that of every command after."""
    with ProcessPoolExecutor(1) as other:
        return other.submit(write_shape, split, shape, folder).result()


def _models(corpus, shape, root):
    lesson = Shape(200, min(shape.candidates, 50), nbest=shape.nbest)
    folder, methods = root / f"trained on {lesson}", ("consensus", "tournament")
    if not folder.exists():
        known = [*_written(corpus / "train", lesson, folder), "-r", folder / "reference.txt", "--lang", LANGUAGE]
        for method in methods:
            usage_of([*HEXAPLA, "train", *known, "--method", method, "-o", folder / method])
    return [folder / method for method in methods]


def commands(site):
    """The largest shape is for the commands that stream or sample."""
    out, learner, held = site.folder / "out", site.folder / "learner", not site.huge
    shutil.copy(site.model, learner)
    labelled, model = [*site.corpus, "-r", site.reference, "--lang", LANGUAGE], ["--model", site.model]
    jobs = {
        "combine, no model": ["combine", *site.corpus],
        "combine --explain": ["combine", *site.corpus, *model, "--explain", out],
        "combine --fuse": held and ["combine", *site.corpus, *model, "--fuse"],
        "combine --budget 1.5": site.named and ["combine", *site.corpus, *model, "--budget", 1.5],
        "combine by tournament": held and ["combine", *site.corpus, "--model", site.tournament],
        "route": site.named and ["route", site.source, *model],
        "score every engine": site.named and ["score", *site.folder.glob("engines/*"), "-r", site.reference],
        "translate": held and site.named and ["translate", site.source, *model, "--config", site.config, "--no-cache"],
        "evaluate --html": held and ["evaluate", *labelled, *model, "--html", out],
        "export": held and site.named and ["export", *labelled, "-o", site.folder / "pairs.csv"],
        "train": ["train", *labelled, "-o", out],
        "train a tournament": site.small and ["train", *labelled, "--method", "tournament", "-o", out],
        "learn": held and ["learn", learner, *labelled, "--no-feedback"],
    }
    for name, arguments in jobs.items():
        if arguments:
            used = usage_of([*HEXAPLA, *arguments], cwd=site.folder)
            yield name, f"{used.cpu:.1f} / {used.megabytes:.0f}"


def report(name, sites):
    if name == "commands":
        part, title = commands, "CPU seconds / peak MB"
    else:
        import sweep_parts

        part, title = getattr(sweep_parts, name), f"{name}, CPU seconds"
    columns = {site.shape: cells for site in sites if (cells := dict(part(site)))}
    jobs = next(iter(columns.values()))
    print_table([title, *columns], [[job, *(cells.get(job, "") for cells in columns.values())] for job in jobs])
    print()


if __name__ == "__main__":
    corpus = data_folder().resolve() / CORPUS
    with tempfile.TemporaryDirectory() as scratch:
        sites = [Site(corpus, shape, Path(scratch, str(at))) for at, shape in enumerate(SHAPES)]
        for name in PARTS:
            if name in sys.argv[2:] or not sys.argv[2:]:
                report(name, sites)
