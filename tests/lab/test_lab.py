from importlib import import_module

import pytest

import hotlap
from hotlap.engines.torcs.baseline import time_robot
from hotlap.engines.torcs.program import find_program
from hotlap.lab.bench import bench
from hotlap.lab.doctor import doctor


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
    sizes = {"_ROUNDS": 1, "_ONLINE_LAPS": 5, "_BATCH_CARS": 40, "_BATCH_TICKS": 100}
    for name, value in sizes.items():
        monkeypatch.setattr(import_module("hotlap.lab.bench"), name, value)


def test_bench_gives_ratios_to_the_torcs_of_the_same_run(torcs, small_bench):
    result = bench()
    assert result.batch_vs_torcs == pytest.approx(result.batch_rate / result.torcs_rate, abs=0.2)
    assert result.single_vs_torcs == pytest.approx(result.single_rate / result.torcs_rate, abs=0.2)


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
