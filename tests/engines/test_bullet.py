import json
import math
import os
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

import hotlap
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import choose_scenario
from hotlap.rollout.tally import Limits

pytestmark = pytest.mark.usefixtures("bullet")

# What VDrift's own physics gives.
VDRIFT = {
    "360": {
        "mass_kg": 1366,
        "front_share": 0.418,
        "zero_to_100_kmh_s": 4.94,
        "top_speed_kmh": 290.3,
        "stop_from_100_kmh_m": 32.2,
        "cornering_at_20_m_s_g": 1.34,
        "cornering_at_35_m_s_g": 1.40,
    },
    "XS": {
        "mass_kg": 1367,
        "zero_to_60_mph_s": 6.30,
        "top_speed_kmh": 238.5,
        "stop_from_60_mph_m": 40.3,
    },
}
AI_LAPS_S = {"ruudskogen": 96.62, "suzuka2005": 164.66, "sepang": 154.74}


def crew_on(track, driver="driver"):
    scenario = choose_scenario(engine="bullet", track=track)
    return Batch(scenario.open(), [hotlap.load_driver(driver)], [scenario.car])


@pytest.mark.slow
@pytest.mark.parametrize("name", VDRIFT)
def test_vdrifts_cars_perform_as_in_vdrift(shared, name):
    found = asdict(hotlap.measure_car(shared / "data/vdrift/cars" / name))
    assert {key: found[key] for key in VDRIFT[name]} == pytest.approx(VDRIFT[name], rel=0.07)


@pytest.mark.parametrize("track", AI_LAPS_S)
def test_the_scripted_driver_laps_about_as_vdrifts_ai_does(shared, track):
    data = shared / "data/vdrift"
    where = {"track": data / "tracks" / track, "car": data / "cars/360"}
    result = hotlap.drive("brisk", engine="bullet", **where)
    assert result.lap_times_s[1] == pytest.approx(AI_LAPS_S[track], rel=0.15)
    assert result.ticks_off_track == 0


def test_it_needs_no_data_and_ticks_at_100_hz(no_torcs):
    result = hotlap.drive("brisk", engine="bullet", track="hotlap-hills", laps=1)
    assert (result.completed, result.car) == (True, "hotlap-coupe")
    assert result.simulated_s == pytest.approx(result.ticks / 100, abs=0.011)


def test_it_shares_no_physics_with_the_simulator():
    code = "import sys, hotlap.engines.bullet.game; print(*sys.modules)"
    assert b"hotlap.engines.sim" not in subprocess.check_output([sys.executable, "-c", code])


def test_a_braked_car_hardly_creeps_on_a_slope():
    engine = crew_on("hotlap-hills").engine
    stations_m = np.arange(0, engine.length_m, 10)
    steepest_m = stations_m[np.abs(np.diff(engine.track.height_at(stations_m))).argmax()]
    engine.place(steepest_m)
    for _ in range(1000):
        engine.step()
    assert abs(engine["speed_x_m_s"][0]) < 0.02


@pytest.mark.parametrize("angle_rad", [-1.5, -0.4, 0.4, 1.5])
def test_a_barrier_holds_a_car_at_full_throttle(angle_rad):
    engine = crew_on("hotlap-fast").engine
    engine.place(20.0, 0.0, angle_rad)
    engine["throttle"], engine["brake"], engine["wanted_gear"] = 1, 0, 2
    offsets_m = []
    for _ in range(800):
        engine.step()
        offsets_m.append(abs(engine["offset_m"][0]))
    segment = engine.track.segments[0]
    sides = segment.left, segment.right
    barrier_m = segment.width_m / 2 + max(s.border_width_m + s.verge_widths_m[0] for s in sides)
    assert segment.width_m / 2 < max(offsets_m) < barrier_m


def test_a_car_on_its_roof_is_put_back_on_its_wheels():
    batch = crew_on("hotlap-fast")
    engine = batch.engine
    pose = engine._resting_pose(engine.cars[0], 50.0, 0.0, 0.0) * [[1], [-1], [-1], [1]]
    pose[3, 2] += 1
    engine._scene.stand_one(0, pose)
    batch.run(Limits(400))
    assert abs(engine["roll_rad"][0]) > 2
    (stint,) = batch.run(Limits(1500)).stints()
    assert stint.distance_m > 100


def test_recovery_works_from_any_pose():
    batch, rng = crew_on("hotlap-hills"), np.random.default_rng(0)
    for _ in range(8):
        batch.reset([rng.uniform(0, 1600), rng.uniform(-7, 7), rng.uniform(-math.pi, math.pi)])
        assert batch.run(Limits(3000)).stints()[0].distance_m > 50


def test_a_car_drives_out_of_torcss_sand(torcs):
    batch = crew_on("corkscrew")
    batch.reset([463.0, -20.0, 0.8])
    assert batch.run(Limits(3000)).stints()[0].distance_m > 50


def test_controls_that_are_not_numbers_do_no_harm():
    engine = crew_on("hotlap-oval").engine
    for name in ("throttle", "steer", "brake", "clutch", "wanted_gear"):
        engine[name] = np.nan
    for _ in range(50):
        engine.step()
    assert np.isfinite(engine["x_m"]).all()
    assert not engine["retired"].any()


def test_cars_race_and_collide():
    race = hotlap.race(["sample", "brisk"], engine="bullet", track="hotlap-oval", laps=1)
    assert all(finish.time_s for finish in race.races[0].finishes)
    scenario = choose_scenario(engine="bullet", track="hotlap-fast")
    engine = scenario.open([scenario.car] * 2, 2)
    engine.place([40.0, 20.0])
    engine["throttle"], engine["brake"], engine["wanted_gear"] = [0, 1], 0, [0, 1]
    touched = False
    for _ in range(400):
        engine.step()
        touched |= engine["touched"].all()
    assert touched
    assert engine["station_m"][0] > max(engine["station_m"][1] + 3, 41)


def test_a_lap_is_the_same_whatever_routines_numpy_picks(shared):
    data = shared / "data/vdrift"
    where = ["--track", data / "tracks/sepang", "--car", data / "cars/360", "--ticks", "12000"]
    command = [sys.executable, "-m", "hotlap", "drive", "driver", "--engine", "bullet", *where]
    extras = " ".join(np.show_config("dicts")["SIMD Extensions"]["found"])
    old = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": extras}
    one, other = (
        json.loads(subprocess.check_output([*command, "--json"], env=os.environ | changes))
        for changes in ({}, old)
    )
    assert one["ticks_off_track"] > 0  # Slides would show up any difference.
    assert one["distance_m"] == other["distance_m"]


def test_steering_assist_holds_the_wheels_to_the_body_at_speed():
    def turned_rad(steer):
        batch = crew_on("hotlap-oval")
        batch.run(Limits(500))
        engine, before_rad = batch.engine, batch.engine["yaw_rad"][0]
        engine["steer"], engine["throttle"] = steer, 0
        for _ in range(60):
            engine.step()
        return engine["yaw_rad"][0] - before_rad

    assert turned_rad(1.0) == turned_rad(0.7) > turned_rad(0.05) > 0
