import pytest
from support.files import put

from hexapla.core.errors import InputError
from hexapla.formats.glossaries import read_glossary

FILE = ("file", "archivo")


@pytest.mark.parametrize(
    "content",
    [
        "Spanish (Mexico),English (US)\narchivo,file\n",
        "Spanish term,English term\narchivo,file\n",
        "Target (ES),Source (EN)\narchivo,file\n",
        "Español,Inglés\narchivo,file\n",
        "spa,eng\narchivo,file\n",
        "en,es,Term status\nfile,archivo,\nfile,fichero,Not_recommended\nfile,ficha,Do not use\n",
        "file,archivo,EN,ES\nfile,Datei,EN,DE\n",
        "sep=;\nfile;archivo\n",
    ],
)
def test_tables_as_people_head_them(tmp_path, content):
    assert read_glossary(put(tmp_path / "a.csv", content), "en-es").terms == (FILE,)


@pytest.mark.parametrize("first", [("Acme, Inc.", "Acme SA"), ("API", "API"), ("source code", "código fuente")])
def test_any_term_may_come_first_where_there_is_no_header(tmp_path, first):
    path = put(tmp_path / "a.tsv", "\t".join(first) + "\nfile\tarchivo\n")
    assert read_glossary(path, "en-es").terms == (first, FILE)


@pytest.mark.parametrize("header", ["English (US),German (DE)", "eng,deu", "en-US,es-ES"])
def test_a_header_for_other_languages_is_no_term(tmp_path, header):
    with pytest.raises(InputError, match="no columns for en and es"):
        read_glossary(put(tmp_path / "a.csv", f"{header}\nfile,Datei\n"), "en:es-MX")
