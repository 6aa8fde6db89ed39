import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.corpora import example

from hexapla import Segment
from hexapla.guards.checks import flags_of
from hexapla.text.codes.compare import prose_tags

LONG = "The train to the airport leaves every ten minutes from the second platform."
WHOLE = "Der Zug zum Flughafen fährt alle zehn Minuten vom zweiten Bahnsteig ab."
WORDY = "Die Gebühren und die gesetzliche Mehrwertsteuer werden Ihnen leider nicht zurückerstattet"


def flags(source, text, *peers):
    return flags_of(Segment(source, (text, *peers), (None,) * (1 + len(peers))), text)


@pytest.mark.parametrize(
    ("flag", "source", "text", "peers"),
    [
        ("empty", "Good evening", " ", []),
        ("overlong", "", "Thanks for watching", []),
        ("overlong", "Save", "Speichern. This is the German word for saving a file, as used in software.", ["Sichern"]),
        ("overlong", "Save", "Speichern. This is the German word for saving a file, as used in software.", []),
        ("untranslated", "Close the gate", "Close the gate", ["Schließ das Tor"]),
        ("untranslated", "Close the gate", "close the gate.", []),
        ("untranslated", "早上好", "早上好", ["Good morning"]),
        ("untranslated", "DO NOT OPEN THE DOOR", "DO NOT OPEN THE DOOR", ["TÜR NICHT ÖFFNEN"]),
        ("untranslated", "Close the gate", "Close the gate", ["close the gate."]),
        ("untranslated", "Close the gate", "Close the gate", ["Schließ das Gate"]),
        ("untranslated", "Save As copy", "Save As copy", []),
        ("untranslated", "How To Make The Best Apple Pie", "How To Make The Best Apple Pie", []),
        ("untranslated", LONG, LONG.replace("second", "zweiten"), [WHOLE]),
        ("looping", "It is very good", "Es ist sehr sehr sehr sehr gut", []),
        ("looping", "He is at home now", "Er ist jetzt zu Hause jetzt zu Hause jetzt zu Hause", []),
        ("looping", "Yes, gladly", "Ja ja ja ja ja ja ja ja", []),
        ("looping", "Thank you very much", "非常感谢" * 6, []),
        ("looping", LONG, f"{WHOLE} {WHOLE}", []),
        ("cut-off", "Done 🎉 See you at noon", "Fertig", ["Fertig 🎉 Bis heute Mittag"]),
        ("cut-off", LONG, "Der Zug zum Flughafen fährt alle zehn", [WHOLE]),
        ("cut-off", LONG, "Der Zug.", []),
        ("cut-off", LONG, "Der Zug.", ["", " "]),
        ("cut-off", LONG, "Der Zug fährt ab.", [WHOLE]),
        ("cut-off", LONG, "Der Zug, der zum Flughafen fahren wird, der,", [WHOLE]),
        ("cut-off", "开往机场的列车每隔十分钟从第二个站台发车。", "The train to the airport", [LONG]),
        ("placeholder", "Hi {user}", "Hallo {Benutzer}", []),
        ("placeholder", "%d new", "% d neu", []),
        ("placeholder", "%s has %d", "%d hat %s", []),
        ("placeholder", "Hi {{name}}", "Hallo {{name}} {{name}}", []),
        ("placeholder", "{n, plural, one {# file} other {# files}}", "{n, Plural, eins {# Datei}}", []),
        ("placeholder", "{n, plural, other {# files}}", "{n, plural, other {# Dateien}", []),
        ("placeholder", "Well done", "Gut {name}", []),
        ("tag", "A <b>new</b> one", "Ein neues", []),
        ("tag", "A <b><i>new</i></b> one", "Ein <b><i>neues</b></i>", []),
        ("tag", "A <b>new</b> one", "Ein </b>neues<b>", []),
        ("tag", '<a href="/home">Go</a>', '<a href="/heim">Los</a>', []),
        ("url", "See https://example.com/help.", "Siehe https://example.com/hilfe.", []),
        ("number", "Room 12", "Zimmer 21", []),
        ("number", "Pay 1,000.5 now", "Zahle jetzt 100,05", []),
        ("number", "Pay 100 now", "Zahle jetzt 1000", []),
        ("number", "Order 4711 has left", "Die Bestellung ist raus", []),
        ("number", "Take 2.5 mg", "Nimm 25 mg", []),
        ("number", "Take 5 mg", "Nimm 5000 mg", []),
        ("number", "It weighs 5 pounds", "Es wiegt 7 Pfund", []),
        ("number", "Room 471 is free", "Das Zimmer ist frei", []),
        ("number", "Rooms 12 and 14", "Zimmer 12 und 41", []),
        ("number", "Room 10", "Zimmer 25", []),  # as inches and centimetres would be
        ("number", "Room 5", "Zimmer 17", []),  # as the hours of two clocks would be
        ("number", "125 million people", "12,5 Millionen Menschen", []),
        ("number", "Pay 125.75 now", "Zahle jetzt 75,125", []),
    ],
)
def test_a_defect_is_flagged(flag, source, text, peers):
    assert flags(source, text, *peers) == (flag,)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("", ""),
        ("4711", "4711"),
        ("https://example.com/a", "https://example.com/a"),
        ("Angela Merkel", "Angela Merkel"),
        ("Vincent van Gogh", "Vincent van Gogh"),
        ("Hotel", "Hotel"),
        ("@anna #weekend #sun", "@anna #weekend #sun"),
        ("online", "online"),
        ("NEW YORK", "NEW YORK"),
        ("Hotel https://example.com/rooms/with/a/view", "Hotel https://example.com/rooms/with/a/view"),
        (LONG, LONG.replace("second", "2nd")),
        ("Frequently asked questions", "FAQ"),
        ("It is really good", "Es ist richtig richtig richtig gut"),
        ("So funny", "Hahahaha"),
        ("Step by step, he came closer", "Immer weiter, immer weiter, kam er heran"),
        ("Pay 1,000.5 now", "Zahle jetzt 1.000,5"),
        ("Pay 1,000.5 now", "Payez 1\u202f000,50"),
        ("Pay 1,000.5 now", "ادفع ١٬٠٠٠٫٥ الآن"),
        ("12 apples", "Zwölf Äpfel"),
        ("At 5 pm", "Um 17 Uhr"),
        ("At 5:30 pm", "Um 17.30 Uhr"),
        ("On 12/25/2020", "Am 25.12.2020"),
        ("1.5 million people", "150万人"),
        ("1.25 billion people", "1.250 millones de personas"),
        ("125,000 people", "125 mil personas"),
        ("約１万７５００台", "About 17,500 cars"),
        ("In the 1990s", "In den 90er Jahren"),
        ("161 feet high", "49 Meter hoch"),
        ("125 Meter hoch", "410 feet high"),
        ("It is 104°F", "Es sind 40 °C"),
        ("1000 thanks", "Tausend Dank"),
        ("There are 365 days", "有三百六十五天"),
        ("Sold 12 of 30 seats in two days", "Zwölf von 30 Plätzen in 2 Tagen verkauft"),
        ("12 of 30 in Stand A", "Zwölf von 30 in Block 10452"),
        ("125 lakh people", "12.5 million Menschen"),
        ("125,500 people", "125,5 Tsd. Menschen"),
        ("On 25.12 at noon", "Am 12/25 mittags"),
        ("At 17:00 on track 4", "Um 5 pm auf Gleis 4"),
        ("In the 1800s", "Au 19e siècle"),
        ("In den 90er Jahren", "In the 1990s"),
        ("50% off", "50%iger Rabatt"),
        ("%s has %d", "%2$d hat %1$s"),
        ("{a} and {b}", "{b} und {a}"),
        ("%(name)s has %(count)d", "%(count)d hat %(name)s"),
        ("%1 has %2", "%2 hat %1"),
        ("</b>Then <i>go</i>", "<i>Geh</i> dann</b>"),
        ("<b>Go</b><br>now", "<b>Geh<br>jetzt</b>"),
        ("<g>Go</g> <g/>now", "<g>Geh <g/>jetzt</g>"),
        ('<a title="Home" href="/">Go</a>', '<a title="Start" href="/">Los</a>'),
        ('<img alt="A dog" src="a.png"/>', "<img alt='Ein Hund' src='a.png' />"),
        ("{n, plural, one {file} other {files}}", "{n, plural, one {plik} few {pliki} other {plików}}"),
        ("See https://example.com/help.", "请看https://example.com/help。"),
        ("No, no, no, no, no!", "Nein, nein, nein, nein, nein!"),
        ("If a < b and c > d", "Wenn a < b und c > d"),
    ],
)
def test_a_right_translation_is_not(source, text):
    assert flags(source, text) == ()


def test_varieties_of_one_language_may_keep_the_source():
    source = "We will ship the order to your home next week"
    assert flags(source, source, "We will send the order to your home next week") == ()


def test_a_translation_may_share_many_words_with_its_source():
    assert flags("Open the Google Play Store app", "Öffne die Google Play Store App", "Starte den Laden") == ()


def test_a_terse_translation_beside_wordy_ones_is_whole():
    assert flags("Thank you very much!", "Danke!", "Haben Sie vielen herzlichen Dank!") == ()
    assert flags(LONG, "机场列车每十分钟从二号站台发车。", "开往机场的列车每隔十分钟从第二个站台发车。") == ()


@pytest.mark.parametrize(
    ("source", "text", "peer"),
    [
        (LONG, "Zug zum Flughafen alle zehn Minuten, Gleis zwei", "Flughafenzug alle zehn Minuten ab Gleis zwei"),
        (LONG[:-1], "Flughafenzug alle zehn Minuten ab Gleis zwei", WHOLE),
        (LONG, "Zug zum Flughafen alle zehn Minuten vom zweiten Bahnsteig ab", f"Bitte beachten Sie: {WHOLE}"),
        ("Thank you.", "Danke", "Haben Sie vielen Dank."),
        (LONG, "Flughafenzug: zehnminütlich, Gleis zwei.", "Der Flughafenzug fährt alle zehn Minuten ab Gleis zwei."),
        (LONG, "Flughafenzug alle zehn Minuten ab Gleis zwei.", f"Bitte beachten Sie: {WHOLE}"),
        ("FAQ", "Häufig gestellte Fragen", "Fragen"),
        ("Fees and VAT are not refunded", WORDY, "Keine Erstattung der Gebühren"),
        ("GDPR", "Die Datenschutz-Grundverordnung der Europäischen Union", "Datenschutz-Grundverordnung der EU"),
    ],
)
def test_a_right_translation_is_not_flagged_beside_one_of_another_length(source, text, peer):
    assert flags(source, text, peer) == ()


def test_a_changed_number_inside_a_url_is_one_defect():
    assert flags("See https://example.com/4711", "Siehe https://example.com/4712") == ("url",)


def test_among_hundreds_of_numbers_none_is_taken_for_a_conversion():
    source, text = (", ".join(map(str, numbers)) for numbers in (range(201, 500, 2), range(40, 160)))
    assert "number" in flags(f"{source} feet", f"{text} Meter")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Na <lachen/> <b>{name}</b>", ()), ("Na <lachen/> {name}", ("tag",)), ("Na <b>{name} %d</b>", ("placeholder",))],
)
def test_a_prose_tag_excuses_no_other_code(text, expected):
    assert flags_of(Segment("Well <laugh/> <b>{name}</b>"), text, prose=["<laugh/>"]) == expected


@pytest.mark.parametrize(
    ("references", "expected"),
    [(["<lachen/>"], ()), (["<lachen/>"] * 2, ("<laugh/>",)), (["<lachen/>", "<lachen/>", "<laugh/>"], ())],
)
def test_a_tag_is_prose_if_it_was_translated_twice_and_never_kept(references, expected):
    assert prose_tags(Segment("<laugh/>", references=(one,)) for one in references) == expected


def test_no_reference_of_the_example_is_flagged():
    assert [s.source for s in example() if flags_of(s, s.references[0])] == []


PIECES = [*"0159.,' <>/{}%$万٣²", "a", "%d", "http://a.b", "feet", "pm"]
ANY_TEXT = st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(ANY_TEXT, ANY_TEXT, ANY_TEXT)
def test_any_text_gets_a_verdict_and_a_copy_damages_nothing(source, text, peer):
    assert len(set(flags(source, text, peer))) == len(flags(source, text, peer))
    assert set(flags(source, source, peer)) <= {"untranslated"}
