import csv
import json

import numpy as np
import pytest

import hotlap
from hotlap import InputError, drive, load_car, load_track
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.optimise.neat.genome import minimal_genome
from hotlap.optimise.neat.network import wire_genome
from hotlap.policies.gearbox import plan_gearbox
from hotlap.rollout.batch import Batch
from hotlap.rollout.replay import Recorder
from hotlap.rollout.scenario import choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.types import Genome

CAR = load_car("hotlap-gt")


def with_bias(driver, steer, pedal):
    links = [
        link._replace(weight={8: steer, 17: pedal}.get(link.innovation, 0.0))
        for link in minimal_genome(8, 2).links
    ]
    return driver.model_copy(update={"network": Genome(inputs=8, outputs=2, links=links)})


def telemetry(tmp_path, driver, **options):
    drive(driver, telemetry=tmp_path / "t.csv", **options)
    return np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)


def test_sample_laps_g_track_1_in_every_stock_car(torcs):
    track = load_track("g-track-1")
    results = {name: drive("sample", track=track, car=name) for name in torcs.car_files()}
    assert len(results) == 17
    assert [name for name, result in results.items() if not result.completed] == []


@pytest.mark.parametrize("track", ["hotlap-oval", "hotlap-fast", "hotlap-hills"])
def test_sample_laps_the_built_in_tracks_cleanly(no_torcs, track):
    result = drive("sample", track=track)
    assert (result.completed, result.ticks_off_track, result.damage) == (True, 0, 0)
    assert result.distance_m == pytest.approx(2 * load_track(track).length_m + 25, abs=1)
    assert sum(result.lap_times_s) == pytest.approx(result.simulated_s, abs=0.021)


def test_the_car_follows_the_track_unless_named(torcs):
    assert drive("sample", track="a-speedway", ticks=1).car == "car1-trb1"
    assert drive("sample", track="hotlap-oval", ticks=1).car == "hotlap-gt"


def test_limits_of_ticks_laps_and_fuel(champion):
    assert (drive(champion, ticks=77).ticks, drive(champion, ticks=77).completed) == (77, True)
    assert drive(champion, laps=1, ticks=77).stopped == "out of time"
    assert drive(champion, fuel=0.2).stopped == "out of fuel"
    assert len(drive(champion, laps=12).lap_times_s) == 12


def test_telemetry_has_a_row_for_each_tick(tmp_path, champion):
    rows = telemetry(tmp_path, champion, ticks=4500)
    np.testing.assert_allclose(rows["time_s"], np.arange(4500) * 0.02, atol=1e-6)
    travelled_m = np.hypot(np.diff(rows["x_m"]), np.diff(rows["y_m"])).sum()
    assert travelled_m == pytest.approx(rows["speed_x_m_s"].sum() * 0.02, rel=0.01)
    with (tmp_path / "t.csv").open() as file:
        assert {"beam_left_90_m", "beam_0_m", "steer", "lap"} <= set(next(csv.reader(file)))


def test_telemetry_never_replaces_another_kind_of_file(tmp_path):
    (tmp_path / "notes.csv").write_text("precious")
    with pytest.raises(InputError, match="no telemetry file"):
        drive("sample", telemetry=tmp_path / "notes.csv")
    assert (tmp_path / "notes.csv").read_text() == "precious"


def test_a_clear_100_m_overrules_the_networks_brake(tmp_path, champion):
    rows = telemetry(tmp_path, with_bias(champion, 0, -8), ticks=1000)
    rows = rows[rows["recovering"] == 0]
    clear = np.max([rows[f"beam_{name}_m"] for name in ("left_10", "0", "right_10")], axis=0) >= 100
    assert 0 < clear.mean() < 1
    np.testing.assert_allclose(rows["throttle"], clear)


def test_gears_change_within_the_rev_range_and_are_planned_per_gearing():
    gearbox = plan_gearbox(CAR)
    assert (np.array(gearbox.down_m_s) < gearbox.up_m_s).all()
    assert (np.array(gearbox.up_m_s) < gearbox.top_speeds_m_s[:-1]).all()
    edited = gearbox.model_copy(update={"up_m_s": (1, 2, 3, 4, 5)})
    assert plan_gearbox(CAR, edited) == edited
    assert plan_gearbox(load_car(CAR, setup={"Rear Differential/ratio": 5}), edited).up_m_s[0] > 10


@pytest.mark.parametrize(
    ("track", "car"),
    [
        ("hotlap-hills", "hotlap-gt"),
        ("hotlap-oval", "hotlap-gt"),
        ("ruudskogen", "p406"),
        ("dirt-2", "car1-ow1"),
        ("street-1", "155-DTM"),
    ],
)
def test_recovery_brings_a_car_back_from_any_pose(request, champion, track, car):
    if car != "hotlap-gt":
        request.getfixturevalue("torcs")
    track, count, rng = load_track(track), 128, np.random.default_rng(0)
    cars = [load_car(car)] * count
    batch = Batch(Simulator(track, cars, wear=NO_WEAR), [champion] * count, cars)
    # The barriers push back those that start beyond them, so that many start against one.
    batch.reset(
        [
            rng.uniform(0, track.length_m, count),
            rng.uniform(-1, 1, count) * (track.width_m / 2 + 6),
            rng.uniform(-np.pi, np.pi, count),
        ]
    )
    batch.aids["recovery.mode"], back = 1, np.zeros(count, bool)
    # One that starts behind a pit wall has the whole pit lane to drive.
    for _ in range(1000):
        batch.run(Limits(5))
        back |= batch.aids["recovery.mode"] == 0
    assert back.all()


@pytest.mark.parametrize(("steer", "pedal"), [(0, -8), (8, 8), (-8, 0)])
def test_even_a_hopeless_network_gets_round(champion, steer, pedal):
    assert drive(with_bias(champion, steer, pedal), laps=1, ticks=100_000).completed


def test_a_handover_blends_from_the_last_controls(champion):
    sim = Simulator(load_track("hotlap-oval"), [CAR])
    batch = Batch(sim, [with_bias(champion, 8, 0)], [CAR])
    batch.aids["handover.ticks"] = 3
    batch.run(Limits(10))
    batch.set_table(0, wire_genome(with_bias(champion, -8, 0).network).weights)
    steering = []
    batch.run(Limits(5), on_readings=lambda readings: steering.extend(readings["steer"][:, 0]))
    assert steering == pytest.approx([0.5, 0, -0.5, -1, -1], abs=1e-5)


def test_a_cars_result_depends_on_neither_its_batch_nor_the_workers(champion):
    track, rng = load_track("hotlap-hills"), np.random.default_rng(0)
    drivers = [
        champion,
        hotlap.load_driver("sample"),
        *(with_bias(champion, *rng.normal(0, 0.1, 2)) for _ in range(68)),
    ]
    axle = CAR.front.model_copy(update={"differential": CAR.rear.differential})
    all_wheels = CAR.model_copy(
        update={"layout": "4wd", "front": axle, "centre_differential": CAR.rear.differential}
    )
    cars = [(CAR, all_wheels, load_car(CAR, fuel=0.3))[index % 3] for index in range(70)]

    def stints(part, workers=1):
        batch = Batch(Simulator(track, cars[part]), drivers[part], cars[part])
        return batch.run(Limits(5000, laps=1), workers=workers).stints()

    together = stints(slice(None))
    assert stints(slice(None), workers=3) == together
    assert [stints(slice(index, index + 1))[0] for index in range(0, 70, 4)] == together[::4]


def test_a_driver_file_round_trips_even_from_windows(tmp_path, champion):
    champion.save(tmp_path / "d.json")
    (tmp_path / "d.json").write_bytes(
        (tmp_path / "d.json").read_text().replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert hotlap.load_driver(tmp_path / "d.json") == champion


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(format=2, novelty=1), "format 2.*upgrade"),
        (lambda d: d.pop("format"), "not a Hotlap driver"),
        (lambda d: d.pop("network"), "network"),
        (lambda d: d["senses"]["inputs"].pop(), "7 inputs"),
        (lambda d: d["network"]["links"][0].__setitem__(3, float("nan")), "links.0"),
        (lambda d: d["network"]["links"][0].__setitem__(1, -4), "links.0"),
        (lambda d: d["gearbox"]["up_m_s"].pop(), "gearbox"),
    ],
)
def test_a_bad_driver_file_is_refused_by_cause(tmp_path, champion, change, cause):
    values = champion.model_dump(mode="json")
    change(values)
    (tmp_path / "d.json").write_text(json.dumps(values))
    with pytest.raises(InputError, match=cause):
        hotlap.load_driver(tmp_path / "d.json")


def test_poses_from_the_senses_are_the_true_ones():
    scenario, driver = choose_scenario(track="hotlap-hills"), hotlap.load_driver("brisk")
    true, sensed = Recorder(10_000), Recorder(10_000, scenario.track)
    batch = Batch(scenario.open(), [driver], [scenario.car])
    batch.run(Limits(laps=1), on_readings=lambda rows: (true(rows), sensed(rows)))
    a, b = (each.trace("", [""], [[]]).cars[0] for each in (true, sensed))
    assert np.hypot(np.subtract(a.x_m, b.x_m), np.subtract(a.y_m, b.y_m)).max() < 0.1
    assert np.cos(np.subtract(a.yaw_rad, b.yaw_rad)).min() > 0.9999
