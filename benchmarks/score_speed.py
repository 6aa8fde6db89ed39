"""`hexapla score` beside the sacrebleu command and the Meteor 1.5 jar, as whole processes on distinct segments.

usage: python benchmarks/score_speed.py DATA [METEOR_JAR]
"""

import sys
import tempfile
from pathlib import Path

from agreement import jar_command
from common import HEXAPLA, data_folder, print_table, seconds, stretch

SACREBLEU = [sys.executable, "-m", "sacrebleu"]


def jobs(data, folder, jar):
    """Each is a name, hexapla's arguments and the peer's command."""
    for metric, count in (("bleu", 100_000), ("chrf", 100_000), ("ter", 10_000), ("meteor", 10_000)):
        corpus = stretch(data / "wmt22.de-en/test", folder / metric, count, engines=1)
        output, reference = next(corpus.glob("engines/*")), corpus / "reference.txt"
        ours = [output, "-r", reference, "-m", metric, "--lang", "de-en"]
        if metric != "meteor":
            yield f"{metric}, {count:,} segments", ours, [*SACREBLEU, reference, "-i", output, "-m", metric]
        elif jar:
            yield f"{metric}, {count:,} segments", ours, jar_command(jar, output, reference, "en")
    split = data / "wmt21.en-de/test"
    outputs, reference = sorted(split.glob("engines/*.txt")), split / "reference.txt"
    for count in 10, 2_000:
        corpus = stretch(split, folder / str(count), count, engines=1)
        output, wanted = next(corpus.glob("engines/*")), corpus / "reference.txt"
        peer = [*SACREBLEU, wanted, "-i", output, "-m", "bleu", "chrf"]
        yield f"bleu and chrf, {count:,} segments", [output, "-r", wanted], peer
    peer = [*SACREBLEU, reference, "-i", *outputs, "-m", "bleu", "chrf", "--paired-bs", "-f", "text"]
    yield f"paired bootstrap, bleu and chrf, {len(outputs)} engines", [*outputs, "-r", reference, "--paired"], peer


def rows(data, folder, jar):
    for name, arguments, peer in jobs(data, folder, jar):
        ours, theirs = seconds([*HEXAPLA, "score", *arguments]), seconds(peer, runs=1)
        yield name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        jar = sys.argv[2] if sys.argv[2:] else None
        print_table(["job", "hexapla, s", "peer, s", "speed-up"], rows(data_folder(), Path(scratch), jar))
