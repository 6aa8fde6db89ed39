"""Word documents. The independent readers are LibreOffice and python-docx."""

import subprocess
import zipfile

import docx
import pytest
from lxml import etree
from support.command import need_program
from support.files import put
from support.prose import answered, asked, field, paragraph, run, through_apertium, word_document

from hexapla.core.errors import InputError


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_engines_get_merged_runs_from_every_story(tmp_path):
    assert asked(put(tmp_path / "a.docx", word_document())) == [
        *("The garden", "Water the <g1>small</g1> plants, and read <g2>the guide</g2>.<x3/>", "A red flower"),
        *("<x1/>Ask a friend", "Buy seeds", "The house", "Page <x1/> of the book", "Every day"),
    ]


def test_libreoffice_opens_a_real_translation_with_the_same_structure(tmp_path):
    output = through_apertium(source := put(tmp_path / "a.docx", word_document()))
    command = [need_program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run([*command, "--convert-to", "fodt", source, output], cwd=tmp_path, check=True, capture_output=True)
    trees = [etree.parse(path.with_suffix(".fodt")) for path in (source, output)]
    kinds = ("p", "a", "table-cell", "note", "header", "footer", "page-number", "bookmark-start")
    before, after = ([etree.QName(one).localname for one in tree.iter(*(f"{{*}}{k}" for k in kinds))] for tree in trees)
    assert after == before and set(after) == set(kinds)
    text = "".join(trees[1].getroot().itertext())
    assert all(words in text for words in ("El jardín", "flor roja", "semillas", "La casa", "libro", "día"))
    old, new = parts_of(source), parts_of(output)
    assert list(old) == list(new)
    assert {name[5:-4] for name in old if old[name] != new[name]} == {"document", "header", "footer", "footnotes"}


def test_formatting_and_links_follow_their_words(tmp_path):
    source = put(tmp_path / "a.docx", word_document())
    output = answered(source, {asked(source)[1]: "<g2>La guía</g2><x3/> trata de plantas <g1>pequeñas</g1>."})
    written = docx.Document(output).paragraphs[1]
    assert written.text == "La guía trata de plantas pequeñas."
    assert [one.text for one in written.runs if one.bold] == ["pequeñas"]
    assert [(one.url, one.runs[0].italic) for one in written.hyperlinks] == [("https://example.com/guide", True)]


def test_runs_declare_their_language_and_direction_in_the_schemas_order(tmp_path):
    source = put(tmp_path / "a.docx", word_document(paragraph(run("Yes", '<w:b/><w:lang w:val="en"/><w:specVanish/>'))))
    written = parts_of(answered(source, {"Yes": "نعم"}, "en-ar"))["word/document.xml"].decode()
    assert '<w:pPr><w:bidi/></w:pPr><w:r><w:rPr><w:b/><w:rtl/><w:lang w:bidi="ar"/><w:specVanish/></w:rPr>' in written


@pytest.mark.parametrize(
    ("body", "passages"),
    [
        (paragraph("See ", field('HYPERLINK "a.html"', "this"), "."), ["See <g1>this</g1>."]),
        (
            paragraph(field("TOC", "A").replace("</w:t></w:r>", f"</w:t></w:r></w:p>{paragraph('B')}<w:p>"), "C"),
            ["C"],
        ),
        (paragraph(f"<w:ins>{run('New')}</w:ins>", "<w:del><w:r/></w:del>"), ["<g1>New</g1><x2/>"]),
        (paragraph(run("A", "<w:b/>"), " ", run("b", "<w:b/>"), " c"), ["<g1>A b</g1> c"]),
        (paragraph('<w:r><w:drawing><wp:docPr name="a" descr="A rose"/></w:drawing></w:r>'), ["A rose"]),
    ],
    ids=["link field", "table of contents", "tracked changes", "space between runs", "alt text"],
)
def test_what_word_writes(tmp_path, body, passages):
    source = put(tmp_path / "a.docx", word_document(body))
    assert asked(source)[:-3] == passages
    assert asked(answered(source, lambda text: f"¡{text}"))[:-3] == [f"¡{text}" for text in passages]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: word_document(" " * 2**25), "200 times its size"),
        (lambda: word_document("<w:sdt>" * 300 + "</w:sdt>" * 300), "document.xml: cannot be read as XML"),
        (lambda: word_document()[:-50], "not a readable Word document"),
    ],
    ids=["size", "nesting", "cut short"],
)
def test_bad_files_are_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        asked(put(tmp_path / "a.docx", data()))
