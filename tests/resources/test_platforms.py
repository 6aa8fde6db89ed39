"""Each platform's own library reads what was written: after Apertium, with Polish plurals, and with awkward text."""

import json
import plistlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree
from support.command import need, need_program
from support.documents import translated
from support.files import put
from support.resources import KEYED, copy, only, update
from translate.storage import properties

from hexapla.engines.apertium import Apertium
from hexapla.localisation.job import FileJob
from hexapla.pipeline.config import Config
from hexapla.pipeline.translator import Translator

NODE_MODULES = Path(sys.prefix, "node")  # .ci/run installs them
COUNTS = (1, 2, 5)
I18NEXT = """
const i18next = require("i18next"); i18next.init({lng, resources: {[lng]: {translation: JSON.parse(text)}}});
show([i18next.t("first"), ...counts.map(count => i18next.t("menu.file", {count}))]);
"""
ICU = """
const {IntlMessageFormat: Format} = require("intl-messageformat"), all = JSON.parse(text);
const format = (key, n) => new Format(all[key], lng, undefined, {ignoreTag: true}).format({n, name: "Ann"});
format("hello"); show([format("first"), ...counts.map(n => format("cats", n))]);
"""
FLUENT = """
const {FluentBundle, FluentResource} = require("@fluent/bundle");
const bundle = new FluentBundle(lng, {useIsolating: false, functions: {PLATFORM: () => "macos"}});
bundle.addResource(new FluentResource(text));
const format = (key, count) => bundle.formatPattern(bundle.getMessage(key).value, {count, name: "Ann"});
["save", "settings", "braces"].forEach(key => format(key));
show([format("first"), ...counts.map(n => format("files", n))]);
"""
RAILS = """
require "i18n"; require "json"
I18n.load_path = [ARGV[0]]; I18n.enforce_available_locales = false; I18n.locale = ARGV[1]
I18n.t!("form.save", name: "Ann"); files = I18n.t!("files")
forms = ARGV[1] == "pl" ? %i[one few many] : %i[one other other]
puts JSON.dump([I18n.t!("first"), *forms.zip([1, 2, 5]).map { |form, n| I18n.interpolate(files[form], count: n) }])
"""
JAVA = """
public class Read { public static void main(String[] paths) throws Exception {
    var all = new java.util.Properties(); all.load(new java.io.FileInputStream(paths[0]));
    if (!java.text.MessageFormat.format(all.getProperty("save as"), "Ann").contains("Ann")) System.exit(1);
    System.out.write(all.getProperty("first").getBytes("UTF-8")); System.out.flush();
} }
"""


def run(program, *arguments, **options):
    done = subprocess.run([need_program(program), *arguments], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def by_node(script):
    def read(path, language):
        need((NODE_MODULES / "node_modules").is_dir(), "i18next, intl-messageformat and @fluent/bundle")
        start = f"const [text, lng, counts] = {json.dumps([path.read_text(), language, COUNTS])};"
        show = "const show = all => console.log(JSON.stringify(all));"
        return json.loads(run("node", "-e", start + show + script, cwd=NODE_MODULES))

    return read


def by_aapt(path, language):
    folder = path.parent
    put(folder / "res/values/strings.xml", KEYED["a.xml"])
    put(folder / f"res/values-{language}/strings.xml", path.read_bytes())
    put(folder / "AndroidManifest.xml", '<manifest package="org.example"/>')
    run("aapt2", "compile", "--dir", "res", "-o", "res.zip", cwd=folder)
    run("aapt2", "link", "--manifest", "AndroidManifest.xml", "-o", "a.apk", "res.zip", cwd=folder)
    dump = run("aapt2", "dump", "resources", "a.apk", cwd=folder)
    first = re.search(rf'(?s)string/first\n.*?\({language}\) "(.*?)"\n +resource', dump)[1]
    forms = dict(re.findall(r'(\w+)="(.*)"', dump.partition(f"({language}) (plurals)")[2].partition("resource")[0]))
    return [re.sub(r"\n {6}", "\n", first), *counted(forms, language, "%d")]


def by_plistlib(path, language):
    entries = plistlib.loads(path.read_bytes())
    return [entries["first"]["NSStringLocalizedFormatKey"], *counted(entries["files"]["count"], language, "%ld")]


def by_json(path, language):
    """Xcode runs only on a Mac."""
    entries = {
        key: entry.get("localizations", {}).get(language)
        for key, entry in json.loads(path.read_text())["strings"].items()
    }
    forms = entries["files"]["substitutions"]["all.files"]["variations"]["plural"]
    forms = {form: one["stringUnit"]["value"] for form, one in forms.items()}
    return [entries["first"]["stringUnit"]["value"], *counted(forms, language, "%arg")]


def by_resgen(path, _):
    run("resgen", path, path.with_suffix(".resources"))
    run("resgen", path.with_suffix(".resources"), back := path.with_stem("back"))
    return [etree.parse(back).findtext("data[@name='first']/value")]


def counted(forms, language, placeholder):
    names = ("one", "few", "many") if language == "pl" else ("one", "other", "other")
    return [forms[name].replace(placeholder, str(count)) for name, count in zip(names, COUNTS, strict=True)]


# Each gives the text of "first" and then, if the format has plurals, that of one for each of the counts.
READERS = {
    "i18next.json": by_node(I18NEXT),
    "icu.json": by_node(ICU),
    "messages.json": by_node("show([eval(`(${text})`).first.message])"),
    "a.arb": by_node(ICU),
    "a.yml": lambda path, language: json.loads(run("ruby", "-Eutf-8", "-e", RAILS, path, language)),
    "a.xml": by_aapt,
    "a.strings": lambda path, _: [properties.stringsutf8file.parsefile(str(path)).findid("first").source],
    "a.stringsdict": by_plistlib,
    "a.xcstrings": by_json,
    "a.properties": lambda path, _: [run("java", put(path.with_name("Read.java"), JAVA), path)],
    "a.ftl": by_node(FLUENT),
    "a.resx": by_resgen,
}


@pytest.fixture(scope="module")
def apertium():
    need_program("apertium")
    with Translator(Config({"apertium": Apertium()}, cache=False)) as translator:
        yield translator


@pytest.mark.parametrize("name", KEYED)
def test_a_real_translation_opens(tmp_path, apertium, name):
    output = tmp_path / f"es-{name}"
    assert not FileJob(put(tmp_path / name, KEYED[name]), output, "en-es").run(apertium).failures
    first, *plurals = READERS[name](output, "es")
    assert "la puerta" in first
    assert all(
        re.search(rf"{count} .*(archivos|limas|gatos)", text.lower())
        for count, text in zip(COUNTS[1:], plurals[1:], strict=False)
    )


@pytest.mark.parametrize("name", [name for name in KEYED if re.search("other", KEYED[name])])
def test_each_polish_form_is_translated_with_a_number_that_takes_it(tmp_path, name):
    def naming_its_number(text):
        shown = re.search(r"<g\d>(\d+)</g\d>", text)
        return f"{text} for {'abcdef'[int(shown[1]) if shown else 1]}"

    output, _, _ = translated(tmp_path / name, KEYED[name], {"a": naming_its_number}, "en-pl")
    assert [text[-5:] for text in READERS[name](output, "pl")[1:]] == ["for b", "for c", "for f"]


@pytest.mark.parametrize("name", KEYED)
def test_awkward_text_is_read_as_it_was_meant(tmp_path, name):
    text = """@ It's "so"  <b> & \\ \\n é 😀: #\n * next; """
    source, output = put(tmp_path / name, KEYED[name]), tmp_path / f"es-{name}"
    update(source, output, copy)
    update(source, output, only("first", text))
    assert READERS[name](output, "es")[0] == text
