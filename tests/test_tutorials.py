"""Each tutorial, word for word, ends in the result that it promises."""

import json
import os
import re

import pandas as pd
import pytest
from pages import TUTORIALS
from tutorials import follow

pytestmark = pytest.mark.slow


def followed(name, folder, **variables):
    # Sharing the compiled code is the one short cut.
    cache = {key: os.environ[key] for key in ["HOTLAP_CACHE_DIR"] if key in os.environ}
    return follow(TUTORIALS[name], folder, **cache, **variables)


def laps_s(printed):
    return [float(each) for each in re.findall(r"Lap \d+: ([\d.]+) s", printed)]


def test_the_first_driver_beats_brisk_and_laps_alike_in_the_game(game, tmp_path):
    folder, (_, evolved, on_sim, gaps, race, in_game) = followed("first-driver", tmp_path)
    assert "is clean for 10 laps" in evolved
    assert "Seconds lost to my-driver" in gaps
    assert re.search(r"^\d +my-driver +1 +\d+\.\d\d", race, re.MULTILINE)
    assert laps_s(in_game)[1] == pytest.approx(laps_s(on_sim)[1], rel=0.01)
    assert (folder / "lap.mp4").stat().st_size > 100_000


def test_the_league_entry_is_tuned_to_a_faster_clean_lap_in_the_game(game, tmp_path):
    folder, (_, before, _, after, _) = followed("league-entry", tmp_path)
    assert laps_s(after)[0] < 0.85 * laps_s(before)[0]
    assert json.loads((folder / "tuned.json").read_text())["clean"]
    assert "0 ticks off the track, damage 0" in after
    assert (folder / "compare.png").exists()


def test_the_experiment_finds_that_the_optimiser_beats_chance(tmp_path):
    folder, (_, found, *_) = followed("experiment", tmp_path, HOTLAP_TORCS_DIR="none")
    random_s, own_s = map(float, re.findall(r": ([\d.]+) s,", found))
    assert own_s < random_s
    assert float(found.rpartition("p = ")[2]) < 0.05
    runs = pd.read_csv(folder / "results/grid.csv")
    assert (len(runs), (runs["strategy"] == "ideas:BestOfThree").sum()) == (30, 10)


def test_the_opponents_hold_their_pace_and_one_drives_in_c(tmp_path):
    _, (*_, compared, _, controls) = followed("opponents", tmp_path, HOTLAP_TORCS_DIR="none")
    times_s = [float(each) for each in re.findall(r"([\d.]+) s, clean", compared)]
    assert times_s == pytest.approx([50, 42, 35], rel=0.03)
    throttle, brake, steer = map(float, re.findall(r"-?\d\.\d+", controls))
    assert throttle > 0.2
    assert (brake, steer) == pytest.approx((0, 0), abs=0.5)
