import numpy as np
import pytest

import hotlap
from hotlap import InputError, overtake
from hotlap.engines.sim.simulator import Simulator
from hotlap.racing.overtaking import draw_starts
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits


def test_starts_are_the_papers():
    track, rng = hotlap.load_track("hotlap-fast"), np.random.default_rng(0)
    stations_m, offsets_m, _ = draw_starts(track, 2000, rng, in_lanes=True)
    assert set(offsets_m.ravel()) == {-3, 0, 3}
    assert np.quantile(np.diff(stations_m), [0, 1]) == pytest.approx([10, 20], abs=0.1)
    assert np.ptp(stations_m[:, 1]) == pytest.approx(track.length_m, rel=0.01)
    assert len(set(draw_starts(track, 50, rng, in_lanes=False)[1].ravel())) == 100


@pytest.mark.slow
def test_the_overtaker_passes_where_the_driver_collides(torcs, engine):
    trials = 1000 if engine == "sim" else 100
    plain, skilled = (overtake(d, engine=engine, trials=trials) for d in ("driver", "overtaker"))
    assert plain.success_rate < 0.7
    assert skilled.success_rate >= 0.87
    assert skilled.ticks_in_contact.mean < plain.ticks_in_contact.mean / 2
    assert skilled.ticks_behind.mean < plain.ticks_behind.mean


def test_scr_cannot_stage_an_overtake():
    with pytest.raises(InputError, match="engine sim, torcs or bullet"):
        overtake("sample", engine="scr")


@pytest.mark.parametrize(("gap_m", "like"), [(39, "overtaker"), (41, "driver"), (-9, "driver")])
def test_the_mix_is_the_overtaker_within_40_m_ahead(gap_m, like):
    def steering(name):
        car, steers = hotlap.load_car("hotlap-gt"), []
        sim = Simulator(hotlap.load_track("hotlap-oval"), [car] * 2, race_size=2)
        batch = Batch(sim, [hotlap.load_driver(name), None], [car] * 2)
        batch.reset([[20, 20 + gap_m], [0, 0.5]])
        batch.run(Limits(10), on_readings=lambda rows: steers.extend(rows["steer"][:, 0]))
        return steers

    assert steering("driver") != steering("overtaker")
    assert steering("mix") == steering(like)


def test_a_mix_is_one_file_and_needs_an_overtaker(tmp_path):
    hotlap.mix_drivers("driver", "overtaker").save(tmp_path / "m.json")
    assert hotlap.load_driver(tmp_path / "m.json") == hotlap.load_driver("mix")
    with pytest.raises(InputError, match="senses no opponents"):
        hotlap.mix_drivers("overtaker", "driver")
