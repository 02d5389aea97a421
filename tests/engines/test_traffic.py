import numpy as np
import pytest
from collisions import rubbing_damage, runway, stage
from hypothesis import given
from hypothesis import strategies as st
from traces import load_trace

from hotlap import load_car
from hotlap.engines.engine import seated, seating
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.engines.sim.simulator import Simulator

CAR = load_car("hotlap-gt")


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    return runway(tmp_path_factory.mktemp("runway"))


@pytest.mark.parametrize("scene", ["nudge", "rear end", "corner", "clip"])
def test_a_collision_ends_as_in_torcs(game, track, scene):
    sim, real = (stage(name, track, scene) for name in ("sim", "torcs"))
    assert sim.speeds_m_s == pytest.approx(real.speeds_m_s, abs=0.7)
    assert sim.turns_rad == pytest.approx(real.turns_rad, abs=0.12)
    assert sim.damage == pytest.approx(real.damage, rel=0.05)
    assert sim.ticks_in_contact == pytest.approx(real.ticks_in_contact, abs=12)


@pytest.mark.parametrize(("steer", "lead_m"), [(0.015, 1.5), (0.03, 0), (0.06, 2.5), (0.3, 1)])
def test_rubbing_does_the_damage_that_it_does_in_torcs(game, track, steer, lead_m):
    sim, real = (rubbing_damage(name, track, steer, lead_m) for name in ("sim", "torcs"))
    assert real.min() > 500
    assert sim == pytest.approx(real, rel=0.15)


def test_slipstream_gains_what_it_does_in_torcs(game, track):
    sim, real = (
        stage(name, track, "slipstream").speeds_m_s - stage(name, track, "clear air").speeds_m_s
        for name in ("sim", "torcs")
    )
    assert real[0] > 0.3
    assert sim == pytest.approx(real, abs=0.1)


def test_slipstream_explains_the_opponents_trace(torcs, shared):
    trace = load_trace("g-track-2-opponents")
    ahead_m = trace.columns("opponents", 36)[:, 17:19].min(axis=1)
    flat_out = (trace.rows["cmd_accel"] == 1) & (trace.rows["speedX"] > 140) & (ahead_m < 50)
    starts = np.flatnonzero(np.convolve(flat_out, np.ones(25), "valid") == 25)
    alone, towed = (trace.replay(25, starts, tow_m)[0] for tow_m in (None, ahead_m[starts]))
    assert len(starts) > 20
    assert np.median(abs(towed)) < 0.5 * np.median(abs(alone))


@given(st.floats(-4, 4), st.floats(-np.pi, np.pi), st.floats(-np.pi, np.pi), st.floats(5, 90))
def test_cars_keep_their_momentum_and_never_pass_through(track, offset_m, first, second, speed_m_s):
    sim = Simulator(track, [CAR, CAR], race_size=2)
    sim.place([92, 100], [offset_m, 0], [first, second])
    sim["grip"] = 0
    sim["speed_x_m_s"], sim["speed_y_m_s"] = (
        [speed_m_s * np.cos(first), 0],
        [
            speed_m_s * np.sin(first),
            0,
        ],
    )
    for _ in range(40):
        before = np.add(sim.world_speed_m_s(0), sim.world_speed_m_s(1))
        sim.step()
        after = np.add(sim.world_speed_m_s(0), sim.world_speed_m_s(1))
        assert after == pytest.approx(before, abs=0.5)
        assert np.hypot(*(np.diff(sim[axis]) for axis in ("x_m", "y_m"))) > 0.5 * CAR.width_m
    assert sim["damage"].all() or abs(offset_m) > CAR.width_m or speed_m_s < 12


def test_opponents_are_sensed_by_sector_and_a_stopped_wreck_is_seen_but_not_hit(track):
    sim = Simulator(track, [CAR] * 3, race_size=3)
    sim.place([100, 130, 100.5], [0, -1, 10])
    sim.aim(0, ObservationSpec([0], 100, sees_cars=True))
    sim.sense()
    seen = sim.observations["opponents_m"][0]
    assert dict(enumerate(seen.round())) == dict.fromkeys(range(36), 200) | {18: 30, 9: 10}
    assert sim.observations["position"].tolist() == [3, 1, 2]
    sim["retired"], sim["speed_x_m_s"], sim["brake"] = [0, 2, 0], [30, 0, 0], 0
    sim.step()
    sim.sense()
    assert sim.observations["opponents_m"][0, 18] == pytest.approx(29.4, abs=0.1)
    for _ in range(100):
        sim.step()
    assert sim["station_m"][0] > 140
    assert not sim["damage"].any()


@given(st.integers(1, 40), st.integers(1, 9))
def test_seating_finds_every_car_again(races, size):
    grids = [[(race, place) for place in range(size)] for race in range(races)]
    cars = seated(grids)
    assert [[cars[index] for index in row] for row in seating(races, size)[:races]] == grids
