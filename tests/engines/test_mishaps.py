"""One landing, one wall or one spell of wheel spin at a time, on the simulator and in TORCS."""

import numpy as np
import pytest
from mishaps import after_the_blow, proving_ground, record
from scr_clients import traction_lap_s

import hotlap
from hotlap.engines.sensors.state import ELIMINATED, WRECKED

BARRIERS = {
    "armco": {"friction": 0},
    "concrete": {"friction": 0, "rebound": 1},
    "rough": {"friction": 0.1},
    "tyres": {"friction": 1, "rebound": 0.1, "dammage": 1},
}
FENCED = {f"{side} Barrier": {"surface": "fence"} for side in ("Left", "Right")}
PIT_WALL = {"Right Border": {"width": 0.5, "height": 1, "style": "wall", "surface": "asphalt"}}
NO_WALL = {"Right Border": {"width": 0, "style": "plan"}}


@pytest.fixture
def both(game):
    return lambda *case, **options: [record(name, *case, **options) for name in ("sim", "torcs")]


def assert_alike(runs, seconds, speed_m_s=0.5, angle_rad=0.08, damage=0.05):
    sim, real = (after_the_blow(run, seconds) for run in runs)
    # Along and across the track, since the ticks differ and a car may be spinning fast.
    sim_m_s, real_m_s = (
        complex(run.speed_x_m_s, run.speed_y_m_s) * np.exp(-1j * run.angle_rad)
        for run in (sim, real)
    )
    assert sim_m_s == pytest.approx(real_m_s, abs=speed_m_s)
    assert sim.angle_rad == pytest.approx(real.angle_rad, abs=angle_rad)
    assert sim.damage == pytest.approx(real.damage, rel=damage, abs=3)
    return real


@pytest.mark.parametrize("angle_rad", [0.6, -0.6])
@pytest.mark.parametrize("barrier", BARRIERS)
def test_a_barrier_stops_turns_and_damages_a_car(both, tmp_path, barrier, angle_rad):
    track = proving_ground(tmp_path, main=FENCED, fence=BARRIERS[barrier])
    real = assert_alike(both(track, (100, 0, angle_rad), 4.5), 0.2)
    # Tyres spin a car clockwise on both sides: out of the left wall, and into the right one.
    assert barrier != "tyres" or real.angle_rad > angle_rad + 0.35


@pytest.mark.parametrize("barrier", ["armco", "concrete"])
def test_scraping_costs_a_point_in_each_step(both, tmp_path, barrier):
    track = proving_ground(tmp_path, main=FENCED, fence=BARRIERS[barrier])
    assert assert_alike(both(track, (100, -15, 0.15), 6.5), 1).damage == pytest.approx(510, abs=20)


def test_a_barrier_that_tapers_sends_a_car_along_itself(both, tmp_path):
    narrowing = {"lg": 100, "Right Side": {"start width": 20, "end width": 0}}
    main = FENCED | {"Right Side": {"width": 20, "surface": "asphalt"}}
    track = proving_ground(tmp_path, {"lg": 100}, narrowing, main=main, fence=BARRIERS["armco"])
    runs = both(track, (70, -40, 0), 6)
    assert assert_alike(runs, 0.3).speed_y_m_s > 2


@pytest.mark.parametrize(
    "start",
    [(150, -15, 0.15), (150, 0, 0.6), (150, 0, 1.0), (150, -43, -0.3), (75, -28, 0.05)],
    ids=["glancing", "oblique", "steep", "from the pit lane", "its end"],
)
def test_a_pit_wall_throws_a_car_back(both, tmp_path, start):
    sections = {"lg": 100}, {"lg": 400} | PIT_WALL, {"lg": 1} | NO_WALL
    verge = {"Right Side": {"width": 15, "surface": "asphalt"}}
    runs = both(proving_ground(tmp_path, *sections, main=verge), start, 5.6)
    assert_alike(runs, 0.2, speed_m_s=0.8, damage=0.08)


def test_a_wall_with_no_verge_behind_it_is_not_solid(both, tmp_path):
    wide = {"Right Border": PIT_WALL["Right Border"] | {"width": 3}}
    sections = {"lg": 100}, {"lg": 400} | wide, {"lg": 1} | NO_WALL
    track = proving_ground(tmp_path, *sections, main=FENCED, fence=BARRIERS["armco"])
    assert assert_alike(both(track, (150, 0, 0.6), 4.5), 0.3).offset_m < -30.5


LANDINGS = {
    "a drop": [{"lg": 20, "z end": 2}, {"lg": 4, "z end": 0}],
    "a ramp": [{"lg": 8, "z end": 2}, {"lg": 200, "z end": 2}, {"lg": 100, "z end": 0}],
    "a hillside": [{"lg": 10, "z end": 0.5}, {"lg": 3, "z end": -1}, {"lg": 40, "z end": 0}],
}


@pytest.mark.parametrize("rebound", [0.5, 1])
@pytest.mark.parametrize("landing", LANDINGS)
def test_a_landing_takes_the_speed_and_does_the_damage(both, tmp_path, landing, rebound):
    road = {"friction": 1.2, "rebound": rebound}
    track = proving_ground(tmp_path, {"lg": 100}, *LANDINGS[landing], asphalt=road)
    sim, real = both(track, (50, 0, 0), 8, control=hold(25))
    assert real.damage[-1] > 20
    assert sim.damage[-1] == pytest.approx(real.damage[-1], rel=0.15)
    assert sim.height_m.max() == pytest.approx(real.height_m.max(), rel=0.1)
    assert sim.station_m[-1] == pytest.approx(real.station_m[-1], abs=1)


def hold(speed_m_s):
    def control(engine):
        engine["throttle"] = np.clip(speed_m_s - engine["speed_x_m_s"], 0, 0.8)
        engine["steer"] = engine["angle_rad"] - 0.05 * engine["offset_m"]

    return control


@pytest.mark.parametrize("track", ["b-speedway", "c-speedway"])
def test_short_ripples_do_no_damage(game, track):
    sim, real = (hotlap.drive("driver", track=track, engine=name) for name in ("sim", "torcs"))
    assert sim.damage == real.damage == 0
    assert sim.lap_times_s[1] == pytest.approx(real.lap_times_s[1], rel=0.005)


@pytest.mark.parametrize(
    ("car", "speed_m_s", "roughness_m", "jumps"),
    [
        ("car1-trb1", 4, 0, True),
        ("p406", 2, 0, True),
        ("155-DTM", 5, 0, True),
        ("car1-trb1", 25, 0.01, True),
        ("car1-trb1", 25, 0, False),
    ],
)
def test_wheel_spin_jumps_at_a_crawl_and_over_ripples(
    both, tmp_path, car, speed_m_s, roughness_m, jumps
):
    road = {"friction": 1.2, "roughness": roughness_m, "rolling resistance": 0.05}
    runs = both(proving_ground(tmp_path, asphalt=road), (10, 0, 0.001), 14, hold(speed_m_s), car)
    # The spread about a steady spin does not depend on the length of a tick.
    sim, real = (run.spin_rad_s[-200:, 2:].std(axis=0).max() for run in runs)
    assert (real > 0.2) == jumps
    assert sim == pytest.approx(real, rel=0.25, abs=0.03)


@pytest.mark.slow
def test_a_common_traction_control_loses_what_it_does_in_torcs(game):
    """A lap turns on single ticks, so several loads of fuel are driven. It takes 79 s with none."""
    sim_s, real_s = (
        np.mean([traction_lap_s(*options, "--fuel", 94 - load / 10) for load in range(12)])
        for options in (("--engine", name, "--track", "g-track-1") for name in ("sim", "torcs"))
    )
    assert real_s > 83
    assert sim_s == pytest.approx(real_s, rel=0.015)


def test_a_wreck_rolls_to_the_nearer_edge_whatever_its_driver_does(both, tmp_path):
    def control(engine):
        is_wreck = engine["retired"] == WRECKED
        engine["throttle"], engine["steer"] = 1, -1.0 * is_wreck

    track = proving_ground(tmp_path, main=FENCED, fence={"friction": 0, "dammage": 300})
    runs = both(track, (100, 0, -0.6), 7, control)
    real = assert_alike(runs, 0.5, speed_m_s=1)
    assert real.damage > 10_000
    assert real.angle_rad < -0.6


def test_an_eliminated_car_stops_and_is_towed_away(both, tmp_path):
    def control(engine):
        engine["throttle"] = 1
        if engine["time_ms"][0] > 1500:
            engine["retired"] = ELIMINATED

    sim, real = both(proving_ground(tmp_path), (100, 20, 0), 50, control)
    assert sim.station_m[-1] == pytest.approx(real.station_m[-1], abs=1.5)
    for time_s in (10, 20, 50):
        sim_m, real_m = (np.interp(time_s, run.time_s, run.offset_m) for run in (sim, real))
        assert sim_m == pytest.approx(real_m, abs=1)
    assert real.offset_m[-1] > 32


def test_a_finisher_slows_down_and_takes_no_damage(both, tmp_path):
    def control(engine):
        engine["throttle"], engine["finished"] = 1, engine["time_ms"] > 6000

    sim, real = both(proving_ground(tmp_path), (100, 0, 0.12), 12, control)
    assert sim.damage[-1] == real.damage[-1] == 0
    assert real.offset_m.min() < -28.5
    assert real.speed_x_m_s[-1] < real.speed_x_m_s.max() - 5
    assert sim.speed_x_m_s[-1] == pytest.approx(real.speed_x_m_s[-1], abs=0.5)
