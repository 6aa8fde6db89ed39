"""Whole processes of `train` and `combine`, beside scripts around fastchrf that pick by plain consensus."""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from common import HEXAPLA, corpora, data_folder, print_table, read, seconds, stretch

ENGINES = 14
PEER = """
import pathlib, sys, fastchrf
files = sorted(pathlib.Path(sys.argv[1]).glob("engines/*.txt"))
rows = [list(row) for row in zip(*(path.read_text().removesuffix("\\n").split("\\n") for path in files))]
for first in range(0, len(rows), 1000):
    part = rows[first : first + 1000]
    for row, scores in zip(part, getattr(fastchrf, sys.argv[2])(part, part)):
        scores = [sum(score) if isinstance(score, list) else score for score in scores]
        print(row[scores.index(max(scores))])
"""


def measure(corpus, scratch):
    large = stretch(corpus / "test", scratch / "large", 20_000, ENGINES)
    small = stretch(corpus / "test", scratch / "small", 10, ENGINES)
    known = stretch(corpus / "train", scratch / "known", 1_000, ENGINES)
    train = [*HEXAPLA, "train", known, "--lang", corpus.suffix[1:], "-o"]
    yield "train, 1,000 segments", f"{seconds([*train, scratch / 'model'], 2):.1f}", ""
    yield "train --method tournament", f"{seconds([*train, scratch / 'pairs', '--method', 'tournament'], 1):.1f}", ""
    yield "--help", f"{seconds([*HEXAPLA, '--help']):.2f}", ""
    combine = [*HEXAPLA, "combine", "--model", scratch / "model"]
    seconds([*combine, small, "--fuse"], 1)
    for count, segments in (10, small), (1_000, stretch(corpus / "test", scratch / "usual", 1_000, ENGINES)):
        ours, theirs = seconds([*combine, segments]), seconds([sys.executable, "-c", PEER, segments, "aggregate_chrf"])
        yield f"combine, {count:,} segments", f"{ours:.2f}", f"{theirs / ours:.1f}x `aggregate_chrf` ({theirs:.2f} s)"
    peers = {
        name: seconds([sys.executable, "-c", PEER, large, name], 1) for name in ("aggregate_chrf", "pairwise_chrf")
    }
    engine = min(large.glob("engines/*")).stem
    for job, command, peer in [
        ("combine, 20,000 segments", [*combine, large], "aggregate_chrf"),
        ("combine with no model", [*HEXAPLA, "combine", large], "aggregate_chrf"),
        ("check with no model", [*HEXAPLA, "check", large, "--engine", engine], "aggregate_chrf"),
        ("check", [*HEXAPLA, "check", large, "--engine", engine, "--model", scratch / "model"], "aggregate_chrf"),
        ("combine --explain", [*combine, large, "--explain", scratch / "why.jsonl"], "aggregate_chrf"),
        ("combine --budget 3", [*combine, large, "--budget", 3], "aggregate_chrf"),
        ("combine --fuse", [*combine, large, "--fuse"], "pairwise_chrf"),
        ("combine by tournament", [*HEXAPLA, "combine", "--model", scratch / "pairs", large], "pairwise_chrf"),
    ]:
        ours = seconds(command, 2)
        yield job, f"{ours:.1f}", f"{peers[peer] / ours:.1f}x `{peer}` ({peers[peer]:.1f} s)"


def on_paragraphs(corpus, scratch):
    large, model = stretch(corpus / "test", scratch / "paragraphs", 5_000, 8), scratch / "paragraphs.model"
    known = stretch(corpus / "train", scratch / "some", 300, 8)
    seconds([*HEXAPLA, "train", known, "--lang", corpus.suffix[1:], "-o", model], 1)
    picked, fused = (seconds([*HEXAPLA, "combine", "--model", model, large, *more], 2) for more in ([], ["--fuse"]))
    yield f"--fuse, 5,000 paragraphs of 8 engines ({corpus.name})", f"{fused:.1f}", f"picking takes {picked:.1f} s"


if __name__ == "__main__":
    enough = [corpus for corpus in corpora(data_folder()) if len(list(corpus.glob("test/engines/*"))) >= ENGINES]
    closest = min(enough, key=lambda corpus: len(list(corpus.glob("test/engines/*"))))
    with tempfile.TemporaryDirectory() as folder:
        longest = max(corpora(data_folder()), key=lambda one: fmean(map(len, read(one / "test/source.txt"))))
        rows = [*measure(closest, Path(folder)), *on_paragraphs(longest, Path(folder))]
        print_table([f"{closest.name}, {ENGINES} engines", "seconds", "speed"], rows)
