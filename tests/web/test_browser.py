import zipfile

import pytest
from browsers import PHONE, browsing
from playwright.sync_api import expect
from studios import Visitor

import hotlap


@pytest.fixture
def open_page(tmp_path):
    with browsing("--data", tmp_path) as (opened, server):
        Visitor(server.url).ready("/shared")
        yield opened


def sign(page, action):
    page.get_by_role("link", name=action).first.click()
    page.get_by_label("Name").fill("Visitor One")
    page.get_by_label("Password").fill("long enough")
    page.get_by_role("button", name=action).click()


def rate_all(page):
    page.wait_for_selector(".ballot")
    page.wait_for_load_state()
    for number in range(page.locator(".card").count()):
        page.keyboard.press("d" if number % 3 else "l")


@pytest.mark.slow
def test_a_visitor_evolves_registers_and_finds_the_work_elsewhere(open_page, tmp_path):
    page = open_page()
    page.get_by_role("button", name="Start breeding").click()
    for number in "234":
        rate_all(page)
        page.keyboard.press("e")
        expect(page.locator("[data-number]")).to_have_text(number)
        expect(page.locator(".ballot")).to_be_visible()
    sign(page, "Register")

    phone = open_page(**PHONE)
    sign(phone, "Log in")
    phone.get_by_role("link", name="My circuits").tap()
    phone.get_by_role("link", name="Generations").tap()
    phone.get_by_role("link", name="random tracks").tap()
    expect(phone.locator('.card[data-score="5"]')).to_have_count(7)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    with phone.expect_download() as download:
        phone.get_by_role("link", name="Download").first.tap()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "got")
    assert hotlap.drive("sample", track=next((tmp_path / "got").iterdir()), laps=1).completed


@pytest.mark.slow
def test_three_visitors_bring_on_one_shared_generation(open_page):
    pages = [open_page("/shared") for _ in range(3)]
    first = pages[0]
    first.route("**/vote", lambda route: route.abort(), times=1)
    first.get_by_role("button", name="Like", exact=True).first.click()
    expect(first.get_by_role("alert")).to_contain_text("not saved")
    expect(first.locator("[data-rated]")).to_have_text("0")
    for page in pages:
        rate_all(page)
    first.get_by_role("link", name="See the new generation").click()
    expect(first.locator("[data-number]")).to_have_text("2")
    status = first.request.get("/shared/status").json()
    assert (status["generation"], status["votes"]) == (2, 0)
