import numpy as np
import pytest
from run_folders import StopError, stop_after
from scr_clients import serving

import hotlap
from hotlap import Controls


def sensed(**where):
    """The beams and opponent sectors of a car that stands still, with a row for each tick."""
    rows = []

    def stand(senses):
        rows.append((*senses.beams_m, *senses.opponents_m))
        return Controls(brake=1, gear=0)

    hotlap.drive(stand, track="hotlap-oval", ticks=400, **where)
    return np.array(rows)


def assert_noise_is_scrs(shares):
    beams, opponents = shares[:, :19], shares[:, 19:]
    assert (beams.mean(), beams.std()) == pytest.approx((1, 0.1), abs=0.005)
    assert (opponents.mean(), opponents.std()) == pytest.approx((1, 0.02), abs=0.001)
    assert abs(np.corrcoef(beams[:-1].ravel(), beams[1:].ravel())[0, 1]) < 0.05
    assert abs(np.corrcoef(beams[:, :-1].ravel(), beams[:, 1:].ravel())[0, 1]) < 0.05


@pytest.mark.parametrize("engine", ["sim", "torcs", "bullet"], indirect=True)
def test_noise_is_scrs_and_follows_its_seed(engine):
    first, again, other = (sensed(engine=engine, noisy=True, seed=seed) for seed in (1, 1, 2))
    assert_noise_is_scrs(first / sensed(engine=engine))
    np.testing.assert_array_equal(first, again)
    assert (first != other).mean() > 0.99


def test_noise_is_added_to_a_servers_readings():
    def served(**noise):
        with serving("--track", "hotlap-oval") as server:
            return sensed(engine="scr", port=server.ports[0], **noise)

    assert_noise_is_scrs(served(noisy=True, seed=1) / served())


def test_a_short_range_cuts_off_the_noise_and_not_the_other_way_round(tmp_path):
    # With a few seeds the car has turned towards an edge within these ticks.
    hotlap.drive("driver", track="hotlap-oval", noisy=True, seed=1, telemetry=tmp_path / "t.csv")
    ahead_m = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)["beam_0_m"]
    assert (ahead_m[:50] == 100).all()


def test_a_random_seed_is_reported_and_repeats_the_drive():
    result = hotlap.drive("driver", track="hotlap-oval", noisy=True)
    assert result == hotlap.drive("driver", track="hotlap-oval", noisy=True, seed=result.seed)


def test_each_race_has_its_own_noise_in_a_batch_or_alone(tmp_path):
    how = {"track": "hotlap-oval", "laps": 1, "races": 3, "noisy": True, "seed": 4}
    batched = hotlap.race(["mix", "brisk"], **how).races
    assert batched == hotlap.race(["mix", "brisk"], **how, replay=tmp_path / "r.json").races
    assert len({race.finishes[0].time_s for race in batched}) == 3


@pytest.mark.parametrize("method", [{"laps": 6}, {"method": "offline", "generations": 3}])
def test_a_noisy_run_resumes_to_the_same_end(method, scratch, saving_every_step):
    how = {"track": "hotlap-oval", "population": 8, "polish": 0, "seed": 1, **method}
    exact, whole = hotlap.evolve(**how), hotlap.evolve(**how, noisy=True)
    with pytest.raises(StopError):
        hotlap.evolve(**how, noisy=True, out="cut", progress=stop_after(2))
    networks = [hotlap.load_driver(r.champion).network for r in (whole, hotlap.resume("cut"))]
    assert networks[0] == networks[1]
    assert exact.simulated_s != whole.simulated_s
    assert "--noisy" in whole.next_command
