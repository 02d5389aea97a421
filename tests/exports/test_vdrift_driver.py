"""The header for VDrift, with a car of engine bullet in the place of the game's."""

import ctypes
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest

import hotlap
from hotlap import InputError
from hotlap.engines.bullet import step
from hotlap.policies.dense.notes import Notes
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.world.tracks.vdrift import _read_roads

pytestmark = pytest.mark.usefixtures("bullet")

CAR = hotlap.load_car("hotlap-coupe")
SCALARS = "angle_rad", "track_position", "speed_x_m_s", "speed_y_m_s", "revs_rad_s"
Orders = namedtuple("Orders", "throttle brake steer gear is_automatic is_overturned")


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


def state(engine, *, brake=0.0, gears=CAR.gears, lock_rad=CAR.steer_lock_rad):
    """What the header's AI class would read from the game's first car."""
    rows = engine._scene.ports[0][[step.POSITION, step.AHEAD, step.LEFT, step.UP, step.VELOCITY]]
    treads_m_s = engine["spin_rad_s"][0] * CAR.wheel_radii_m
    rest = engine["revs_rad_s"][0], lock_rad, brake, engine["gear"][0], len(gears), *gears
    return np.concatenate([rows.ravel(), treads_m_s, rest], dtype=float)


class Pilot:
    def __init__(self, driver, folder, track):
        if not shutil.which("c++"):
            pytest.skip("there is no C++ compiler")
        driver, library = hotlap.load_driver(driver), folder / "bot.so"
        hotlap.export_driver(driver, folder / "bot.h", car=CAR)
        flags = [
            "-std=c++14",
            "-pedantic",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-O1",
            "-shared",
            "-fPIC",
        ]
        source = Path(__file__).with_name("vdrift_pilot.cpp")
        subprocess.run(["c++", *flags, "-I", folder, source, "-o", library], check=True)
        self.code, self.folder = ctypes.CDLL(str(library)), folder
        self.code.new_pilot.restype = ctypes.c_void_p
        beams = len(driver.observation.beam_angles_deg)
        layout = [("beams_m", "f4", beams), ("opponents_m", "f4", 36), ("spin_rad_s", "f4", 4)]
        layout += [*((name, "f4") for name in SCALARS), ("gear", "i4"), ("time_s", "f8")]
        self.senses = np.dtype([*layout, ("station_m", "f4"), ("speed_z_m_s", "f4")], align=True)
        self.go_to(track)

    def go_to(self, track):
        if not isinstance(track, Path):
            track = hotlap.export_track(track, self.folder, format="vdrift").path
        patches = _read_roads(track / "roads.trk")[0][:, :, [0, 3]].swapaxes(1, 2).copy()
        length_m = ctypes.c_double()
        self.own = self.code.new_pilot(address(patches), len(patches), ctypes.byref(length_m))
        self.length_m, self.middles_m = length_m.value, patches[:, :, 0].mean(axis=1)

    def sense(self, car, others=()):
        senses, others = np.zeros(1, self.senses), np.array(others, float)
        arguments = address(car), address(others), len(others), address(senses)
        self.code.sense(ctypes.c_void_p(self.own), *arguments)
        return senses[0]

    def drive(self, car):
        out = np.zeros(len(Orders._fields))
        self.code.drive(
            ctypes.c_void_p(self.own), ctypes.c_double(0.01), address(car), address(out)
        )
        return Orders(*out)


def batch_on(track, *drivers):
    scenario, cars = choose_scenario(engine="bullet", track=track), [CAR] * len(drivers)
    return Batch(scenario.open(cars, len(cars)), list(map(hotlap.load_driver, drivers)), cars)


def at_rest(place_m):
    return np.array([*place_m, *np.eye(3).ravel(), *[0.0] * 8, 0.5, 0, 0, 0])


@pytest.mark.parametrize(("driver", "track"), [("ace", "hotlap-hills"), ("mix", "hotlap-oval")])
def test_it_senses_what_hotlaps_own_sensors_do(tmp_path, driver, track):
    pilot, batch = Pilot(driver, tmp_path, track), batch_on(track, driver, "brisk", "sample")
    engine, theirs, ours = batch.engine, [], []
    batch.reset([[-5, 15, 40], [0, 2, -2], [0.1, 0, 0]])
    for _ in range(300):
        batch.run(Limits(20))
        ours.append(pilot.sense(state(engine), engine._scene.ports[1:, step.POSITION]))
        theirs.append({name: engine.observations[name][0] for name in pilot.senses.names})

    def misses(name):
        found, own = (np.reshape([each[name] for each in x], (len(x), -1)) for x in (ours, theirs))
        return abs(found - own[:, : found.shape[1]])

    assert theirs[-1]["station_m"] != pytest.approx(theirs[0]["station_m"], abs=20)
    for name in ("speed_x_m_s", "speed_y_m_s", "speed_z_m_s", "revs_rad_s", "spin_rad_s", "gear"):
        assert misses(name).max() < 1e-3, name
    assert misses("track_position").max() < 0.04
    assert misses("angle_rad").max() < 0.04
    assert np.percentile(misses("station_m"), 99) < 0.3
    # A beam that grazes the inside of a turn may pass it in one and not the other.
    assert np.median(misses("beams_m")) < 0.05
    assert np.percentile(misses("beams_m"), 97) < 1
    assert min(each["opponents_m"].min() for each in theirs) < 30
    assert np.mean(misses("opponents_m") < 0.01) > 0.999


def test_it_laps_as_the_driver_does_in_hotlap(tmp_path):
    driver, track = "ace", "hotlap-fast"
    pilot, engine = Pilot(driver, tmp_path, track), batch_on(track, driver).engine
    for _ in range(500):  # A countdown, which must not be taken for a stall.
        assert pilot.drive(state(engine, brake=1.0)).gear == 1
    gears = set()
    while engine.observations["laps"][0] < 2 and engine["time_ms"][0] < 200_000:
        orders = pilot.drive(state(engine))
        for name in ("throttle", "brake", "steer"):
            engine[name] = getattr(orders, name)
        engine["wanted_gear"] = orders.gear
        gears.add(orders.gear)
        engine.step()
        engine.sense()
    direct = hotlap.drive(driver, engine="bullet", track=track)
    assert engine.observations["last_lap_s"][0] == pytest.approx(direct.lap_times_s[1], rel=0.01)
    assert gears >= {1, 2, 3, 4}


def test_in_another_car_it_steers_as_far_and_leaves_the_gears_to_the_game(tmp_path):
    batch = batch_on("hotlap-fast", "driver")
    batch.run(Limits(700))
    pilot = Pilot("driver", tmp_path, "hotlap-fast")
    own = pilot.drive(state(batch.engine))
    pilot.go_to(tmp_path / "hotlap-fast")
    other = pilot.drive(state(batch.engine, gears=CAR.gears[1:], lock_rad=2 * CAR.steer_lock_rad))
    assert (own.is_automatic, other.is_automatic) == (False, True)
    assert other.steer == pytest.approx(own.steer / 2)
    assert own.steer


def test_it_asks_to_be_righted_after_five_seconds_on_its_roof(tmp_path):
    pilot = Pilot("driver", tmp_path, "hotlap-oval")
    car = at_rest(pilot.middles_m[5])
    car[11] = -1
    asked = [pilot.drive(car).is_overturned for _ in range(600)]
    assert asked.index(True) == pytest.approx(500, abs=2)


def test_it_keeps_to_its_own_road_at_a_crossing_and_finds_it_again(shared, tmp_path):
    folder = shared / "data/vdrift/tracks/suzuka2005"
    pilot = Pilot("driver", tmp_path, folder)
    assert pilot.length_m == pytest.approx(hotlap.load_track(folder).length_m, rel=0.001)
    seen = np.array([pilot.sense(at_rest(place_m)) for place_m in pilot.middles_m[1:]])
    assert 0 < np.diff(seen["station_m"]).min() <= np.diff(seen["station_m"]).max() < 40
    assert abs(seen["track_position"]).max() < 0.2
    far = pilot.sense(at_rest(pilot.middles_m[601]))
    assert far["station_m"] == pytest.approx(seen["station_m"][600], abs=0.01)
    off = pilot.sense(at_rest(pilot.middles_m[601] + 30))
    assert set(off["beams_m"]) == {-1}


def test_a_driver_for_one_track_takes_only_that_one(tmp_path):
    length_m = hotlap.load_track("hotlap-hills").length_m
    notes = Notes(length_m=length_m, pedal=(0, 0), steering=(0, 0), speed=(0, 0))
    pilot = Pilot(
        hotlap.load_driver("ace").model_copy(update={"notes": notes}), tmp_path, "hotlap-hills"
    )
    assert pilot.own
    pilot.go_to("hotlap-oval")
    assert not pilot.own


@pytest.mark.parametrize("parts", [["mix"], ["all-senses"], ["line"], ["line", "ace"]], ids=str)
def test_every_kind_of_driver_compiles_and_pulls_away(tmp_path, line_run, parts):
    first, *rest = (line_run.champion if part == "line" else part for part in parts)
    driver = hotlap.mix_drivers(first, *rest) if rest else first
    pilot, engine = Pilot(driver, tmp_path, "hotlap-hills"), batch_on("hotlap-hills", "ace").engine
    assert max(pilot.drive(state(engine)).throttle for _ in range(10)) > 0.1


@pytest.mark.parametrize(
    ("driver", "car", "cause"), [("ace", None, "--car vdrift"), ("brisk", CAR, "no network")]
)
def test_what_cannot_drive_in_vdrift_is_refused(tmp_path, driver, car, cause):
    with pytest.raises(InputError, match=cause):
        hotlap.export_driver(driver, tmp_path / "bot.txt", format="VDrift", car=car)
    assert not list(tmp_path.iterdir())
