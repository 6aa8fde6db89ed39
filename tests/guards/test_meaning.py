"""Candidates that are well formed, but in another language, a refusal, or of another amount."""

import pytest

from hexapla import Segment, combine, make_corpus
from hexapla.core.languages import parse_pair
from hexapla.guards.checks import flags_of
from hexapla.guards.glossary import Glossary

SHOP = "The shop opens at nine."
FILES = "{name} has {n, plural, one {# file} other {# files}} in <b>{folder}</b>"


def flags(pair, source, text, *peers):
    texts = (text, *peers)
    return flags_of(Segment(source, texts, (None,) * len(texts), language=pair and parse_pair(pair)), text)


@pytest.mark.parametrize(
    ("pair", "source", "text"),
    [
        ("en-de", SHOP, "La tienda abre a las nueve."),
        ("en-es", SHOP, "A loja abre às nove horas da manhã."),
        ("en-ru", SHOP, "Магазин відкривається о дев'ятій."),
        ("en-de", "Open", "Открыть"),
        ("en-ja", SHOP, "这家商店早上九点钟开门营业。"),
        ("en-ja", SHOP, "商店九点开门。"),
        ("en:zh-TW", SHOP, "这家商店九点开门。"),
        ("en-zh", SHOP, "這家商店九點開門。"),
        ("en:sr-Latn", SHOP, "Продавница се отвара у девет."),
    ],
)
def test_another_language_or_script_is_flagged(pair, source, text):
    assert flags(pair, source, text) == ("language",)


@pytest.mark.parametrize(
    ("pair", "source", "text"),
    [
        ("en-de", SHOP, "Der Laden öffnet um neun."),
        ("en-de", "Cancel", "Abbrechen"),
        ("en-de", "Read La Casa de los Espíritus", "Lies La Casa de los Espíritus"),
        ("ja-en", "佐藤健一さん", "Kenichi Sato"),
        ("en-ru", "Portable Document Format", "PDF"),
        ("en-sr", SHOP, "Prodavnica se otvara u devet."),
        ("en-nb", SHOP, "Butikken åpner klokken ni."),
        ("en-haw", SHOP, "Wehe ʻia ka hale kūʻai i ka hola ʻeiwa."),
        ("en:zh-Hant", SHOP, "這家商店九點開門。"),
    ],
)
def test_short_texts_names_and_rare_languages_raise_no_alarm(pair, source, text):
    assert flags(pair, source, text) == ()


def test_the_one_engine_in_the_right_language_beats_three_that_agree():
    spanish = {name: ["La tienda abre a las nueve."] for name in "abc"}
    corpus = make_corpus([SHOP], spanish | {"d": ["Der Laden öffnet um neun."]})
    assert [next(combine(corpus, language=pair)).engine for pair in ("en-de", "en-es")] == ["d", "a"]


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, I can't help with that request.",
        "I’m unable to translate this content.",
        "Es tut mir leid, aber dabei kann ich nicht helfen.",
        "Lo siento, no puedo ayudar con eso.",
        "Je ne peux pas traduire ce texte.",
        "Извините, я не могу помочь с этим.",
        "抱歉，我无法协助处理这个请求。",
        "申し訳ありませんが、そのリクエストにはお応えできません。",
        "죄송하지만 도와드릴 수 없습니다.",
        "抱歉，无法提供该内容的翻译。",
        "As an AI, weapons are off limits.",
    ],
)
def test_a_refusal_is_flagged_in_any_language(text):
    assert "refusal" in flags(None, "She hid the gun.", text)
    assert "refusal" in flags(None, "He did not kill her.", text)
    assert "refusal" in flags(None, "Sorry, she hid the gun from them.", f"<g1>{text}</g1>")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Sorry, I can't help you.", "Lo siento, no puedo ayudarte."),
        ("Leider geht das nicht.", "Sorry, I cannot do that."),
        ("Unable to complete the request", "リクエストを完了できません"),
        ("I can't stop laughing.", "I can't help laughing."),
        ("Residents complain about aid", "Moradores reclamam da ajuda"),
        ("Returns are unavailable for sale items.", "セール品の返品には対応できません。"),
        ("Mi spiace, oggi è impossibile.", "Sorry, I can't today."),
        ("Als KI lerne ich schnell.", "As an AI, I learn fast."),
    ],
)
def test_a_source_that_apologises_is_still_translated(source, text):
    assert flags(None, source, text) == ()


@pytest.mark.parametrize(
    ("pair", "source", "wrong", "right"),
    [
        ("en-de", "4 million euros", "4 Milliarden Euro", "4 Mio. Euro"),
        (None, "4 million euros", "4 Milliarden Euro", "4.000.000 Euro"),
        ("en-de", "4 million euros", "4 Euro", "4 Millionen Euro"),
        ("en-de", "2 billion euros", "2 Billionen Euro", "2 Milliarden Euro"),
        ("en-es", "$2 billion", "2 millones de dólares", "2 mil millones de dólares"),
        ("en-es", "$2 billion", "2 billones de dólares", "2000 millones de dólares"),
        ("zh-en", "70亿元", "70 billion yuan", "7 billion yuan"),
        ("en-zh", "1.5 million", "15万", "150万"),
        ("en-ru", "$30 thousand", "30 млн долларов", "30 тысяч долларов"),
        ("en-de", "Pay €250", "Zahle 250 Dollar", "Zahle 250 Euro"),
        ("en-de", "Take 5 mg", "Nimm 5 g", "Nimm 5 mg"),
        ("en-de", "Drive 50 miles", "Fahre 50 km", "Fahre 80 km"),
        ("en-de", "4 to 5 million euros", "4 bis 5 Milliarden Euro", "4 Millionen bis 5 Millionen Euro"),
        ("en-de", "Get version 2.10", "Hol Version 2,10", "Hol Version 2.10"),
        ("en-de", "Get Python 3.11.4", "Hol Python 3,11,4", "Hol Python 3.11.4"),
        ("en-de", "Ping 10.0.0.1", "Pinge 10,0,0,1", "Pinge 10.0.0.1"),
        ("en-de", "Dial 0471", "Wähle 471", "Wähle 0471"),
        ("en-de", "Built in 1987", "Gebaut 1.987", "Gebaut 1987"),
        ("en-de", "4 million people", "4 Menschen", "4 Mio. Menschen"),
        ("en-de", "It cost $5m", "Es kostete 5 Milliarden Dollar", "Es kostete 5 Millionen Dollar"),
        ("en-de", "Wait 5 minutes", "Warte 5 Stunden", "Warte 5 Minuten"),
        ("en-de", "It is 5 feet high", "Es ist 5 Meter hoch", "Es ist 1,5 Meter hoch"),
        ("en-de", "It is -5 °C", "Es sind 5 °C", "Es sind minus 5 °C"),
        ("en-de", "Order 12345", "Bestellung 12.345", "Bestellung 12345"),
        ("en-zh", "It weighs 5 kg.", "它重5万克。", "它重5千克。"),
        ("zh-en", "全长120千米。", "It is 120,000 km long.", "It is 120 km long."),
        ("ja-en", "平成16年", "2016", "2004"),
    ],
)
def test_an_amount_is_its_value_and_its_unit(pair, source, wrong, right):
    assert (flags(pair, source, wrong), flags(pair, source, right)) == (("number",), ())


def test_a_guard_that_nearly_all_engines_trip_alike_doubts_itself_unless_one_keeps_the_figure():
    source, converted = "ในปี 2547", "In 2004"
    assert flags(None, source, converted) == ("number",)
    assert flags(None, source, converted, converted, "In the year 2004", "In 2047") == ()
    assert flags(None, source, converted, converted, "In the year 2004", "In 2547") == ("number",)


@pytest.mark.parametrize(
    ("source", "text", "flag"),
    [
        ("Open the tool", "Ouvrez l&#39;outil", "entity"),
        ("Salt and pepper", "Sel &amp; poivre", "entity"),
        ("**Town hall**", "**Ayuntamiento", "literal"),
        ("Run `make` now", "Ejecuta `make ahora", "literal"),
        ("Good night", "Buenas noches<script>", "tag"),
        ("See this: <URL>", "Mira esto:", "tag"),
        ("*Town hall*", "*Ayuntamiento", "literal"),
        ("{g, select, male {He} other {They}} left", "{g, select, male {Él} other {}} salió", "placeholder"),
        ("The house is red.", "Hier ist die Übersetzung: Das Haus ist rot.", "note"),
        ("The house is red.", "Das Haus ist rot. Hinweis: wörtlich übersetzt.", "note"),
        ("Use --force", "Usa --forced", "literal"),
        ("Good night", "Buenas noches<|im_end|>", "placeholder"),
        (FILES, "{n, plural, one {# archivo} other {# archivos}} <b></b>", "placeholder"),
        (FILES, "{name} tiene {n, plural, one {# archivo} other {# archivos}} en {folder}", "tag"),
        (FILES, "{name} tiene {n, plural, uno {# archivo} otro {# archivos}} en <b>{folder}</b>", "placeholder"),
    ],
)
def test_damaged_marks_are_flagged(source, text, flag):
    assert flags(None, source, text) == (flag,)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("write index to <file>", "escribir índice en <archivo>"),
        ("Print each FILE", "打印每个 <文件>"),
        ("See [the guide](https://x.org/help) or [it]({url})", "Ver [la guía](https://x.org/help) o [eso]({url})"),
        ("What the f**k is this s**t", "Was zum Teufel ist das"),
        ("Rated 4 out of 5", "Note : 4 sur 5"),
        ("Photo by Reuters", "（写真：ロイター）"),
        ("Press <Enter>", "Pulse <Intro>"),
        ("  -z  end lines with NUL", "  -z  terminar las líneas\n                              con NUL"),
        ("git stash list [<options>]", "git stash list [<opciones>]"),
        ("git revert (--continue | --abort)", "git revert (--continue | --abort)"),
        ("Set PAGE_WIDTH to 72", "Fija ANCHO_PÁGINA en 72"),
        ("Run `make` now", "Ejecuta «make» ahora"),
        ("Pre_view", "_Vista previa"),
        ("%b %e, %H:%M", "%d.%m., %H:%M"),
        (FILES, "{n, plural, one {{name} ma # plik w <b>{folder}</b>} other {{name} ma # pliki w <b>{folder}</b>}}"),
    ],
)
def test_what_translators_rightly_write_is_not_flagged(source, text):
    assert flags(None, source, text) == ()


def test_terms_do_not_match_inside_codes():
    glossary = Glossary([("user", "usuario"), ("file", "file")], parse_pair("en-es"))
    assert [glossary.terms_in(one) for one in ("by %(user)s", "Set user_name", "Use --user")] == [()] * 3
    assert glossary("_User {usuario}", "Cliente {usuario}") == "glossary"
    assert glossary("_User", "U_suario") is None
