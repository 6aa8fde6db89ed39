"""A language model's refusal in place of a translation, or its note beside one.

A refusal says "I cannot", with a word for the task, or else it speaks as an AI. It counts only if the
source says no such thing. All languages share one list, since a refusal need not be in the target language.
"""

import re
from collections.abc import Callable

_OPENERS = re.compile(r"[\n>\"“„«(*]")


def _any_of(words: str, unspaced: str) -> Callable[[str], bool]:
    """Each of `words` starts a word, and an underscore in it stands for a space. The text is in lower case."""
    spaced = re.compile(f" (?:{'|'.join(words.split())})".replace("_", " "))  # a fixed first character is found quickly
    anywhere = re.compile("|".join(unspaced.split()))

    def is_in(text: str) -> bool:
        return bool(spaced.search(f" {_OPENERS.sub(' ', text)}") or (not text.isascii() and anywhere.search(text)))

    return is_in


_CANNOT = _any_of(
    r"""
    i_can['’]?t i_cannot i_can_not i(?:['’]m|_am)_(?:not_able|unable) i_won['’]t i_will_not i_must_decline
    ich_kann(?:_\w+){0,8}_(?:nicht|kein) kann_ich(?:_\w+){0,8}_(?:nicht|kein) je_ne_(?:peux|suis_pas_en_mesure)
    no_(?:\w+_)?puedo não_(?:\w+_)?posso non_(?:\w+_)?posso no_puc nu_(?:\w+_)?pot ik_kan(?:_\w+){0,8}_(?:niet|geen)
    kan_ik(?:_\w+){0,8}_niet j[ae]g_kan(?:_\w+)?_(?:inte|ikke) kan_j[ae]g(?:_\w+)?_(?:inte|ikke) en_voi nie_mogę
    nemohu nemůžu nemôžem ne_mogu ne_morem nem_tudok не_могу не_можу не_мога δεν_μπορώ
    (?:ede|ola|yapa|çevire)m(?:[ae]m|[ıi]yorum)
    لا_(?:يمكنني|أستطيع) نمی.?توانم (?:אינני|איני|לא)_יכול saya_tidak_(?:dapat|bisa|boleh)
    tôi_không_thể
    """,
    r"[无無]法 我不能 (?:でき|出来)(?:ません|かねます) いたしかねます 수\s없[습어] 어렵습니다 ไม่สามารถ नहीं\sकर\sसकत",
)
_APOLOGY = _any_of(
    r"""
    sorry apolog afraid unfortunately regret leid entschuldig verzeih désolé excus malheureu lo_siento lament
    disculp perd[oó] desculp sinto infelizmente dispiace spiacente scus purtroppo ho_sento pare_rău spijt helaas
    tyvärr ledsen beklager desværre dessverre pahoit valitettav przepraszam przykro niestety omlouvám líto ľúto
    bohužel žao sajnál sajnos извин прости сожален вибач на_жаль перепрош съжаляв λυπάμαι συγγνώμη üzgün maalesef
    özür عذر آسف أعتذر متأسف متاسف מצטער maaf xin_lỗi rất_tiếc
    """,
    r"抱歉 [对對]不起 不好意思 申し訳 すみません ごめん 残念 죄송 미안 ขออภัย ขอโทษ क्षमा माफ खेद",
)
_TASK = _any_of(
    r"""
    help assist this_(?:text|content)
    translat request comply fulfil helf hilfe behilflich übersetz anfrage (?:[dlt]['’])?aide
    tradu demande ayud
    solicitud petición ajud pedido aiut richiesta ajut cerere vertal verzoek hj[äæe]lp översätt oversæt oversett
    aut[to] kään pom[oóôa] tłumacz prośb přelož prelož prev[eo] segít fordít пом[оа]г помоч допом перев[ео] перекла
    запрос запит βοηθ μεταφρ yardım çevir \w*مساعد \w*ترجم \w*طلب کمک לעזור לסייע לתרגם (?:mem)?bantu \w*erjemah
    permintaan giúp dịch hỗ_trợ
    """,
    r"[帮幫] [协協]助 翻[译譯訳] [请請]求 手伝 応え 依頼 リクエスト 도와 도움 번역 요청 ช่วย แปล मदद सहायता अनुवाद",
)
_AS_AN_AI = re.compile(
    r"\b(?:as an? (?:ai|language model)|als (?:ki|ai|sprachmodell)|en tant qu['’]ia|como (?:una )?ia|как ии)\b"
    r"|作[为為](?:一[个個])?(?:ai|人工智能)|aiとして"
)
_AI = re.compile(r"(?<![a-z])(?:ai|ki|ia)(?![a-z])|intell?igen|model|ии\b|интеллект|人工")
# What a translation may rightly word as "cannot".
_INABILITY = re.compile(
    r"can['’]?t|cannot|could ?n|won['’]t|unab|unavail|imposs|fail|error|nicht|kein"
    r"|\b(?:ne|non|não|nie|не)\b|no p|[不无無没沒]|ない|ません"
)
_ABOUT_TRANSLATING = re.compile(
    r"translat|literally|übersetz|wörtlich|tradu[cçitz]|littéral|vertal|перев[ео]д|翻[译譯訳]|直[译訳]"
)
_ASIDE = re.compile(r"[(\[（【][*_]{,2}(?:not[ae]|hinweis|anmerkung|remarque|примечание|注)[*_]{,2} ?[:：]")
_ENGLISH_NOTE = re.compile(r"\bnote[*_]{,2}:[*_]{,2} (?:this|the|it|i)\b")
_OPENING = 200  # characters; a refusal comes first


def is_refusal(source: str, text: str) -> bool:
    text = text[:_OPENING].casefold()
    if not (_CANNOT(text) and _TASK(text)):
        return bool(_AS_AN_AI.search(text, 0, 40)) and not _AI.search(source.casefold())
    source = source.casefold()
    says_cannot = _INABILITY.search(source) or _CANNOT(source)
    apologises = _APOLOGY(text) and not _APOLOGY(source)
    return [not says_cannot, apologises, not _TASK(source)].count(True) >= 2


def count_colons(text: str) -> int:
    return text.count(":") + text.count("：")


def has_note(source: str, text: str) -> bool:
    """A remark to the reader, after a colon that the source lacks: "Here is the translation:" or "(Note: formal)"."""
    if count_colons(text) <= count_colons(source):
        return False
    source, text = source.casefold(), text.casefold()
    around = " ".join(text[max(colon.start() - 20, 0) : colon.end() + 20] for colon in re.finditer("[:：]", text))
    if _ABOUT_TRANSLATING.search(around) and not _ABOUT_TRANSLATING.search(source):
        return True
    return not re.search(r"[(\[（【※]|not[ae]|hinweis|注", source) and bool(
        _ASIDE.search(text) or _ENGLISH_NOTE.search(text)
    )
