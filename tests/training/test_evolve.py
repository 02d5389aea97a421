import json
import os
import subprocess
import sys

import numpy as np
import pytest
from run_folders import laps_of
from xml_files import oval, write

import hotlap
from hotlap import InputError, drive, evolve, paper_fitness
from hotlap.optimise.neat.settings import NeatSettings
from hotlap.training.settings import OnlineSettings
from hotlap.types import Stint

PAPER_STRATEGIES = ["epsilon-greedy", "epsilon-greedy-improved", "softmax", "interval"]


def settings_of(result):
    return json.loads((result.folder / "settings.json").read_text())["settings"]


def test_a_run_leaves_a_champion_that_drives_the_reported_lap(oval_run):
    assert drive(oval_run.champion).lap_times_s[1] == oval_run.lap_time_s
    assert oval_run.lap_time_s < drive("sample", track="hotlap-oval").lap_times_s[1]
    laps = laps_of(oval_run)
    assert laps["lap"].tolist() == list(range(1, 151))
    assert laps["lap_time_s"].sum() == pytest.approx(oval_run.simulated_s, abs=0.1)
    assert oval_run.picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("track", "limit_s"), [("a-speedway", 31.5), ("g-track-1", 52), ("ruudskogen", 110)]
)
def test_unpolished_champions_match_the_papers(torcs, tmp_path, track, limit_s):
    runs = [evolve(track, polish=0, seed=seed, out=tmp_path / str(seed)) for seed in range(5)]
    laps_s = [run.lap_time_s for run in runs]
    assert None not in laps_s
    # A clean champion goes before a fast one, so with no polish the odd one is very slow.
    assert np.median(laps_s) <= limit_s


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
@pytest.mark.parametrize("strategy", PAPER_STRATEGIES)
def test_all_eight_configurations_learn(tmp_path, algorithm, strategy):
    result = evolve(
        "hotlap-oval",
        algorithm=algorithm,
        strategy=strategy,
        laps=800,
        polish=0,
        seed=0,
        out=tmp_path,
    )
    times_s = laps_of(result)["lap_time_s"]
    assert times_s[-200:].mean() < 0.7 * times_s[:10].mean()
    assert result.lap_time_s < 36
    assert result.generations > 0


def test_the_defaults_are_the_papers_and_overrides_keep_the_rest():
    settings = OnlineSettings(neat=NeatSettings(threshold=2))
    assert (settings.laps, settings.slot, settings.population) == (2000, 1000, 100)
    assert (settings.neat.weight_power, settings.neat.threshold) == (0.1, 2)
    assert paper_fitness(Stint(1000, 20, 600, 150, 0, 0, (), None)) == 1000 - 150 + 600 + 600


def test_a_seed_gives_one_run(tmp_path):
    first, again, other = (
        evolve(laps=30, polish=3, seed=seed, out=tmp_path / name)
        for name, seed in zip("abc", (4, 4, 5), strict=True)
    )
    assert first.champion.read_bytes() == again.champion.read_bytes()
    assert (laps_of(first) == laps_of(again)).all()
    assert (laps_of(first) != laps_of(other)).any()


@pytest.mark.slow
def test_a_seeded_run_starts_fast_and_ends_no_slower(tmp_path, oval_run):
    # Ten laps of one run are mostly luck, so each side is the mean of five.
    seeded, fresh = (
        [
            evolve(laps=10, polish=0, seed=seed, out=tmp_path / f"{name}{seed}", **start)
            for seed in range(5)
        ]
        for name, start in (
            ("seeded", {"from_driver": oval_run.champion}),
            ("fresh", {"track": "hotlap-oval"}),
        )
    )
    assert seeded[0].track == "hotlap-oval"
    assert sum(run.simulated_s for run in seeded) < 0.75 * sum(run.simulated_s for run in fresh)
    assert max(run.lap_time_s for run in seeded) <= oval_run.lap_time_s


@pytest.mark.slow
def test_a_users_fitness_is_what_evolves(tmp_path):
    def steady(stint):
        return 3000 - 100 * abs(stint.distance_m / stint.time_s - 25) - stint.ticks_off_track

    result = evolve("hotlap-oval", fitness=steady, laps=600, seed=2, out=tmp_path)
    steady_lap_s = hotlap.load_track("hotlap-oval").length_m / 25
    assert np.median(laps_of(result)["lap_time_s"][-100:]) == pytest.approx(steady_lap_s, rel=0.15)
    assert result.lap_time_s == pytest.approx(steady_lap_s, rel=0.2)


def test_a_champion_carries_its_setup(tmp_path):
    setup = write(tmp_path / "s.xml", {"Rear Wing": {"angle": (19, "deg")}})
    result = evolve("hotlap-oval", setup=setup, laps=60, polish=5, seed=0, out=tmp_path / "run")
    setup.unlink()
    assert drive(result.champion).lap_times_s[1] == result.lap_time_s
    assert drive(result.champion, setup={}).lap_times_s[1] != result.lap_time_s


def test_a_config_file_is_read_as_people_write_it_and_flags_win(tmp_path):
    write(tmp_path / "mine.xml", oval())
    text = 'Track = "mine.xml"\r\nlaps = 9\r\nalgorithm = "rtNEAT"\r\n'
    text += "\r\n[NEAT]\r\ntarget-species = 4\r\n"
    (tmp_path / "c.toml").write_bytes(text.encode("utf-8-sig"))
    result = evolve(
        config=tmp_path / "c.toml", laps=2, polish=0, car="hotlap-gt", out=tmp_path / "run"
    )
    settings = settings_of(result)
    assert (result.track, result.laps, settings["algorithm"]) == ("mine", 2, "rtneat")
    assert (settings["neat"]["target_species"], settings["neat"]["weight_power"]) == (4, 0.1)


def test_a_track_that_cannot_be_driven_ends_with_a_message(tmp_path):
    ice = write(tmp_path / "ice.xml", oval(Surfaces={"asphalt": {"friction": 0}}))
    with pytest.raises(InputError, match="cannot get round"):
        evolve(ice, car="hotlap-gt", out=tmp_path / "run")


def test_a_changed_car_object_is_not_silently_dropped(tmp_path):
    with pytest.raises(InputError, match="setup"):
        evolve(car=hotlap.load_car("hotlap-gt").model_copy(update={"mass_kg": 500}), out=tmp_path)


@pytest.mark.slow
def test_a_run_with_bounds_checks_on_stays_inside_its_arrays(tmp_path):
    neat = {
        "add_node_chance": 0.5,
        "add_link_chance": 0.5,
        "recurrent_chance": 0.3,
        "max_links": 60,
    }
    code = f"""
import gc, hotlap
gc.set_threshold(50_000)
for algorithm in ("neat", "rtneat"):
    run = hotlap.evolve("hotlap-hills", algorithm=algorithm, strategy="once", population=9,
                        laps=25, polish=3, slot=50, seed=0, neat={neat}, out=algorithm)
    hotlap.drive(run.champion, telemetry="t.csv")
    print(hotlap.driver_info(run.champion)["hidden_nodes"])
hotlap.drive("sample")
hotlap.evolve("hotlap-hills", method="fastest", engine="sim", minutes=0.001, out="line")
"""
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}
    hidden = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env, text=True)
    assert max(map(int, hidden.split())) > 6
