import numpy as np
import pytest
from mishaps import proving_ground

import hotlap
from hotlap.rollout.batch import Batch
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import Limits

SANDY = {"width": 12, "Right Side": {"width": 20, "surface": "sand"}}


def recovery(engine_name, track, car, offset_m, angle_rad):
    """How long it takes `brisk` to get the car back, and how often that reverses."""
    car, chunks = hotlap.load_car(car), []
    with Scenario(engine_name, track, car).open() as engine:
        batch = Batch(engine, [hotlap.load_driver("brisk")], [car])
        batch.reset([100, offset_m, angle_rad])
        batch.run(Limits(4000), on_readings=lambda rows: chunks.append(rows[:, 0].copy()))
    rows = np.concatenate(chunks)
    rows = rows[: np.argmin(np.append(rows["recovering"], False))]
    return rows["observation"]["time_s"][-1], np.sum(np.diff(1 * (rows["wanted_gear"] < 0)) > 0)


@pytest.mark.parametrize("angle_rad", [0, -0.5, 0.4])
@pytest.mark.parametrize(("car", "resistance"), [("p406", 0.3), ("hotlap-gt", 0.42)])
def test_a_car_that_crawls_through_deep_sand_keeps_going(
    torcs, engine, tmp_path, car, resistance, angle_rad
):
    sand = {"friction": 0.6, "rolling resistance": resistance}
    track = proving_ground(tmp_path, main=SANDY, sand=sand)
    time_s, reversals = recovery(engine, track, car, -11, angle_rad)
    assert reversals == 0
    assert time_s < 60


@pytest.mark.parametrize("angle_rad", [0.9, 1.3, 1.6, 2.0])
def test_a_car_with_its_nose_on_a_barrier_backs_off(engine, tmp_path, angle_rad):
    sand = {"friction": 0.6, "rolling resistance": 0.1}
    track = proving_ground(tmp_path, main=SANDY, sand=sand)
    time_s, reversals = recovery(engine, track, "hotlap-gt", -23.5, angle_rad)
    assert reversals <= 2
    assert time_s < 20
