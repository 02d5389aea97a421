import json
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from loader import gap_and_length_m

import hotlap
from hotlap import InputError, InputWarning, export_track, generate_track, load_track
from hotlap.cli import run
from hotlap.engines.torcs.trackgen import any_display, why_no_model
from hotlap.world.vdrift_files import read_config


@pytest.fixture
def trackgen(game):
    if reason := why_no_model(game):
        pytest.skip(reason)
    return game


@pytest.mark.slow
def test_a_slow_trackgen_is_not_killed(trackgen, private_game, tmp_path):
    program = tmp_path / "game/trackgen-bin"
    program.unlink()
    # Each run is slower than the one before, so only the first can end in time.
    program.write_text(
        f"#!/bin/sh\nmkdir {tmp_path}/first || while :; do :; done\n"
        f"exec {sys.executable} -c 'import os, sys, time\n"
        "while time.process_time() < 4: pass\n"
        f'os.execv(sys.argv[1], sys.argv[1:])\' {trackgen.libraries}/trackgen-bin "$@"\n'
    )
    program.chmod(0o755)
    assert export_track("hotlap-oval", tmp_path / "out").has_model


# On seed 111, trackgen hangs at the first attempt.
@pytest.mark.parametrize("seed", [0, 111])
def test_a_generated_track_closes_in_torcs_and_is_lapped_there(trackgen, tmp_path, capsys, seed):
    assert run(["track", "generate", "--seed", str(seed), "--out", str(tmp_path), "--json"]) == 0
    result, folder = json.loads(capsys.readouterr().out), tmp_path / f"circuit-{seed}"
    assert (result["path"], (folder / f"{folder.name}.ac").is_file()) == (str(folder), True)
    with any_display() as display:
        gap_m, length_m = gap_and_length_m(trackgen, folder / f"{folder.name}.xml", display)
    assert gap_m < 0.1
    assert length_m == pytest.approx(result["length_m"], abs=0.05)
    assert hotlap.drive("sample", track=folder, engine="torcs", laps=1).completed


@pytest.mark.filterwarnings("ignore:it has no 3D model")
@pytest.mark.parametrize("kind", ["torcs", "vdrift", "csv"])
@pytest.mark.parametrize("source", ["hotlap-hills", "bred"])
def test_what_is_written_reads_back_as_the_same_road(no_torcs, tmp_path, source, kind):
    track = generate_track(5) if source == "bred" else load_track(source)
    again = load_track(export_track(track, tmp_path / "new", format=kind).path)
    assert (again.length_m, again.width_m) == pytest.approx((track.length_m, track.width_m), 0.005)
    shares = np.linspace(0, 1, 50, endpoint=False)
    one, other = (each.pose_at(shares * each.length_m) for each in (track, again))
    assert np.ptp(one.x_m - other.x_m) < 2
    assert np.ptp(one.y_m - other.y_m) < 2
    if kind != "csv":
        heights_m = [each.height_at(shares * each.length_m) for each in (track, again)]
        assert np.ptp(np.subtract(*heights_m)) < 0.2


def test_vdrifts_grid_faces_as_in_its_own_tracks(shared, tmp_path):
    def slip_deg(folder):
        """Between pole position's yaw and the way that the grid runs."""
        settings = read_config(folder / "track.txt")
        y_m, _, x_m = np.subtract(*(settings.numbers(f"start position {k}", 3) for k in (0, 2)))
        return (
            np.degrees(np.arctan2(y_m, x_m)) - settings.numbers("start orientation 0", 3)[1]
        ) % 360

    ours = export_track(generate_track(1), tmp_path, format="vdrift").path
    for name in ("ruudskogen", "suzuka2005", "sepang"):
        assert slip_deg(ours) == pytest.approx(
            slip_deg(shared / "data/vdrift/tracks" / name), abs=10
        )


def test_a_stock_track_keeps_its_scenery_under_a_new_name(game, tmp_path):
    result = export_track("g-track-1", tmp_path, name="Mine")
    assert {"mine.xml", "g-track-1.acc"} <= {path.name for path in result.path.iterdir()}
    own, stock = (
        hotlap.drive("brisk", track=track, engine="torcs", laps=1).lap_times_s
        for track in (result.path, "g-track-1")
    )
    assert own == pytest.approx(stock, abs=0.1)


def test_a_name_stays_text_and_nothing_is_overwritten(no_torcs, tmp_path):
    name = '../Ünder "<b>" & over'
    with pytest.warns(InputWarning, match="no 3D model"):
        folder = export_track("hotlap-oval", tmp_path, name=name).path
    assert list(tmp_path.iterdir()) == [folder] == [tmp_path / "under-b-over"]
    header = ElementTree.parse(folder / "under-b-over.xml").find("section[@name='Header']")
    assert header.find("attstr[@name='name']").get("val") == name
    with pytest.raises(InputError, match="exists"):
        export_track("hotlap-fast", tmp_path, name=name)


def test_install_puts_it_in_the_game_once(trackgen, private_game, tmp_path):
    assert export_track(generate_track(7), tmp_path / "a", install=True).installed.is_dir()
    assert hotlap.drive("sample", track="circuit-7", engine="torcs", laps=1).completed
    with pytest.raises(InputError, match="already"):
        export_track(generate_track(7), tmp_path / "b", install=True)
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize(
    "options",
    [["--seed", "-1"], ["--format", "obj"], ["--name", "a\nb"], ["--install"], ["--out", __file__]],
)
def test_bad_options_get_one_line(no_torcs, tmp_path, capsys, options):
    assert run(["track", "generate", "--out", str(tmp_path), *options]) == 2
    assert (len(capsys.readouterr().err.splitlines()), list(tmp_path.iterdir())) == (1, [])
