import re
import shutil
from contextlib import suppress

import numpy as np
import pytest
from browsers import (
    BROWSERS,
    PHONE,
    Game,
    browsing,
    relayed,
    shown,
    tap,
    type_in,
    wait_above,
    wait_until,
)
from playwright.sync_api import expect

import hotlap


@pytest.fixture(params=BROWSERS)
def site(tmp_path, request):
    (tmp_path / "runs").mkdir()
    options = "--runs", tmp_path / "runs", "--max-games", 2, "--shared-size", 4
    how = {"browser": request.param, "downloads_path": tmp_path / "downloads"}
    with browsing("--data", tmp_path, *options, **how) as found:
        yield found


def whole_download(folder):
    """Firefox does not tell Playwright of a file that a script saves."""
    for path in folder.glob("*"):
        with suppress(FileNotFoundError):
            if path.suffix in ("", ".json") and path.read_text().endswith("}"):
                return path
    return None


def pixel(page, x, y):
    box = page.locator("#stage").bounding_box()
    return box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]


@pytest.mark.slow
def test_a_person_chases_peons_and_moves_a_mine_over_a_line_that_drops(site, tmp_path):
    opened, server = site
    page = opened("/runs")
    game = Game(page)
    with relayed(server.url) as line:
        page.goto(f"{line.url}/peons")
        wait_above(page, "steps", 0)
        page.mouse.move(*pixel(page, 0.5, 0.5))
        wait_until(page, lambda: game.view["enemy"] == pytest.approx([0.5, 0.5], abs=0.01))
        safe = game.view
        wait_above(page, "steps", safe["steps"] + 100)
        assert game.view["caught"] == safe["caught"]

        def chase():
            page.mouse.move(*pixel(page, *game.view["peons"][0][:2]))
            return game.view["caught"] > safe["caught"] + 10

        wait_until(page, chase)
        page.mouse.move(*pixel(page, *game.view["mines"][0]))
        page.mouse.down()
        page.mouse.move(*pixel(page, 0.3, 0.5), steps=5)
        page.mouse.up()
        wait_until(page, lambda: game.view["mines"][0] == pytest.approx([0.3, 0.5], abs=0.01))

        before = game.view
        line.is_down = True
        line.cut()
        expect(page.get_by_text("The connection is lost")).to_be_visible()
        line.is_down = False
        expect(page.locator(".curtain")).to_be_hidden()
        wait_above(page, "steps", before["steps"] + 100)
        assert game.view["mines"] == before["mines"]

        page.get_by_label("Scenario").select_option("17")
        wait_until(page, lambda: len(game.view["mines"]) == 2)
        page.get_by_role("button", name="Save peons").click()
        saved = wait_until(page, lambda: whole_download(tmp_path / "downloads"))
        assert hotlap.play_peons(from_population=saved, seconds=2).mines_found
        page.get_by_label("Load peons").set_input_files(saved)
        expect(page.get_by_text("The population is loaded")).to_be_visible()


@pytest.mark.slow
def test_a_finger_leads_the_enemy_and_a_closed_tab_frees_its_game(site):
    opened, _ = site
    phone, other = opened("/runs", **PHONE), opened("/peons")
    game = Game(phone)
    phone.goto("/peons")
    for page in (phone, other):
        wait_above(page, "steps", 0)
    size = phone.locator("#stage").bounding_box()["width"]
    tap(phone.locator("#stage"), position={"x": 0.5 * size, "y": 0.1 * size})
    wait_until(phone, lambda: game.view["enemy"] == pytest.approx([0.5, 0.9], abs=0.01))
    third = opened("/peons")
    expect(third.get_by_text("limit of 2 games")).to_be_visible()
    other.close()

    def try_again():
        if (button := third.get_by_role("button", name="Try again")).is_visible():
            button.click()
        return shown(third, "steps").text_content().isdigit()

    wait_until(third, try_again)


@pytest.mark.slow
def test_a_car_moves_and_steers_by_the_keyboard(site):
    page = site[0]("/runs")
    game = Game(page)
    page.goto("/race?track=hotlap-oval")
    expect(shown(page, "banner")).to_contain_text("to start")
    page.keyboard.down("ArrowUp")
    wait_above(page, "speed", 30)
    page.keyboard.up("ArrowUp")
    for key, sign in (("ArrowLeft", 1), ("d", -1)):
        start_rad = game.view["cars"][-1]["yaw_rad"]
        page.keyboard.down(key)
        wait_until(
            page, lambda s=sign, at=start_rad: s * (game.view["cars"][-1]["yaw_rad"] - at) > 0.1
        )
        page.keyboard.up(key)
    assert game.view["cars"][0]["learning"]["practice_laps"] > 0
    expect(page.locator(".standings")).to_contain_text("aiming for")


def test_a_watched_champion_is_kept_and_replayed_against_a_ghost(site, oval_run, tmp_path):
    shutil.copytree(oval_run.folder, tmp_path / "runs/<b>ar & co")
    page = site[0]("/watch?track=hotlap-oval")
    type_in(page.get_by_label("Laps"), "40")
    page.get_by_label("Seed").fill("1")
    page.get_by_role("radio", name="Max").check()
    page.get_by_role("button", name="Start again").click()
    expect(shown(page, "lap")).to_have_text("40, the last")
    page.get_by_role("button", name="Keep the champion").click()
    page.get_by_role("link", name="Open the run").click()
    type_in(page.get_by_label("Lap, up to 40"), "30")
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()

    box = page.get_by_label("Time", exact=True).bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    lap_s = float(page.get_by_label("Time", exact=True).get_attribute("max"))
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    wait_until(page, lambda: abs(float(shown(page, "clock").text_content()[2:]) - lap_s / 2) < 1)
    page.locator("#ghost").select_option("1")
    expect(shown(page, "gap")).to_have_text("+0.00 s")
    page.locator("#ghost").select_option(label="Run <b>ar & co")
    expect(page.locator("#ghost option:checked")).to_contain_text("<b>ar & co on sim")
    expect(shown(page, "gap")).to_have_text(re.compile(r"(?!\+0.00).\d+\.\d\d s"))
    page.get_by_label("Open a file").set_input_files(oval_run.champion)
    expect(page.get_by_text("champion.json is not a whole replay")).to_be_visible()


@pytest.mark.slow
def test_a_circuit_is_uploaded_and_raced_on_against_aces(site, tmp_path):
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    np.savetxt(tmp_path / "鈴鹿.csv", np.column_stack([8 * np.cos(angles), 5 * np.sin(angles)]))
    page = site[0]("/circuits")
    game = Game(page)
    page.get_by_label("File").first.set_input_files(tmp_path / "鈴鹿.csv")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert").first).to_contain_text("too small for a car; set Scale to 10")
    page.get_by_label("Scale").fill("30")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".card")).to_contain_text("1.24 km")
    page.get_by_role("link", name="Race on it").click()
    assert game.scene["track"] == "鈴鹿"

    page.get_by_label("The pacer").uncheck()
    page.get_by_label("Its skill").select_option("club")
    page.get_by_label("Its cars").select_option("3")
    names = ["club ace", "club ace (2)", "club ace (3)", "You"]
    wait_until(page, lambda: game.scene["names"] == names)
    expect(page.locator(".curtain")).to_be_hidden()
    page.keyboard.down("ArrowUp")
    wait_until(page, lambda: min(car["speed_x_m_s"] for car in game.view["cars"]) > 10)
