"""A champion is fast and clean, and what is said of it is true."""

import json
import shlex

import numpy as np
import pytest
from matplotlib.figure import Figure
from run_folders import StopError, kept
from searches import is_clean, search
from xml_files import oval, write

import hotlap
from hotlap import InputError, drive, evolve, resume
from hotlap.cli import run

pytestmark = pytest.mark.usefixtures("scratch")

TINY = "--laps 1 --population 2 --polish 0 --seed 1"


@pytest.fixture
def figures(monkeypatch):
    """Those that were saved."""
    saved, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: (saved.append(f), save(f, *a, **k)))
    return saved


def test_the_readmes_command_gives_a_clean_driver_that_beats_brisk(engine, capsys):
    # None of this seed's networks is clean without the polish.
    assert run(["evolve", "--seed", "3", "--json"]) == 0
    printed, progress = capsys.readouterr()
    result = json.loads(printed)
    driven = drive(result["champion"], engine=engine, laps=10)
    assert is_clean(driven)
    assert driven.lap_times_s[1] < drive("brisk", engine=engine).lap_times_s[1]
    assert (result["clean"], result["ticks_off_track"], result["damage"]) == (True, 0, 0)
    assert ("best" in progress, "polish 70/70" in progress) == (False, True)


@pytest.mark.slow
@pytest.mark.parametrize("track", ["a-speedway", "g-track-1", "ruudskogen", "wheel-1"])
def test_default_champions_are_clean_in_torcs_and_beat_brisk(game, track):
    runs = [evolve(track, seed=seed) for seed in (11, 12, 13)]
    drives = [drive(each.champion, engine="torcs", laps=10) for each in runs]
    assert all(each.completed for each in drives)
    assert sum(map(is_clean, drives)) >= 2
    brisk_s = drive("brisk", track=track, engine="torcs").lap_times_s[1]
    assert np.mean([each.lap_times_s[1] for each in drives]) <= brisk_s


@pytest.mark.parametrize("place", range(1, 6))
def test_a_champion_pulls_away_from_any_place_on_the_grid(oval_run, place):
    field = [*["sample-fast"] * place, oval_run.champion]
    finishes = hotlap.race(field, track="hotlap-oval", laps=2).races[0].finishes
    (own,) = [each for each in finishes if each.grid_place == place + 1]
    assert own.time_s < 3.5 * oval_run.lap_time_s


def test_the_polish_leaves_the_papers_run_as_it_is():
    plain, polished = (evolve("hotlap-hills", laps=60, seed=0, polish=n) for n in (0, 20))
    assert kept(plain.folder)[1] == kept(polished.folder)[1]
    assert (plain.simulated_s, plain.polish, polished.polish) == (polished.simulated_s, 0, 20)
    assert polished.clean
    assert polished.lap_time_s < plain.lap_time_s


@pytest.mark.parametrize(
    "settings",
    [
        {"laps": 1, "population": 2, "polish": 0},
        {"laps": 80, "polish": 5},
        {"method": "offline", "generations": 2, "population": 10, "polish": 0},
        {"method": "overtaking", "generations": 1, "population": 4, "from_driver": "driver"},
    ],
    ids=["untrained", "online", "offline", "overtaking"],
)
def test_the_report_is_that_of_a_drive_of_ten_laps(settings):
    result = evolve("hotlap-oval", seed=1, **settings)
    driven = drive(result.champion, laps=10)
    assert (result.ticks_off_track, result.damage) == (driven.ticks_off_track, driven.damage)
    assert (result.clean, result.tracks[0].lap_times_s) == (is_clean(driven), driven.lap_times_s)
    assert hotlap.load_driver(result.champion).origin.clean == result.clean


def test_a_line_reports_whether_it_is_clean():
    result = search("hotlap-oval", 2)
    assert result.clean == is_clean(drive(result.champion))


def test_a_clean_candidate_beats_a_faster_one_that_leaves_the_road():
    # This run's fastest network cuts across the grass on every lap.
    result = evolve(seed=104, polish=0)
    assert is_clean(drive(result.champion, laps=10))


def test_a_run_that_ends_before_its_first_lap_has_a_picture():
    result = evolve("hotlap-oval", max_simulated_s=1, polish=1, seed=0)
    assert (result.laps, result.picture.read_bytes()[:4]) == (0, b"\x89PNG")


def test_a_small_tank_is_not_held_against_a_champion(oval_run):
    result = evolve(from_driver=oval_run.champion, fuel=5, laps=1, population=2, polish=0, seed=0)
    assert result.clean
    assert 2 <= len(result.tracks[0].lap_times_s) < 10


def test_it_says_when_it_found_no_clean_driver_and_its_next_command_finds_one(capsys):
    assert run(f"evolve --track hotlap-oval {TINY}".split()) == 0
    *lines, last = capsys.readouterr().out.splitlines()
    assert "No clean driver was found" in lines[1]
    assert last == "Next:    hotlap evolve --from runs/hotlap-oval-1 --polish 70"
    assert run([*shlex.split(last)[2:], "--laps", "20", "--seed", "0"]) == 0
    printed = capsys.readouterr().out
    assert "is clean for 10 laps" in printed
    assert run(shlex.split(printed.splitlines()[-1])[2:]) == 0


def test_each_track_is_reported_and_pictured(figures, capsys):
    tracks = "--track hotlap-oval --track hotlap-hills"
    assert run(f"evolve {tracks} --method offline --generations 3 --polish 9 --seed 0".split()) == 0
    lines, titles = capsys.readouterr().out.splitlines(), [a.get_title() for a in figures[0].axes]
    for line, track in zip(lines, ("hotlap-oval", "hotlap-hills"), strict=False):
        lap = f"{drive('runs/hotlap-oval-1', track=track).lap_times_s[1]:.2f} s"
        assert f"{lap} on {track}" in line
        assert any(title.startswith(f"{track}\n{lap}") for title in titles)


@pytest.mark.parametrize(
    "target_s",
    [55, pytest.param(45, marks=pytest.mark.slow), pytest.param(70, marks=pytest.mark.slow)],
)
def test_a_target_lap_is_held_and_drawn(figures, target_s):
    result = evolve(target_lap=target_s, laps=300, seed=4)
    driven = drive(result.champion, laps=10)
    assert driven.lap_times_s[1:] == pytest.approx([target_s] * 9, rel=0.03)
    assert (result.on_target, is_clean(driven)) == (True, True)
    assert f"target, {target_s} s" in [line.get_label() for line in figures[0].axes[0].lines]


def test_a_target_that_is_missed_is_said_to_be(capsys):
    assert run(["evolve", "--target-lap", "10", "--laps", "20", "--polish", "2"]) == 0
    assert "It missed the target of 10 s" in capsys.readouterr().out


@pytest.mark.slow
def test_a_run_in_torcs_is_polished_on_the_simulator_and_judged_in_the_game(game):
    stages = set()
    result = evolve(
        "hotlap-oval",
        engine="torcs",
        laps=2,
        polish=25,
        seed=0,
        progress=lambda now: stages.add((now.stage, now.engine)),
    )
    assert stages == {("learning", None), ("polish", "sim")}
    assert result.clean
    assert (
        result.tracks[0].lap_times_s == drive(result.champion, engine="torcs", laps=10).lap_times_s
    )


@pytest.mark.parametrize("fitness", ["paper", pytest.param("ideas:slowly", marks=pytest.mark.slow)])
def test_a_polish_resumes_exactly_on_any_number_of_workers(saving_every_step, monkeypatch, fitness):
    def stop_at(generation):
        def progress(now):
            if now.stage == "polish" and now.done == generation:
                raise StopError

        return progress

    monkeypatch.setattr("hotlap.training.polish._EPOCH", 4)
    monkeypatch.setattr("hotlap.training.fitness.import_object", lambda *_: lambda s: -s.distance_m)
    options = {"track": "hotlap-oval", "laps": 9, "polish": 7, "fitness": fitness, "seed": 5}
    alone = evolve(workers=1, **options)
    with pytest.raises(StopError):
        evolve(workers=3, out="stopped", progress=stop_at(2), **options)
    for generation in (4, 6, 7):
        with pytest.raises(StopError):
            resume("stopped", progress=stop_at(generation))
    assert kept(resume("stopped").folder) == kept(alone.folder)


def test_a_polish_that_gets_nowhere_starts_again(scratch):
    ice = {"Surfaces": {"ice": {"friction": 0.05}}}
    track = write(
        scratch / "t.xml",
        oval(radius=(9, "m"), straight=(60, "m"), first={"surface": "ice"}, **ice),
    )
    result = evolve(
        track, car="hotlap-gt", method="offline", generations=1, population=2, polish=30, seed=0
    )
    assert json.loads((result.folder / "checkpoint.json").read_text())["polish"]["restarts"] > 0
    assert not result.clean


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"polish": -1}, "polish"),
        ({"polish": 10**6}, "polish"),
        ({"polish": 5, "method": "overtaking"}, "polish: it is for method online or offline"),
        ({"polish": 5, "engine": "scr"}, "name the track"),
        ({"fitness": hotlap.overtaking_fitness}, "not for method online"),
    ],
)
def test_what_cannot_be_polished_or_scored_is_refused(scratch, settings, cause):
    with pytest.raises(InputError, match=cause):
        evolve(**settings)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("fitness", [hotlap.paper_fitness, "hotlap:paper_fitness"])
@pytest.mark.parametrize("how", [{"strategy": "adaptive"}, {"target_lap": 50}])
def test_the_papers_fitness_is_one_however_it_is_given(fitness, how):
    named, given = (
        evolve("hotlap-oval", fitness=each, laps=12, seed=0, **how, polish=0)
        for each in ("paper", fitness)
    )
    assert kept(given.folder) == kept(named.folder)
