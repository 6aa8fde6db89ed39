"""The Python API as the manual describes it."""

import ast
import inspect
import json
import subprocess
import sys
import typing
from collections import Counter
from contextlib import closing
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from support.corpora import noisy_corpus
from support.engines import config_of, scripted

import hexapla
from hexapla import InputError, Options, Segment
from hexapla.core.feedback import Case, Verdict
from hexapla.store.reviews import FeedbackStore

SEGMENTS = hexapla.make_corpus(
    ["One", "Room 12"], {"a": ["Uno", "Sala 21"], "b": ["Uno", "Sala 12"], "c": ["", "Sala 21"]}
)


@cache
def model():
    return hexapla.train(noisy_corpus(20, {"a": 0.1, "b": 0.3}), "en-de")


def classes_in(hint):
    own = [hint] if isinstance(hint, type) and hint.__module__.startswith("hexapla") else []
    parts = hint if isinstance(hint, list) else typing.get_args(hint)
    return own + [kind for part in parts for kind in classes_in(part)]


def functions_of(public):
    if not inspect.isclass(public):
        return [public]
    methods = inspect.getmembers(public, inspect.isfunction)
    return [method for name, method in methods if name[0] != "_" or name == "__init__"]


def test_every_type_that_a_function_takes_or_returns_is_exported():
    # The methods of a model are the pipeline's, and read_corpus takes the keywords of open_corpus.
    public = [getattr(hexapla, name) for name in hexapla.__all__ if name not in ("Model", "read_corpus")]
    hints = [hint for one in public for own in functions_of(one) for hint in typing.get_type_hints(own).values()]
    kinds = {kind for hint in hints for kind in classes_in(hint)}
    assert len(kinds) > 25
    assert [kind for kind in kinds if getattr(hexapla, kind.__name__, None) is not kind] == []


def test_the_version_and_a_star_import_need_no_extra():
    script = (
        "import sys; sys.modules['fastapi'] = None; from hexapla import *; import hexapla; print(hexapla.__version__)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == version("hexapla")


def test_no_class_name_is_defined_twice():
    trees = (ast.parse(path.read_text()) for path in Path(hexapla.__file__).parent.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_a_choice_has_the_fields_of_explain_and_a_list_can_be_written(tmp_path):
    choices = list(hexapla.combine(SEGMENTS))
    hexapla.write_choices(SEGMENTS, choices, tmp_path / "out.csv", tmp_path / "why.jsonl")
    assert [one[:3] for one in hexapla.read_corpus(tmp_path / "out.csv")] == [one[:3] for one in SEGMENTS]
    choice, why = choices[1], json.loads((tmp_path / "why.jsonl").read_text().splitlines()[1])
    assert (
        (choice.segment, choice.engine, choice.candidate)
        == (why["segment"], why["engine"], why["candidate"])
        == (2, "b", 2)
    )
    assert [(one.engine, one.candidate, one.flags) for one in choice.rejected] == [
        ("a", 1, ("number",)),
        ("c", 3, ("number",)),
    ]
    assert why["rejected"][0] == {"engine": "a", "candidate": 1, "flags": ["number"]}
    assert set(why) == set(choice._fields) - {"text"}


@pytest.mark.parametrize("count", [1, 3])
def test_choices_that_would_shift_against_their_sources_are_refused(tmp_path, count):
    with pytest.raises(InputError, match="for each of the 2 segments"):
        hexapla.write_choices(SEGMENTS, [hexapla.Choice("x")] * count, tmp_path / "out.txt")
    assert not list(tmp_path.iterdir())


def test_learn_takes_what_read_feedback_gives(tmp_path):
    case = Case(hexapla.LanguagePair("en", "de"), "The gate", ("Das Tor", "Die Pforte"), ("a", "b"))
    with closing(FeedbackStore(tmp_path)) as store:
        store.add(hexapla.Review(case, "one", (Verdict("Das Tor", good=True),), "Das Gatter"))
    update = hexapla.learn(model(), reviews=hexapla.read_feedback(tmp_path, "en-de"))
    assert update.candidate.seen([Segment("The gate", references=("Das Gatter",))]) == update.segments == 1
    assert hexapla.learn(update.candidate, reviews=hexapla.read_feedback(tmp_path, "en-de")) is None


def translate(*arguments):
    return hexapla.Translator(config_of(Path(), scripted("a")), cache=False).translate(*arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hexapla.train("examples/en-es"), r"segments must be Iterable\[Segment\], not str"),
        (lambda: hexapla.train(SEGMENTS, metrics="chrf"), "metrics must be"),
        (lambda: hexapla.train(SEGMENTS, router="maxent"), "router must be RouterSettings"),
        (lambda: hexapla.combine(["One"]), r"segments\[0\] must be Segment, not str"),
        (lambda: list(hexapla.combine(iter([*SEGMENTS, None]))), r"segments\[2\] must be Segment"),
        (lambda: hexapla.combine([Segment("a", (1,), ("b",))]), r"segments\[0\].texts\[0\] must be str, not int"),
        (lambda: list(hexapla.combine([Segment("a", ("b",))])), "1 texts but 0 engines"),
        (lambda: hexapla.combine(SEGMENTS, "en-es.model"), "model must be Model"),
        (lambda: hexapla.combine(SEGMENTS, budget="2"), "budget must be"),
        (lambda: hexapla.make_corpus(["a"], [["b"]]), "outputs must be"),
        (lambda: hexapla.make_corpus(["a"], {"b": [None]}), r"outputs\['b'\]\[0\] must be str"),
        (lambda: hexapla.route("One", model()), "sources must be"),
        (lambda: hexapla.score("a", ["a"]), "outputs must be"),
        (lambda: hexapla.score(["a"], [1]), r"references\[0\] must be"),
        (lambda: hexapla.evaluate(SEGMENTS, compare={"other": "ab"}), r"compare\['other'\]"),
        (lambda: hexapla.save_model("a.model", model()), "model must be Model, not str"),
        (lambda: hexapla.read_corpus(7), "paths must be"),
        (lambda: hexapla.learn(model(), reviews=SEGMENTS), "reviews must be Feedback"),
        (lambda: hexapla.Translator("hexapla.toml"), "config must be Config"),
        (lambda: translate("One", "en-de"), "items must be"),
        (lambda: translate(Segment("One"), "en-de"), "items must be"),
        (lambda: translate(["One"], "en-de", Options(engines="a")), "options.engines must be"),
        (
            lambda: translate(["One"], "en-de", Options(formality="formal")),
            "options.formality must be .*, not 'formal'",
        ),
        (lambda: translate(["One"], "en-de", Options(budget=2, match="a")), "just one"),
        (lambda: translate(["One"], "en-de", Options(engines={1})), r"options.engines\[0\] must be str"),
        (lambda: translate(["One"], hexapla.LanguagePair("en", None)), "pair.target must be str"),
        (lambda: Options(deadline=0), "above 0 seconds"),
        (lambda: hexapla.make_corpus({"a", "b"}, {}), "sources must be .*, not set"),
        (lambda: hexapla.make_corpus(["a"], {1: ["b"]}), r"outputs\[1\] must be str, not int"),
        (lambda: list(hexapla.combine([SEGMENTS[0]._replace(scores={"qe": (1,)})])), "another number of scores"),
    ],
)
def test_a_wrong_type_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_arrays_and_their_numbers_serve_as_lists_and_numbers():
    segments = hexapla.make_corpus(np.array(["One"]), {"a": np.array(["Uno"]), "b": ("Uno",)})
    assert [choice.text for choice in hexapla.combine(segments, budget=np.int64(1), fuse=np.True_)] == ["Uno"]
    texts = np.array(["Ein Tor", "Zwei Tore"])
    assert hexapla.score(texts, texts) == hexapla.score(list(texts), list(texts))
    assert len(hexapla.train(noisy_corpus(5, {"a": 0, "b": 0}), metrics=np.array(["chrf", "bleu"])).engines) == 2
    engines = np.array(["a", "a"])
    assert translate(texts, "en-de", Options(engines=engines))[1].segment.engines == ("a",)
