"""Memory and time on long corpora of 5 engines, here and on Dask. It takes about 20 CPU-minutes.

usage: python benchmarks/scale.py DATA [SEGMENTS]
"""

import filecmp
import sys
import tempfile
from pathlib import Path

from common import HEXAPLA, data_folder, print_table, stretch
from usage import Usage, usage_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.cluster import scheduler, workers

CORPUS, ENGINES, WORKERS = "wmt22.ja-en", 5, 2


def on_dask(command, folder):
    """The command's own usage, and that of the scheduler and workers since they started."""
    import psutil

    with scheduler(folder) as (address, head), workers(address, WORKERS) as hands:
        client = usage_of([*command, "--scheduler", address])
        processes = [psutil.Process(process.pid) for process in (head, *hands)]
        cpu = sum(sum(process.cpu_times()[:2]) for process in processes)
        return client, Usage(cpu, client.wall, max(process.memory_info().rss for process in processes) / 1e6)


def row(job, used, base=None):
    ratios = [f" ({ours / theirs:.2f}x)" for ours, theirs in zip(used, base, strict=True)] if base else [""] * 3
    return job, f"{used.cpu:.1f}{ratios[0]}", f"{used.wall:.1f}{ratios[1]}", f"{used.megabytes:.0f}{ratios[2]}"


def rows(corpus, count, folder):
    known = stretch(corpus / "train", folder / "known", 1_000, ENGINES)
    short, long = (stretch(corpus / "test", folder / str(n), n, ENGINES) for n in (count // 10, count))
    train, combine = [*HEXAPLA, "train", "--lang", corpus.suffix[1:]], [*HEXAPLA, "combine", "--model", folder / "m"]
    usage_of([*train, known, "-o", folder / "m"])
    usage_of([*combine, known])  # compiles whatever is not yet cached
    base, local = (usage_of([*combine, segments, "-o", folder / "local.txt"]) for segments in (short, long))
    yield row(f"combine, {count // 10:,} segments", base)
    yield row(f"combine, {count:,} segments (against the above)", local, base)
    client, cluster = on_dask([*combine, long, "-o", folder / "dask.txt"], folder)
    if not filecmp.cmp(folder / "local.txt", folder / "dask.txt", shallow=False):
        sys.exit("Dask's output differs.")
    yield row(f"on Dask: scheduler and {WORKERS} workers (against local; largest process at the end)", cluster, local)
    yield row("on Dask: the command itself", client)
    others = {
        "train": lambda segments: [*train, segments, "-o", folder / "large"],
        "route": lambda segments: [*HEXAPLA, "route", segments / "source.txt", "--model", folder / "large"],
        "score": lambda segments: [
            *HEXAPLA,
            "score",
            next(segments.glob("engines/*")),
            "-r",
            segments / "reference.txt",
        ],
    }
    for job, command in others.items():
        less, more = usage_of(command(short)), usage_of(command(long))
        yield row(f"{job}, {count // 10:,} segments", less)
        yield row(f"{job}, {count:,} segments (against the above)", more, less)


def main(corpus, count):
    with tempfile.TemporaryDirectory() as folder:
        table = list(rows(corpus, count, Path(folder)))
    print_table([f"{corpus.name}, {ENGINES} engines", "CPU, s", "wall, s", "peak memory, MB"], table)


if __name__ == "__main__":
    main(data_folder() / CORPUS, int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
