"""`hexapla sync` on a made-up project in ten languages, with two engines that answer at once.

    python benchmarks/sync.py [--keys 20000] [--files 200] [--profile]

The full run is also made at a quarter and at half the size, to show how it grows.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LANGUAGES = ["de", "es", "fr", "it", "ja", "nl", "pl", "pt-BR", "ru", "zh-Hans"]
WORDS = (Path(__file__).parents[1] / "examples/en-es/source.txt").read_text().lower().split()
SETTINGS = f"""
[engines.a]
type = "command"
command = ["tr", "aeiou", "eioua"]
batch = 5000

[engines.b]
type = "command"
command = ["tr", "aeiost", "eiouts"]
batch = 5000

[project]
source = "en"
targets = {json.dumps(LANGUAGES)}

[[project.files]]
source = "locales/en/*.json"
target = "locales/{{lang}}/*.json"
"""


def make_project(folder, keys, files):
    draw, words = random.Random(0), [word for word in WORDS if word.isalpha()]
    (folder / "locales/en").mkdir(parents=True)
    (folder / "hexapla.toml").write_text(SETTINGS)
    for number in range(files):
        texts = (" ".join(draw.choices(words, k=draw.randint(2, 9))).capitalize() for _ in range(keys // files))
        strings = {f"key{at}": text + ", {name}" * (at % 5 == 0) for at, text in enumerate(texts)}
        (folder / f"locales/en/part{number}.json").write_text(json.dumps(strings, indent=2))


def measure(label, folder, *arguments, profile=False):
    profiler = ["-m", "cProfile", "-o", str(Path(f"sync-{label.replace(' ', '-')}.prof").absolute())] * profile
    command = [sys.executable, *profiler, "-m", "hexapla", "sync", *arguments]
    start, process = (
        time.perf_counter(),
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE),
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, process.stderr.read().decode()
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{label:34} {seconds:6.1f} s {cpu:6.1f} s of CPU {usage.ru_maxrss / 1024:6.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=20_000)
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--profile", action="store_true", help="write sync-*.prof into the current folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for share in (4, 2, 1):
            make_project(folder := Path(scratch, str(share)), given.keys // share, given.files // share)
            measure(f"all of {given.keys // share} keys", folder, profile=given.profile)
        measure("nothing to do", folder, profile=given.profile)
        measure("check", folder, "--check", profile=given.profile)
        source = folder / "locales/en/part0.json"
        source.write_text(source.read_text().replace(", {name}", " now, {name}", 5))
        measure("five changed", folder, profile=given.profile)
        shutil.rmtree(folder / ".hexapla")
        measure("check in a fresh clone", folder, "--check", profile=given.profile)
        measure("nothing to do in a fresh clone", folder, profile=given.profile)
        size = sum(path.stat().st_size for path in folder.rglob("part*.json"))
        print(f"The lock has {(folder / 'hexapla.lock').stat().st_size / 1e6:.1f} MB, and the files {size / 1e6:.1f}.")


if __name__ == "__main__":
    main()
