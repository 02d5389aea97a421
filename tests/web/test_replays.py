"""The replay page says what is true."""

import json

import pytest
from browsers import shown
from playwright.sync_api import expect

import hotlap

pytestmark = pytest.mark.slow
OVAL = {"track": "hotlap-oval"}


def played(open_page, path):
    page = open_page(f"/replay?file={path.name}")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    return page


def gap_at(page, time_s):
    page.locator("#scrubber").fill(f"{round(time_s, 2):g}")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    text = shown(page, "gap").text_content().replace("\N{MINUS SIGN}", "-")
    return float(text.removesuffix(" s")) if text.endswith(" s") else None


def choose_ghost(page, words):
    option = page.locator("#ghost option", has_text=words).first
    page.locator("#ghost").select_option(option.get_attribute("value"))


def test_a_drive_with_no_whole_lap_is_level_with_the_same_drive(server, open_page):
    short, whole = server.runs / "short.json", server.runs / "whole.json"
    hotlap.drive("brisk", **OVAL, ticks=1200, replay=short)
    hotlap.drive("brisk", **OVAL, laps=2, replay=whole)
    page = played(open_page, short)
    page.get_by_label("Ghost from a file").set_input_files(whole)
    choose_ghost(page, "lap 1, ")
    assert [gap_at(page, at_s) for at_s in (4, 12, 23)] == pytest.approx([0] * 3, abs=0.02)

    for ghost in (short, whole):
        page.reload()
        expect(page.get_by_role("button", name="Pause")).to_be_visible()
        page.get_by_label("Ghost from a file").set_input_files(ghost)
        expect(page.locator("#ghost option:checked")).to_contain_text("lap for lap")
        assert [gap_at(page, at_s) for at_s in (1, 12, 23)] == pytest.approx([0] * 3, abs=0.02)

    # Beyond where a ghost got, there is no gap to tell.
    page = played(open_page, whole)
    page.get_by_label("Ghost from a file").set_input_files(short)
    expect(page.locator("#ghost option:checked")).to_contain_text("lap for lap")
    assert [gap_at(page, 20), gap_at(page, 30)] == [pytest.approx(0, abs=0.02), None]


def test_the_gap_stands_after_the_flag(server, open_page):
    path = server.runs / "flag.json"
    race = hotlap.race(["brisk", "sample"], **OVAL, laps=2, replay=path)
    first, second = hotlap.Replay.load(path).races[0].cars
    page = played(open_page, path)
    choose_ghost(page, "sample on sim, lap 2")
    flag_s, end_s = (each.time_s for each in race.races[0].finishes)
    final_s = first.lap_times_s[1] - second.lap_times_s[1]
    gaps_s = [gap_at(page, at_s) for at_s in (flag_s + 1, flag_s + 20, end_s - 1)]
    assert gaps_s == pytest.approx([final_s] * 3, abs=0.011)
    expect(shown(page, "lap")).to_have_text("2, finished")


def test_an_opened_file_gives_the_page_its_name(server, open_page, tmp_path):
    for path in (server.runs / "former.json", tmp_path / "latter.json"):
        hotlap.drive("brisk", **OVAL, ticks=100, replay=path)
    page = played(open_page, server.runs / "former.json")
    page.get_by_label("Open a file").set_input_files(tmp_path / "latter.json")
    expect(page.locator(".heading")).to_contain_text("latter.json")
    assert "former" not in page.locator(".heading").text_content() + page.url


def test_your_race_follows_you_and_only_you_are_orange(server, open_page):
    hotlap.race(["brisk", "sample"], **OVAL, laps=1, replay=(path := server.runs / "mine.json"))
    replay = json.loads(path.read_text())
    replay["races"][0]["cars"][1]["driver"] = "You"
    path.write_text(json.dumps(replay, separators=(",", ":")))
    page = played(open_page, path)
    expect(page.locator("#car option:checked")).to_have_text("You")

    def followed_colour():
        gap_at(page, 20)
        return page.locator("#stage").evaluate("""(canvas) => {
            const [x, y] = [canvas.width / 2, 0.767 * canvas.height];
            const pen = new OffscreenCanvas(1, 1).getContext("2d");
            pen.drawImage(canvas, -Math.round(x), -Math.round(y));
            return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
        }""")

    assert followed_colour() == [0xFF, 0x7A, 0x33]
    page.locator("#car").select_option(label="brisk")
    assert followed_colour() == [0x6C, 0xB6, 0xFF]


def test_a_lap_that_backs_up_and_stands_is_level_with_its_own_ghost(open_page):
    gaps_s = open_page("/runs").evaluate("""async () => {
        const { Lap } = await import("/static/traces.js");
        const distance_m = [0, 10, 20, 12, 6, 6, 6, 18, 30];
        const race = { time_s: distance_m.map((_, k) => k) };
        const lap = new Lap(race, { distance_m, speed_x_m_s: [0] }, 1, 0, null, 0);
        const halfway_m = (k) => (distance_m[k] + distance_m[k + 1]) / 2;
        return race.time_s.slice(0, -1).map((k) => lap.timeAt(halfway_m(k), k + 0.5) - k - 0.5);
    }""")
    assert gaps_s == pytest.approx([0] * 8)
