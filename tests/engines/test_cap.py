"""Spending as the service sees it."""

import itertools
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import httpx
import pytest
from support.engines import config_of, scripted
from support.gateway import serve_command
from support.services import KEY, SERVICES, stand_in

from hexapla.engines.openai import OpenAI
from hexapla.pipeline.checkup import check_engines
from hexapla.pipeline.config import GatewaySettings, load_config
from hexapla.pipeline.translator import Translator
from hexapla.store.spending import MonthlySpending

CAP = 0.5
CONFIG = """
[engines.characters]
type = "deepl"
url = "{deepl}"
key_env = "TEST_KEY"
price = 100
batch = 5

[engines.tokens]
type = "openai"
url = "{openai}"
key_env = "TEST_KEY"
model = "thinker"
input_price = 2
output_price = 10

[gateway]
monthly_cap = {cap}
deadline = 600
"""
LIBRARY = """
import hexapla
with hexapla.Translator(hexapla.load_config()) as translator:
    translator.translate(open("library.txt").read().splitlines(), "en-de")
"""


def thinking(bills, hidden):
    def service(request, server):
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110 + hidden}
        bills.append((2 * 100 + 10 * (10 + hidden)) / 1e6)
        return SERVICES["openai"](request, server) | {"usage": usage}

    return service


@pytest.fixture
def bills(tmp_path, monkeypatch):
    """What two services charged. Both bill a reply that they cut off, which every third is."""
    monkeypatch.setenv("TEST_KEY", KEY)
    bills, turns = [], itertools.count()

    def by_the_character(request, server):
        bills.append(100 * sum(map(len, request.body["text"])) / 1e6)
        return SERVICES["deepl"](request, server)

    with stand_in("deepl") as deepl, stand_in("openai") as openai:
        deepl.service, openai.service = by_the_character, thinking(bills, 1900)
        deepl.cuts = openai.cuts = lambda request: next(turns) % 3 == 0
        (tmp_path / "hexapla.toml").write_text(CONFIG.format(deepl=deepl.url, openai=openai.url, cap=CAP))
        yield bills


def texts(name):
    return [f"This is text {number} of the {name}" for number in range(200)]


def start(folder, *arguments):
    return subprocess.Popen([sys.executable, *arguments], cwd=folder, stderr=subprocess.PIPE, text=True)


def test_processes_that_share_a_cap_never_spend_more_than_it(tmp_path, bills):
    for name in ("command", "library"):
        (tmp_path / f"{name}.txt").write_text("\n".join(texts(name)))
    translate = "-m", "hexapla", "translate", "command.txt", "--lang", "en-de", "-o", "out.txt", "--max-cost", "100"
    with serve_command(tmp_path) as (_, url), ExitStack() as running:
        command, library = (running.enter_context(start(tmp_path, *one)) for one in (translate, ("-c", LIBRARY)))
        while not bills and command.poll() is None:
            time.sleep(0.01)
        asked = {"texts": texts("gateway"), "source": "en", "target": "de"}
        assert httpx.post(f"{url}/v1/translate", json=asked, timeout=600).status_code == 402
        assert "monthly_cap stopped the paid engines" in command.communicate()[1]
        assert "cap is reached" in library.communicate()[1]
        assert (command.returncode, library.returncode) == (1, 0)
    with closing(MonthlySpending(tmp_path / ".hexapla", None)) as month:
        assert CAP / 2 < sum(bills) <= month.spent + 1e-9 <= CAP + 2e-9


def test_processes_that_race_for_the_last_of_a_cap_get_it_once(tmp_path):
    script = """
import asyncio, pathlib, sys
from hexapla.store.spending import MonthlySpending
async def spend(month, count=0):
    while await month.reserve(1):
        month.settle(1, 1)
        count += 1
    return count
print(file=sys.stderr, flush=True), input()
print(asyncio.run(spend(MonthlySpending(pathlib.Path("data"), 3000))), file=sys.stderr)
"""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "bufsize": 1}
    runs = [subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) for _ in range(4)]
    for run in runs:
        run.stderr.readline()
    for run in runs:
        run.stdin.write("\n")
    assert sum(int(run.communicate()[1].split()[-1]) for run in runs) == 3000


def test_training_and_the_checkup_are_under_the_monthly_cap(tmp_path, bills):
    with closing(MonthlySpending(tmp_path / ".hexapla", None)) as month:
        month.add(CAP)
    for name in ("a.en", "a.de"):
        (tmp_path / name).write_text("\n".join(texts(name)))
    train = (
        "train",
        "-s",
        "a.en",
        "-r",
        "a.de",
        "--lang",
        "en-de",
        "--config",
        "hexapla.toml",
        "--max-cost",
        "9",
        "-o",
        "m",
    )
    with start(tmp_path, "-m", "hexapla", *train) as run:
        assert "monthly_cap stopped" in run.communicate()[1]
    assert {check.message for check in check_engines(load_config(tmp_path / "hexapla.toml"))} == {
        "the spending cap is reached"
    }
    assert not bills


@pytest.mark.parametrize("cap", [0.15, 1])
def test_reasoning_beyond_the_limit_is_reserved_for_once_it_has_been_seen(tmp_path, monkeypatch, cap):
    monkeypatch.setenv("TEST_KEY", KEY)
    with stand_in("openai") as server:
        server.service = thinking(bills := [], 10_000)
        engine = OpenAI(url=server.url, key_env="TEST_KEY", model="m", input_price=2, output_price=10, batch=1)
        with Translator(config_of(tmp_path, it=engine), max_cost=cap) as translator:
            translator.translate(texts("run"), "en-de")
    assert cap - 0.11 < sum(bills) <= cap


@pytest.mark.parametrize("cap", [None, 5])
def test_a_cost_that_cannot_be_recorded_stops_paid_engines_only_under_a_cap(tmp_path, cap, caplog):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/spending.sqlite").write_text("no database" * 20)
    config = config_of(tmp_path, scripted("paid", price=1), scripted("free"), gateway=GatewaySettings(monthly_cap=cap))
    with Translator(config) as translator:
        assert translator.fetch(["One"], "en-de")[0].engines == (("free",) if cap else ("free", "paid"))
    assert caplog.text.count("spending.sqlite") == 1
