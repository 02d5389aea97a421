import socket

import pytest
from scr_clients import client_laps_s, serving
from searches import counted_clock, is_clean, search, steps_of

import hotlap
from hotlap import EngineError, drive, load_driver
from hotlap.engines.scr import connection

BEST_ROBOT_S = 40.99  # inferno's, on g-track-1 in car1-trb1.


def test_it_beats_the_robots_in_torcs_and_so_does_its_client(game, tmp_path):
    result = search("g-track-1", 24, engine=None, game_share=0.6, out=tmp_path / "run")
    proof = drive(result.champion, engine="torcs")
    assert (result.engine, result.lap_time_s) == ("torcs", proof.lap_times_s[1])
    assert is_clean(proof)
    assert result.lap_time_s < BEST_ROBOT_S
    options = "--engine", "torcs", "--track", "g-track-1", "--car", "car1-trb1"
    laps_s = client_laps_s(result.champion, tmp_path / "client.py", *options)
    assert laps_s == pytest.approx(proof.lap_times_s, abs=0.05)


def test_the_game_mends_a_line_that_leaves_the_road(game, tmp_path, line_run):
    driver = load_driver(line_run.champion)
    speeds_m_s = tuple(1.06 * speed_m_s for speed_m_s in driver.line.speeds_m_s)
    line = driver.line.model_copy(update={"speeds_m_s": speeds_m_s})
    rash = driver.model_copy(update={"line": line})
    assert not is_clean(drive(rash, engine="torcs"))
    result = search(None, 24, from_driver=rash, engine="torcs", game_share=1, out=tmp_path)
    assert is_clean(drive(result.champion, engine="torcs"))
    assert result.lap_time_s < 1.08 * line_run.lap_time_s


def test_a_search_waits_for_its_scr_server_and_finishes_against_it(tmp_path, monkeypatch):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {"engine": "scr", "port": port, "car": "hotlap-gt", "standing_start": True}
    with monkeypatch.context() as impatient:
        impatient.setattr(connection, "CONNECT_S", 0.1)
        with pytest.raises(EngineError, match=r"no SCR server.*hotlap resume"):
            search("hotlap-oval", 8, game_share=0.5, out=tmp_path, **settings)
    options = "--car", "hotlap-gt", "--port", port
    with serving("--track", "hotlap-fast", *options), pytest.raises(EngineError, match="another"):
        hotlap.resume(tmp_path)
    with serving("--track", "hotlap-oval", *options), counted_clock():
        result = hotlap.resume(tmp_path)
    steps = steps_of(result)
    assert steps["in_game"].tolist()[:5] == [0, 0, 0, 0, 1]
    assert result.lap_time_s == pytest.approx(steps["lap_time_s"][3], rel=0.01)
