import socket
import threading

import numpy as np
import pytest
from scr_clients import serving

import hotlap
from hotlap import EngineError, InputError
from hotlap.engines.scr import remote


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(remote, "CONNECT_S", 0.5)
    monkeypatch.setattr(remote, "START_S", 0.5)
    monkeypatch.setattr(remote, "SILENCE_S", 0.5)


@pytest.fixture
def mock_server():
    """Starts a server that answers each datagram with the next of some lists of them."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))

        def answer(replies):
            for datagrams in replies:
                sender = server.recvfrom(1000)[1]
                for datagram in datagrams:
                    server.sendto(datagram + b"\0", sender)

        def start(*replies):
            threading.Thread(target=answer, args=[replies], daemon=True).start()
            return server.getsockname()[1]

        yield start


def state(time_s):
    zeros = "angle damage distRaced fuel gear lastLapTime racePos rpm speedX speedY speedZ z"
    text = "".join(f"({name} 0)" for name in [*zeros.split(), "trackPos"])
    text += f"(track{' 9' * 19})(opponents{' 200' * 36})(wheelSpinVel 0 0 0 0)"
    return f"{text}(distFromStart 900)(curLapTime {time_s})".encode()


def test_a_drive_over_scr_gives_the_engines_own_laps(engine, champion):
    with serving("--engine", engine, "--track", "hotlap-oval", "--car", "hotlap-gt") as server:
        driven = hotlap.drive(champion, engine="scr", car="hotlap-gt", port=server.ports[0])
    direct = hotlap.drive(champion, engine=engine)
    assert driven.lap_times_s == pytest.approx(direct.lap_times_s, rel=0.01)
    assert driven.missed_ticks == 0


def test_a_replay_over_scr_has_the_poses_that_the_server_never_sent(tmp_path):
    how = {"track": "hotlap-oval", "engine": "scr", "ticks": 600, "replay": tmp_path / "a"}
    with serving("--track", "hotlap-oval") as server:
        driven = hotlap.drive("sample", **how, port=server.ports[0])
    (car,) = hotlap.Replay.load(tmp_path / "a").races[0].cars
    east_m, north_m = np.diff(car.x_m), np.diff(car.y_m)
    assert np.hypot(east_m, north_m).sum() == pytest.approx(driven.distance_m, rel=0.03)
    headings_rad = np.arctan2(north_m, east_m)[-30:]
    assert np.cos(headings_rad - car.yaw_rad[-30:]).min() > 0.995


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["epsilon-greedy-improved", "adaptive"])
def test_evolution_runs_over_scr_with_no_torcs_here(game, champion, tmp_path, strategy):
    options = "--engine", "torcs", "--track", "hotlap-oval", "--no-fuel", "--no-damage"
    with serving(*options, "--no-lap-limit") as server:
        run = hotlap.evolve(
            engine="scr",
            port=server.ports[0],
            torcs_dir="none",
            from_driver=champion,
            laps=2,
            population=2,
            seed=0,
            strategy=strategy,
            out=tmp_path,
        )
    assert run.lap_time_s < 60
    assert hotlap.drive(run.champion, track="hotlap-oval", car="car1-trb1").completed


@pytest.mark.slow
def test_a_race_that_ends_early_says_how_to_carry_on(champion, tmp_path):
    with serving("--laps", 1) as server, pytest.raises(EngineError, match="hotlap resume"):
        hotlap.evolve(engine="scr", port=server.ports[0], from_driver=champion, out=tmp_path)


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([], "no SCR server answered.*check the port"),
        ([[b"***identified***"]], "silent.*waiting for another client"),
        ([[b"***identified***", state(0.1)]], "silent"),
        ([[b"***identified***", state("nan")]], "no usable `curLapTime`"),
        ([[b"***identified***", b"(angle 0)"]], "no usable"),
    ],
)
def test_every_wait_ends_with_its_likely_cause(impatient, mock_server, replies, cause):
    with pytest.raises(EngineError, match=cause):
        hotlap.drive("sample", engine="scr", port=mock_server(*replies))


def test_missed_ticks_are_counted(mock_server):
    first = [b"***identified***", state(0.02)]
    port = mock_server(first, [state(0.04)], [state(0.124)], [b"***shutdown***"])
    result = hotlap.drive("sample", engine="scr", port=port)
    assert (result.missed_ticks, result.stopped) == (3, "the race was ended")


def test_host_and_port_are_refused_on_other_engines():
    with pytest.raises(InputError, match="for engine scr"):
        hotlap.drive("sample", port=3001)
