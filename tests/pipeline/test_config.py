import sys

import pytest
from support.command import hexapla

from hexapla.core.errors import InputError
from hexapla.core.languages import parse_pair
from hexapla.pipeline.config import load_config
from hexapla.pipeline.options import Options
from hexapla.pipeline.translator import Translator

RULES = '[engines.rules]\ntype = "apertium"\n'


def written(folder, text):
    (folder / "hexapla.toml").write_text(text, encoding="utf-8")
    return folder / "hexapla.toml"


def test_settings_are_read_and_paths_start_at_the_file(tmp_path):
    text = f'\ufeffdata = "kept"\n{RULES}timeout = 5\n[pairs.en-es]\nmodel = "a.model"\n[gateway]\nmonthly_cap = 9\n'
    config = load_config(written(tmp_path, text.replace("\n", "\r\n")))
    assert (config.data, config.engines["rules"].timeout, config.gateway.monthly_cap) == (tmp_path / "kept", 5, 9)
    assert config.pair(parse_pair("en-GB:es-ES")).model == tmp_path / "a.model"
    assert config.pair(parse_pair("en:es-MX")).model is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no engine"),
        ("[engines", "not valid TOML"),
        ('[engine.a]\ntype = "apertium"', "at the top: there is no setting 'engine'; did you mean engines"),
        ('[engines]\ntype = "apertium"', "a table of its own"),
        ('[engines.a]\ntype = "depl"', r"\[engines.a\]: set type to one of apertium, azure"),
        (RULES + "timeot = 3", r"\[engines.rules\]: there is no setting 'timeot'; did you mean timeout"),
        (RULES + "price = -1", ">= 0.*price"),
        (RULES + "price = nan", "price"),
        (RULES + 'pairs = ["english"]', "not a clear language pair"),
        (RULES + "[pairs.en-es]\nmodle = 'a'", "did you mean model"),
        (RULES + "[pairs.en-es]\nmodel = 3", "model"),
        ("data = '~no-such-user/data'\n" + RULES, "no user's home.*data"),
        (RULES + "[pairs.en-es]\n[pairs.EN-ES]", "en-es has a table already"),
        (RULES + "[pairs.en-es]\nbudget = 2\nspend = 5", r"\[pairs.en-es\]: Give just one"),
        (RULES + "[pairs.en-es]\nprefer = 'rule'", r"\[pairs.en-es\]: prefer names no engine: 'rule'; choose from"),
        ("prefer = 'deepl'\n" + RULES, "at the top: prefer names no engine"),
        (RULES + "[pairs.en-es]\nmax_risk = 10", "<= 1.*max_risk"),
        (RULES + "[pairs.spanish]", r"\[pairs.spanish\]"),
        (RULES + "[gateway]\norigins = ['*']", "no path or wildcard"),
        ('[engines.a]\ntype = "command"\ncommand = "mt --to de"', "Expected `array`.*command"),
        ('[engines.a]\ntype = "deepl"\nkey = "s3cret"', "did you mean key_env"),
        ('[engines.a]\ntype = "deepl"\nkey_env = "s3cret-0000:fx"', "never the key itself"),
        ('[engines.a]\ntype = "azure"\nkey_env = "s3cret0123456789abcdef0123456789"', "never the key itself"),
        ('[engines.a]\ntype = "libretranslate"\nurl = "http://me:s3cret@127.0.0.1"', "no password"),
        ('[engines.a]\ntype = "libretranslate"\nurl = "localhost:5000"', "url must look like"),
        ('[engines.a]\ntype = "openai"\nmodel = "m"', "set input_price and output_price"),
        ('[engines.a]\ntype = "huggingface"\nmodel = "m"', "say what the model translates"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"hexapla.toml: .*{message}") as refusal:
        load_config(written(tmp_path, text))
    assert "s3cret" not in str(refusal.value)


def test_a_pairs_settings_fill_in_what_the_options_leave_open(tmp_path):
    own = '[engines.b]\ntype = "apertium"\n[pairs.en-es]\nprefer = "b"\nmax_risk = 0.2\njudges = false'
    config = load_config(written(tmp_path, f'prefer = "rules"\n{RULES}{own}'))
    assert config.options("en-es") == Options(prefer="b", max_risk=0.2, judges=False)
    assert config.options("en-ca") == Options(prefer="rules")
    assert config.options("en-es", given := Options(prefer="rules", max_risk=0, judges=False)) == given
    with pytest.raises(InputError, match="from 0 to 1"):
        Options(max_risk=5)


def test_openais_key_is_not_sent_to_another_server(tmp_path):
    path = written(tmp_path, '[engines.a]\ntype = "openai"\nmodel = "m"\nurl = "http://127.0.0.1:8000/v1"')
    assert load_config(path).engines["a"].key_env == ""


PLUG_IN = """
from hexapla.engines.engine import Engine, Reply

class Repeater(Engine, kw_only=True):
    times: int = 1

    async def translate(self, texts, job):
        return Reply([text * self.times for text in texts])
"""


def test_another_package_adds_a_type_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "repeater.py").write_text(PLUG_IN)
    (about := tmp_path / "repeater-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: repeater\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[hexapla.engines]\nrepeater = repeater:Repeater\n")
    monkeypatch.syspath_prepend(tmp_path)
    with Translator(load_config(written(tmp_path, '[engines.a]\ntype = "repeater"\ntimes = 2'))) as translator:
        assert translator.translate(["ab"], "en-de")[0].choice.text == "abab"


def test_the_engines_command_says_what_is_wrong_with_each(tmp_path):
    def command(name, code):
        return f"[engines.{name}]\ntype = 'command'\ncommand = ['{sys.executable}', '-c', '{code}']\n"

    keyless = "[engines.paid]\ntype = 'deepl'\nkey_env = 'NO_SUCH_KEY'\nurl = 'http://127.0.0.1:9'\n"
    written(tmp_path, command("good", "print(input().upper())") + command("bad", 'exit("no model file")') + keyless)
    good, bad, paid = hexapla("engines", cwd=tmp_path, status=1).stdout.splitlines()
    assert "ok" in good.split()
    assert "GOOD MORNING" in good
    assert bad.endswith("status 1: no model file")
    assert paid.endswith("set the environment variable NO_SUCH_KEY")


@pytest.mark.parametrize("pattern", ["(", "a(?i)"])
def test_a_pattern_that_cannot_be_used_is_refused(tmp_path, pattern):
    (path := tmp_path / "hexapla.toml").write_text(f"{RULES}[codes]\npatterns = ['{pattern}']")
    with pytest.raises(InputError, match=r"\[codes\]: .* cannot be used as a pattern"):
        load_config(path)
