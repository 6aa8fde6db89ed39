"""A stand-in for a language model. It reads hexapla's prompts by patterns of its own, and misbehaves when told to."""

import re
from contextlib import contextmanager
from types import SimpleNamespace

from support.services import completion, stand_in

from hexapla.engines.openai import OpenAI


def mirrored(text):
    """A translation that is easy to predict: each letter becomes its opposite, and codes and figures stay."""
    table = str.maketrans("abcdefghijklmnopqrstuvwxyz", "zyxwvutsrqponmlkjihgfedcba")
    return re.sub(r"(<[^>]*>|&\w+;|%\(?\w+\)?\w?|\{\w*\})|[a-z]", lambda one: one[1] or one[0].translate(table), text)


def read_prompt(body):
    system, user = (message["content"] for message in body["messages"])
    mark, source = re.search(r"<source(\d*)>(.*)</source\1>\Z", user, re.DOTALL).groups()
    several = "each numbered text" in system
    texts = re.split(r"\n\[\d+\] ", source.removesuffix("\n"))[1:] if several else [source]
    return SimpleNamespace(system=system, user=user, mark=mark, texts=texts, body=body)


def in_order(answers):
    return "\n".join(f"[{number}] {answer}" for number, answer in enumerate(answers, 1))


def anchored(text, answer):
    first, *rest = text.split()
    return f"{' '.join([first, *rest[-1:]])} => {answer}"


def reply_to(prompt, translate=mirrored, write=in_order):
    """`write` lays out the answers to several texts, each with its anchor. A token is four characters."""
    answers = list(map(translate, prompt.texts))
    answers = list(map(anchored, prompt.texts, answers)) if answers[1:] else answers
    content = f"<translation{prompt.mark}>{write(answers) if answers[1:] else answers[0]}</translation{prompt.mark}>"
    usage = {"prompt_tokens": len(prompt.system + prompt.user) // 4, "completion_tokens": len(content) // 4}
    return completion(content) | {"usage": usage}


@contextmanager
def language_model(translate=mirrored, write=in_order):
    """A server with the `prompts` that it got, and `engine(**settings)` to ask it."""

    def answer(request, server):
        server.prompts.append(prompt := read_prompt(request.body))
        return reply_to(prompt, server.translate, server.write)

    with stand_in("model", answer) as server:
        server.prompts, server.translate, server.write = [], translate, write
        server.engine = lambda kind=OpenAI, **settings: kind(url=server.url, model="m", **settings)
        server.sizes = lambda: [len(prompt.texts) for prompt in server.prompts]
        server.said = lambda: "\n".join(prompt.system + prompt.user for prompt in server.prompts)
        yield server
