"""Unmodified clients, with real Apertium behind the gateway."""

from urllib.error import HTTPError

import deepl
import httpx
import pytest
from libretranslatepy import LibreTranslateAPI
from support.command import need_program
from support.gateway import serving

from hexapla.pipeline.config import load_config

KEY = "a-key-for-the-tests"
CONFIG = """
[engines.rules]
type = "apertium"
pairs = ["en-es", "es-en"]

[pairs.en-es]
glossary = "terms.csv"

[gateway]
keys_env = "CLIENT_KEYS"
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    need_program("apertium")
    folder = tmp_path_factory.mktemp("gateway")
    (folder / "hexapla.toml").write_text(CONFIG)
    (folder / "terms.csv").write_text("en,es\nhouse,vivienda\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deepl.http_client, "max_network_retries", 0)
        patch.setenv("CLIENT_KEYS", f"another-key-entirely, {KEY}")
        with serving(load_config(folder / "hexapla.toml")) as address:
            yield address


@pytest.fixture
def client(url):
    return deepl.DeepLClient(KEY, server_url=url)


def test_deepl_translates_a_batch_and_counts_it(client):
    before = client.get_usage().character.count
    results = client.translate_text(["One", "", "  ", "The dog"], source_lang="EN", target_lang="ES")
    assert [result.text for result in results] == ["Uno", "", "  ", "El perro"]
    assert [result.billed_characters for result in results] == [3, 0, 2, 7]
    usage = client.get_usage()
    assert (usage.character.count - before, usage.any_limit_reached) == (12, False)


def test_deepl_detects_the_source(client):
    spanish, english = client.translate_text(["El perro es grande.", "The weather is fine today."], target_lang="EN-US")
    assert (spanish.text, spanish.detected_source_lang) == ("The dog is big.", "ES")
    assert (english.text, english.detected_source_lang) == ("The weather is fine today.", "EN")
    assert client.translate_text("Hello", target_lang="ES").text == "Hola"


def test_deepl_keeps_tags_and_what_is_not_to_be_translated(client):
    page = '<p class="red dog">The dog &amp; <span translate="no">the <span>red</span> dog</span><br></p>'
    result = client.translate_text(page, target_lang="ES", tag_handling="html")
    assert result.text == page.replace("The dog", "El perro")
    xml = "<a>The dog</a> <code>the dog</code><!-- the dog -->"
    result = client.translate_text(xml, target_lang="ES", tag_handling="xml", ignore_tags=["code"])
    assert result.text == xml.replace("The dog", "El perro")


def test_deepl_takes_preferences_and_the_configured_glossary(client):
    options = {"formality": "prefer_more", "context": "A farm", "glossary": "en-es", "split_sentences": "1"}
    assert client.translate_text("The dog", source_lang="EN", target_lang="ES", **options).text == "El perro"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formality": "more"}, "no formality setting"),
        ({"split_sentences": "0"}, "cannot honour split_sentences"),
        ({"preserve_formatting": True}, "cannot honour preserve_formatting"),
        ({"splitting_tags": ["p"]}, "cannot honour splitting_tags"),
        ({"glossary": "def3a26b"}, "glossary_id"),
        ({"target_lang": "PT-BR"}, "No engine translates en:pt-BR"),
    ],
)
def test_deepl_is_told_what_cannot_be_honoured(client, options, message):
    with pytest.raises(deepl.DeepLException, match=message):
        client.translate_text("The dog", **{"source_lang": "EN", "target_lang": "ES"} | options)


def test_deepls_bare_portuguese_is_european_and_any_model_type_will_do(url):
    def ask(**fields):
        headers = {"Authorization": f"DeepL-Auth-Key {KEY}"}
        return httpx.post(f"{url}/v2/translate", data={"text": "Dog", "source_lang": "EN"} | fields, headers=headers)

    assert "en:pt-PT" in ask(target_lang="PT").json()["message"]
    assert ask(target_lang="ES", model_type="latency_optimized").status_code == 200


def test_deepl_may_spell_out_its_default_for_html(client):
    options = {"source_lang": "EN", "target_lang": "ES", "tag_handling": "html", "split_sentences": "nonewlines"}
    assert client.translate_text("<p>The dog</p>", **options).text == "<p>El perro</p>"


def test_deepl_is_told_where_glossaries_go(client):
    with pytest.raises(deepl.DeepLException, match=r"name glossaries in hexapla\.toml"):
        client.list_glossaries()


def test_deepl_lists_languages_and_knows_a_wrong_key(client, url):
    assert [(one.code, one.name) for one in client.get_source_languages()] == [("EN", "English"), ("ES", "Spanish")]
    assert [one.code for one in client.get_target_languages()] == ["EN-US", "ES"]
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=url).get_usage()


def test_older_deepl_callers_post_forms(url):
    form = f"auth_key={KEY}&text=El+niño&text=El%20a%C3%B1o&source_lang=es&target_lang=en&preserve_formatting=0"
    reply = httpx.post(f"{url}/v2/translate", content=form.encode()).json()
    assert [one["text"] for one in reply["translations"]] == ["The boy", "The year"]


def test_libretranslates_client(url):
    client = LibreTranslateAPI(url, KEY)
    assert client.translate("The dog", "en", "es") == client.translate("The dog", "auto", "ES") == "El perro"
    assert client.detect("¿Dónde está el perro?")[0]["language"] == "es"
    assert {"code": "en", "name": "English", "targets": ["es"]} in LibreTranslateAPI(url).languages()
    for key, text, status in ((None, "Hi", 400), ("wrong", "Hi", 403), (KEY, "", 400)):
        with pytest.raises(HTTPError) as refusal:
            LibreTranslateAPI(url, key).translate(text, "en", "es")
        assert refusal.value.code == status


def test_libretranslates_lists_and_multipart_forms(url):
    fields = {"api_key": KEY, "source": "auto", "target": "es", "alternatives": "2"}
    reply = httpx.post(f"{url}/translate", json={"q": ["The dog"], **fields}).json()
    assert (reply["translatedText"], reply["alternatives"]) == (["El perro"], [[]])
    assert reply["detectedLanguage"][0]["language"] == "en"
    parts = {name: (None, value) for name, value in {"q": "<b>The dog</b>", "format": "html", **fields}.items()}
    assert httpx.post(f"{url}/translate", files=parts).json()["translatedText"] == "<b>El perro</b>"


def test_the_own_route_explains(url):
    asked = {"texts": ["The house"], "source": "en", "target": "es"}
    reply = httpx.post(f"{url}/v1/translate", json=asked, headers={"Authorization": f"Bearer {KEY}"}).json()
    (one,) = reply["translations"]
    assert (one["text"], one["engine"], one["flags"]) == ("La casa", "rules", ["glossary"])
    assert ([candidate["text"] for candidate in one["candidates"]], reply["cost"]) == (["La casa"], 0)
    assert "/v1/translate" in httpx.get(f"{url}/openapi.json", auth=("anyone", KEY)).json()["paths"]
