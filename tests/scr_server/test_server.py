import select
import socket

import numpy as np
import pytest
from processes import wait_for
from scr_clients import Client, parse, serving

import hotlap
from hotlap import InputError

COUNTDOWN_TICKS = 49


def started(server, **options):
    client = Client(server.ports[0], **options)
    client.first = client.receive()
    client.tick(COUNTDOWN_TICKS, focus=360)
    return client


def test_a_state_is_as_the_patched_game_writes_it(engine, shared):
    lines = (shared / "reference/scr-wire-sample.txt").read_text().splitlines()
    sample = parse(next(line for line in lines if "(angle" in line)[3:-2].encode())
    with serving("--engine", engine, "--track", "g-track-1") as server:
        datagram = Client(server.ports[0]).receive()
    assert datagram.endswith(b")\0")
    state = parse(datagram)
    assert [(key, len(state[key])) for key in state] == [(key, len(sample[key])) for key in sample]
    for key in ("curLapTime", "distFromStart", "trackPos", "fuel", "rpm", "z"):
        assert state[key] == pytest.approx(sample[key], abs=0.03), key


def test_a_restart_gives_the_same_race_again(engine):
    with serving("--engine", engine) as server:
        client = started(server)
        before = client.tick(100, accel=1)
        client.act(meta=1)
        assert client.receive() == b"***restart***\0"
        again = started(server)
        assert again.first == client.first
        assert again.tick(100, accel=1)["distRaced"] == before["distRaced"] > 3
        assert server.result(interrupt=True)["restarts"] == 1
        assert again.receive() == b"***shutdown***\0"


def test_spare_inits_and_malformed_packets_delay_nothing():
    with serving() as server:
        client, stranger = started(server), Client(server.ports[0], init=None)
        for datagram in (b"SCR(init)", b"SCR(init)", b"(accel", b"\xff" * 3000):
            client.send(datagram)
        stranger.act(gear=-1)
        assert client.tick(gear=2)["gear"] == 2
        assert server.result(interrupt=True)["clients"][0]["malformed_packets"] == 2


def test_beams_focus_and_range_follow_the_client():
    with serving("--range", 100, "--track", "hotlap-oval") as server:
        client = started(server, init=b"SCR(init -90 90 0" + b" 30" * 16 + b")")
        state = client.tick(focus=30, brake=1)
        assert state["track"][:2].sum() == pytest.approx(22, abs=0.1)
        assert state["track"][2] == state["opponents"].max() == 100
        assert state["focus"][2] == pytest.approx(state["track"][3])
        looks = [client.tick(focus=30, brake=1)["focus"][0] > 0 for _ in range(50)]
        assert looks == [False] * 49 + [True]


def test_focus_reaches_200_m_whatever_the_range():
    with serving("--range", 100, "--track", "hotlap-oval") as server:
        state = started(server).tick(focus=0, brake=1)
    assert (state["track"][9], state["focus"][2]) == (100, 200)


@pytest.mark.parametrize("name", [b"championship2010", b"championship2011"])
def test_older_clients_are_served_and_one_bad_field_leaves_the_others(name):
    with serving() as server:
        client = started(server, init=name + b"(init" + b" 90" * 19 + b")")
        client.send(b"(accel 0,5)(gear 2)(gear 3)")
        state = client.state()
        assert (state["gear"], np.ptp(state["track"])) == (2, 0)
        assert server.result(interrupt=True)["clients"][0]["malformed_packets"] == 1


def test_noise_is_a_tenth_of_each_beam():
    with serving("--noisy", "--seed", 1) as server:
        client = started(server)
        beams_m = np.array([client.tick(brake=1)["track"] for _ in range(300)])
    assert np.mean(beams_m.std(axis=0) / beams_m.mean(axis=0)) == pytest.approx(0.1, abs=0.01)


def test_the_clutch_holds_back_the_engine(engine):
    with serving("--engine", engine) as server:
        state = started(server).tick(50, accel=1, clutch=1)
    assert state["rpm"] > 5000
    assert abs(state["speedX"]) < 2


def test_no_fuel_and_no_damage_still_count_damage(engine):
    with serving("--engine", engine, "--no-fuel", "--no-damage") as server:
        client = started(server)
        state = client.tick(600, accel=1, steer=0.03)
    assert state["fuel"] == parse(client.first)["fuel"]
    assert state["damage"] > 0


def test_a_timeout_goes_on_without_a_late_client():
    with serving("--timeout", 0.01) as server:
        client = Client(server.ports[0])
        times_s = [client.state()["curLapTime"] for _ in range(5)]
        assert times_s[4] - times_s[0] == pytest.approx(0.08)
        assert server.result(interrupt=True)["clients"][0]["missed_ticks"] >= 4


@pytest.mark.slow
def test_a_parked_car_is_retired_at_the_lap_limit():
    with serving("--track", "hotlap-oval") as server:
        client = Client(server.ports[0])
        while client.receive() != b"***shutdown***\0":
            client.act(brake=1)
        assert server.result()["clients"][0]["stopped"] == "too slow"


def test_a_client_that_comes_after_a_crashed_one_gets_a_new_race():
    with serving() as server:
        gone, new = started(server), Client(server.ports[0], init=None)

        def is_greeted():
            """As real clients do, it asks until it is answered."""
            new.send(b"SCR(init)")
            return select.select([new.socket], [], [], 0.1)[0]

        wait_for(is_greeted)
        assert (new.receive(), new.receive()) == (b"***identified***\0", gone.first)


def test_hotlaps_drivers_race_against_a_client(engine):
    with serving("--engine", engine, "--opponent", "sample", "--grid-place", 2) as server:
        client = started(server)
        gaps_m = [client.tick(150, brake=1)["opponents"].min() for _ in "ab"]
    assert gaps_m[1] > gaps_m[0] + 20


def test_ten_clients_share_a_race(engine):
    with serving("--engine", engine, "--clients", 10) as server:
        clients = [Client(port) for port in server.ports]
        for _ in range(150):
            states = [client.state() for client in clients]
            for client in clients:
                client.act(accel=0.5)
    assert [state["racePos"] for state in states] == list(range(1, 11))
    assert all(state["distRaced"] > 1 and state["opponents"].min() < 30 for state in states)


def test_the_race_ends_after_its_laps():
    with serving("--laps", 1, "--car", "hotlap-gt") as server:
        driven = hotlap.drive("brisk", engine="scr", port=server.ports[0], car="hotlap-gt")
        (client,) = server.result()["clients"]
    assert (client["completed"], client["stopped"]) == (True, None)
    assert tuple(client["lap_times_s"]) == driven.lap_times_s


def test_a_finisher_drives_on_out_of_the_way_and_a_slow_car_is_towed(engine):
    options = "--engine", engine, "--track", "hotlap-oval", "--car", "hotlap-gt"
    with serving(*options, "--laps", 1, "--clients", 2) as server:
        winner, parked = (Client(port) for port in server.ports)
        gaps_m, racing = [], True
        while (datagram := parked.receive()) != b"***shutdown***\0":
            parked.act(brake=1)
            if racing and (racing := (own := winner.receive()) != b"***shutdown***\0"):
                state = parse(own)
                steer = 3 * state["angle"][0] - state["trackPos"][0] + 0.6
                winner.act(accel=0.7 * (state["speedX"][0] < 100), steer=steer, gear=2)
            elif not racing:
                gaps_m.append(parse(datagram)["opponents"].min())
        first, second = server.result()["clients"]
    assert (first["completed"], second["stopped"]) == (True, "too slow")
    assert first["distance_m"] == pytest.approx(
        hotlap.load_track("hotlap-oval").length_m + 25, abs=2
    )
    # It goes out of sight, and comes round again.
    assert min(gaps_m[np.argmax(gaps_m) :]) < max(gaps_m) == 200


@pytest.mark.parametrize(
    "settings",
    [{"clients": 11}, {"range": 150}, {"timeout": -1}, {"grid_place": 2}, {"engine": "scr"}],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        hotlap.serve_scr(port=0, **settings)


def test_a_port_in_use_is_named():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"cannot listen on 127\.0\.0\.1:\d+"):
            hotlap.serve_scr(port=other.getsockname()[1])
