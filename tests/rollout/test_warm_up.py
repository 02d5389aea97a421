"""`ace` learning a track in one car, inside Hotlap and as an exported client."""

import json
import subprocess
import sys

import pytest
from scr_clients import serving

import hotlap
from hotlap import InputError
from hotlap.cli import run

WHERE = {"track": "hotlap-hills", "car": "hotlap-gt"}
QUALIFYING = {"noisy": True, "seed": 1, "ticks": 10_000}


def test_a_warm_up_makes_ace_faster_and_the_driver_can_be_kept(scratch):
    before = hotlap.drive("ace", **WHERE, **QUALIFYING)
    after = hotlap.drive("ace", **WHERE, **QUALIFYING, warm_up=100_000, out="warm.json")
    assert after.distance_m > 1.005 * before.distance_m
    assert (after.warm_up.retired, after.warm_up.ticks) == (None, 100_000)
    assert hotlap.drive(after.driver, **QUALIFYING).distance_m == after.distance_m
    with pytest.raises(InputError, match="adapted to hotlap-hills"):
        hotlap.drive("warm.json", track="hotlap-oval")
    with pytest.raises(InputError, match="with no notes"):
        hotlap.drive("warm.json", warm_up=10)


@pytest.mark.slow
@pytest.mark.parametrize("track", ["corkscrew", "e-track-4", "ruudskogen"])
def test_it_does_so_in_torcs(game, track):
    where = {"track": track, "engine": "torcs", **QUALIFYING}
    before, after = (hotlap.drive("ace", **where, warm_up=ticks) for ticks in (0, 100_000))
    assert after.distance_m > 1.02 * before.distance_m
    assert after.warm_up.damage < 4000


def test_less_than_a_lap_teaches_nothing_and_does_no_harm():
    before, after = (hotlap.drive("ace", **WHERE, warm_up=ticks) for ticks in (0, 20))
    assert after.lap_times_s == before.lap_times_s


def test_a_users_class_keeps_its_instance_and_is_told_the_stage():
    class Driver:
        def __init__(self):
            stages.append([])

        def __call__(self, senses):
            stages[-1] += [senses.stage] * (senses.time_s == 0)
            return hotlap.Controls()

    stages = []
    for ticks in 5, 0:
        hotlap.drive(Driver, ticks=5, warm_up=ticks)
    assert stages == [["warm-up", "qualifying"], ["unknown"]]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("brisk --warm-up 10", "such as `ace`"),
        ("ace --out new.json", "with --warm-up"),
        ("ace --warm-up -1", "warm_up"),
        ("ace --warm-up 10 --out old.json", "old.json"),
    ],
)
def test_a_warm_up_that_would_be_wasted_is_refused(words, problem, scratch, capsys):
    (scratch / "old.json").write_text("mine")
    assert run(["drive", *words.split()]) == 2
    assert problem in capsys.readouterr().err
    assert [file.read_text() for file in scratch.iterdir()] == ["mine"]


def client_lap_s(stage, laps, track="hotlap-hills"):
    """Its last lap, and what it complained of."""
    with serving("--track", track, "--car", "hotlap-gt", "--laps", laps, "--timeout", 0) as server:
        options = "--port", str(server.ports[0]), "--stage", stage, "--track", "../hills"
        command = [sys.executable, "-I", "-S", "client.py", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    return float(done.stdout.splitlines()[-1].split()[2]), done.stderr


def test_the_exported_client_learns_and_keeps_its_notes_for_that_track_alone(scratch):
    hotlap.export_driver("ace", "client.py", car="hotlap-gt")
    before_s = client_lap_s("unknown", 2)[0]
    client_lap_s("0", 10)
    (file,) = scratch.glob("*.notes.json")
    assert client_lap_s("qualifying", 2)[0] < 0.99 * before_s
    assert client_lap_s("2", 1, "hotlap-oval") == client_lap_s("3", 1, "hotlap-oval")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"table": [[1.0]]}))
    lap_s, complaint = client_lap_s("race", 2)
    assert (lap_s, complaint.startswith("Driving without")) == (before_s, True)
