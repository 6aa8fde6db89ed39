"""What the benchmarks share: corpora, large inputs, and whole processes timed side by side."""

import random
import subprocess
import sys
import time
from pathlib import Path

HEXAPLA = [sys.executable, "-m", "hexapla"]


def data_folder():
    """The first argument: a folder of corpora named like wmt22.en-de, each with train/ and test/."""
    if len(sys.argv) < 2:
        sys.exit(f"usage: python {sys.argv[0]} DATA")
    return Path(sys.argv[1])


def corpora(data, human=False):
    """The corpora with human scores, or those without."""
    found = sorted(path.parent for path in data.glob("*/train"))
    return [corpus for corpus in found if (corpus / "train/human.tsv").exists() == human]


def read(path):
    return path.read_bytes().decode().removesuffix("\n").split("\n")


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:  # a line at a time: this process's peak memory is a floor under its children's
        file.writelines(f"{line}\n".encode() for line in lines)


def distinct(lines, count):
    """Stretch real lines to `count`. Each round adds a made-up word, the same in every file, to defeat caches."""
    words = [
        "".join(random.Random(turn).choices("abcdefghiklmnoprstu", k=6)) for turn in range(count // len(lines) + 1)
    ]
    return (f"{words[at // len(lines)]} {lines[at % len(lines)]}" for at in range(count))


def stretch(split, folder, count, engines=None):
    """Write a corpus folder of `count` distinct segments from a real one, keeping its first `engines` engines."""
    files = [*split.glob("*.txt"), *sorted(split.glob("engines/*.txt"))[:engines]]
    for path in files:
        write(folder / path.relative_to(split), distinct(read(path), count))
    return folder


def seconds(command, runs=3):
    """The best wall time of a whole process. The first of several runs warms the caches."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        times.append(time.perf_counter() - start)
    return min(times)


def caught(risks, lengths, bad, share=0.3):
    """The share of the bad segments that is found by reviewing so much of the text, riskiest per character first."""
    order = (-risks / lengths).argsort(kind="stable")
    return bad[order][lengths[order].cumsum() <= share * lengths.sum()].sum() / bad.sum()


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
