"""A live game's controls and answers agree with the game."""

import json
import shutil

import pytest
from browsers import (
    BROWSERS,
    LAPTOP,
    PHONE,
    Game,
    pages_of,
    relayed,
    shown,
    type_in,
    wait_until,
)
from playwright.sync_api import expect
from studios import tracks_on

import hotlap

pytestmark = pytest.mark.slow


def playing(open_page, path, **options):
    game = Game(page := open_page("/runs", **options))
    page.goto(path)
    assert game.view
    return page, game


def go_away_and_back(page):
    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page.get_by_role("heading", name="Runs and replays")).to_be_visible()
    page.evaluate("history.back()")
    expect(page.locator("#stage")).to_be_visible()


@pytest.mark.parametrize("browser", BROWSERS)
def test_after_back_each_game_has_the_choices_that_its_form_shows(server, browser):
    with pages_of(server.url, browser) as open_page:
        page, game = playing(open_page, "/watch")
        page.get_by_label("Track").select_option("hotlap-oval")
        page.get_by_label("Seed").fill("7")
        page.get_by_role("button", name="Start again").click()
        wait_until(page, lambda: game.scene["seed"] == 7)
        go_away_and_back(page)
        expect(page.get_by_label("Track")).to_have_value("hotlap-oval")
        assert (game.scene["track"], game.scene["seed"]) == ("Hotlap Oval", 7)

        page, game = playing(open_page, "/race")
        page.get_by_label("The pacer").uncheck()
        type_in(page.get_by_label("Laps"), "9")
        page.get_by_role("button", name="New race").click()
        wait_until(page, lambda: game.scene["laps"] == 9)
        go_away_and_back(page)
        expect(page.get_by_label("Laps")).to_have_value("9")
        expect(page.get_by_label("The pacer")).not_to_be_checked()
        assert (game.scene["names"], game.scene["laps"]) == (["You"], 9)

        page, game = playing(open_page, "/peons")
        page.get_by_label("Scenario").select_option("17")
        go_away_and_back(page)
        expect(page.get_by_label("Scenario")).to_have_value("17")
        assert len(game.view["mines"]) == 2


def test_a_choice_that_needs_a_new_game_says_so(open_page):
    page, _ = playing(open_page, "/watch")
    page.get_by_label("Track").select_option("hotlap-oval")
    expect(page.get_by_text("Press Start again to use these choices")).to_be_visible()
    page.get_by_label("Track").select_option("hotlap-fast")
    expect(page.get_by_text("Press Start again")).to_be_hidden()


def test_orders_given_while_the_line_is_down_are_carried_out(server, open_page):
    with relayed(server.url) as line:
        page, game = playing(open_page, f"{line.url}/peons")
        line.is_down = True
        line.cut()
        expect(page.get_by_text("The connection is lost")).to_be_visible()
        page.get_by_label("Scenario").select_option("17")
        with page.expect_download():
            page.get_by_role("button", name="Save peons").click()
            line.is_down = False
        wait_until(page, lambda: len(game.view["mines"]) == 2)


def test_a_game_that_replaces_a_lost_one_has_the_settings_shown(server, open_page):
    page, game = playing(open_page, "/peons")
    page.get_by_label("Scenario").select_option("17")
    wait_until(page, lambda: len(game.view["mines"]) == 2)
    # As after a restart, the server does not know the game that the page asks for.
    page.evaluate("""() => {
        const Last = WebSocket;
        window.WebSocket = class extends Last {
            constructor(url) { super(url.replace("game=", "game=lost")); }
        };
        window.socket.dispatchEvent(new Event("close"));
    }""")
    expect(page.get_by_text("no longer had your game")).to_be_visible()
    page.wait_for_timeout(300)
    assert len(game.view["mines"]) == 2


def test_race_it_takes_the_runs_bred_track_and_its_car(server, open_page, visitor, torcs):
    track = tracks_on(visitor.get("/shared"))[0]
    choices = f"/watch?track=studio:{track}"
    page, game = playing(open_page, choices)
    bred = game.scene["track"]
    page.get_by_label("Car").last.select_option("car2-trb1")
    type_in(page.get_by_label("Laps"), "2")
    page.get_by_role("radio", name="Max").check()
    page.get_by_role("button", name="Start again").click()
    expect(shown(page, "lap")).to_have_text("2, the last")
    page.get_by_role("button", name="Keep the champion").click()
    page.get_by_role("link", name="Open the run").click()
    page.get_by_role("link", name="Race it").click()
    assert game.scene["track"] == bred
    expect(page.get_by_label("Car").first).to_have_value("car2-trb1")
    assert (game.scene["car"], len(game.scene["names"])) == ("car2-trb1", 2)


def test_what_was_kept_and_has_gone_is_kept_again(server, open_page, tmp_path):
    page, _ = playing(open_page, "/watch?track=hotlap-oval")
    type_in(page.get_by_label("Laps"), "2")
    page.get_by_role("radio", name="Max").check()
    page.get_by_role("button", name="Start again").click()
    expect(shown(page, "lap")).to_have_text("2, the last")
    for _ in "kept", "kept again":
        page.get_by_role("button", name="Keep the champion").click()
        name = page.get_by_role("link", name="Open the run").get_attribute("href").split("/")[-1]
        assert hotlap.load_driver(server.runs / name)
        shutil.rmtree(server.runs / name)


# It holds the keys as a person would, from what the page is told.
_DRIVE = """(road) => setInterval(() => {
    const car = JSON.parse(heard.view).view.cars.at(-1);
    const apart = road.map(([x, y]) => Math.hypot(x - car.x_m, y - car.y_m));
    const [x, y] = road[(apart.indexOf(Math.min(...apart)) + 4) % road.length];
    const turn = Math.sin(Math.atan2(y - car.y_m, x - car.x_m) - car.yaw_rad);
    const keys = { KeyW: car.speed_x_m_s < 16, KeyA: turn > 0.05, KeyD: turn < -0.05 };
    for (const [code, isDown] of Object.entries(keys)) {
        const event = new KeyboardEvent(isDown ? "keydown" : "keyup", { code, bubbles: true });
        document.body.dispatchEvent(event);
    }
}, 20)"""


def test_a_race_is_finished_on_a_phone_and_its_replay_kept_twice(server, open_page):
    page, game = playing(open_page, "/race?track=ring", **PHONE)
    page.get_by_label("The pacer").uncheck()
    type_in(page.get_by_label("Laps"), "1")
    page.get_by_role("button", name="New race").click()
    wait_until(page, lambda: (game.scene["laps"], game.scene["names"]) == (1, ["You"]))
    edges = zip(*game.scene["road"].values(), strict=True)
    page.evaluate(_DRIVE, [[(a + b) / 2 for a, b in zip(*pair, strict=True)] for pair in edges])
    keep = page.get_by_role("button", name="Keep the replay")
    expect(keep).to_be_visible()
    for _ in "kept", "kept again":
        keep.click()
        name = page.get_by_role("link", name="Watch it").get_attribute("href").split("=")[-1]
        assert json.loads((server.runs / name).read_text())["races"][0]["cars"][0]["lap_times_s"]
        (server.runs / name).unlink()


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_answers_are_on_the_screen(open_page, screen, tmp_path):
    page, _ = playing(open_page, "/watch", **screen)
    page.get_by_role("button", name="Keep the champion").click()
    expect(page.get_by_text("no champion before the first lap")).to_be_in_viewport(ratio=1)
    page, _ = playing(open_page, "/peons", **screen)
    (tmp_path / "other.json").write_text("{}")
    page.get_by_label("Load peons").scroll_into_view_if_needed()
    page.get_by_label("Load peons").set_input_files(tmp_path / "other.json")
    expect(page.get_by_text("not a Hotlap")).to_be_in_viewport(ratio=1)
    page, _ = playing(open_page, "/race", **screen)
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="New race").click()
    expect(page.get_by_text("A race may have 7 opponents")).to_be_in_viewport(ratio=1)


def test_an_arrow_key_drives_after_the_track_list_was_used(open_page):
    page, game = playing(open_page, "/race")
    tracks = page.get_by_label("Track")
    tracks.focus()
    tracks.select_option("hotlap-oval")
    page.wait_for_timeout(500)
    expect(page.locator(".curtain")).to_be_hidden()
    page.keyboard.down("ArrowUp")
    expect(tracks).to_have_value("hotlap-oval")
    wait_until(page, lambda: game.view["state"] == "racing")
    assert game.scene["track"] == "Hotlap Oval"

    # Someone with no pointer can still use the list.
    page.keyboard.up("ArrowUp")
    page.get_by_label("Car").first.focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowUp")
    expect(tracks).not_to_have_value("hotlap-oval")
