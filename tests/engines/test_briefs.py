"""What a language model is told about a text, what it is never told, and what makes it be asked again."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from msgspec.structs import replace
from support.documents import po, xliff1
from support.engines import config_of, scripted
from support.files import put
from support.gateway import serving
from support.models import language_model, mirrored

from hexapla import Context, FileJob, InputError, Segment, Translator, load_config
from hexapla.core.languages import LanguagePair
from hexapla.localisation.fuzzy import FuzzyIndex
from hexapla.localisation.memory import TranslationMemory
from hexapla.localisation.planning import Outline, task_of
from hexapla.localisation.registry import open_document
from hexapla.pipeline.config import CodeSettings

PAIR = LanguagePair("en", "es")


@pytest.fixture
def model():
    with language_model() as server:
        yield server


def run(folder, model, name, content, memories=(), **settings):
    config = replace(config_of(folder, llm=model.engine()), **settings)
    model.prompts.clear()
    with Translator(config) as translator:
        FileJob(put(folder / name, content), folder / f"out-{name}", PAIR, memories=memories).run(translator)
    return model.said()


def entries(*sources):
    return po("\n\n".join(f'msgid "{source}"\nmsgstr ""' for source in sources))


def test_a_model_is_told_what_a_translator_is(tmp_path, model):
    units = (
        '<trans-unit id="1"><source>Inbox</source><target state="final">Bandeja</target></trans-unit>'
        '<trans-unit id="2" resname="mail.archive" maxwidth="30" size-unit="char">'
        '<source>Archive <x id="1" equiv-text="{{count}}"/> messages</source><note>A button</note></trans-unit>'
        '<trans-unit id="3"><source>Sent</source><target state="final">Enviados</target></trans-unit>'
    )
    memory = put(tmp_path / "old.po", po('#, c-format\nmsgid "Archived %d messages"\nmsgstr "%d mensajes archivados"'))
    run(tmp_path, model, "a.xlf", xliff1(units), [memory], styles={"es": "Say tú.", "de": "Say Sie."})
    [prompt] = model.prompts
    assert "Say tú." in prompt.system
    assert prompt.user == (
        "<context>A button\nkey mail.archive; x1 is {{count}}; at most 30 characters without tags; "
        'follows "Inbox"; precedes "Sent"</context>\n'
        "<memory>Archived <x1/> messages = <x1/> mensajes archivados</memory>\n"
        "<source>Archive <x1/> messages</source>"
    )


def test_what_texts_share_is_said_once(tmp_path, model):
    notes = ["A mail program", "A mail program\nA verb", "A mail program\nA verb"]
    sources = ["Hello %(user)s", "Archive", "Reply"]
    items = [
        Segment(text, context=Context(note, key=str(at)))
        for at, (text, note) in enumerate(zip(sources, notes, strict=True))
    ]
    with Translator(config_of(tmp_path, llm=model.engine())) as translator:
        translator.translate(items, PAIR)
    assert model.prompts[0].user.startswith("<context>A mail program\n2,3: A verb\n1: x1 is %(user)s</context>")


def test_hidden_text_reaches_no_prompt_as_context(tmp_path, model):
    units = [
        '<trans-unit id="1" translate="no"><source>Secret plan</source></trans-unit>',
        '<trans-unit id="2" resname="Secretary.open"><source>Open the plan of Secretary now</source></trans-unit>',
        '<trans-unit id="3"><source>Ask <mrk mtype="protected">Secret agent</mrk> at https://secret.example '
        'about Secretary</source><target state="final">Pregunta</target></trans-unit>',
        '<trans-unit id="4"><source>See <ph id="1">&lt;a href="secret"&gt;</ph>secret@a.org</source></trans-unit>',
    ]
    memory = put(tmp_path / "old.po", po('msgid "Open a plan of Secretary now"\nmsgstr "Abre un plan de Secretary"'))
    said = run(tmp_path, model, "a.xlf", xliff1("".join(units)), [memory], codes=CodeSettings(names=("Secretary",)))
    assert all(part in said for part in ("Ask … at … about …", "Abre un plan de …", "x1 is <a>", "key ….open"))
    assert "secret" not in said.lower()


@pytest.mark.parametrize(("source", "markup"), [("Then wait", "html"), ("Then wait {time}", "text")])
def test_a_neighbour_hides_what_it_would_hide_as_a_text(tmp_path, model, source, markup):
    segment = Segment(source, context=Context(before="Run <code>secret</code> first"), markup=markup)
    with Translator(config_of(tmp_path, llm=model.engine())) as translator:
        translator.translate([segment], "en-de")
    assert 'follows "Run … first"' in model.said()


def test_changing_one_string_pays_for_that_one_alone(tmp_path, model):
    run(tmp_path, model, "a.po", entries("Open the door", "Close it", "Delete all drafts", "Quit"))
    memory = put(tmp_path / "old.po", po('msgid "Open the doors"\nmsgstr "Abre las puertas"'))
    said = run(tmp_path, model, "a.po", entries("Open the door", "Shut it", "Delete all drafts", "Quit"), [memory])
    assert [prompt.texts for prompt in model.prompts] == [["Shut it"]]
    assert 'follows "Open the door"; precedes "Delete all drafts"' in said


LONG = "Your changes have all been saved"


@pytest.mark.parametrize(
    ("first", "second", "calls"),
    [
        (("Open", Context(key="door.state")), ("Open", Context(key="menu.file")), 2),
        (("Open", Context(key="17")), ("Open", Context(key="4f2a9cde01")), 1),
        ((LONG, Context(key="door.state")), (LONG, Context(key="menu.file")), 1),
        ((LONG, Context()), (LONG, Context(max_length=20)), 2),
        ((LONG, Context()), (LONG, Context("A toast")), 2),
        (("{count} left", Context()), ("{name} left", Context()), 2),
    ],
)
def test_only_what_can_change_the_answer_asks_again(tmp_path, model, first, second, calls):
    with Translator(config_of(tmp_path, llm=model.engine())) as translator:
        for source, context in (first, second):
            translator.translate([Segment(source, context=context)], PAIR)
    assert len(model.prompts) == calls


def test_a_style_guide_is_text_or_a_file_and_asks_again_only_for_its_language(tmp_path, model):
    engine = f'[engines.llm]\ntype = "openai"\nurl = "{model.url}"\nmodel = "m"\n'
    put(tmp_path / "de.md", "\ufeffUse Sie.\r\nNo slang.\r\n")

    def systems(styles):
        model.prompts.clear()
        with Translator(load_config(put(tmp_path / "hexapla.toml", f"{engine}[style]\n{styles}"))) as translator:
            for pair in ("en:de-AT", "en-fr", "en:zh-TW"):
                translator.translate(["Hello"], pair)
        return [prompt.system for prompt in model.prompts]

    assert len(systems("")) == 3
    [german] = systems('de = {file = "de.md"}\nzh = "Simplified only."')
    assert "Use Sie.\nNo slang.\n" in german
    [austrian] = systems('de = {file = "de.md"}\nde-AT = "Say Jänner."')
    assert "Jänner" in austrian


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('[style]\nde = "de.md"', "to name a file"),
        ('[style]\nde = {path = "de.md"}', "no setting 'path'"),
        ('[style]\n"a b" = "Be brief."', "language"),
        (f'[style]\nde = "{"x " * 11_000}"', "20,000 characters"),
        ('[repair]\nengine = "nobody"', "names no engine of type openai"),
        ('[repair]\ntype = "deepl"', "only a language model"),
        ('[repair]\nengine = "llm"\nsamples = 2', "remove samples"),
        ('[engines.llm-2]\ntype = "apertium"', "name llm-2 is needed"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_setting_is_named(tmp_path, table, message):
    engine = '[engines.llm]\ntype = "openai"\nurl = "http://127.0.0.1:1"\nmodel = "m"\nsamples = 2\n'
    with pytest.raises(InputError, match=message):
        load_config(put(tmp_path / "hexapla.toml", engine + table))


def test_samples_are_engines_with_their_own_answers_and_costs(tmp_path, model):
    def translate(samples):
        engine = model.engine(samples=samples, input_price=1, output_price=1, parameters={"seed": 5})
        with Translator(config_of(tmp_path, llm=engine)) as translator:
            estimates = {one.engine: one.texts for one in translator.estimate(["Hello"], PAIR)}
            return estimates, translator.translate(["Hello"], PAIR)[0].segment.engines, dict(translator.calls)

    translate(1)
    assert translate(3) == ({"llm": 0, "llm-2": 1, "llm-3": 1}, ("llm", "llm-2", "llm-3"), {"llm-2": 1, "llm-3": 1})
    assert translate(4)[2] == {"llm-4": 1}
    drawn = sorted((prompt.body["seed"], prompt.body["temperature"]) for prompt in model.prompts)
    assert drawn == [(5, 0), (6, 0.8), (7, 0.8), (8, 0.8)]


def test_clients_of_the_gateway_share_no_prompt_and_no_answer(tmp_path, model, monkeypatch):
    monkeypatch.setenv("HEXAPLA_KEYS", "first-key-0123456789,second-key-0123456789")

    def ask(client, texts):
        body = {"texts": texts, "source": "en", "target": "de", "markup": "html"}
        headers = {"Authorization": f"Bearer {client}-key-0123456789"}
        reply = httpx.post(f"{url}/v1/translate", json=body, headers=headers, trust_env=False, timeout=30)
        return [one["text"] for one in reply.json()["translations"]]

    asked = [(who, [f"Hello {who} {n}", f"Goodbye to {who} {n}!"]) for n in range(8) for who in ("first", "second")]
    with serving(config_of(tmp_path, llm=model.engine(concurrency=1))) as url, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, *zip(*asked, strict=True))) == [list(map(mirrored, texts)) for _, texts in asked]
        assert sorted(prompt.texts for prompt in model.prompts) == sorted(texts for _, texts in asked)
        model.prompts.clear()
        ask("first", asked[0][1])
        assert not model.prompts
        ask("second", asked[0][1])
        ask("second", ['Mine is <b translate="no">secret</b>'])
        ask("second", ['Mine is <b translate="no">secret</b>', "Next"])
    assert model.sizes() == [2, 1, 1]
    assert 'follows "Mine is …"' in model.said()
    assert "secret" not in model.said()


def segments_of(path, memory):
    outline = Outline(open_document(path, "utf-8", None).units(PAIR), path.name, "")
    tasks = [task_of(number, outline.in_context(number), PAIR, memory) for number in range(1, len(outline.units) + 1)]
    return [
        one for task in tasks for one in outline.segments(task.unit, [s for s, known in task.sentences if not known])
    ]


def test_fuzzy_matches_come_nearest_first_and_an_added_pair_is_never_exact(tmp_path):
    memory = TranslationMemory([], PAIR)
    for pair in [
        ("Delete %s for good", "Borra %s"),
        ("Delete %s", "Quita %s"),
        ("Delete %s now", "Ya"),
        ("Quit", "Sal"),
    ]:
        memory.add_fuzzy(*pair)
    memory.add_fuzzy("Delete %s now", "Borra %s ya")
    memory.add_fuzzy("選択したファイルを削除する", "Borra")
    near, japanese = segments_of(put(tmp_path / "a.po", entries("Delete %s now", "選択したファイルを複製する")), memory)
    assert list(near.context.matches) == [
        ("Delete <x1/> now", "Borra <x1/> ya", 1),
        ("Delete <x1/>", "Quita <x1/>", 0.8),
    ]
    assert [match.target for match in japanese.context.matches] == ["Borra"]
    assert pickle.loads(pickle.dumps(near)).context.matches == tuple(near.context.matches)


def test_a_match_is_found_among_many_that_share_its_common_words(tmp_path):
    memory = TranslationMemory([], PAIR)
    for number in range(5_000):
        memory.add_fuzzy(f"Open the file called {number:04} in the editor", str(number))
    [segment] = segments_of(put(tmp_path / "a.po", entries("Open the file named 4321 in the editor")), memory)
    assert next(iter(segment.context.matches)).target == "4321"


def test_the_memory_is_not_searched_unless_a_model_is_about_to_be_asked(tmp_path, model, monkeypatch):
    memory = put(tmp_path / "old.po", po('msgid "Open the doors"\nmsgstr "Abre las puertas"'))
    assert "Abre" in run(tmp_path, model, "a.po", entries("Open the door"), [memory])
    monkeypatch.setattr(FuzzyIndex, "nearest", None)
    run(tmp_path, model, "a.po", entries("Open the door"), [memory])
    run(tmp_path, model, "a.po", entries("Open a door"), [memory], engines={"rules": scripted("rules")})
    assert "Open a door (rules)" in (tmp_path / "out-a.po").read_text()


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ('maxwidth="20" size-unit="char"', (18, "characters")),
        ('maxbytes="21"', (19, "bytes")),
        ("", (None, "characters")),
    ],
)
def test_a_length_limit_leaves_room_for_placeholders(tmp_path, limit, expected):
    path = put(tmp_path / "a.xlf", xliff1(f'<trans-unit id="1" {limit}><source>Delete %s</source></trans-unit>'))
    [segment] = FileJob(path, None, PAIR).items
    assert (segment.context.max_length, segment.context.length_unit) == expected
