import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from traces import beams_of

import hotlap
from hotlap.compiled import maths
from hotlap.compiled.kernel import kernel
from hotlap.compiled.lanes import Lanes
from hotlap.compiled.memory import gather, load, store
from hotlap.compiled.records import PerCar, PerWheel, Record
from hotlap.compiled.vectors import WIDTH
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.sim.step import step_blocks


@kernel
def _apply_maths(x, y, results):
    for start in range(0, len(x), WIDTH):
        a, b = load(x, start), load(y, start)
        store(results[0], start, maths.sin(a))
        store(results[1], start, maths.cos(a))
        store(results[2], start, maths.atan2(b, a))
        store(results[3], start, 1.0 / maths.growth(abs(a)))
        store(results[4], start, maths.wave(a))
        store(results[5], start, maths.decay(abs(a)))
        store(results[6], start, maths.inverse_root(b * b + 1e-6))


def test_vector_maths_agrees_with_numpy():
    x, y = np.random.default_rng(0).uniform(-12, 12, (2, 4000)).astype(np.float32)
    x[:4], y[:4] = [0, 0, -1, 1], [1, -1, 0, 0]
    results = np.zeros((7, len(x)), np.float32)
    _apply_maths(x, y, results)
    expected = [np.sin(x), np.cos(x), np.arctan2(y, x), np.exp(-abs(x))]
    np.testing.assert_allclose(results[:4], expected, atol=4e-6)
    np.testing.assert_allclose(results[4], np.sin(2 * np.pi * x), atol=3e-4)
    np.testing.assert_allclose(results[5], np.exp(-abs(x)), atol=6e-4)
    np.testing.assert_allclose(results[6], (y * y + 1e-6) ** -0.5, rtol=7e-4)


@kernel
def _gather_rows(table, index, columns):
    found = gather(table, load(index, 0))
    for column in range(8):
        store(columns[column], 0, found[column])


def test_gather_transposes_rows_and_clamps_wild_indices():
    table = np.arange(80, dtype=np.float32).reshape(10, 8)
    index = np.array([3, 0, 9, 2.7, -5, 1e20, np.nan, np.inf], np.float32)
    columns = np.zeros((8, WIDTH), np.float32)
    _gather_rows(table, index, columns)
    assert np.array_equal(columns.T, table[[3, 0, 9, 2, 0, 9, 0, 9]])


def test_a_lane_of_a_record_survives_plain_values():
    class Example(Record):
        speed: PerCar
        spin: PerWheel

    source, target = blocks = Example.zeros(2, lanes=8)
    source["speed"], source["spin"] = np.arange(8) / 3, np.arange(32).reshape(4, 8) / 7
    cars = Lanes(blocks, 16, 8)
    cars.update(8 + 2, cars.plain(5))
    assert target["speed"][2] == source["speed"][5]
    assert np.array_equal(target["spin"][:, 2], source["spin"][:, 5])


@pytest.mark.slow
def test_the_physics_is_compiled_to_vector_instructions():
    sim = Simulator(hotlap.load_track("hotlap-oval"), [hotlap.load_car("hotlap-gt")] * 9)
    fresh = numba.njit(error_model="numpy", _nrt=False)(step_blocks.py_func)
    fresh(sim.blocks, sim.terrain)
    code = fresh.inspect_llvm(fresh.signatures[0])
    vector = len(re.findall(r"= f(?:mul|add|sub|div)[ a-z]* <\d+ x float>", code))
    scalar = len(re.findall(r"= f(?:mul|add|sub|div)[ a-z]* (?:float|double)", code))
    assert vector > 500
    assert scalar < vector / 50


def _cache_folder(package_root, cache):
    code = "from hotlap.compiled.kernel import cache_folder; print(cache_folder())"
    env = os.environ | {"PYTHONPATH": str(package_root), "HOTLAP_CACHE_DIR": str(cache)}
    return subprocess.check_output([sys.executable, "-c", code], env=env, text=True)


@pytest.mark.parametrize(
    "edited",
    ["engines/sim/block.py", "compiled/maths.py", "engines/sensors/beams.py", "world/cars/car.py"],
)
def test_the_cache_follows_the_sources_and_not_their_place(tmp_path, edited):
    package = Path(hotlap.__file__).parent
    shutil.copytree(package, tmp_path / "hotlap", ignore=shutil.ignore_patterns("__pycache__"))
    before = _cache_folder(package.parent, tmp_path)
    assert _cache_folder(tmp_path, tmp_path) == before
    with (tmp_path / "hotlap" / edited).open("a") as file:
        file.write("# edited\n")
    assert _cache_folder(tmp_path, tmp_path) != before


def test_a_car_moves_and_senses_alike_in_a_block_of_any_size(monkeypatch):
    track, car, count = hotlap.load_track("hotlap-hills"), hotlap.load_car("hotlap-gt"), 16
    rng = np.random.default_rng(0)
    stations_m, steering = rng.uniform(0, track.length_m, count), rng.uniform(-0.1, 0.1, count)
    ends = []
    for lanes in (1, 8, 16):
        monkeypatch.setattr("hotlap.engines.sim.simulator.lanes_for", lambda _, n=lanes: n)
        sim = Simulator(track, [car] * count)
        assert sim.lanes == lanes
        sim.place(stations_m)
        sim["throttle"], sim["brake"], sim["steer"], sim["wanted_gear"] = 1, 0, steering, 2
        beams_m = []
        for _ in range(10):
            for _ in range(50):
                sim.step()
            beams_m.append(beams_of(sim, np.linspace(-180, 170, 19), 100))
        assert sim["damage"].any()
        ends.append((sim["x_m"].tolist(), sim["spin_rad_s"].tolist(), np.array(beams_m).tolist()))
    assert all(end == ends[0] for end in ends)
