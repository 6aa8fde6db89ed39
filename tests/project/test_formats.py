"""One history of changes, in every format that a project can have."""

import json
import zipfile
from io import BytesIO

import pytest
from support.documents import po
from support.projects import Repository, notes
from support.prose import paragraph, run, word_document

from hexapla.localisation.registry import MONOLINGUAL


def each(template, before="", after=""):
    def make(texts):
        rows = (template.format(key=key, text=text, n=n, next=n + 1) for n, (key, text) in enumerate(texts.items(), 1))
        return before + "".join(rows) + after

    return make


def string_catalogue(texts, old):
    """Xcode keeps a key's other languages when its source changes."""
    strings = {key: old.get(key, {"localizations": {}}) for key in texts}
    for key, text in texts.items():
        strings[key]["localizations"]["en"] = {"stringUnit": {"state": "translated", "value": text}}
    return json.dumps({"sourceLanguage": "en", "strings": strings, "version": "1.0"}, indent=2)


XLIFF = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original="a" source-language="en">'
MAKERS = {
    ".po": each('\nmsgid "{text}"\nmsgstr ""\n', po("", "en")),
    ".xlf": each(
        '<trans-unit id="{key}"><source>{text}</source></trans-unit>', f"{XLIFF}<body>", "</body></file></xliff>"
    ),
    ".json": json.dumps,
    ".arb": lambda texts: json.dumps({"@@locale": "en"} | texts, indent=2),
    ".yml": each("  {key}: {text}\n", "en:\n"),
    ".xml": each('  <string name="{key}">{text}</string>\n', "<resources>\n", "</resources>\n"),
    ".strings": each('"{key}" = "{text}";\n'),
    ".stringsdict": each(
        "<key>{key}</key><dict><key>NSStringLocalizedFormatKey</key><string>{text}</string></dict>\n",
        '<plist version="1.0"><dict>\n',
        "</dict></plist>\n",
    ),
    ".xcstrings": None,
    ".properties": each("{key}={text}\n"),
    ".ftl": each("{key} = {text}\n"),
    ".resx": each('  <data name="{key}"><value>{text}</value></data>\n', "<root>\n", "</root>\n"),
    ".md": each("{text}\n\n"),
    ".html": each("<p>{text}</p>\n", '<!DOCTYPE html><html lang="en"><body>\n', "</body></html>\n"),
    ".srt": each("{n}\n00:00:0{n},000 --> 00:00:0{next},000\n{text}\n\n"),
    ".vtt": each("00:0{n}.000 --> 00:0{next}.000\n{text}\n\n", "WEBVTT\n\n"),
    ".docx": lambda texts: word_document("".join(paragraph(run(text)) for text in texts.values())),
}


def save(path, texts):
    if path.suffix == ".xcstrings":
        data = string_catalogue(texts, json.loads(path.read_bytes())["strings"] if path.exists() else {})
    else:
        data = MAKERS[path.suffix](texts)
    path.write_bytes(data.encode() if isinstance(data, str) else data)


def text_of(path):
    return (zipfile.ZipFile(path).read("word/document.xml") if path.suffix == ".docx" else path.read_bytes()).decode()


def edit(path, old, new):
    assert old in text_of(path)
    if path.suffix != ".docx":
        path.write_text(text_of(path).replace(old, new, 1))
        return
    with zipfile.ZipFile(BytesIO(path.read_bytes())) as before, zipfile.ZipFile(path, "w") as after:
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old.encode(), new.encode()))


def test_every_format_is_here():
    assert {kind.suffixes[0] for kind in MONOLINGUAL.values()} <= set(MAKERS)


@pytest.mark.parametrize("suffix", MAKERS)
def test_a_format_follows_its_source_and_keeps_peoples_edits(tmp_path, suffix):
    names = ["en", "en"] if suffix == ".xcstrings" else ["en", "{lang}"]
    repo = Repository(tmp_path, [[name + suffix for name in names]])
    source, german, polish = (tmp_path / f"{names[1].format(lang=tag)}{suffix}" for tag in ("en", "de", "pl"))
    texts = {"opens": "Open the door.", "wipe": "Delete the file.", "gone": "Farewell, all.", "old": "Take a seat."}
    save(source, texts)
    count = 7 if suffix == ".docx" else 4  # with its header and notes
    assert repo.check().languages[0].missing == count
    assert repo.sync(lambda text: f"Neu {text}").translated == count
    assert "Neu Farewell" in text_of(german) and "Neu Farewell" in text_of(polish)
    repo.assert_settled()
    edit(german, "Neu Open the door.", "Mach auf.")
    edit(german, "Neu Delete the file.", "Weg damit.")
    assert repo.check().passes
    renamed = "old" if suffix == ".xcstrings" else "seat"  # there, a renamed key takes its translations along
    save(
        source, {"first": "Welcome.", "opens": texts["opens"], "wipe": "Do not delete the file.", renamed: texts["old"]}
    )
    assert not repo.check().passes
    report = repo.sync(lambda text: f"Neu {text}")
    assert repo.asked == [(tag, text) for tag in ("de", "pl") for text in ("Do not delete the file.", "Welcome.")]
    assert [(note.earlier_text, note.text) for note in notes(report, "replaced") if note.key] == [
        ("Weg damit.", "Neu Do not delete the file.")
    ]
    now = text_of(german)
    assert all(text in now for text in ("Neu Welcome.", "Mach auf.", "Neu Do not delete", "Neu Take a seat."))
    assert "Farewell" not in now and "Weg damit" not in now
    assert set(repo.authors("pl").values()) <= {"m", "d"}
    repo.assert_settled()
