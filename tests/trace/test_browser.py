import pytest

from agent.cli.main import main
from tests.support.browser import CHROMIUM, chromium

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]


def test_in_chromium_markup_stays_text_and_search_and_themes_work_at_phone_width(journal_of):
    journal = journal_of(250)
    assert main(["trace", str(journal)]) == 0
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
        requested, complaints = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.goto(address := journal.with_name("trace.html").as_uri())
        assert page.inner_text("h1") == journal_of.markup
        assert page.title().startswith(journal_of.markup)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

        page.fill("#search", "NEEDLE123z")
        assert page.inner_text("#found") == "1 found"
        assert journal_of.markup in page.locator(".step:not([hidden]) pre").last.inner_text()
        page.fill("#search", "")
        assert page.locator(".step:not([hidden])").count() > 500

        background = "getComputedStyle(document.body).backgroundColor"
        assert page.evaluate(background) == "rgb(18, 21, 26)"
        page.click("#theme")
        assert page.evaluate(background) == "rgb(255, 255, 255)"
        assert (requested, complaints, page.locator("img").count()) == ([address], [], 0)
