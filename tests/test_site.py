"""The manual as a site: it is whole, and it works from disk with no network."""

import html
import re
import subprocess
import sys

import pytest
from browsers import LAPTOP, PHONE, launched
from places import ROOT
from playwright.sync_api import expect
from surface import commands

import hotlap
import hotlap.types

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("zensical")
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, ROOT / "scripts/manual/build.py", folder], check=True)
    return folder


def sections(page, level):
    """The plain text under each heading, by its id."""
    parts = re.split(rf'<h{level} id="([^"]+)"', page.read_text("utf-8"))
    texts = (html.unescape(re.sub("<[^>]*>", "", part)) for part in parts[2::2])
    return dict(zip(parts[1::2], texts, strict=True))


def check_the_reference(site):
    found = sections(site / "docs/command-line.html", 2)
    for name, command in commands().items():
        words = re.findall(r"--[\w-]+", found[f"hotlap {name}".replace(" ", "-")])
        assert {each.opts[0] for each in command.params if each.opts[0][0] == "-"} <= set(words)

    pytest.importorskip("hotlap.gym.sb3")
    found = sections(site / "docs/python.html", 3)
    for module in (hotlap, hotlap.types, hotlap.gym, hotlap.gym.sb3):
        assert {f"{module.__name__}.{name}" for name in module.__all__} <= set(found)
    assert "Drive one car from the grid" in found["hotlap.drive"]
    assert "The first includes the run from the grid." in found["hotlap.types.DriveResult"]


def check_the_pages(site):
    with launched() as browser:
        page, asked, errors = browser.new_page(**PHONE), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        for path in (site / "index.html", *site.glob("docs/**/*.html")):
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
            assert page.evaluate("[...document.images].every((each) => each.naturalWidth)"), path

        page.set_viewport_size(LAPTOP["viewport"])
        page.goto((site / "index.html").as_uri())
        page.get_by_role("button", name="Search").click()
        page.keyboard.type("starving")
        expect(page.locator('a[href*="peons.html?h="]').first).to_be_visible()
    assert [url for url in asked if not url.startswith(("file:", "data:"))] == []
    assert errors == []


def test_the_reference_is_whole_and_the_pages_work_from_disk(site):
    """It is one test, so that the site is built by one worker."""
    check_the_reference(site)
    check_the_pages(site)
