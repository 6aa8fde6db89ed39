"""The report, in Chromium."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.browser import browser, page  # noqa: F401

from hexapla.core.segment import Span, make_corpus
from hexapla.evaluation import report
from hexapla.evaluation.evaluate import evaluate
from hexapla.evaluation.html import Axis
from hexapla.evaluation.results import Plot, Series
from hexapla.model.model import BestEngine
from hexapla.model.untrained import untrained_model

# ruff: noqa: F811  (fixtures are imported, then named as arguments)

MARKUP = '</script><img src="x" onerror="document.title=1"> &amp; {{ 7*7 }} <!--'
ENGINE = '<b id="bold">"c"'
ROWS = [  # source, reference, and three engines
    ("The red house", "La casa roja", "La casa roja", "La casa roja", "La casa muy azul"),
    (MARKUP, MARKUP, MARKUP, MARKUP, MARKUP),
    ("It rained today", "今天下雨了", "今天下雨了", "今天下雨了", "今天下雪了"),
    ("Hello {user}", "Hola {user}", "Hola {usuario}", "", "Hola"),
    ("Good morning", "صباح الخير", "صباح الخير", "صباح الخير", "Good morning"),
    *((f"Room {n} is free", *[f"La sala {n} está libre"] * 3, f"La sala {n} libre") for n in range(25)),
]


@pytest.fixture(scope="module")
def found():
    sources, references, *outputs = zip(*ROWS, strict=True)
    corpus = make_corpus(sources, dict(zip(["a", "b", ENGINE], outputs, strict=True)), references)
    keeps_to_a = replace(untrained_model([]), engines=("a", "b", ENGINE), reranker=BestEngine())
    return evaluate(corpus, keeps_to_a)


@pytest.fixture
def show(page, tmp_path):
    def opened(evaluation):
        (tmp_path / "report.html").write_text(report.as_html(evaluation, MARKUP), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    return opened


def test_text_stays_text_and_nothing_else_is_loaded(page, show, found):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(found)
    assert page.title() == f"hexapla report: {MARKUP}"
    assert page.locator("article").nth(1).locator(".text").all_text_contents() == [MARKUP] * 3
    assert ENGINE in page.locator(".standings:visible tbody th").all_text_contents()
    assert (page.locator("img, #bold").count(), requests) == (0, [page.url])


def test_each_measure_has_its_plots(show, found):
    page = show(found)
    assert page.locator("h1").text_content() == found.summary.verdict
    for measure in found.summary.measures:
        page.get_by_role("button", name=measure.label).click()
        rows = page.locator(".standings:visible tbody tr")
        scores = [float(text) for text in rows.locator("td:nth-child(3)").all_text_contents()]
        assert scores == sorted((round(score.score, 2) for score in measure.scores), reverse=True)
        places = [dot.bounding_box()["x"] for dot in rows.locator("circle").all()]
        assert places == sorted(places, reverse=True)
        assert places[0] > places[-1] + 100
        loss = page.locator(".duels:visible tr:last-child td.bad").first.text_content()
        assert loss == f"{measure.head_to_head[ENGINE]['combination'].value:+.2f}"
    titles = page.locator("h2:visible").all_text_contents()
    assert {"Who beats whom", "Gain by segment length", "Defects"} <= set(titles)


def test_differences_are_marked(show, found):
    articles = show(found).locator("article")
    assert articles.nth(0).locator("mark").all_text_contents() == ["muy azul"]
    assert articles.nth(0).locator(".other .text").text_content() == "La casa muy azul"
    assert articles.nth(2).locator("mark").all_text_contents() == ["雪"]
    assert articles.nth(5).locator(".gap").count() == 1
    assert articles.nth(4).locator(".chosen .text").evaluate("text => getComputedStyle(text).direction") == "rtl"


def test_search_filters_and_paging(show, found):
    page = show(found)
    labels = page.locator(".source > :first-child")
    assert labels.count() == 20
    page.click("#more")
    assert (labels.count(), page.is_hidden("#more")) == (30, True)
    for query, expected in [("AZUL", ["Segment 1"]), ("#3", ["Segment 3"]), ("nowhere", [])]:
        page.fill("#search", query)
        assert labels.all_text_contents() == expected
    page.fill("#search", "")
    page.select_option("#filter", "flagged")
    assert labels.all_text_contents() == ["Segment 4"]


def test_fused_spans_name_their_engines(show, found):
    fused = found.choices[0]._replace(engine="a", spans=(Span("La casa ", "a"), Span("roja", "b")))
    spans = show(found._replace(choices=[fused, *found.choices[1:]])).locator(".span")
    assert [(span.text_content(), span.get_attribute("data-engine")) for span in spans.all()] == list(fused.spans)


def test_risks_and_doubtful_words_are_shown(show, found):
    doubted = found.choices[2]._replace(risk=1.0, errors=((3, 4), (0, 2)))
    page = show(found._replace(choices=[*found.choices[:2], doubted, *found.choices[3:]]))
    page.select_option("#order", "risk")
    first = page.locator(".chosen").first
    assert first.locator(".doubt").all_text_contents() == ["今天", "雨"]
    assert first.text_content().startswith("a, b · risk 100%今天下雨了")
    assert "Expected errors caught against text reviewed" in page.locator("section:has(.curve) h2").all_text_contents()


def test_a_study_is_plotted(show, found):
    class Study:
        def tables_and_plots(self):
            return [Plot("Cost", "calls", "chrF", (Series("ours", ((1, 50), (2, 52))), Series(ENGINE, ((1, 49),))))]

    page = show(found._replace(studies={"cost": Study()}))
    cheap, dear = (dot.bounding_box() for dot in page.locator(".curve .series0 circle").all())
    assert (cheap["x"] < dear["x"], cheap["y"] > dear["y"]) == (True, True)
    assert ENGINE in page.locator(".legend").text_content()


def test_a_phone_needs_no_sideways_scrolling(page, show, found):
    page.set_viewport_size({"width": 380, "height": 700})
    assert show(found).evaluate("document.documentElement.scrollWidth") == 380


def test_a_shortened_list_says_so(monkeypatch, found):
    monkeypatch.setattr(report, "LISTED_CHARACTERS", 100)
    assert "only the first 1 segments" in report.as_html(found)


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=5))
def test_an_axis_holds_every_value(values):
    axis = Axis.over(values)
    assert 2 <= len(axis.ticks) <= 8
    assert all(3.9 <= axis.place(value) <= 96.1 for value in values)
