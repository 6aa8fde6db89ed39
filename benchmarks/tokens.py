"""How many tokens a language model is sent for 1,000 interface strings, by SmolLM2's tokeniser and chat template.

usage: python benchmarks/tokens.py [--memory] CATALOGUE ..., each a translated .po file with English sources

A stand-in answers with the catalogues' own translations, so that batches asked again for no reason count too. With
--memory, every other entry goes into a translation memory. To measure another version, put its source on PYTHONPATH.
"""

import json
import re
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po
from common import print_table
from transformers import AutoTokenizer

from hexapla import Config, FileJob, Translator, sample_memory
from hexapla.engines.openai import OpenAI
from hexapla.text.codes.protection import Protected

STRINGS = 1_000
TOKENISER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def entries(paths):
    """The distinct translated ones, in the files' order."""
    found = {}
    for path in paths:
        with path.open("rb") as file:
            catalogue = read_po(file)
        found |= {(one.context, one.id): one for one in catalogue if one.id and one.string and not one.pluralizable}
    return list(found.values()), catalogue.locale


def saved(path, messages, locale, translated):
    catalogue = Catalog(locale=locale, fuzzy=False)
    for one in messages:
        text = one.string if translated else ""
        catalogue.add(one.id, text, flags=one.flags - {"fuzzy"}, auto_comments=one.auto_comments, context=one.context)
    with path.open("wb") as file:
        write_po(file, catalogue)
    return path


def answers_of(path, pair):
    """The translations by their sources, both as an engine sees them."""
    items = sample_memory([path], pair, size=10**6).items
    return {Protected(one.source, one.markup).text: Protected(one.references[0], one.markup).text for one in items}


def anchored(text, answer):
    first, *rest = text.split()
    return f"{' '.join([first, *rest[-1:]])} => {answer}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        mark, source = re.search(r"<source(\d*)>(.*)</source\1>", messages[-1]["content"], re.DOTALL).groups()
        texts = re.split(r"\n\[\d+\] ", source.rstrip())[1:] if "numbered" in messages[0]["content"] else []
        lines = (anchored(one, self.server.answers.get(one, one)) for one in texts)
        answer = "".join(f"\n[{number}] {line}" for number, line in enumerate(lines, 1))
        content = f"<translation{mark}>{answer or self.server.answers.get(source, source)}</translation{mark}>"
        self.server.calls.append((messages, content))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    def log_message(self, *_):
        pass


def main(paths, with_memory):
    messages, locale = entries(paths)
    wanted = (messages[::2] if with_memory else messages)[:STRINGS]
    with tempfile.TemporaryDirectory() as name, HTTPServer(("127.0.0.1", 0), Handler) as server:
        folder, pair = Path(name), f"en:{locale}".replace("_", "-")
        server.calls, server.answers = [], answers_of(saved(folder / "all.po", wanted, locale, True), pair)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        memories = [saved(folder / "memory.po", messages[1::2], locale, True)] if with_memory else []
        job = FileJob(saved(folder / "in.po", wanted, locale, False), folder / "out.po", pair, memories=memories)
        engine = OpenAI(url=f"http://127.0.0.1:{server.server_port}", model="m", input_price=1e6, output_price=0)
        with Translator(Config({"llm": engine}, folder), cache=False) as translator:
            [estimate] = translator.estimate(job.items, pair)
            job.run(translator)
        server.shutdown()
    tokeniser = AutoTokenizer.from_pretrained(TOKENISER)
    prompts = (
        tokeniser.apply_chat_template(one, tokenize=False, add_generation_prompt=True) for one, _ in server.calls
    )
    replies = (reply for _, reply in server.calls)
    sent, written = (sum(map(len, map(tokeniser.encode, texts))) for texts in (prompts, replies))
    row = len(wanted), len(server.calls), estimate.calls, sent, round(estimate.cost), written
    print_table(("strings", "calls", "estimated", "tokens sent", "estimated", "tokens written"), [row])


if __name__ == "__main__":
    main([Path(one) for one in sys.argv[1:] if one != "--memory"], "--memory" in sys.argv)
