import pytest

from hexapla.text.address import form_of_address, forms_of_address

# Model-written: formal, informal, and a text whose look-alike word addresses nobody in particular.
CASES = {
    "cs": ("Můžete si změnit heslo.", "Tvůj účet je zamčený.", "Ty soubory jsou staré."),
    "de": ("Bitte ändern Sie das Passwort.", "Wir schicken dir einen Link.", "Sie kam spät. Ihr Zug fiel aus."),
    "es": ("Introduzca su contraseña.", "¿Quieres salir?", "Su té está frío, según la TI."),
    "fr": ("Changez votre mot de passe.", "Change ton mot de passe.", "Le ton du rendez-vous a changé."),
    "it": ("Inserisca la Sua password.", "Vuoi uscire?", "Lei parla con Sua Santità."),
    "ja": ("パスワードを変更してください。", "パスワードを変更した。", "「変更しました。」と表示"),
    "ko": ("비밀번호를 변경했습니다.", "비밀번호를 변경했다.", "비밀번호 필요"),
    "nl": ("Wijzig uw wachtwoord.", "Wijzig je wachtwoord.", "Om 14 u een U-bocht."),
    "pl": ("Czy chce Pan wyjść?", "Czy chcesz wyjść?", "Dzwonił Pan Nowak."),
    "pt-BR": ("O senhor deseja sair?", "Você quer sair?", "O senhor Silva saiu."),
    "pt_PT": ("Você quer sair?", "Queres sair?", "A sua conta expirou."),
    "ru": ("Введите пароль.", "Ты уже вошёл.", "Это лишь о защите на сайте."),
    "sk": ("Zadajte heslo.", "Môžeš odísť.", "Tie súbory sú staré."),
    "tr": ("Çıkmak istiyor musunuz?", "Çıkmak istiyor musun?", "Bu sene geldi."),
    "uk": ("Ваш пароль змінено.", "Твій пароль змінено.", "Пароль змінено."),
    "zh-Hant": ("您的密碼", "你的密碼", "迷你播放器"),
}


@pytest.mark.parametrize("language", CASES)
def test_each_language(language):
    assert [form_of_address(text, language) for text in CASES[language]] == ["formal", "informal", None]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Merci à vous tous.", "fr"),
        ("Спасибо всем вам.", "ru"),
        ("Nutzt --dir, {du}, $dich oder /usr/bin/du.", "de"),
        ("Er sagte: Sie ist weg.", "de"),
        ("Você quer sair?", "pt"),
        ("Do you want to leave?", "en"),
        ("", "de"),
    ],
)
def test_plurals_names_and_other_languages_tell_nothing(text, language):
    assert forms_of_address(text, language) == ()


def test_a_mixed_text_has_both_forms_and_no_one_form():
    text = "Melden Sie sich an, und ändere dein Passwort."
    assert forms_of_address(text, "de") == ("formal", "informal")
    assert form_of_address(text, "de") is None
