import json

import numpy as np
import pytest
from scr_clients import serving
from searches import is_clean

import hotlap
from hotlap import InputError, drive, load_car, load_driver, load_track
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.line import Handling
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits


@pytest.fixture
def driver(line_run):
    return load_driver(line_run.champion)


def handled(driver, **changes):
    return driver.model_copy(update={"handling": Handling(**dict(driver.handling) | changes)})


def telemetry(driver, tmp_path, **options):
    drive(driver, telemetry=tmp_path / "t.csv", **options)
    return np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)


def slips(rows, wheel):
    radius_m = load_car("hotlap-gt").rear.left.tyre.radius_m
    moving = rows[rows["speed_x_m_s"] > 5]
    return moving[f"spin_{wheel}_rad_s"] * radius_m / moving["speed_x_m_s"] - 1


def test_it_needs_only_scrs_sensors_and_brings_its_own_car(driver, line_run):
    with serving("--track", "hotlap-hills", "--car", "hotlap-gt") as server:
        result = drive(driver, engine="scr", port=server.ports[0])
    assert is_clean(result)
    assert result.car == "hotlap-gt"
    assert result.lap_times_s[1] == pytest.approx(line_run.lap_time_s, abs=0.05)


def test_traction_control_holds_wheelspin_down(driver, tmp_path):
    short_gears = {"rear differential/ratio": 6, "gearbox/gears/1/ratio": 4.5}
    radius_m = load_car("hotlap-gt").rear.left.tyre.radius_m
    drivers = (handled(driver, spin_m_s=allowed, spin_share=0.01) for allowed in (50, 2))
    loose_m_s, tight_m_s = (
        (rows["spin_rear_left_rad_s"] * radius_m - rows["speed_x_m_s"]).max()
        for rows in (telemetry(each, tmp_path, setup=short_gears, ticks=200) for each in drivers)
    )
    assert tight_m_s < loose_m_s / 2


def test_abs_keeps_the_wheels_turning(driver, tmp_path):
    speeds_m_s = np.where(np.arange(len(driver.line.speeds_m_s)) % 200 < 100, 30.0, 8.0)
    line = driver.line.model_copy(update={"speeds_m_s": tuple(speeds_m_s)})
    stopper = driver.model_copy(update={"line": line})
    loose, tight = (
        slips(telemetry(handled(stopper, lock_share=allowed), tmp_path, laps=1), "front_left")
        for allowed in (1, 0.1)
    )
    assert loose.min() < -0.6
    assert tight.min() > -0.35


def test_the_strictest_traction_control_still_pulls_away(driver, tmp_path, engine):
    rows = telemetry(handled(driver, spin_m_s=0.1), tmp_path, engine=engine, ticks=200)
    assert rows["speed_x_m_s"][100] > 2
    assert not rows["recovering"].any()


def test_it_recovers_and_finds_its_line_again(driver, line_run):
    track, car = load_track("hotlap-hills"), load_car("hotlap-gt")
    batch = Batch(Simulator(track, [car]), [driver], [car])
    batch.reset([300, track.width_m, 2.5])
    (stint,) = batch.run(Limits(laps=2)).stints()
    assert stint.ticks_recovering > 0
    assert stint.lap_times_s[1] == pytest.approx(line_run.lap_time_s, rel=0.01)


def test_it_races_and_describes_itself(line_run):
    result = hotlap.race([line_run.champion, "sample"], laps=2, grid="given")
    assert result.standings[1].driver == "sample"
    info = hotlap.driver_info(line_run.champion)
    assert (info["kind"], info["origin"]["method"]) == ("line", "fastest")


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda driver, _: drive(driver, track="hotlap-oval"), "line is for hotlap-hills"),
        (lambda driver, out: hotlap.export_driver(driver, out / "d.png"), "has no network"),
        (lambda driver, _: hotlap.mix_drivers("driver", driver), "senses no opponents"),
        (lambda driver, out: hotlap.evolve(from_driver=driver, out=out), "racing line"),
    ],
)
def test_what_a_line_cannot_do_is_refused(driver, tmp_path, use, cause):
    with pytest.raises(InputError, match=cause):
        use(driver, tmp_path)


@pytest.mark.parametrize(
    ("part", "changes"),
    [
        ("line", {"speeds_m_s": [10, 20]}),
        ("line", {"offsets_m": []}),
        ("line", {"length_m": 0}),
        ("handling", {"lock_share": 0}),
        ("handling", {"turbo": 1}),
    ],
)
def test_a_damaged_file_is_refused_by_name(line_run, tmp_path, part, changes):
    values = json.loads(line_run.champion.read_text())
    values[part] |= changes
    (tmp_path / "d.json").write_text(json.dumps(values))
    with pytest.raises(InputError, match=f"not a valid driver: {part}"):
        load_driver(tmp_path / "d.json")
