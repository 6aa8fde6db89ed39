"""A real local model, and a real OpenAI-compatible server. Both are downloaded on first use."""

import importlib.util
import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from msgspec.structs import replace
from support.command import need
from support.engines import config_of
from support.gateway import free_port

from hexapla.core.errors import InputError
from hexapla.core.segment import Segment
from hexapla.engines.huggingface import HuggingFace
from hexapla.engines.openai import OpenAI
from hexapla.judges.openai import OpenAIJudge
from hexapla.pipeline.translator import Translator

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True, scope="module")
def neural_extra():
    need(importlib.util.find_spec("torch") and importlib.util.find_spec("transformers"), "the neural extra")


@pytest.fixture(scope="module")
def chat_server(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("chat") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    one_thread = os.environ | {
        "OMP_NUM_THREADS": "1"
    }  # on a busy machine, more spend their time waiting for each other
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=one_thread) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/health", server, log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def wait_for(url, server, log):
    end = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < end:
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False)
        time.sleep(0.5)
    return pytest.fail(log.read_text())


def test_a_local_model_translates_and_never_cuts_a_text(tmp_path):
    engine = HuggingFace(model="google-t5/t5-small", prefix="translate English to German: ", pairs=("en-de",), beams=2)
    with Translator(config_of(tmp_path, t5=engine)) as translator:
        short, lines, long = translator.translate(
            ["The house is red.", "Good morning\nThank you.", "cat " * 600], "en-de"
        )
        assert short.choice.text == "Das Haus ist rot."
        assert lines.choice.text.startswith("Guten Morgen\n")
        assert "512 tokens" in long.errors["t5"]
        with pytest.raises(InputError, match="its pairs are en-de"):
            translator.translate(["The house"], "en-fr")


def test_a_chat_server_is_understood_and_priced_by_its_token_counts(tmp_path, chat_server):
    """So small a model translates badly: what counts is that the exchange works."""
    engine = OpenAI(url=chat_server, model=CHAT_MODEL, input_price=1e6, output_price=1e6, spare_tokens=40)
    with Translator(config_of(tmp_path, chat=engine)) as translator:
        (result,) = translator.translate(["The house is red."], "en-fr")
    assert result.translated, result.errors
    assert "<" not in result.choice.text
    assert 60 < result.cost < 200
    assert result.cost == pytest.approx(round(result.cost))


def test_a_model_too_small_for_batches_ends_with_its_answers_to_single_texts(tmp_path, chat_server):
    texts = ["The house is red.", "Open 12 files", "Thank you", "Good night"]

    def translate(folder, texts, **settings):
        engine = OpenAI(url=chat_server, model=CHAT_MODEL, spare_tokens=10, concurrency=1, **settings)
        with Translator(config_of(tmp_path / folder, chat=engine)) as translator:
            return [result.choice.text for result in translator.translate(texts, "en-fr")], translator.calls["chat"]

    (batched, calls), (alone, _) = translate("a", texts), translate("b", texts, batch=1)
    assert batched == alone
    assert len(texts) < calls <= len(texts) + 3
    assert translate("a", ["One cat", "Two dogs"])[1] == 2


def test_a_reply_that_a_chat_server_cut_off_is_not_taken(tmp_path, chat_server):
    engine = OpenAI(url=chat_server, model=CHAT_MODEL, parameters={"max_tokens": 2})
    with Translator(config_of(tmp_path, chat=engine)) as translator:
        (result,) = translator.translate(["The house on the hill is red and old."], "en-fr")
    assert "cut off" in result.errors["chat"]


def test_a_chat_model_as_judge_gives_a_valid_score_or_none_and_only_scores_are_cached(tmp_path, chat_server):
    """So small a model copies the form of a verdict and invents the errors: what counts is that the exchange works."""
    judge = OpenAIJudge(url=chat_server, model=CHAT_MODEL, input_price=1e6, output_price=1e6, spare_tokens=10)
    segment = Segment("The house is red.", ("Das Haus ist rot.", "Der Hund ist blau."), ("a", "b"))
    with Translator(replace(config_of(tmp_path), judges={"chat": judge})) as translator:
        [judged] = translator.judge([segment], "en-de")
        [again] = translator.estimate_judging([segment], "en-de")
        assert translator.calls == {"judge chat": 2}
        assert translator.spending.spent > 2 * 500  # the prompt's tokens
    scores = [score for score in judged.scores["chat"] if not math.isnan(score)]
    assert all(-25 <= score <= 0 for score in scores)
    assert (again.cached, again.texts) == (len(scores), 2 - len(scores))
    assert all(0 <= error.start <= error.end <= len(segment.text_of(error.engine)) for error in judged.errors)
