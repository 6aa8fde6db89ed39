"""`route` on 100,000 segments as a whole process, and training the aligner and language model on 100,000 pairs."""

import random
import sys
import tempfile
import time
from pathlib import Path

from common import HEXAPLA, corpora, data_folder, distinct, print_table, read, seconds, write

from hexapla.routing.features import LANGUAGE_MODEL_ORDER, alignment_statistics
from hexapla.text.language_model import train_language_model
from hexapla.text.tokens import WORDS

COUNT = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000


def routing(corpus):
    with tempfile.TemporaryDirectory() as folder:
        source, model = Path(folder, "source.txt"), Path(folder, "model")
        write(source, distinct(read(corpus / "test/source.txt"), COUNT))
        for router in ("wording", "maxent"):
            options = ["--lang", corpus.suffix[1:], "--router", router, "-o", model]
            seconds([*HEXAPLA, "train", corpus / "train", *options], runs=1)
            yield f"route, by {router}", f"{seconds([*HEXAPLA, 'route', source, '--model', model]):.1f}"


def long_pairs(data):
    """Real pairs joined two by two at random, for the paper's 30 words a side and ever new words side by side."""
    splits = [corpus / half for corpus in corpora(data) if "wmt22" in corpus.name for half in ("train", "test")]
    pairs = [pair for at in splits for pair in zip(read(at / "source.txt"), read(at / "reference.txt"), strict=True)]
    chance = random.Random(0)
    return [list(map(" ".join, zip(*chance.sample(pairs, 2), strict=True))) for _ in range(COUNT)]


def training(pairs):
    tasks = {
        "aligner": lambda some: alignment_statistics(*map(WORDS, zip(*some, strict=True))),
        "5-gram model": lambda some: train_language_model(WORDS([source for source, _ in some]), LANGUAGE_MODEL_ORDER),
    }
    for name, task in tasks.items():
        task(pairs[:10])  # loads the kernels
        start = time.perf_counter()
        task(pairs)
        yield f"train the {name}", f"{time.perf_counter() - start:.1f}"


if __name__ == "__main__":
    data = data_folder()
    rows = [*routing(data / "wmt22.en-cs"), *training(long_pairs(data))]  # where neither router falls back
    print_table((f"{COUNT:,} segments", "seconds"), rows)
