import re
import zipfile

import pytest
from browsers import BROWSERS, PHONE, Game, browsing, pages_of, tap, wait_above
from places import ROOT
from playwright.sync_api import expect
from services import free_port, nginx_server
from studios import Visitor, serving

import hotlap


@pytest.fixture(params=BROWSERS)
def open_page(tmp_path, request):
    with browsing("--data", tmp_path, browser=request.param) as (opened, server):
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
    for number in range(page.locator('.card[data-score=""]').count()):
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
    tap(phone.get_by_role("link", name="My circuits"))
    tap(phone.get_by_role("link", name="Generations"))
    tap(phone.get_by_role("link", name="random tracks"))
    expect(phone.locator('.card[data-score="5"]')).to_have_count(7)
    assert phone.locator("html").evaluate("(all) => all.scrollWidth == all.clientWidth")
    with phone.expect_download() as download:
        tap(phone.get_by_role("link", name="Download").first)
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "got")
    assert hotlap.drive("sample", track=next((tmp_path / "got").iterdir()), laps=1).completed


@pytest.mark.slow
def test_three_visitors_bring_on_one_shared_generation(open_page):
    pages = [open_page("/shared") for _ in range(3)]
    first = pages[0]
    first.route("**/vote", lambda route: route.abort(), times=1)
    first.get_by_role("button", name="Like", exact=True).first.click()
    expect(first.locator("[data-rated]")).to_have_text("1")
    for page in pages:
        rate_all(page)
    first.get_by_role("link", name="See the new generation").click()
    expect(first.locator("[data-number]")).to_have_text("2")
    status = first.request.get("/shared/status").json()
    assert (status["generation"], status["votes"]) == (2, 0)


@pytest.mark.slow
@pytest.mark.parametrize("browser", BROWSERS)
def test_the_studio_and_a_game_work_through_the_manuals_nginx(browser, tmp_path):
    (manual,) = re.findall(
        "```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"), re.S
    )
    url = f"https://127.0.0.1:{(port := free_port())}"
    with (
        serving("--data", tmp_path, "--public-url", url, "--shared-size", 4) as server,
        nginx_server(tmp_path, manual, port, server.url),
        pages_of(url, browser) as opened,
    ):
        game = Game(page := opened())
        page.get_by_role("button", name="Start breeding").click()
        rate_all(page)
        page.keyboard.press("e")
        expect(page.locator("[data-number]")).to_have_text("2")
        sign(page, "Register")
        page.get_by_role("link", name="Favourites").click()
        expect(page.locator('.card[data-score="5"]')).to_have_count(7)
        assert page.url == f"{url}/favourites"

        # It is larger than nginx allows unless it is told.
        points = Visitor(server.url).get("/tracks/1/download?format=csv").text
        (tmp_path / "padded.csv").write_text(points.replace("\n", " " * 3000 + "\n"))
        page.goto("/circuits")
        page.get_by_label("File").first.set_input_files(tmp_path / "padded.csv")
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("link", name="Race on it").click()
        assert game.scene["track"] == "padded"
        page.keyboard.down("ArrowUp")
        wait_above(page, "speed", 30)
        assert [each["secure"] for each in page.context.cookies()] == [True, True]
