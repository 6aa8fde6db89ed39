"""Small localisation files, and in-process engines to translate them with."""

import gettext
import re
import subprocess

from support.command import need_program
from support.engines import Attentive, scripted
from support.files import put

from hexapla.engines.engine import EngineError
from hexapla.localisation.job import FileJob
from hexapla.pipeline.config import Config
from hexapla.pipeline.options import Options
from hexapla.pipeline.translator import Translator


def shout(text):
    """A translation that is easy to predict: the words in capitals, and tags and entities as they were."""
    return re.sub(r"(<[^>]*>|&\w+;)|[^<&]+", lambda found: found[1] or found[0].upper(), text)


def doubting(monkeypatch, *words):
    """Puts an estimator in place that doubts just these words, so that a test can follow them through the masks."""

    def estimated(segments, choices, model):
        spans = ([found.span() for found in re.finditer("|".join(words), one.text)] for one in choices)
        return [
            choice._replace(quality=90.0 - 50 * bool(own), risk=0.5 if own else 0.1, errors=tuple(own))
            for choice, own in zip(choices, spans, strict=True)
        ]

    async def choose(self, segments, model, options):
        return estimated(segments, await usual(self, segments, model, options), model)

    usual = Translator._choose
    monkeypatch.setattr(Translator, "_choose", choose)
    for module in ("filling", "checking"):
        monkeypatch.setattr(f"hexapla.localisation.{module}.estimated", estimated)


def preferring(text):
    """Options under which this text is the first choice."""
    return Options(guards=(lambda _, candidate: None if candidate == text else "other",))


def translator_of(engines=None):
    """Each engine answers by a function, which returns None to fail."""

    def engine(name, answer):
        return scripted(name, lambda text: answer(text) or EngineError("no answer"), kind=Attentive)

    engines = {name: engine(name, answer) for name, answer in (engines or {"loud": shout}).items()}
    return Translator(Config(engines, cache=False))


def translated(path, content, engines=None, language="en-es", options=None, alternatives=False, **job):
    """Save a file and translate it. Returns the output's path, the report, and what the first engine was asked."""
    output = path.with_stem(f"{path.stem}-out")
    with translator_of(engines) as translator:
        work = FileJob(put(path, content), output, language, **job)
        report = work.run(translator, options or Options(), alternatives=alternatives)
    calls = next(iter(translator.config.engines.values())).calls
    return output, report, [(text, job) for texts, job in calls for text in texts]


def xliff1(body, target=' target-language="es"'):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="app" datatype="plaintext" source-language="en"{target}><body>\n{body}\n</body></file></xliff>'
    )


def xliff2(body, target=' trgLang="es"'):
    return (
        f'<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"{target}'
        f' xmlns:slr="urn:oasis:names:tc:xliff:sizerestriction:2.0">\n<file id="f">\n{body}\n</file></xliff>'
    )


def tmx(*units, tags=("en", "es")):
    variants = (
        "".join(f'<tuv xml:lang="{t}"><seg>{s}</seg></tuv>' for t, s in zip(tags, unit, strict=False)) for unit in units
    )
    header = f'<header creationtool="t" creationtoolversion="1" segtype="sentence" o-tmf="t" adminlang="en" srclang="{tags[0]}" datatype="plaintext"/>'  # noqa: E501
    return f'<tmx version="1.4">{header}<body>' + "\n".join(f"<tu>{unit}</tu>" for unit in variants) + "</body></tmx>"


def po(body, language="es", plural="nplurals=2; plural=(n != 1);", charset="UTF-8"):
    settings = [f"Language: {language}", f"Content-Type: text/plain; charset={charset}"]
    settings += [f"Plural-Forms: {plural}"] if plural else []
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{line}\\n"\n' for line in settings) + f"\n{body}\n"


def compiled(path):
    """The catalogue as gettext itself reads it, after `msgfmt --check`. Fuzzy entries are checked only if used."""
    need_program("msgfmt")
    binary = path.with_suffix(".mo")
    done = subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", binary, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with binary.open("rb") as stream:
        return gettext.GNUTranslations(stream)


def inner(path, tag="target"):
    """What each element of this name holds, as it stands in the file."""
    return re.findall(rf"<{tag}(?: [^>]*)?(?<!/)>(.*?)</{tag}>", path.read_text(), re.DOTALL)
