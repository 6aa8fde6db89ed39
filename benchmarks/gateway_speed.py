"""The gateway over stand-in engines: its overhead beside a bare FastAPI echo, its throughput, and a minute of load.

python benchmarks/gateway_speed.py DATA [SECONDS_OF_LOAD]

Every text is new, so the cache never answers. Clients, gateway and engines share the machine.
"""

import asyncio
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from common import HEXAPLA, data_folder, print_table, seconds
from stand_ins import CORPUS, engine_settings, message, outputs_of, read_message, replayed, stand_ins

from hexapla.text.codes.protection import Protected

ECHO = """
import logging
from fastapi import FastAPI
from pydantic import BaseModel
from hexapla.gateway.app import listen, run
from hexapla.pipeline.config import GatewaySettings

class Asked(BaseModel):
    text: list[str]

app = FastAPI()

@app.post("/v2/translate")
async def echo(asked: Asked):
    return {"translations": [{"text": text} for text in asked.text]}

logging.basicConfig(level="INFO", format="%(message)s")
run(app, listen("127.0.0.1", 0, GatewaySettings()))
"""
UNLIMITED = "[gateway]\nrequests_per_second = 1_000_000\n"


@contextmanager
def server(command):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (line := process.stderr.readline()).startswith("Serving"):
                print(line or sys.exit("The server did not start."), end="", file=sys.stderr)
            yield int(line.rpartition(":")[2])
        finally:
            process.kill()


def gateway(folder, settings):
    folder.mkdir()
    (folder / "hexapla.toml").write_text(settings + UNLIMITED)
    return server([*HEXAPLA, "serve", "--port", "0", "--config", folder / "hexapla.toml"])


async def ask(connection, text):
    """The translation, or None, and the seconds that it took."""
    reader, writer = connection
    asked, start = {"text": [text], "source_lang": "EN", "target_lang": "DE"}, time.perf_counter()
    writer.write(message("POST /v2/translate HTTP/1.1\r\nHost: 127.0.0.1", asked))
    status, reply = await read_message(reader)
    return reply["translations"][0]["text"] if " 200 " in status else None, time.perf_counter() - start


async def medians(ports, texts, count=1000):
    """One request at a time, to each server in turn, so that all meet the same machine."""
    connections = [await asyncio.open_connection("127.0.0.1", port) for port in ports]
    rounds = [[await ask(one, text) for one in connections] for text in itertools.islice(texts, count)]
    assert all(answer for answers in rounds for answer, _ in answers)
    return [1000 * statistics.median(taken for _, taken in column) for column in zip(*rounds, strict=True)]


async def load(port, texts, clients, duration):
    """Each client sends its next request once it has an answer. Returns (text, answer, seconds) for each."""

    async def client():
        connection = await asyncio.open_connection("127.0.0.1", port)
        with closing(connection[1]):
            while time.monotonic() < end:
                text = next(texts)
                done.append((text, *await ask(connection, text)))

    done, end = [], time.monotonic() + duration
    await asyncio.gather(*(client() for _ in range(clients)))
    return done


def requests_per_second(port, texts):
    start = time.monotonic()
    done = asyncio.run(load(port, texts, 50, 5))
    assert all(answer for _, answer, _ in done)
    return len(done) / (time.monotonic() - start)


def report_overhead(folder, engines, model, texts):
    with ExitStack() as stack:
        ports = {
            "Bare FastAPI echo": stack.enter_context(server([sys.executable, "-c", ECHO])),
            "One engine, no model": stack.enter_context(gateway(folder / "one", engines)),
            "Five engines and a model": stack.enter_context(gateway(folder / "five", engines + model)),
        }
        times = asyncio.run(medians(ports.values(), texts))
        rows = [
            (name, f"{median:.2f}", f"{median - times[0]:.2f}", f"{requests_per_second(port, texts):,.0f}")
            for (name, port), median in zip(ports.items(), times, strict=True)
        ]
    print_table(("One-segment requests", "median, ms", "over the echo, ms", "requests a second, 50 clients"), rows)


def report_load(port, texts, outputs, duration):
    done = asyncio.run(load(port, texts, 200, duration))
    right = sum(answer in {replayed(lines, text) for lines in outputs} for text, answer, _ in done)
    times = [taken for _, _, taken in done]
    row = (f"{len(done):,}", f"{right:,}", f"{statistics.median(times):.2f}", f"{max(times):.2f}")
    print(f"\n200 clients for {duration} s, with one engine hanging and one failing:\n")
    print_table(("requests", "right answers", "median, s", "slowest, s"), [row])


def main(corpus, duration, folder):
    outputs = outputs_of(corpus)
    names = list(outputs)
    plain = [line for line in outputs[names[0]] if Protected(line, "text").text == line]  # stand-ins know no masks
    texts = (f"n{number} {line}" for number, line in enumerate(itertools.cycle(plain)))
    training = ["train", corpus / "train", "--lang", "en-de", "--engines", ",".join(names), "-o", folder / "model"]
    seconds([*HEXAPLA, *training], runs=1)
    model = '[pairs.en-de]\nmodel = "../model"\n'
    with stand_ins(corpus) as port:
        report_overhead(folder, engine_settings(port, dict.fromkeys(names, 0)), model, texts)
        troubled = engine_settings(port, dict(zip(names, ("hang", "fail", 0, 0, 0), strict=True)))
        with gateway(folder / "troubled", troubled + model) as gateway_port:
            report_load(gateway_port, texts, list(outputs.values())[2:], duration)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(data_folder() / CORPUS, int(sys.argv[2]) if sys.argv[2:] else 60, Path(scratch))
