import subprocess
import sys

import numpy as np
import pytest
from scr_clients import Client, serving

import hotlap

pytestmark = pytest.mark.usefixtures("own_drivers")


def table(name):
    return np.genfromtxt(name, delimiter=",", names=True)


def test_every_car_is_classified_and_recorded(engine):
    field = [
        "--opponent",
        "snakeoil:snake.py:drive_example",
        "--opponent",
        "brisk",
        "--grid-place",
        2,
    ]
    files = ["--telemetry", "t.csv", "--replay", "r.json", "--engine", engine]
    with serving("--track", "hotlap-oval", "--laps", 1, *field, *files) as server:
        command = [sys.executable, "snake.py", "--port", str(server.ports[0]), "--speed", "105"]
        subprocess.run(command, check=True, timeout=120)
        result = server.result()
    names = ["snake:drive_example", f"client {server.ports[0]}", "brisk"]
    finishes, (client,) = result["races"][0]["finishes"], result["clients"]
    assert [each["driver"] for each in result["standings"]] == names[::-1]
    assert [each["stopped"] for each in finishes] == [None] * 3
    assert finishes[1]["time_s"] == pytest.approx(client["lap_times_s"][0], abs=0.01)
    assert [car.driver for car in hotlap.Replay.load("r.json").races[0].cars] == names
    rows = table("t.csv")
    assert 0 <= rows["time_s"][0] < 0.03
    assert np.diff(rows["time_s"]).max() < 0.023
    assert rows["beam_left_45_m"][0] > 0
    assert rows["distance_m"][-1] > 1577


def test_a_restart_and_ctrl_c_lose_nothing():
    with serving("--telemetry", "t.csv", "--replay", "r.json", "--timeout", 0) as server:
        for _ in "ab":
            client = Client(server.ports[0])
            client.state()
            client.tick(350, accel=0.5, gear=1, steer=0.3)
            client.act(meta=1)
            assert client.receive() == b"***restart***\0"
        result = server.result(interrupt=True)
    rows = table("t.csv")
    off_track = abs(rows["track_position"][len(rows) // 2 :]) > 1
    assert result["clients"][0]["ticks_off_track"] == off_track.sum() > 0
    assert result["races"][0]["finishes"][0]["stopped"] == "still racing"
    assert len(hotlap.Replay.load("r.json").races) == (np.diff(rows["time_s"]) < 0).sum() + 1 == 2


def test_each_client_has_its_own_telemetry():
    with serving("--clients", 2, "--telemetry", "t.csv", "--timeout", 0) as server:
        clients = list(map(Client, server.ports))
        for _ in range(100):
            for client, accel in zip(clients, (0.25, 0.5), strict=True):
                client.state()
                client.act(accel=accel)
        server.result(interrupt=True)
    assert [table(f"t-{k}.csv")["throttle"][5] for k in (1, 2)] == [0.25, 0.5]


@pytest.mark.slow
def test_the_window_shows_a_served_race(display):
    with serving("--track", "g-track-1", "--window") as server:
        client = Client(server.ports[0])
        client.state()
        assert client.tick(150, accel=1, gear=1)["speedX"][0] > 20
        assert server.result(interrupt=True)["engine"] == "torcs"
