"""The report's page, in headless Chromium."""

import pytest

from tenor.report import browser
from tests.test_report import report_of, shop

MARKUP = '</script><img src="nothing.png" onerror="document.title=1"><!-- {{ 7*7 }} 😍'


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a report. The test fails on any console message, and on any request but for the page."""
    page, events, path = chromium.new_page(), [], tmp_path / "report.html"
    for kind in ("console", "pageerror"):
        page.on(kind, lambda event: events.append(str(event)))
    page.on("request", lambda request: events.append(request.url))

    def opened(report):
        report.save(path)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert events == [path.as_uri()]


def matching(page):
    return int(page.inner_text("#count").split()[0])


def test_filters_work(show):
    rows = shop()
    report = report_of(rows)
    page, figures = show(report), report.figures
    assert (matching(page), page.locator("#list li").count()) == (600, 25)
    page.click("#more")
    assert page.locator("#list li").count() == 50

    page.click("#complaints a.theme")
    assert matching(page) == figures["complaints"][0]["reviews"]
    assert all("battery life" in text.lower() for text in page.locator("mark.chosen").all_inner_texts())
    page.click("#hidden a.theme")
    assert matching(page) == figures["hidden_complaints"][0]["reviews"]
    page.click("#complaints a.row")
    assert page.locator("#list .text").all_inner_texts() == [
        rows[figures["complaints"][0]["quotes"][0]["row"] - 1][0]
    ]

    page.click("button[type=reset]")
    page.select_option("[name=group]", "Bag")
    page.fill("[name=words]", "ZIPPER")
    assert matching(page) == sum(row[2] == "Bag" and "zipper" in row[0] for row in rows)
    page.click("button[type=reset]")
    page.select_option("[name=sentiment]", "1")
    assert matching(page) == figures["sentiment"]["negative"]["reviews"]


def test_report_escaping(show):
    rows = [
        [f"The zipper is terrible {MARKUP} number {n}", day, MARKUP, MARKUP if n == 0 else 5]
        for n, (_, day, *_) in enumerate(shop(120))
    ]
    page = show(report_of(rows, title=MARKUP))
    assert (page.title(), page.inner_text("h1")) == (f"{MARKUP}: review report", MARKUP)
    assert page.locator("#list .text").first.inner_text() == rows[0][0]
    assert MARKUP in page.inner_text("#stars")
    assert page.locator("img").count() == 0


def test_a_sample_says_so_and_the_page_fits_a_phone(show, monkeypatch):
    monkeypatch.setattr(browser, "_MAX_REVIEWS", 100)
    page = show(report_of(shop()))
    assert "a sample of 100 of the 600" in page.inner_text("#reviews")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
