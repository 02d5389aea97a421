"""The report, in Chromium."""

import shutil

import pytest
from browsers import PHONE, launched

import hotlap

NAMES = ["<script>document.title=1</script>", "</title><img src=x>", "W" * 60]


@pytest.mark.parametrize("window", [{}, PHONE | {"is_mobile": True}], ids=["desktop", "phone"])
def test_the_page_stands_alone_fits_its_window_and_keeps_names_as_text(window, tmp_path):
    field = dict(zip(NAMES, ["brisk", "ace", "sample"], strict=True))
    sizes = {"warm_up": 0, "qualifying": 300, "races": 2, "laps": 2, "workers": 1}
    result = hotlap.championship(field, **sizes, title="<i>Cup</i>", out=tmp_path / "cup")
    url, asked = shutil.copy(result.report, tmp_path / "alone.html").as_uri(), []
    with launched() as browser:
        page = browser.new_context(**window).new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        page.locator("article summary").first.click()
        assert (asked, page.title()) == ([url], "<i>Cup</i>")
        assert page.locator("script, img").count() == 0
        standings = page.locator("table").first.locator("bdi").all_inner_texts()
        assert standings == [each.driver for each in result.standings]
        assert page.locator("svg.laps").count() == 2
        assert page.locator("article table").first.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
