"""A run keeps its track and car, and what it has finished."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from places import STORED
from run_folders import StopError, kept, stop_after
from searches import counted_clock
from xml_files import oval, write

import hotlap
from hotlap import InputError, InputWarning, drive, evolve, load_track, resume
from hotlap.cli import run

pytestmark = pytest.mark.usefixtures("scratch")

SMALL = {"laps": 4, "population": 4, "polish": 0, "seed": 1}


def sticky(track):
    """With half of its road slower to roll on, under the same surface's name."""
    half = len(track.segments) // 2
    changed = [
        replace(s, surface=replace(s.surface, rolling_resistance=0.15)) for s in track.segments
    ]
    return replace(track, segments=(*track.segments[:half], *changed[half:]))


@pytest.mark.parametrize("kind", ["generated", "altered"])
def test_a_track_object_is_the_one_that_is_driven_and_kept(kind):
    stock = load_track("hotlap-oval")
    track = hotlap.generate_track(3) if kind == "generated" else sticky(stock)
    result = evolve(track, from_driver="driver", car="hotlap-gt", out="run", **SMALL)
    laps_s = drive(result.champion, track=track, car="hotlap-gt").lap_times_s
    assert result.lap_time_s == laps_s[1] != drive(result.champion, track=stock).lap_times_s[1]
    shutil.move("run", "moved")
    assert drive("moved").lap_times_s == laps_s
    assert (resume("moved").lap_time_s, result.track) == (laps_s[1], track.name)
    with pytest.raises(InputError, match="only in its run's folder"):
        drive(shutil.copy("moved/champion.json", "alone.json"))


def test_torcs_drives_an_altered_track_and_not_the_stock_one(game):
    track = sticky(load_track("a-speedway"))
    on_sim, in_game, stock = (
        drive("brisk", track=each, engine=engine, laps=1).lap_times_s[0]
        for each, engine in ((track, "sim"), (track, "torcs"), ("a-speedway", "torcs"))
    )
    assert abs(in_game - on_sim) < 0.2 * abs(in_game - stock)


@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_any_generated_track_is_kept_to_the_last_digit(tmp_path_factory, seed):
    track, folder = hotlap.generate_track(seed), tmp_path_factory.mktemp("run")
    with pytest.raises(StopError):
        evolve(track, out=folder, progress=stop_after(1), **SMALL)
    again = load_track(folder / "copies/1.track.json")
    assert (again.segments, again.grid, again.length_m) == (
        track.segments,
        track.grid,
        track.length_m,
    )


def test_a_stock_car_is_kept_with_its_category_and_limits(torcs):
    setup = {"Rear Wing/angle": 9.0}
    for name in ("car1-trb1", "car1-ow1", "baja-bug"):
        with pytest.raises(StopError):
            evolve("hotlap-oval", car=name, out=name, progress=stop_after(1), **SMALL)
        with pytest.warns(InputWarning, match="held to the car's limits"):
            stock = hotlap.load_car(name, setup=setup)
        with pytest.warns(InputWarning, match="held to the car's limits"):
            copy = hotlap.load_car(f"{name}/copies/car/{name}.xml", setup=setup, torcs_dir="none")
        assert copy.model_copy(update={"reference": name}) == stock


def own_files(engine):
    Path("own").mkdir()
    cars = hotlap.list_cars()
    for file in cars["hotlap-gt"].parent.iterdir():
        shutil.copy(file, "own")
    car = "own/hotlap-coupe.car" if engine == "bullet" else "own/hotlap-gt.xml"
    return {"track": write(Path("own/t.xml"), oval()), "car": car, "engine": engine}


def edit_them():
    write(Path("own/t.xml"), oval(main={"width": 9}))  # Its length stays.
    for file in (Path("own/hotlap-gt.xml"), Path("own/hotlap-coupe.car")):
        file.write_text(file.read_text().replace("mass", "unread"))


def move_them():
    shutil.move("own", "elsewhere")


@pytest.mark.parametrize("change", [edit_them, move_them])
def test_a_stopped_run_ends_as_it_would_have_whatever_became_of_its_files(
    saving_every_step, change
):
    where = own_files("sim") | {"setup": {"Rear Wing/angle": 0.2}}
    alone = evolve(**where, **SMALL)
    with pytest.raises(StopError):
        evolve(out="stopped", progress=stop_after(2), **where, **SMALL)
    change()
    with pytest.warns(InputWarning, match="goes on with its own copy"):
        assert kept(resume("stopped").folder) == kept(alone.folder)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hotlap.InputWarning")
@pytest.mark.parametrize("engine", ["sim", "torcs", "bullet"], indirect=True)
def test_a_finished_run_keeps_its_champion_and_drives_when_its_files_are_gone(engine):
    result = evolve(
        from_driver="driver", **own_files(engine), **SMALL | {"laps": 1, "population": 2}
    )
    before = {file: file.stat().st_mtime_ns for file in result.folder.glob("[!.]*")}
    edit_them()
    assert resume(result.folder).lap_time_s == result.lap_time_s
    assert {file: file.stat().st_mtime_ns for file in before} == before
    move_them()
    assert drive(result.folder, engine=engine).lap_times_s[1] == result.lap_time_s


@pytest.mark.filterwarnings("ignore::hotlap.InputWarning")
def test_a_search_goes_on_without_its_track_car_and_rival():
    shutil.copy(STORED / "0.1.0/drivers/neural.json", "rival.json")
    how = {"method": "fastest", "tune_setup": True, "against": "rival.json", "seed": 0}
    with counted_clock():
        first = evolve(minutes=1 / 60, **own_files("sim"), **how)
        move_them()
        Path("rival.json").unlink()
        assert resume(first.folder, minutes=2 / 60).generations > first.generations
    assert drive(first.folder).completed


def test_a_run_of_the_last_release_is_not_polished_and_then_has_copies():
    folder = shutil.copytree(STORED / "0.1.0/stopped/neat", "old")
    assert resume(folder).polish == 0
    assert load_track("old/copies/1.track.json").length_m > 1000


@pytest.fixture
def windows(monkeypatch):
    """Locks a file as a reader does on Windows, for that many tries to replace it."""
    tries, replace_file = {}, os.replace

    def refusing(draft, path):
        if tries.get(Path(path).name, 0) > 0:
            tries[Path(path).name] -= 1
            raise PermissionError(13, "Access is denied", str(draft))
        replace_file(draft, path)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr("time.sleep", lambda _: None)
    return tries


@pytest.mark.parametrize(
    "tries", [{"checkpoint.json": 10**6}, {"checkpoint.json": 2, "champion.json": 3}]
)
def test_a_file_that_is_open_for_reading_on_windows_does_not_end_a_run(windows, tries):
    command = "evolve --track hotlap-oval --laps 4 --population 4 --polish 2 --seed 1 --out"
    assert run([*command.split(), "alone"]) == 0
    windows.update(tries)
    assert run([*command.split(), "watched"]) == 0
    assert kept(Path("watched")) == kept(Path("alone"))
