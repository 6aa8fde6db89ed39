"""Blocks fenced as sh or python are run. Console blocks need the user's own files, so theirs are only parsed."""

import re
from contextlib import ExitStack
from itertools import takewhile

import pytest
from support.command import need_program
from support.gateway import serving
from support.manual import PAGES, ROOT, blocks, commands, copy_examples, execute, need_example_engines

import hexapla
from hexapla.cli import app
from hexapla.engines.apertium import Apertium
from hexapla.pipeline.config import Config

# The benchmarks need WMT data, and the walkthrough has a test of its own.
RUNNABLE = [page for page in PAGES if page.stem not in ("figures", "walkthrough") and blocks(page, "sh|python")]
GATEWAY = "http://127.0.0.1:8080"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """One folder for all pages, and the commands that have run in it: several pages train the same model."""
    folder = tmp_path_factory.mktemp("manual")
    copy_examples("examples", folder)
    return folder, []


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.stem)
def test_the_code_runs(page, workspace, monkeypatch):
    folder, done = workspace
    monkeypatch.chdir(folder)
    names = {}
    for kind, code in blocks(page, "sh|python"):
        if "examples/localisation" in code or "examples/project" in code:
            need_example_engines()
        if kind == "python":
            run_python(code, names, folder)
        for words in commands(code) if kind == "sh" else ():
            if words not in done:
                execute(words)
                done.append(words)


def run_python(code, names, folder):
    with ExitStack() as servers:
        if GATEWAY in code:
            need_program("apertium")
            code = code.replace(GATEWAY, servers.enter_context(serving(Config({"rules": Apertium()}, folder / "data"))))
        exec(code, names)


def shown_commands():
    """Every hexapla command of a console block, with or without a prompt."""
    for page in PAGES:
        shown = "".join(code for _, code in blocks(page, "console")).replace("\\\n", " ")
        for line in re.findall(r"^(?:\$ )?(hexapla .*)", shown, re.MULTILINE):
            yield pytest.param(commands(line)[0], id=f"{page.stem}: {line[:40]}")


@pytest.mark.parametrize("words", list(shown_commands()))
def test_the_other_commands_parse(words):
    _, name, *arguments = takewhile(lambda word: word not in "|>&", words)
    assert app.hexapla.get_command(None, name).make_context(name, arguments).params


def test_every_option_that_the_manual_names_exists():
    real = {
        spelling
        for name in app.COMMANDS
        for option in app.hexapla.get_command(None, name).params
        for spelling in (*option.opts, *option.secondary_opts)
    }
    prose = re.sub(r"(?ms)^```.*?^```", "", "\n".join(page.read_text() for page in PAGES))
    named = set(re.findall(r"(?:`|`hexapla [^`]* )(--[a-z][a-z-]*)", prose))
    assert len(named) > 50
    assert named - real == {"--use-fuzzy"}  # msgfmt's


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], name


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert listed == {page.name for page in PAGES[1:]}


def test_the_architecture_names_every_folder_and_only_real_files():
    text, source = (ROOT / "docs/architecture.md").read_text(), ROOT / "src/hexapla"
    assert [path.parent.name for path in source.glob("*/__init__.py") if f"`{path.parent.name}`" not in text] == []
    paths = re.findall(r"`(\w+/[\w/.]*)`", text)
    assert [path for path in paths if not ((source / path).exists() or (ROOT / path).exists())] == []
    code = "\n".join(path.read_text() for path in source.rglob("*.py"))
    names = re.findall(r"`([A-Za-z_][\w.]*)`", text)
    assert [
        name
        for name in names
        if name.split(".")[-1] not in code
        and not name.startswith("NUMBA")
        and name != "python"
        and not (source / name).is_dir()
    ] == []


def test_every_public_name_loads_and_is_documented():
    text = (ROOT / "docs/python.md").read_text()
    for name in hexapla.__all__:
        assert getattr(hexapla, name).__name__ == name
        assert re.search(rf"[`.]{name}\b", text), name
    assert [name for name in app.COMMANDS if not re.search(rf"^\|[^|]*`{name}`", text, re.MULTILINE)] == []
