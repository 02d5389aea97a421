"""TORCS's rules of a race."""

import numpy as np
import pytest
from xml_files import oval, write

import hotlap
from hotlap.racing.race import Racer, batch_of, enter, load_field
from hotlap.racing.standings import classify
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits, lap_limit_s
from hotlap.world.tracks.kept import kept_track, read_kept_track
from hotlap.world.tracks.track import PitLane

CAR = hotlap.load_car("hotlap-gt")
RADIUS_M, HALF_WIDTH_M, VERGE_M = 50, 6, 8
PITS = {"entry": "d", "start": "d", "end": "a", "exit": "a"}


def paved_oval(folder, version=4, **main):
    sides = {f"{side} Side": {"width": VERGE_M, "surface": "asphalt"} for side in ("Left", "Right")}
    values = oval(main=sides | main, version=version, Surfaces={"asphalt": {"friction": 1.2}})
    return hotlap.load_track(write(folder / "paved.xml", values))


def race_in_lanes(engine_name, track, offsets_m):
    """A race of one lap for each offset, which the car holds from the middle of the first straight
    to the last turn's end."""
    with Scenario(engine_name, track, CAR).open() as engine:
        batch = batch_of(engine, [Racer("own", None, CAR)], CAR)
        frame, ended = engine.observed[0], {}
        batch.start(0, Limits(laps=len(offsets_m), longest_lap_s=1000))
        while not ended:
            in_lane = frame["crossings"] >= 0 and 50 < frame["station_m"] < track.length_m - 40
            wanted_m = offsets_m[min(int(frame["laps"]), len(offsets_m) - 1)] * in_lane
            error_m = np.clip(wanted_m - frame["track_position"] * HALF_WIDTH_M, -2, 2)
            steer = 3 * frame["angle_rad"] + 0.4 * error_m + 7 * engine["curvature_per_m"][0]
            throttle = np.clip(15 - frame["speed_x_m_s"], 0, 0.5)
            controls = {"throttle": throttle, "brake": 0, "steer": steer, "wanted_gear": 1}
            batch.engine.update(0, controls)
            _, ended = batch.advance(1)
    return ended[0]


@pytest.mark.parametrize(
    ("pits", "cut_turns"), [({}, 2), (PITS | {"side": "right"}, 2), (PITS | {"side": "left"}, 1)]
)
def test_a_cut_corner_costs_the_time_that_it_saves_but_not_by_the_pits(
    engine, tmp_path, pits, cut_turns
):
    stint = race_in_lanes(engine, paved_oval(tmp_path, Pits=pits), [10])
    # Speed times time is the arc that the car drives. It leaves the second turn's lane early.
    limit_m, arc_m = HALF_WIDTH_M + 0.7 * CAR.width_m, np.pi * (RADIUS_M - 10)
    one_turn_s = arc_m * (10 - limit_m) / (RADIUS_M - limit_m)
    assert stint.penalty_s == pytest.approx(one_turn_s * {1: 1, 2: 1.8}[cut_turns], rel=0.06)
    assert stint.best_lap_s is None


@pytest.mark.parametrize("offset_m", [HALF_WIDTH_M + 1, -10])
def test_the_outside_and_most_of_a_cars_width_inside_are_free(engine, tmp_path, offset_m):
    stint = race_in_lanes(engine, paved_oval(tmp_path), [offset_m])
    assert stint.ticks_off_track > 100
    assert (stint.penalty_s, stint.best_lap_s) == (0, stint.lap_times_s[0])


def test_a_lap_that_cuts_or_hits_a_barrier_is_not_the_best(engine, tmp_path):
    stint = race_in_lanes(engine, paved_oval(tmp_path), [10, -10, 4])
    assert stint.best_lap_s == stint.lap_times_s[2] > stint.lap_times_s[0] - 3
    stint = race_in_lanes(engine, paved_oval(tmp_path), [-HALF_WIDTH_M - VERGE_M])
    assert (stint.penalty_s, stint.best_lap_s, len(stint.lap_times_s)) == (0, None, 1)


def test_a_penalty_can_lose_the_race():
    first, second = (
        Stint(3000, lap_s, 1000, 0, 0, 0, (lap_s,), None, penalty_s=penalty_s)
        for lap_s, penalty_s in ((60.0, 2.5), (62.0, 0.0))
    )
    finishes = classify(hotlap.load_track("hotlap-oval"), "ab", [first, second], 1).finishes
    assert [(f.driver, f.time_s, f.penalty_s) for f in finishes] == [("b", 62, 0), ("a", 62.5, 2.5)]


def test_a_finisher_eases_off_and_one_that_is_too_slow_is_out(engine):
    scenario = Scenario(engine, hotlap.load_track("hotlap-oval"), CAR)
    racers = [*enter(load_field(["brisk"]), scenario), Racer("parked", None, CAR)]
    with scenario.open([CAR, CAR], 2) as running:
        running.place([-10, -30], [0, -9])
        limits = Limits(laps=1, longest_lap_s=lap_limit_s(running.length_m))
        winner, parked = batch_of(running, racers, CAR).run(limits).stints()
        assert running["finished"].tolist() == [1, 0]
        assert 1 < running["speed_x_m_s"][0] < 31
    assert (winner.retired, parked.retired) == (None, "too slow")
    assert parked.time_s == pytest.approx(84.5 + scenario.track.length_m / 10, abs=0.05)


def test_pits_are_read_from_both_versions_and_kept_with_a_run(tmp_path):
    old = {f"pit {key}": name for key, name in (PITS | {"side": "left"}).items()}
    assert paved_oval(tmp_path, 3, **old).pit_lane is None
    assert paved_oval(tmp_path, Pits=PITS | {"exit": "nowhere"}).pit_lane is None
    track = paved_oval(tmp_path, 3, **old, **{"pit type": "track side"})
    assert track.pit_lane == paved_oval(tmp_path, Pits=PITS | {"side": "Left"}).pit_lane
    assert track.pit_lane == PitLane(pytest.approx(400 + 50 * np.pi), pytest.approx(200), True)
    kept_track(track).save(tmp_path / "kept.track.json")
    assert read_kept_track(tmp_path / "kept.track.json").pit_lane == track.pit_lane
