"""The texts are model-written. Scores are set by hand, in standard deviations of a rating."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from hexapla import Choice, Context, Glossary, LanguagePair, Options, Result, Segment, combine
from hexapla.localisation.consistency import consistent, consistent_choices
from hexapla.model.model import BestEngine
from hexapla.model.untrained import untrained_model
from hexapla.selection.ranking import pick

SPANISH, GERMAN = LanguagePair("en", "es"), LanguagePair("en", "de")
ACCOUNTS = [
    ("Delete the account", "Eliminar la {}"),
    ("The account is locked", "La {} está bloqueada"),
    ("Create a new account", "Crear una {} nueva"),
    ("Account settings", "Ajustes de {}"),
    ("No accounts were found", "No se encontraron {}s"),
    ("Choose an account first", "Primero hay que elegir una {}"),
    ("This account has expired", "Esta {} ha caducado"),
]
OTHERS = [
    ("Delete the photo", "Eliminar la foto"),
    ("The door is locked", "La puerta está bloqueada"),
    ("Create a new list", "Crear una lista nueva"),
    ("Network settings", "Ajustes de red"),
]
GREETINGS = [
    ("Save your work.", "Speichern Sie Ihre Arbeit.", "Speichere deine Arbeit."),
    ("We sent you a link.", "Wir haben Ihnen einen Link geschickt.", "Wir haben dir einen Link geschickt."),
    ("Do you want to leave?", "Möchten Sie gehen?", "Möchtest du gehen?"),
]


def result(source, texts, lead=0.05, pair=SPANISH, options=Options(), **fields):  # noqa: B008
    """`lead` is the first engine's over the second."""
    segment = Segment(source, tuple(texts), ("a", "b")[: len(texts)], language=pair, **fields)
    [choice] = pick([segment], np.array([lead, 0.0][: len(texts)]), ("a", "b"), options.check)
    return Result(segment, choice, 0.0, {})


def accounts(leads=(0.05, -0.05, 0.05, 0.05, -0.05, 0.05, 0.05), options=Options()):  # noqa: B008
    def both(text):
        return text.format("cuenta"), text.format("relación").replace("relacións", "relaciones")

    mixed = [result(s, both(text), lead, options=options) for (s, text), lead in zip(ACCOUNTS, leads, strict=True)]
    return mixed + [result(source, (text, text)) for source, text in OTHERS]


def engines(results, count=7):
    return "".join(one.choice.engine for one in results[:count])


def test_account_gets_one_translation_and_a_changed_choice_its_own_estimate():
    before = accounts()
    after, remaining = consistent(before)
    assert (engines(before), engines(after), remaining) == ("abaabaa", "aaaaaaa", [])
    assert after[4].choice.text == "No se encontraron cuentas"
    assert [at for at, one in enumerate(after) if one.choice.risk is not None] == [1, 4]
    assert after[0].choice is before[0].choice


def test_existing_translations_outweigh_the_new_ones():
    known = [(f"{verb} account", f"{text} relación") for verb, text in [("Add", "Añadir"), ("Edit", "Editar")]]
    known += [("Main account", "Relación principal"), ("Linked accounts", "Relaciones vinculadas")]
    assert engines(consistent(accounts(), iter(known))[0]) == "bbbbbbb"


def test_a_far_better_candidate_stays_and_is_reported():
    after, [remaining] = consistent(accounts([1, -1, 1, 1, 1, 1, 1]))
    assert engines(after) == "abaaaaa"
    assert str(remaining) == "'account' is translated as cuenta (6 new), relación (1 new: 'The account is locked')"
    assert remaining.variants[1].places == (1,)


def test_inflected_forms_and_a_word_that_all_engines_translate_otherwise_are_not_reported():
    rows = [
        ("Delete the account", "Konto löschen"),
        ("All accounts", "Alle Konten"),
        ("Name of the account", "Name des Kontos"),
        ("Account settings", "Kontoeinstellungen"),
        ("Choose an account", "Ein Konto wählen"),
        ("A full account of the trip", "Ein voller Bericht der Reise"),
        ("Her account was short", "Ihr Bericht war kurz"),
    ]
    assert consistent([result(source, [text, text], pair=GERMAN) for source, text in rows])[1] == []


def test_one_engines_own_variants_are_reported_where_the_other_words_recur():
    nouns = [("photo", "foto"), ("list", "lista"), ("network", "red")]
    rows = [(s.lower().replace("account", noun), text.format(word)) for noun, word in nouns for s, text in ACCOUNTS]
    before = accounts([1, -1, 1, -1, 1, 1, 1])[:7]
    rows = [(one.segment.source, one.choice.text) for one in before] + rows
    [remaining] = consistent([result(source, [text]) for source, text in rows])[1]
    assert (remaining.term, remaining.variants[1].text, remaining.variants[1].places) == ("account", "relación", (1, 3))


def test_a_model_that_keeps_to_its_best_engine_goes_on_doing_so():
    model = replace(untrained_model(), engines=("b", "a"), reranker=BestEngine())
    segments = [one.segment for one in accounts()]
    choices = list(combine(segments, model))
    known = [(f"{source} again", f"{text.format('cuenta')} otra vez") for source, text in ACCOUNTS]
    assert consistent_choices(segments, choices, model, known)[0] == choices


@pytest.mark.parametrize("unit", [0.001, 1000])
def test_the_scale_of_a_trained_models_scores_does_not_matter(unit):
    before = accounts(unit * np.array([9, -0.1, 9, 1, -0.1, 1, -9]))[:7]
    after, _ = consistent(before, options=Options(replace(untrained_model(), reranker=None)))
    assert engines(after) == "aaaaaab"


def test_a_preferred_engine_and_the_glossary_are_respected():
    after, _ = consistent(accounts([1, -0.05, 1, 1, 1, 1, 1]), options=Options(prefer="b"))
    assert engines(after) == "abaaaaa"
    options = Options(glossary=Glossary([("account is locked", "relación está bloqueada")], SPANISH))
    after, _ = consistent(accounts([1, 0.05, 1, 1, 1, 1, 1], options), options=options)
    assert engines(after) == "abaaaaa"


@pytest.mark.parametrize(
    ("pair", "rows", "words"),
    [
        ("zh", ["删除{}", "{}已锁定", "新建{}", "{}设置", "未找到{}", "请先选择{}", "此{}已过期"], ("账户", "帐号")),
        (
            "ja",
            [
                "{}を削除",
                "{}はロック中",
                "{}を新規作成",
                "{}の設定",
                "{}が見つからない",
                "先に{}を選択",
                "この{}は期限切れ",
            ],
            ("アカウント", "口座"),
        ),
    ],
)
def test_scripts_without_spaces(pair, rows, words):
    before = [
        result(source, [text.format(w) for w in words], lead, LanguagePair("en", pair))
        for (source, _), text, lead in zip(ACCOUNTS, rows, [0.05, -0.05, 0.05, 0.05, -0.05, 0.05, 0.05], strict=True)
    ]
    assert engines(consistent(before)[0]) == "aaaaaaa"


@pytest.mark.parametrize(
    ("formality", "known", "expected"),
    [
        ("default", [], "aaa"),
        ("prefer_less", [], "bbb"),
        ("default", [("Your name", "Dein Name"), ("Your city", "Deine Stadt")], "bbb"),
        ("more", [("Your name", "Dein Name"), ("Your city", "Deine Stadt")], "aaa"),
    ],
)
def test_address(formality, known, expected):
    before = [result(s, texts, lead, GERMAN) for (s, *texts), lead in zip(GREETINGS, [0.1, -0.1, 0.1], strict=True)]
    after, remaining = consistent(before, known, Options(formality=formality))
    assert (engines(after), remaining) == (expected, [])


def test_mixed_address_is_reported_even_with_one_engine():
    rows = [(row[0], row[1 + (at == 1)]) for at, row in enumerate(GREETINGS)]
    before = [result(s, [text], pair=GERMAN, document="de.json", context=Context(key=s[:2])) for s, text in rows]
    after, [remaining] = consistent(before)
    assert after == before
    assert str(remaining) == "The form of address is formal (2 new), informal (1 new: de.json 'We')"


def test_equal_sources_in_equal_contexts_get_one_translation():
    before = [
        result("Open the file", ["Abrir el archivo", "Abre el fichero"], 1),
        result("Open the file", ["Abra el documento", "Abre el fichero"], 1, context=Context(before="Close")),
        result("Open the file", ["Abra el documento"], context=Context(notes="An order")),
    ]
    after, _ = consistent(before)
    assert [one.choice.text for one in after] == ["Abrir el archivo", "Abrir el archivo", "Abra el documento"]
    assert after[1].choice.candidate is None


def test_corrections_failures_and_blanks_pass_through():
    odd = [
        Result(Segment("My account", language=SPANISH), Choice("Mi perfil", "correction"), 0, {}),
        Result(Segment("Lost account", failed=("a",)), Choice(""), 0, {"a": "down"}),
        result(" ", ["", ""]),
        result("%s", ["%s", "%s"]),
    ]
    assert consistent([]) == ([], [])
    assert consistent(odd)[0] == odd
    assert consistent(accounts() + odd)[0][-4:] == odd


@pytest.mark.parametrize("seed", range(5))
def test_it_repeats_itself_and_takes_only_a_segments_own_sound_candidates(seed):
    rng, segments = random.Random(seed), []
    words = ["".join(rng.choices("bcdfgklmnprst", k=6)) for _ in range(60)]
    for _ in range(150):
        places = rng.sample(range(20), rng.randint(1, 6))
        texts = [" ".join(words[at + 20 * rng.randint(1, 2)] for at in places) * (rng.random() > 0.1) for _ in "abc"]
        segments.append(
            Segment(
                " ".join(words[at] for at in places), tuple(texts), tuple("abc"), context=Context(str(len(segments)))
            )
        )
    before = [Result(*pair, 0, {}) for pair in zip(segments, combine(segments), strict=True)]
    after, remaining = consistent(before)
    assert (after, remaining) == consistent(before)
    assert after != before
    for old, new in zip(before, after, strict=True):
        assert new.choice.text == old.segment.texts[new.choice.place]
        assert (new.choice.flags, new.choice.segment) == (old.choice.flags, old.choice.segment)
