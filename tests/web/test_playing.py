import json
import re
import shutil

import pytest
from browsers import PHONE, browsing, relayed
from playwright.sync_api import expect

import hotlap


@pytest.fixture
def site(tmp_path):
    (tmp_path / "runs").mkdir()
    options = "--runs", tmp_path / "runs", "--max-games", 2, "--shared-size", 4
    with browsing("--data", tmp_path, *options) as found:
        yield found


def shown(page, name):
    return page.locator(f'[data-show="{name}"]')


def wait_above(page, name, least):
    script = "([name, least]) => Number(document.querySelector(name).textContent) > least"
    page.wait_for_function(script, arg=[f'[data-show="{name}"]', least], timeout=120_000)
    return int(shown(page, name).text_content())


def views_of(page):
    """Call it before the game starts."""
    views = []

    def hear(text):
        views.extend(filter(None, [json.loads(text).get("view")]))

    page.on("websocket", lambda socket: socket.on("framereceived", hear))
    return views


def wait_until(page, condition):
    for _ in range(2400):
        if condition():
            return
        page.wait_for_timeout(50)
    raise AssertionError("it never happened")


def pixel(page, x, y):
    box = page.locator("#stage").bounding_box()
    return box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]


@pytest.mark.slow
def test_a_person_chases_peons_and_moves_a_mine_over_a_line_that_drops(site, tmp_path):
    opened, server = site
    page = opened("/runs")
    views = views_of(page)
    with relayed(server.url) as (url, cut):
        page.goto(f"{url}/peons")
        wait_above(page, "steps", 0)
        page.mouse.move(*pixel(page, 0.5, 0.5))
        wait_until(page, lambda: views[-1]["enemy"] == pytest.approx([0.5, 0.5], abs=0.01))
        safe = views[-1]
        wait_above(page, "steps", safe["steps"] + 100)
        assert views[-1]["caught"] == safe["caught"]

        def chase():
            page.mouse.move(*pixel(page, *views[-1]["peons"][0][:2]))
            return views[-1]["caught"] > safe["caught"] + 10

        wait_until(page, chase)
        page.mouse.move(*pixel(page, *views[-1]["mines"][0]))
        page.mouse.down()
        page.mouse.move(*pixel(page, 0.3, 0.5), steps=5)
        page.mouse.up()
        wait_until(page, lambda: views[-1]["mines"][0] == pytest.approx([0.3, 0.5], abs=0.01))

        before = views[-1]
        cut()
        expect(page.get_by_text("The connection is lost")).to_be_visible()
        expect(page.locator(".curtain")).to_be_hidden()
        wait_above(page, "steps", before["steps"] + 100)
        assert views[-1]["mines"] == before["mines"]

        page.get_by_label("Scenario").select_option("17")
        wait_until(page, lambda: len(views[-1]["mines"]) == 2)
        with page.expect_download() as download:
            page.get_by_role("button", name="Save peons").click()
        assert hotlap.play_peons(from_population=download.value.path(), seconds=2).mines_found
        page.get_by_label("Load peons").set_input_files(download.value.path())
        expect(page.get_by_text("The population is loaded")).to_be_visible()


@pytest.mark.slow
def test_a_finger_leads_the_enemy_and_a_closed_tab_frees_its_game(site):
    opened, _ = site
    phone, other = opened("/runs", **PHONE), opened("/peons")
    views = views_of(phone)
    phone.goto("/peons")
    for page in (phone, other):
        wait_above(page, "steps", 0)
    phone.touchscreen.tap(*pixel(phone, 0.5, 0.9))
    wait_until(phone, lambda: views[-1]["enemy"] == pytest.approx([0.5, 0.9], abs=0.01))
    third = opened("/peons")
    expect(third.get_by_text("limit of 2 games")).to_be_visible()
    other.close()

    def try_again():
        if (button := third.get_by_role("button", name="Try again")).is_visible():
            button.click()
        return shown(third, "steps").text_content().isdigit()

    wait_until(third, try_again)
    for path in ("/peons", "/watch", "/race", "/runs", "/replay"):
        phone.goto(path)
        assert phone.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.slow
def test_a_car_moves_and_steers_by_the_keyboard(site):
    page = site[0]("/runs")
    views = views_of(page)
    page.goto("/race?track=hotlap-oval")
    expect(shown(page, "banner")).to_contain_text("to start")
    page.keyboard.down("ArrowUp")
    wait_above(page, "speed", 30)
    page.keyboard.up("ArrowUp")
    for key, sign in (("ArrowLeft", 1), ("d", -1)):
        start_rad = views[-1]["cars"][-1]["yaw_rad"]
        page.keyboard.down(key)
        wait_until(
            page, lambda s=sign, at=start_rad: s * (views[-1]["cars"][-1]["yaw_rad"] - at) > 0.1
        )
        page.keyboard.up(key)
    assert views[-1]["cars"][0]["learning"]["practice_laps"] > 0
    expect(page.locator(".standings")).to_contain_text("aiming for")


@pytest.mark.slow
def test_a_lap_that_backs_up_and_stands_is_level_with_its_own_ghost(site):
    gaps_s = site[0]("/runs").evaluate("""async () => {
        const { Lap } = await import("/static/traces.js");
        const distance_m = [0, 10, 20, 12, 6, 6, 6, 18, 30];
        const race = { time_s: distance_m.map((_, k) => k) };
        const lap = new Lap(race, { distance_m, lap_times_s: [] }, 1, 0, null);
        const halfway_m = (k) => (distance_m[k] + distance_m[k + 1]) / 2;
        return race.time_s.slice(0, -1).map((k) => lap.timeAt(halfway_m(k), k + 0.5) - k - 0.5);
    }""")
    assert gaps_s == pytest.approx([0] * 8)


def test_a_watched_champion_is_kept_and_replayed_against_a_ghost(site, oval_run, tmp_path):
    shutil.copytree(oval_run.folder, tmp_path / "runs/<b>ar & co")
    page = site[0]("/watch?track=hotlap-oval")
    page.get_by_label("Laps").fill("40")
    page.get_by_label("Seed").fill("1")
    page.get_by_role("radio", name="Max").check()
    page.get_by_role("button", name="Start again").click()
    expect(shown(page, "lap")).to_have_text("40, the last")
    page.get_by_role("button", name="Keep the champion").click()
    page.get_by_role("link", name="Open the run").click()
    page.get_by_label("Lap, up to 40").fill("30")
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()

    box = page.get_by_label("Time").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    lap_s = float(page.get_by_label("Time").get_attribute("max"))
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    wait_until(page, lambda: abs(float(shown(page, "clock").text_content()[2:]) - lap_s / 2) < 1)
    page.locator("#ghost").select_option("0")
    expect(shown(page, "gap")).to_have_text("+0.00 s")
    page.locator("#ghost").select_option(label="Run <b>ar & co")
    expect(page.locator("#ghost option:checked")).to_contain_text("<b>ar & co on sim")
    expect(shown(page, "gap")).to_have_text(re.compile(r"(?!\+0.00).\d+\.\d\d s"))
    page.get_by_label("Open a file").set_input_files(oval_run.champion)
    expect(page.get_by_text("champion.json is not a whole replay")).to_be_visible()
