import json

import numpy as np
import pytest
from golden import answers
from searches import is_clean

import hotlap
from hotlap import InputError, drive, load_driver
from hotlap.engines.engine import seated, seating
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits

CAR = hotlap.load_car("hotlap-gt")
BUILT_IN = "hotlap-fast", "hotlap-hills", "hotlap-oval"


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("track", BUILT_IN)
def test_ace_is_clean_and_beats_brisk_with_no_torcs(track, noisy, no_torcs):
    result = drive("ace", track=track, laps=3, noisy=noisy, seed=1)
    assert result.car == "hotlap-gt"
    assert is_clean(result)
    assert result.lap_times_s[1] < drive("brisk", track=track).lap_times_s[1]


def test_ace_takes_its_own_car_where_that_is_installed(torcs):
    assert drive("ace", ticks=1).car == "car1-trb1"
    assert drive("ace", car="hotlap-gt", ticks=1).car == "hotlap-gt"


def test_ace_laps_torcs_as_it_does_the_simulator(game):
    sim, real = (drive("ace", track="ruudskogen", engine=each) for each in ("sim", "torcs"))
    assert is_clean(real)
    assert real.lap_times_s == pytest.approx(sim.lap_times_s, rel=0.01)
    assert real.lap_times_s[1] < 65.92  # The best of TORCS's robots.


def test_it_gets_round_on_bullet(bullet):
    assert drive("ace", track="hotlap-oval", engine="bullet", laps=1).completed


def test_in_a_mirror_it_steers_the_other_way(monkeypatch):
    seen = answers.observations()
    seen["speed_z_m_s"] = np.sin(seen["time_s"])
    mirrored = {name: -seen[name] for name in ("angle_rad", "track_position", "speed_y_m_s")}
    mirrored["beams_m"] = np.roll(seen["beams_m"][:, ::-1], 19, axis=1)
    mirrored["opponents_m"] = seen["opponents_m"][:, ::-1]
    mirrored["spin_rad_s"] = seen["spin_rad_s"][:, [1, 0, 3, 2]]
    found = []
    for series in (seen, seen | mirrored):
        monkeypatch.setattr(answers, "observations", lambda series=series: series)
        found.append(answers.answers("ace"))
    assert np.std(found[0]["steer"]) > 0.1
    assert found[0]["steer"] == pytest.approx(np.negative(found[1]["steer"]), abs=0.01)
    assert found[0]["brake"] == pytest.approx(found[1]["brake"], abs=0.01)


def test_a_candidate_drives_in_a_batch_as_it_does_alone(adapted_run):
    driver = load_driver(adapted_run.champion)
    shares = np.random.default_rng(0).uniform(0.5, 1, (40, 1))
    results = hotlap.evaluate(driver, shares * driver.parameters, workers=1)
    assert len(set(results.lap_times_s[:, 0, 1])) == 40
    alone = drive(driver.with_parameters(shares[37] * driver.parameters))
    assert results.lap_times_s[37, 0].round(3).tolist() == list(alone.lap_times_s)


def test_drivers_with_other_weights_share_a_batch():
    ace = load_driver("ace")
    arrays = ace.network.arrays()
    arrays[-1][0] -= 0.5
    timid = ace.model_copy(update={"network": ace.network.from_arrays(arrays)})
    together = hotlap.evaluate([ace, timid, ace], track="hotlap-hills").lap_times_s[:, 0, 1]
    assert together[0] == together[2] < together[1]
    assert together[1] == hotlap.evaluate(timid, track="hotlap-hills").lap_times_s[0, 0, 1]


def test_a_car_that_is_handed_over_starts_with_no_memories():
    ace, laps_s = load_driver("ace"), []
    batch = Batch(Simulator(hotlap.load_track("hotlap-hills"), [CAR]), [ace], [CAR])
    for _ in "ab":
        batch.engine.line_up()
        batch.assign([0], ace.fit(CAR))
        assert not batch.group_of(0).state.blocks["felt"].tobytes().strip(b"\0")
        laps_s += batch.run(Limits(laps=1)).stints()[0].lap_times_s
    assert laps_s[0] == pytest.approx(laps_s[1], abs=0.05)


def test_it_goes_round_most_wrecks_that_it_would_otherwise_hit():
    track, seats = hotlap.load_track("hotlap-fast"), seating(128, 2)
    along, across, turned = np.random.default_rng(0).uniform(-1, 1, (3, 128, 1))
    places = along * track.length_m + [-400, 0], across * [0, 6], turned * [0, np.pi]
    sim = Simulator(track, [CAR] * seats.size, race_size=2)
    batch, hit = Batch(sim, seated([[load_driver("ace"), None]] * 128), sim.cars), []
    for sees_cars in (False, True):
        batch.reset([each.ravel()[seats.argsort(axis=None)] for each in places])
        sim.fans["sees_cars"] = sees_cars
        results = batch.run(Limits(1100))[seats[:, 0]]
        hit.append(np.mean(results.ticks_in_contact > 0))
    assert hit[1] < hit[0] / 3
    assert np.mean(results.distance_m > 450) > 0.95


def test_it_passes_a_slower_car_without_touching_it():
    result = hotlap.overtake("ace", track="hotlap-fast", trials=200)
    assert result.success_rate > 0.98
    assert result.ticks_in_contact.mean < 1


def test_a_line_that_is_joined_to_ace_is_as_fast_alone_and_does_not_ram(line_run, tmp_path):
    hotlap.mix_drivers(line_run.champion, "ace").save(joined := tmp_path / "joined.json")
    assert drive(joined).lap_times_s == drive(line_run.champion).lap_times_s

    def damage(*field, **how):
        races = hotlap.race(field, track="hotlap-hills", car="hotlap-gt", **how).races
        return np.mean([f.damage for r in races for f in r.finishes if f.grid_place == len(field)])

    rivals, both = (
        ["sample-slow", "sample", "brisk", "sample-fast", "turn-speeds"],
        (joined, line_run.champion),
    )
    mixed, alone = (sum(damage(rival, own, laps=10) for rival in rivals) for own in both)
    assert mixed < alone / 4
    # Together these blind rivals pile up and ram any car, even `ace` by itself.
    crowd = {"races": 32, "grid": "shuffled-but-last", "seed": 0}
    mixed, alone = (damage(*rivals, own, **crowd) for own in both)
    assert mixed < alone / 2
    with pytest.raises(InputError, match="does not fit hotlap-oval"):
        drive(joined, track="hotlap-oval")


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("ace", "overtaker", "driver: it is a dense network"),
        ("driver", "ace", "overtaker: it is a dense network"),
        ("line", "driver", "senses no opponents"),
        ("line", "brisk", "overtaker: it is scripted"),
    ],
)
def test_what_cannot_be_joined_is_refused(first, second, cause, line_run):
    with pytest.raises(InputError, match=cause):
        hotlap.mix_drivers(line_run.champion if first == "line" else first, second)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda layers: layers[1]["odd"].pop(), "layer 2 must have 64 rows of 64"),
        (lambda layers: layers[0]["even"][5].append(0), "layer 1 must have 64 rows of 40"),
        (lambda layers: layers[0]["biases"].pop(), "32, 64 or 96"),
        (lambda layers: layers.pop(), "must have 2 rows"),
    ],
)
def test_a_network_of_the_wrong_shape_is_refused(spoil, cause, tmp_path):
    values = json.loads(load_driver("ace").as_json())
    spoil(values["network"]["layers"])
    (tmp_path / "bad.json").write_text(json.dumps(values))
    with pytest.raises(InputError, match=cause):
        load_driver(tmp_path / "bad.json")
