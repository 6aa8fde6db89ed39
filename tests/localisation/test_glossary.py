import pytest
from support.documents import translated
from support.files import put

from hexapla.core.errors import InputError
from hexapla.core.languages import parse_pair
from hexapla.formats.glossaries import read_glossary
from hexapla.guards.glossary import Glossary
from hexapla.pipeline.options import Options

PAIR = parse_pair("en-es")


@pytest.mark.parametrize(
    ("pair", "term", "source", "good", "bad"),
    [
        ("en-es", ("file", "archivo"), "Open the Files.", "Abre los archivos.", "Abre los ficheros."),
        ("en-es", ("hard disk", "disco duro"), "<g1>hard</g1> disks", "los discos duros", "los discos rígidos"),
        ("en-es", ("root", "raíz"), "The roots", "Las raíces", "Las bases"),
        ("en-es", ("save", "guardar"), "It was saved", "Se guardó", "Se salvó"),
        ("en-es", ("network", "red"), "Networks", "Redes", "Paredes"),
        ("en-es", ("table", "mesa"), "The tables", "Las mesas", "Las mesopotámicas"),
        ("en-es", ("printer", "impresora"), "The printers", "Las impresoras", "Los imperios"),
        ("en-es", ("port", "puerto"), "The ports", "Los puertos", "Los aeropuertos"),
        ("en-de", ("ice", "Eis"), "The ice", "Das Eis", "Der Preis"),
        ("en-de", ("account", "Konto"), "User accounts", "Benutzerkonten", "Benutzerzugänge"),
        ("en-de", ("book", "Buch"), "Two books", "Zwei Bücher", "Zwei Hefte"),
        ("en-ru", ("account", "учётная запись"), "In the account", "В учетной записи", "В аккаунте"),
        ("en-cs", ("folder", "složka"), "In the folder", "Ve složce", "V adresáři"),
        ("en-uk", ("button", "кнопка"), "Press the button", "Натисніть кнопку", "Натисніть клавішу"),
        ("en-fi", ("file", "tiedosto"), "In files", "Tiedostoissa", "Arkistoissa"),
        ("en-zh", ("file", "文件"), "Open the file", "打开文件吧", "打开档案件文"),
        ("ja-en", ("ファイル", "file"), "ファイルを開く", "Open the files", "Open the profile"),
        ("en-ko", ("file", "파일"), "Open the file", "파일을 여세요", "문서를 여세요"),
        ("en-es", ("C++", "C++"), "Use C++", "Usa C++", "Usa C"),
    ],
)
def test_a_term_may_be_inflected_but_not_replaced(pair, term, source, good, bad):
    guard = Glossary([term], parse_pair(pair))
    assert (guard(source, good), guard(source, bad)) == (None, "glossary")


def test_only_whole_terms_count_and_the_longest_wins():
    terms = [("file", "archivo"), ("file", "fichero"), ("file system", "sistema"), ("IT", "TI"), ("amp", "amperio")]
    guard = Glossary(terms, PAIR)
    assert guard.terms_in("It is a profile &amp; the file systems") == (("file system", "sistema"),)
    assert guard.terms_in("Ask IT") == (("IT", "TI"),)
    assert guard("A file", "Un fichero") is None
    assert guard("A file for IT", "Un fichero para ellos") == "glossary"


def test_ten_thousand_terms_are_each_found():
    terms = [(f"part {number}", f"pieza {number}") for number in range(10_000)]
    guard = Glossary(terms, PAIR)
    assert all(guard.terms_in(f"Fit the {term[0]} now") == (term,) for term in terms)


def test_the_glossary_decides_the_choice_and_reaches_engines(tmp_path):
    engines = {"a": lambda _: "Abre el fichero", "b": lambda _: "Abre el fichero", "c": lambda _: "Abre el archivo"}
    options = Options(glossary=Glossary([("file", "archivo"), ("disk", "disco")], PAIR))
    output, _, asked = translated(tmp_path / "a.txt", "Open the file", engines, options=options)
    assert (output.read_text(), asked[0][1].terms) == ("Abre el archivo\n", (("file", "archivo"),))
    _, report, _ = translated(tmp_path / "a.txt", "Open the file", {"a": engines["a"]}, options=options)
    assert report.flags == {"glossary": 1}


TBX2 = """<martif type="TBX"><text><body><termEntry>
<langSet xml:lang="en-US"><tig><term>file</term></tig></langSet>
<langSet xml:lang="es"><tig><term>fichero</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<ntig><termGrp><term>archivo</term></termGrp></ntig></langSet></termEntry>
<termEntry><langSet xml:lang="en-US"><tig><term>alone</term></tig></langSet></termEntry></body></text></martif>"""  # noqa: E501
TBX3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2"><text><body><conceptEntry id="1">
<langSec xml:lang="es"><termSec><term>archivo</term></termSec></langSec>
<langSec xml:lang="en"><termSec><term>file</term></termSec></langSec></conceptEntry></body></text></tbx>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "source,target,note\nfile,archivo,x\nalone,,\n"),
        ("a.csv", "\ufeffTerms\r\n\r\nes_ES;de;en-US\r\n archivo ;Datei;file\r\n"),
        ("a.csv", "Spanish,English,Status\narchivo,file,\nfichero,file,forbidden\n"),
        ("a.tsv", "file\tarchivo\n"),
        ("a.tbx", TBX2),
        ("a.tbx", TBX3),
    ],
    ids=range(6),
)
def test_glossary_files(tmp_path, name, content):
    assert read_glossary(put(tmp_path / name, content), PAIR).terms == (("file", "archivo"),)


def test_a_first_row_of_terms_is_no_header(tmp_path):
    glossary = read_glossary(put(tmp_path / "a.csv", "file,archivo\nsource,origen\n"), PAIR)
    assert glossary.terms == (("file", "archivo"), ("source", "origen"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "en,de\nfile,Datei\n", "no columns for en and es"),
        ("a.csv", "French,de-AT\nfichier,Datei\n", "no columns for en and es"),
        ("a.csv", "a,b,c\nd,e,f\n", "no columns for en and es"),
        ("a.csv", "source,target\n", "no term in both"),
        ("a.tbx", TBX3.replace('"es"', '"de"'), "no term in both en and es"),
    ],
    ids=range(5),
)
def test_a_glossary_for_other_languages_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_glossary(put(tmp_path / name, content), PAIR)
