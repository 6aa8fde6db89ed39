"""Judges for tests: a stand-in chat model, and a real program. Both find fault with the word FALSCH."""

import re
import sys

from support.files import put
from support.services import completion, require

BAD = "FALSCH"
PROGRAM = f"""
import json, sys

for line in sys.stdin:
    asked = json.loads(line)
    print(line, end="", file=open("asked.log", "a"))
    at = asked["translation"].find("{BAD}")
    errors = [dict(start=at, end=at + {len(BAD)}, severity="critical")] * (at >= 0)
    print(json.dumps(dict(score=-5 * asked["translation"].count("{BAD}"), errors=errors)))
"""


def chat_judge(request, server):
    """A chat model that answers as the server's `verdict` does, given the source and the translation."""
    require(request.path == "/chat/completions", 404, {"error": {"message": "Not found"}})
    question = request.body["messages"][-1]["content"]
    asked = re.search(r"<source(\d*)>(.*)</source\1>\n<translation\1>(.*)</translation\1>", question, re.DOTALL)
    return completion(server.verdict(*asked.group(2, 3)))


def chat_verdict(source, translation):
    found = f'**Major:**\n- accuracy/mistranslation - "{BAD}"' if BAD in translation else "No errors found."
    return f"<think>Let me compare the two.</think>\n{found}"


def judge_command(folder, program=PROGRAM):
    return [sys.executable, str(put(folder / "judge.py", program))]
