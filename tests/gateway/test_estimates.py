"""The estimate in hexapla's own protocol, and the settings that bear on it."""

import sys

import httpx
import pytest
from msgspec.structs import replace
from support.documents import doubting, shout
from support.engines import config_of, scripted
from support.gateway import serving

from hexapla import LanguagePair, PairSettings
from hexapla.judges.command import CommandJudge

PAIR = LanguagePair("en", "es")
SAFE, RISKY = "Open the red door", "Close the window"
ODD = {"a": "Cierra la ventana", "b": "Compra tres manzanas", "c": "Nunca llueve mucho"}


def engines():
    return [scripted(name, {SAFE: "Abre la puerta roja", RISKY: odd}.get) for name, odd in ODD.items()]


def answers(config, *texts, **more):
    with serving(config) as url:
        asked = {"texts": texts, "source": "en", "target": "es", **more}
        return httpx.post(f"{url}/v1/translate", json=asked, timeout=60).json()["translations"]


@pytest.mark.parametrize(
    "settings", [{"prefer": "b"}, {"pairs": {PAIR: PairSettings(prefer="b")}}], ids=["top", "pair"]
)
def test_a_preference_is_kept_and_the_other_engines_tell_its_risk(tmp_path, settings):
    safe, risky, blank = answers(replace(config_of(tmp_path, *engines()), **settings), SAFE, RISKY, " ")
    assert (risky["engine"], len(risky["candidates"]), safe["errors"]) == ("b", 3, [])
    assert safe["risk"] < risky["risk"] and safe["quality"] > risky["quality"] and blank["risk"] is None


def test_one_candidate_has_no_estimate(tmp_path):
    [one] = answers(config_of(tmp_path, *engines()), RISKY)
    assert (one["quality"], one["risk"], one["errors"]) == (None, None, [])


@pytest.mark.parametrize("judges", [True, False])
def test_a_pair_may_do_without_the_judges(tmp_path, judges):
    program = f"import sys; open({str(tmp_path / 'asked')!r}, 'w'); [print(1) for line in sys.stdin]"
    config = config_of(tmp_path, *engines(), pairs={PAIR: PairSettings(prefer="a", max_risk=0.1, judges=judges)})
    answers(replace(config, judges={"j": CommandJudge(command=(sys.executable, "-S", "-c", program))}), RISKY)
    assert (tmp_path / "asked").exists() == judges


@pytest.mark.parametrize(
    ("text", "markup"),
    [("  😀 {DOOR} door\n", "text"), (' <code translate="no">DOOR</code> 😀 &amp; <!-- DOOR --><b>door</b> ', "html")],
)
def test_spans_count_code_points_of_the_text_that_is_served(tmp_path, monkeypatch, text, markup):
    doubting(monkeypatch, r"DOOR(?!\})")
    [one] = answers(config_of(tmp_path, scripted("loud", shout)), text, markup=markup)
    at = text.index("door")
    assert (one["text"], one["errors"]) == (text.replace("door", "DOOR"), [[at, at + 4]])
