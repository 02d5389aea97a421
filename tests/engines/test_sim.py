import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from traces import SINGLE_CAR, load_trace
from xml_files import oval, write

from hotlap import load_car, load_track
from hotlap.engines.engine import FULL_WEAR, NO_WEAR
from hotlap.engines.sensors.state import NOT_FINITE, OUT_OF_FUEL, WRECKED
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.sim.tyres import MAX_SLIP, fit_tyre_curve, magic_formula

CAR = load_car("hotlap-gt")


@pytest.mark.parametrize("name", SINGLE_CAR)
def test_one_second_of_recorded_controls_ends_where_torcs_did(torcs, shared, name):
    speed_errors_kmh, position_errors_m = load_trace(name).replay()
    assert np.median(abs(speed_errors_kmh)) < 0.05
    assert np.median(position_errors_m) < 0.05


@given(st.floats(8, 40), st.floats(0.5, 1), st.floats(0, 1))
def test_the_tyre_fit_follows_the_magic_formula(stiffness, sliding_grip, elasticity):
    tyre = CAR.front.left.tyre.model_copy(
        update={"stiffness": stiffness, "sliding_grip": sliding_grip, "elasticity": elasticity}
    )
    slip = np.linspace(0, MAX_SLIP, 500)
    soft, terms = fit_tyre_curve(tyre)
    fitted = slip * np.polynomial.polynomial.polyval(1 / np.hypot(slip, soft), terms) / MAX_SLIP
    np.testing.assert_allclose(fitted, magic_formula(tyre, slip), atol=0.008)


@pytest.fixture
def runway(tmp_path):
    """Makes cars at the start of a long straight, with 10 m of sand before the left barrier."""

    def make(cars=(CAR,), first=None, wear=FULL_WEAR, offset_m=0.0, angle_rad=0.0):
        main = {"width": 20, "Left Side": {"width": 10, "surface": "sand"}}
        surfaces = {
            "asphalt": {"friction": 1.2},
            "sand": {"friction": 0.5, "rolling resistance": 0.1},
        }
        values = oval(straight=(4, "km"), first=first, main=main, Surfaces=surfaces)
        sim = Simulator(load_track(write(tmp_path / "runway.xml", values)), cars, wear=wear)
        sim.place(20, offset_m, angle_rad)
        sim["brake"] = 0
        return sim

    return make


def run(sim, seconds, **fields):
    for field, value in fields.items():
        sim[field] = value
    for _ in range(round(seconds * 50)):
        sim.step()
    return sim


def rolling(sim, speed_m_s):
    sim["speed_x_m_s"] = speed_m_s
    sim["spin_rad_s"] = [[speed_m_s / wheel.tyre.radius_m for wheel in CAR.wheels]]
    return sim


def test_a_parked_car_stays_put_at_its_ride_height(runway):
    sim = run(runway(), 20, brake=1)
    assert sim["station_m"] == pytest.approx(20, abs=1e-3)
    assert sim["height_m"] == pytest.approx(0.37, abs=0.003)


def test_it_rolls_down_a_slope_at_the_rate_that_gravity_gives(runway):
    sim = run(runway(first={"z end": -400, "profil": "linear"}), 4)
    assert sim["speed_x_m_s"] == pytest.approx(0.1 * 9.81 * 4, rel=0.08)


def test_the_limiter_sets_the_top_speed_in_a_gear_and_reverse_goes_back(runway):
    sim = run(runway([CAR] * 2), 8, throttle=[0.6, 0.1], wanted_gear=[1, -1])
    top_m_s = CAR.engine.limiter_rad_s / (2.9 * 3.9) * CAR.rear.left.tyre.radius_m
    assert sim["speed_x_m_s"][0] == pytest.approx(top_m_s, rel=0.01)
    assert sim["speed_x_m_s"][1] < -1


def test_the_clutch_frees_the_engine(runway):
    sim = run(runway(), 2, throttle=1, wanted_gear=1, clutch=1)
    assert sim["speed_x_m_s"] == pytest.approx(0, abs=0.01)
    assert sim["revs_rad_s"] == pytest.approx(CAR.engine.limiter_rad_s, rel=0.01)


def test_each_layout_spins_its_own_wheels_on_sand(runway):
    axle = CAR.front.model_copy(update={"differential": CAR.rear.differential})
    changes = {"front": axle, "centre_differential": CAR.rear.differential}
    cars = [CAR.model_copy(update=changes | {"layout": layout}) for layout in ("rwd", "fwd", "4wd")]
    sim = run(runway(cars, offset_m=15), 2, throttle=1, wanted_gear=1)
    slip_m_s = sim["spin_rad_s"] * 0.33 - sim["speed_x_m_s"][:, None]
    assert (slip_m_s > 3).tolist() == [[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 0, 0]]
    assert (sim["speed_x_m_s"] > 5).all()


def test_a_locked_differential_pulls_with_one_wheel_on_sand(runway):
    axles = [
        CAR.rear.model_copy(
            update={"differential": CAR.rear.differential.model_copy(update={"kind": kind})}
        )
        for kind in ("free", "spool")
    ]
    sim = run(
        rolling(runway([CAR.model_copy(update={"rear": axle}) for axle in axles], offset_m=10), 12),
        0.6,
        throttle=1,
        wanted_gear=1,
    )
    free, spool = sim["spin_rad_s"][:, 3] - sim["spin_rad_s"][:, 2]
    assert free > 10
    assert spool == pytest.approx(0, abs=1)


def test_braking_dives_turning_rolls_and_speed_presses_down(runway):
    sim = run(rolling(runway([CAR] * 3), 50), 0.4, brake=[0.4, 0, 0], steer=[0, 0.05, 0])
    assert sim["pitch_rad"][0] > sim["pitch_rad"][2] + 0.003
    assert sim["roll_rad"][1] > 0.002
    assert sim["yaw_rad"][1] > 0.02
    assert sim["height_m"][2] < 0.36


def test_sand_slows_a_coasting_car(runway):
    road_m_s, sand_m_s = run(rolling(runway([CAR] * 2, offset_m=[0, 15]), 20), 3)["speed_x_m_s"]
    assert road_m_s - sand_m_s == pytest.approx(0.1 * 9.81 * 3, rel=0.15)


@pytest.mark.parametrize(("wear", "retired"), [(FULL_WEAR, WRECKED), (NO_WEAR, 0)])
def test_a_barrier_holds_and_wrecks(runway, wear, retired):
    sim = run(rolling(runway(wear=wear, angle_rad=1.5), 70), 2)
    assert sim["offset_m"] > -10
    assert sim["damage"] > 10_000
    assert sim["retired"] == retired


def test_fuel_burns_only_with_wear_and_running_dry_retires(runway):
    dry = [load_car(CAR, fuel=0.01)]
    assert run(runway(dry), 5, throttle=1, wanted_gear=1)["retired"] == OUT_OF_FUEL
    assert run(runway(dry, wear=NO_WEAR), 5, throttle=1, wanted_gear=1)["fuel_l"] == pytest.approx(
        0.01
    )


def test_a_state_with_other_fields_keeps_the_cars_motion(runway):
    first, second = (runway() for _ in "ab")
    run(first, 3, throttle=0.5, steer=0.02, wanted_gear=1)
    state = first.plain(0)
    second.restore(0, {k: v for k, v in state.items() if k != "span"} | {"tick_ms": 20.0})
    for field in ("station_m", "offset_m", "speed_x_m_s", "height_m"):
        assert run(second, 0.1)[field] == pytest.approx(run(first, 0.1)[field], abs=0.01)


def test_a_car_that_turns_non_finite_retires_alone(runway):
    sim = run(runway([CAR] * 2), 1, speed_x_m_s=[np.nan, 5])
    assert sim["retired"].tolist() == [NOT_FINITE, 0]


@given(st.integers(0, 999), st.sampled_from([1, 100]))
def test_any_controls_leave_any_setup_finite_and_inside_the_barriers(seed, stiffening):
    rng = np.random.default_rng(seed)
    spring = CAR.front.left.spring.model_copy(update={"rate_n_m": 1e5 * stiffening})
    wheels = {
        side: getattr(CAR.front, side).model_copy(update={"spring": spring})
        for side in ("left", "right")
    }
    car = CAR.model_copy(update={"front": CAR.front.model_copy(update=wheels)})
    sim = Simulator(load_track("hotlap-hills"), [car] * 8, wear=NO_WEAR)
    sim.place(rng.uniform(0, 1600, 8))
    rolling(sim, 60)
    for _ in range(20):
        wild = rng.choice([-2, 0, 0.3, 1, 5, np.nan, np.inf], (5, 8))
        run(
            sim,
            0.5,
            **dict(zip(("throttle", "brake", "steer", "clutch", "wanted_gear"), wild, strict=True)),
        )
        assert not sim["retired"].any()
        assert abs(sim["offset_m"]).max() < 5 + 6.8
        assert np.hypot(sim["speed_x_m_s"], sim["speed_y_m_s"]).max() < 75
