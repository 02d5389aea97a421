from importlib import import_module

import pytest

import hotlap
from hotlap.engines.torcs.game import Speed, time_robot
from hotlap.engines.torcs.program import find_program
from hotlap.experiments.bench import bench
from hotlap.experiments.doctor import doctor


def test_the_baseline_is_real_torcs_and_leaves_the_users_settings_alone(
    torcs, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    speed = time_robot(find_program(None), hotlap.load_track("a-speedway"), laps=10)
    # TORCS's robot bt learns as it goes, from 39 s a lap down to 30 s.
    assert speed.simulated_s == pytest.approx(319, abs=10)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def small_bench(monkeypatch):
    sizes = {"_ONLINE_LAPS": 5, "_BATCH_CARS": 40, "_BATCH_TICKS": 100}
    for name, value in sizes.items():
        monkeypatch.setattr(import_module("hotlap.experiments.bench"), name, value)


@pytest.mark.slow
def test_bench_gives_ratios_of_each_sides_best_round(game, small_bench, monkeypatch):
    module, rounds = import_module("hotlap.experiments.bench"), []

    def at_rates(name, *rates):
        """The real work, charged the CPU time that gives each of these rates in turn."""
        work, rates = getattr(module, name), iter(rates)

        def charged(*arguments, **options):
            found = work(*arguments, **options)
            speed = found if isinstance(found, Speed) else found[0]
            assert speed.simulated_s > 10
            speed = Speed(speed.simulated_s, speed.simulated_s / next(rates))
            return speed if isinstance(found, Speed) else (speed, found[1])

        monkeypatch.setattr(module, name, charged)

    at_rates("time_robot", 1000, 2000, 500)
    at_rates("_time_online_run", 30_000, 10_000, 20_000)
    # Each round's second batch is on all cores, and must not count towards the rate of one.
    at_rates("_time_batch", 50_000, 1e6, 60_000, 1e6, 80_000, 1e6)
    result = bench(progress=rounds.append)
    assert (result.torcs_rate, result.single_vs_torcs, result.batch_vs_torcs) == (2000, 15, 40)
    assert len(rounds) == 3


@pytest.mark.slow
def test_bench_without_torcs_claims_no_ratio(no_torcs, small_bench):
    result = bench()
    assert (result.batch_vs_torcs, result.single_vs_torcs, result.track) == (
        None,
        None,
        "hotlap-fast",
    )


def test_doctor_names_what_is_missing_and_its_cure(no_torcs):
    (missing,) = [check for check in doctor() if check.name == "TORCS data" and not check.ok]
    assert "apt-get install torcs" in missing.fix
