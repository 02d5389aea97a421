import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from run_folders import StopError, stop_after
from scr_clients import client_laps_s, serving
from searches import counted_clock, is_clean, search, steps_of

import hotlap
from hotlap import EngineError, drive, load_car, load_driver, load_track
from hotlap.engines.scr import remote
from hotlap.training.fastest.encoding import LineEncoding
from hotlap.training.fastest.profile import CORNERING
from hotlap.world.torcs_files.param_xml import write_params
from hotlap.world.torcs_files.params import Section

BEST_ROBOT_S = 40.99  # inferno's, on g-track-1 in car1-trb1.


@pytest.mark.slow
def test_it_beats_the_robots_in_torcs_and_so_does_its_client(game, tmp_path):
    result = search("g-track-1", 24, engine=None, game_share=0.6, out=tmp_path / "run")
    proof = drive(result.champion, engine="torcs")
    assert (result.engine, result.lap_time_s) == ("torcs", proof.lap_times_s[1])
    assert is_clean(proof)
    assert result.lap_time_s < BEST_ROBOT_S
    options = "--engine", "torcs", "--track", "g-track-1", "--car", "car1-trb1"
    laps_s = client_laps_s(result.champion, tmp_path / "client.py", *options)
    assert laps_s == pytest.approx(proof.lap_times_s, abs=0.05)


@pytest.mark.slow
def test_the_game_mends_a_line_that_leaves_the_road(game, tmp_path, line_run):
    driver = load_driver(line_run.champion)
    speeds_m_s = tuple(1.06 * speed_m_s for speed_m_s in driver.line.speeds_m_s)
    line = driver.line.model_copy(update={"speeds_m_s": speeds_m_s})
    rash = driver.model_copy(update={"line": line})
    assert not is_clean(drive(rash, engine="torcs"))
    result = search(None, 24, from_driver=rash, engine="torcs", game_share=1, out=tmp_path)
    assert is_clean(drive(result.champion, engine="torcs"))
    assert result.lap_time_s < 1.08 * line_run.lap_time_s


@pytest.mark.slow
def test_the_game_takes_the_first_guess_over_a_slower_search(game, tmp_path, saving_every_step):
    with pytest.raises(StopError):
        search("hotlap-oval", 4, engine="torcs", out=tmp_path, progress=stop_after(3))
    saved = json.loads((tmp_path / "checkpoint.json").read_text())
    best = saved["fastest"]["sim"]["best"]
    slow = np.array(best["genes"]["local"]) - 0.5 * np.eye(3)[CORNERING]
    best["genes"]["local"], best["time_s"] = slow.tolist(), 99
    (tmp_path / "checkpoint.json").write_text(json.dumps(saved))
    with counted_clock():
        result = hotlap.resume(tmp_path)
    assert result.lap_time_s < 1.1 * steps_of(result)["lap_time_s"][0]


CHECK_SETUP = """
import ctypes, sys
ctypes.CDLL("libtxml.so", ctypes.RTLD_GLOBAL)
tgf = ctypes.CDLL("libtgf.so")
read, merge = tgf._Z14GfParmReadFilePKci, tgf._Z18GfParmMergeHandlesPvS_i
read.restype = merge.restype = ctypes.c_void_p
tgf._Z6GfInitv()
category, car, setup = (ctypes.c_void_p(read(path.encode(), 1)) for path in sys.argv[1:])
tgf._Z17GfParmCheckHandlePvS_(ctypes.c_void_p(merge(category, car, 3)), setup)
"""


@pytest.mark.parametrize("side", [-1, 1])
def test_torcs_accepts_a_setup_at_the_limits_and_not_past_them(game, tmp_path, side):
    def complaints(setup):
        write_params(Section.from_flat(setup), tmp_path / "setup.xml")
        files = "categories/trb1.xml", "cars/car1-trb1/car1-trb1.xml", tmp_path / "setup.xml"
        command = [sys.executable, "-c", CHECK_SETUP, *(game.data / f for f in files)]
        return subprocess.check_output(command, env=game.environment, text=True)

    encoding = LineEncoding(load_track("hotlap-oval"), load_car("car1-trb1"), tune_setup=True)
    setup = encoding.package(np.full(len(encoding.knobs), side * 1000), 5.0).car.setup
    assert complaints(setup) == ""
    # It knows each value by the name that was written, but does not look into nested sections.
    wild = {path: side * 1e9 for path in setup if path.count("/") == 1}
    assert complaints(wild).count("out of bounds") == len(wild) > 30


@pytest.mark.slow
def test_a_search_waits_for_its_scr_server_and_finishes_against_it(tmp_path, monkeypatch):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {"engine": "scr", "port": port, "car": "hotlap-gt", "standing_start": True}
    with monkeypatch.context() as impatient:
        impatient.setattr(remote, "CONNECT_S", 0.1)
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


@pytest.mark.slow
def test_a_server_with_too_few_laps_is_named(tmp_path, line_run):
    with serving("--track", "hotlap-hills", "--car", "hotlap-gt", "--laps", 1) as server:
        settings = {"engine": "scr", "port": server.ports[0], "game_share": 1}
        with pytest.raises(EngineError, match="3 laps or more"):
            search(None, 2, from_driver=line_run.champion, out=tmp_path, **settings)
