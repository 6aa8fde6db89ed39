from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect
from support.browser import browser, page  # noqa: F401
from support.files import corpus_folder
from support.gateway import serve_command, serving
from support.review import ENGINES, PAIR, case, preferring, three_engines, translate

from hexapla.model.file import save_model, version_of
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.config import PairSettings
from hexapla.store.cases import CaseStore, DailyCount, today
from hexapla.store.reviews import FeedbackStore, read_feedback

# ruff: noqa: F811
SOURCES = ("A long sentence on which the engines mostly agree", "Hi", "Good morning")  # as their hashes order them


@pytest.fixture
def config(tmp_path):
    return three_engines(tmp_path)


@pytest.fixture
def client(config):
    with serving(config) as url, httpx.Client(base_url=url, timeout=60) as opened:
        yield opened


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")


def sign_in(page, url):
    page.goto(str(url))
    page.keyboard.type("first reviewer")
    press(page, "Enter")


def shown(page):
    return page.locator(".candidate .text").all_text_contents()


def stored(config):
    with closing(FeedbackStore(config.data)) as store:
        return list(store.reviews("en-de").values())


def test_picking_ranking_marking_and_correcting_by_keyboard(page, client, config):
    translate(client, *SOURCES)
    received = []
    page.on("requestfinished", lambda request: received.append(request))
    sign_in(page, client.base_url)
    expect(page.locator("#source")).to_have_text(SOURCES[0])
    first = shown(page)
    assert page.locator(".candidate mark").all_text_contents() == [text.split()[0] for text in first[1:]]
    press(page, "e", "b")  # there is no fifth candidate
    second = shown(page)
    press(page, "3", "g", "1", "3", "Enter")
    third = shown(page)
    press(page, "ArrowDown", "n", "f", "End")
    page.keyboard.type(" abc 1")
    press(page, "Enter")
    expect(page.locator("#idle")).to_contain_text("Nothing waits")
    expect(page.locator("#done")).to_have_text("3 reviewed")

    picked, ranked, corrected = stored(config)
    assert picked.screens() == [{first[1]: 1, first[0]: 2}, {first[1]: 1, first[2]: 2}]
    assert ranked.screens() == [dict(zip(second, (3, 1, 3), strict=True))]
    assert [[one.good for one in review.verdicts] for review in (ranked, corrected)] == [
        [False, True, False],
        [False] * 3,
    ]
    assert translate(client, SOURCES[2])[0]["text"] == f"{third[1]} abc 1"
    bodies = [request.response().text() for request in received if request.response().ok]
    assert len(bodies) >= 8
    assert not any(engine in body for body in bodies for engine in ENGINES)


def test_undo_takes_back_skips_and_reviews_even_after_a_reload(page, client, config):
    translate(client, *SOURCES)
    sign_in(page, client.base_url)
    press(page, "t", "f", "Control+a")
    page.keyboard.type("Guten Morgen")
    press(page, "Enter")
    page.reload()
    expect(page.locator("#source")).to_have_text(SOURCES[2])
    press(page, "s", "u")
    expect(page.locator("#source")).to_have_text(SOURCES[2])
    assert len(stored(config)) == 2
    press(page, "u")
    expect(page.locator("#correction")).to_have_value("Guten Morgen")
    assert translate(client, SOURCES[1])[0]["text"] != "Guten Morgen"
    assert set(stored(config)[0].screens()[0].values()) == {1}
    press(page, "Escape", "u")
    expect(page.locator("#source")).to_have_text(SOURCES[0])
    assert stored(config) == []


def test_a_refused_correction_stays_in_the_editor(browser, client, config):
    translate(client, "Hello %s")
    with closing(browser.new_page()) as page:  # not the fixture, which takes a status of 400 for a fault
        sign_in(page, client.base_url)
        press(page, "f", "Control+a", "x", "Enter")
        expect(page.locator("#message")).to_contain_text("placeholder")
        expect(page.locator("#correction")).to_have_value("x")
    assert stored(config) == []


def test_a_lone_candidate_can_be_joined_by_the_other_engines(page, tmp_path):
    config = three_engines(tmp_path, all_asked=False)
    with serving(config) as url, httpx.Client(base_url=url) as client:
        translate(client, "Hi")
        sign_in(page, url)
        assert shown(page) == ["Erstens iH"]
        press(page, "m")
        texts = shown(page)
        expect(page.locator("#more")).to_be_hidden()
        page.get_by_label("ABC"[texts.index("Drittens iH")] + " is better").click()
        expect(page.locator("#done")).to_have_text("1 reviewed")
    [segment] = read_feedback(config.data, PAIR).segments
    assert ({one.engine for one in segment.judgments if one.value == 1}, len(segment.texts)) == ({"merlin"}, 3)


def test_a_corpus_in_arabic_on_an_arabic_keyboard_with_markup_as_text(page, tmp_path):
    source = "<img src=x onerror=alert(1)> Open {{ 1 }} Wi-Fi"
    outputs = {"kestrel": ["Wi-Fi مفتوح </script><b>الآن</b>"], "osprey": ["Wi-Fi مغلق </script><b>الآن</b>"]}
    corpus_folder(tmp_path / "corpus", [source], outputs)
    with serve_command(tmp_path, ("review", "corpus", "--lang", "en-ar")) as (_, url):
        sign_in(page, url)
        expect(page.locator("#source")).to_have_text(source)
        expect(page.locator("#source")).to_have_css("direction", "ltr")
        expect(page.locator(".candidate .text").first).to_have_css("direction", "rtl")
        assert sorted(shown(page)) == sorted(text for [text] in outputs.values())
        assert sorted(page.locator(".candidate mark").all_text_contents()) == ["مغلق", "مفتوح"]
        page.locator(".current").dispatch_event("keydown", {"key": "ش", "code": "KeyA"})
        expect(page.locator("#done")).to_have_text("1 reviewed")
        page.get_by_role("link", name="Status").click()
        expect(page.get_by_role("row", name="first reviewer")).to_be_visible()


def test_the_status_page_shows_quality_shares_cost_and_versions(page, client, config, monkeypatch):
    page.goto(f"{client.base_url}/status")
    expect(page.get_by_text("Nothing has been translated")).to_be_visible()
    with closing(FeedbackStore(config.data)) as store:
        daily_counts = [
            DailyCount("en-de", today() - 8, "old", "kestrel", 30, 3),
            DailyCount("en-de", today(), "new", "osprey", 10, 0.5),
        ]
        CaseStore(store).add([], daily_counts)
        with monkeypatch.context() as patch:
            patch.setattr("time.time_ns", lambda: (today() - 8) * 86_400 * 10**9)
            store.add(preferring("Ein Haus", case(version="old")))
        store.add(preferring("Das Haus", case(version="new"), "<b>b</b>", correction="<style>x</style>"))
    page.reload()
    expect(page.locator(".tile").first).to_contain_text("67%")
    for row in ("kestrel 75.0%", "30 3.00 100.000 1 0%", "10 0.50 50.000 2 100%", "merlin 2 0%", "<b>b</b> 1 1"):
        expect(page.get_by_role("row", name=row)).to_be_visible()
    expect(page.get_by_text("<style>x</style>")).to_be_visible()
    assert page.locator("section:has(.curve) h2").all_text_contents() == [
        "Quality by week",
        "Engine shares by day",
        "Cost by day",
    ]


def test_the_pages_allow_no_other_script_or_style(browser, client):
    with closing(browser.new_page()) as page:
        page.goto(f"{client.base_url}/review")
        expect(page.locator("h1")).to_have_css("font-size", "22px")
        for add, content in ((page.add_script_tag, "document.title = 'x'"), (page.add_style_tag, "h1 { color: red }")):
            with pytest.raises(Exception, match=r"Content Security Policy|Trusted"):
                add(content=content)


def test_the_status_page_names_the_model_and_outlives_its_file(page, config, tmp_path):
    save_model(untrained_model([]), tmp_path / "model")
    config.pairs[PAIR] = PairSettings(tmp_path / "model")
    version = version_of(tmp_path / "model")
    with serving(config) as url:
        for _ in range(2):
            page.goto(f"{url}/status")
            expect(page.get_by_text(f"serving {version}")).to_be_visible()
            (tmp_path / "model").unlink(missing_ok=True)
