"""Codes on their way through real and stand-in engines, by each interface."""

import httpx
import pytest
from msgspec.structs import replace
from support.command import need_program
from support.engines import config_of, scripted
from support.gateway import serving

from hexapla import Config, FileJob, Glossary, InputError, LanguagePair, Options, Translator
from hexapla.engines.apertium import Apertium
from hexapla.pipeline.config import CodeSettings

SOURCE = "Run Sphinx with --dry-run to set [[user]] and max_file_size for { $user } in /etc/app.conf"
CODES = ("Sphinx", "--dry-run", "[[user]]", "max_file_size", "{ $user }", "/etc/app.conf")


def by_python(config, source):
    with Translator(config) as translator:
        return translator.translate([source], "en-es")[0].choice.text


def by_file(config, source):
    (path := config.data / "in.txt").write_text(source)
    with Translator(config) as translator:
        FileJob(path, config.data / "out.txt", "en-es").run(translator)
    return (config.data / "out.txt").read_text().strip()


def by_gateway(config, source):
    with serving(config) as url:
        request = {"q": source, "source": "en", "target": "es"}
        return httpx.post(f"{url}/translate", json=request, timeout=60).json()["translatedText"]


@pytest.mark.parametrize("interface", [by_python, by_file, by_gateway])
def test_codes_come_through_a_real_engine_and_a_label_keeps_one_accelerator(tmp_path, interface):
    need_program("apertium")
    config = Config({"rules": Apertium()}, tmp_path, codes=CodeSettings((r"\[\[\w+\]\]",), ("Sphinx",)))
    text = interface(config, SOURCE)
    assert ([code for code in CODES if code not in text], " con " in text) == ([], True)
    assert interface(config, "E&xit") == "&Salida"


def test_a_glossarys_name_is_hidden_and_an_answer_that_loses_one_is_flagged(tmp_path):
    seen = []
    engine = scripted("a", lambda text: seen.append(text) or "Abre la esfinge")
    options = Options(glossary=Glossary([("Sphinx", "Sphinx")], LanguagePair("en", "es")))
    with Translator(replace(config_of(tmp_path, engine), cache=False)) as translator:
        [result] = translator.translate(["Open Sphinx"], "en-es", options)
    assert (seen, result.choice.flags) == (["Open <x1/>"], ("literal", "glossary"))


def test_an_answer_in_another_language_sends_the_text_on(tmp_path):
    engines = (
        scripted("a", lambda _: "La tienda abre a las nueve."),
        scripted("b", lambda _: "Der Laden öffnet um neun."),
    )
    with Translator(config_of(tmp_path, *engines)) as translator:
        [result] = translator.translate(["The shop opens at nine."], "en-de", Options(first_only=True))
    assert (result.choice.engine, result.segment.engines) == ("b", ("a", "b"))


def correct(config, source, correction):
    with serving(config) as url:
        feedback = {"text": source, "source": "en", "target": "es", "correction": correction}
        return httpx.post(f"{url}/v1/feedback", json=feedback, timeout=60).status_code


@pytest.mark.parametrize("interface", [by_python, by_file, by_gateway])
def test_a_correction_must_keep_the_users_codes_and_is_then_used_with_no_call(tmp_path, interface):
    seen = []
    config = config_of(tmp_path, scripted("a", lambda text: seen.append(text) or text))
    config = replace(config, codes=CodeSettings(names=("Sphinx",)))
    assert correct(config, "Open {name} in Sphinx", "Abre {name} en Esfinge") == 400
    assert correct(config, "Open {name} in Sphinx", "Abre {name} en Sphinx") < 300
    assert (interface(config, "Open {name} in Sphinx"), seen) == ("Abre {name} en Sphinx", [])


def test_a_file_that_is_saved_during_a_job_is_not_overwritten(tmp_path):
    (path := tmp_path / "app.po").write_text('msgid "Open"\nmsgstr ""\n')
    job = FileJob(path, path, "en-es")
    path.write_text(saved := 'msgid "Open"\nmsgstr "Abrir"\n')
    with Translator(config_of(tmp_path, scripted("a"))) as translator, pytest.raises(InputError, match="changed"):
        job.run(translator)
    assert path.read_text() == saved
