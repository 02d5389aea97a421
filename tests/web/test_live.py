import html
import json
import re
import shutil
from contextlib import ExitStack

import pytest
from processes import wait_for
from searches import learn
from starlette.testclient import TestClient, WebSocketDenialResponse
from studios import tracks_on

import hotlap
from hotlap.web.live.registry import holder_of


def connect(visitor, path, **headers):
    return visitor.websocket_connect(f"ws://localhost/live/{path}", headers=headers)


def next_with(socket, key):
    while key not in (message := socket.receive_json()):
        assert "error" not in message
    return message


@pytest.fixture
def runs(tmp_path, oval_run):
    shutil.copytree(oval_run.folder, tmp_path / "runs/mine")
    return tmp_path / "runs"


@pytest.mark.parametrize("headers", [{"origin": "http://other.example"}, {"host": "other.example"}])
def test_another_site_cannot_open_a_game(open_site, headers):
    visitor = open_site().visitor()
    with pytest.raises(WebSocketDenialResponse), connect(visitor, "peons", **headers):
        pass


def test_a_dropped_game_waits_and_a_closed_one_is_freed(open_site):
    site = open_site(max_games=1)
    tables = site.app.state.registry._games
    with site.visitor() as visitor:

        def play(token, code):
            with connect(visitor, f"peons?game={token}") as socket:
                first = socket.receive_json()
                with connect(visitor, "peons") as other:
                    assert "limit of 1" in other.receive_json()["error"]
                socket.close(code)
                # The server learns of it a moment later, and until then the game is taken.
                wait_for(lambda: all(each.player is None for each in list(tables.values())))
            return first

        dropped = play("", 1006)["game"]
        assert not play(dropped, 1006)["new"]
        newcomer = play("", 1001)["game"]
        assert (newcomer != dropped, len(site.app.state.registry)) == (True, 0)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("chess", "no such game"),
        ("peons?scenario=18", "Scenario"),
        ("watch?strategy=json:loads", "Strategy"),
        ("watch?track=/etc/hostname", "no such track"),
        ("watch?track=studio:x", "no such track"),
        ("watch?car=../car.xml", "no such car"),
        ("race?opponent=run:..", "no such run"),
        ("race?opponent=champion.json", "no such driver"),
    ],
)
def test_only_listed_things_can_be_chosen(open_site, path, cause):
    with connect(open_site().visitor(), path) as socket:
        assert cause in socket.receive_json()["error"]


def test_a_game_outlives_frames_that_are_late(open_site, monkeypatch):
    monkeypatch.setattr("hotlap.web.game_sockets._FRAME_S", 0)
    with connect(open_site().visitor(), "peons") as socket:
        steps = [next_with(socket, "view")["view"]["steps"] for _ in range(20)]
    assert steps == sorted(steps)


def test_a_flood_of_orders_ends_the_game(open_site):
    with connect(open_site().visitor(), "peons") as socket:
        for _ in range(11):
            socket.send_text(" " * 199_000)
        while "error" not in (message := socket.receive_json()):
            pass
    assert "Too many orders" in message["error"]


def test_a_bred_track_is_for_its_owner_and_a_kept_run_finds_it_again(open_site, runs):
    site = open_site(runs=str(runs))
    owner = site.visitor()
    track = f"track=studio:{tracks_on(owner.get(site.start(owner)))[0]}"
    assert site.visitor().get(f"/race?{track}").status_code == 404
    with connect(site.visitor(), f"race?{track}") as socket:
        assert "not yours" in socket.receive_json()["error"]
    with connect(owner, f"race?{track}&opponent=run:mine&opponent=mix") as socket:
        assert socket.receive_json()["scene"]["names"] == ["mine", "mix", "You"]
    with connect(owner, f"watch?{track}&laps=2&speed=9999") as socket:
        while not next_with(socket, "view")["view"]["finished"]:
            pass
        socket.send_json({"keep": True})
        name = next_with(socket, "run")["run"]
    assert owner.get("/recording", params={"run": name, "lap": 2}).json()["engine"] == "sim"


def test_a_public_server_shows_no_runs_and_hands_the_champion_over(open_site, runs, monkeypatch):
    monkeypatch.chdir(runs)
    assert "mine" in open_site().visitor().get("/runs").text
    visitor = open_site(public_url="https://tracks.example").visitor()
    assert visitor.get("/runs/mine").status_code == 404
    with connect(visitor, "watch?track=hotlap-oval&laps=2&speed=9999") as socket:
        while not next_with(socket, "view")["view"]["finished"]:
            pass
        socket.send_json({"keep": True})
        assert json.loads(next_with(socket, "file")["file"]["text"])["origin"]["laps"] == 2


def test_runs_of_any_state_are_listed_and_a_plugin_is_never_run(open_site, runs, line_run):
    shutil.copytree(line_run.folder, runs / "line")
    for name, text in (("broken", "{"), ("plugin", None)):
        settings = shutil.copytree(runs / "mine", runs / name) / "settings.json"
        settings.write_text(text or settings.read_text().replace('"paper"', '"json:loads"'))
    visitor = open_site(runs=str(runs)).visitor()
    assert visitor.get("/runs").text.count('href="/runs/') == 4
    assert "not valid JSON" in visitor.get("/runs/broken").text
    assert "fastest" in visitor.get("/runs/line").text
    assert visitor.get("/recording?run=line").json()["races"][0]["cars"][0]["lap_times_s"]
    assert visitor.get("/recording?run=plugin&lap=1").status_code == 400
    assert visitor.get("/runs/mine/settings.json").status_code == 404


def test_runs_of_dense_drivers_are_listed_and_replayed(open_site, runs, adapted_run):
    shutil.copytree(adapted_run.folder, runs / "adapted")
    learn(1, from_driver="ace", car="hotlap-gt", out=runs / "general")
    visitor = open_site(runs=str(runs)).visitor()
    listed = visitor.get("/runs").text
    assert "general on 6 generated tracks" in listed
    assert "adapt on hotlap-hills" in listed
    for name in ("adapted", "general"):
        assert "Replay the champion" in visitor.get(f"/runs/{name}").text
        assert visitor.get(f"/recording?run={name}").json()["races"][0]["cars"][0]["lap_times_s"]


@pytest.mark.parametrize("engine", ["sim", "torcs", "bullet"], indirect=True)
def test_a_drive_on_any_engine_is_replayed(open_site, runs, engine):
    how = {"track": "hotlap-oval", "engine": engine, "ticks": 500}
    driven = hotlap.drive("brisk", **how, replay=runs / "a b.json")
    visitor = open_site(runs=str(runs)).visitor()
    assert "file=a+b.json" in visitor.get("/runs").text
    replay = visitor.get("/recording?file=a b.json").json()
    assert replay["engine"] == engine
    distance_m = replay["races"][0]["cars"][0]["distance_m"][-1]
    assert distance_m == pytest.approx(driven.distance_m, abs=6)


def test_one_browser_or_network_cannot_hold_every_game(open_site):
    app = open_site(max_games=4).app

    async def from_one_address(scope, receive, send):
        await app(scope | {"client": ("192.0.2.1", 1)}, receive, send)

    with TestClient(from_one_address) as near, ExitStack() as games:

        def start(browser):
            socket = connect(near, "peons?speed=0", cookie=f"hotlap-player={browser}")
            return games.enter_context(socket).receive_json().get("error", "").split(" on ")[0]

        assert [start(browser) for browser in "aaabb"] == [
            *("", "", "You are at your limit of 2 games"),
            *("", "Your network is at its limit of 3 games"),
        ]
        assert app.state.registry.open("peons", object(), holder_of("c", "192.0.2.2"))


def test_a_households_addresses_are_one_network_and_the_servers_own_are_none():
    assert holder_of("", "2001:db8::1") == holder_of("", "2001:db8::2")
    assert holder_of("", "::ffff:192.0.2.1") != holder_of("", "::ffff:192.0.2.2")
    assert holder_of("a", "127.0.0.1").network is None


def test_championships_and_comparisons_are_shown_but_no_entrys_files(open_site, runs):
    oval, entries = {"track": "hotlap-oval"}, {"=<b>": "brisk", "Slow": "sample"}
    sizes = {"warm_up": 0, "qualifying": 200, "races": 1, "laps": 1, "workers": 1}
    hotlap.championship(entries, **oval, **sizes, title="A & <i>", out=runs / "cup")
    laps = hotlap.compare(["brisk", "sample"], **oval, out=runs / "a.png")
    hotlap.compare(["sample", "brisk"], **oval, out=runs / "b c.svg")
    shutil.copy(runs / "mine/run.png", runs / "other.png")
    (runs / "broken.png").write_text("no picture")
    visitor = open_site(runs=str(runs)).visitor()
    listed = visitor.get("/runs").text
    assert re.findall('href="/comparisons/([^"]*)', listed) == ["b%20c.svg", "a.png"]
    assert "A &amp; &lt;i&gt;" in listed
    assert "won by =&lt;b&gt;<" in listed
    heading, *rows = (table := runs / "cup/standings.csv").read_text().splitlines()
    table.write_text("\n".join([heading, *reversed(rows)]))
    assert "won by =&lt;b&gt;<" in visitor.get("/runs").text
    table.write_text(table.read_text().replace(",", ";"))
    assert "other columns or separators" in visitor.get("/championships/cup").text

    for name in ("a.png", "b c.svg"):
        page = visitor.get(f"/comparisons/{name}").text
        assert f"{laps.lap_times_s[1]:.2f} s" in page
        assert f"{laps.corners[0].lost_s[1]:+.2f}" in page
        assert visitor.get(f"/comparisons/{name}/picture").content == (runs / name).read_bytes()
    assert b"runs" not in (runs / "a.png").read_bytes()[:5000]
    report = visitor.get("/championships/cup/report.html")
    assert report.headers["content-security-policy"].startswith("sandbox;")
    links = re.findall(r'href="/replay(\?[^"]*)', visitor.get("/championships/cup").text)
    replays = [visitor.get(f"/recording{html.unescape(each)}").json() for each in links]
    assert [len(each["races"][0]["cars"]) for each in replays] == [2, 1, 1]
    hidden = [
        "/championships/cup/championship.json",
        "/recording?championship=cup&file=1-hotlap-oval/race-1.record.json",
        "/comparisons/other.png/picture",
    ]
    assert {visitor.get(path).status_code for path in hidden} == {404}

    (runs / "cup/report.html").unlink()
    assert "under way" in visitor.get("/championships/cup").text
