import json
import math
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image
from searches import counted_clock, is_clean, search, steps_of
from xml_files import oval, write

import hotlap
from hotlap import InputError, drive, load_car, load_driver
from hotlap.training.fastest import sim_search


def test_the_search_gains_on_its_first_guess_and_on_brisk(line_run):
    proof = drive(line_run.champion)
    assert is_clean(proof)
    assert line_run.lap_time_s == proof.lap_times_s[1]
    assert line_run.lap_time_s < 0.96 * steps_of(line_run)["lap_time_s"][0]
    assert line_run.lap_time_s < 0.9 * drive("brisk", track="hotlap-hills").lap_times_s[1]
    assert line_run.setup is None
    assert load_driver(line_run.champion).setup == {}
    assert Image.open(line_run.picture).width > 1000


def test_a_seed_gives_one_driver_on_any_number_of_cores(tmp_path, monkeypatch):
    files = []
    for cores in (1, 5):
        monkeypatch.setattr(sim_search, "available_cores", lambda cores=cores: cores)
        files.append(search("hotlap-hills", 2, out=tmp_path / str(cores)).champion.read_bytes())
    assert files[0] == files[1]


@pytest.mark.slow
def test_a_standing_start_times_the_first_lap(tmp_path):
    # Shorter searches differ more by their seed than by the lap that they time.
    flying = search("hotlap-hills", 60, out=tmp_path / "flying")
    result = search("hotlap-hills", 60, standing_start=True, out=tmp_path / "standing")
    proof = drive(result.champion, laps=1)
    assert is_clean(proof)
    assert result.lap_time_s == proof.lap_times_s[0] < drive(flying.champion).lap_times_s[0]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_tuned_setup_is_faster_within_the_limits_and_written_for_torcs(tmp_path, line_run):
    result = search("hotlap-hills", 12, tune_setup=True, out=tmp_path)
    assert result.lap_time_s < 0.99 * line_run.lap_time_s
    # A value past the car's limits would be held to them, with a warning.
    car = load_car("hotlap-gt", setup=result.setup)
    assert car.setup == pytest.approx(load_driver(result.champion).setup)
    assert {"rear wing/angle", "gearbox/gears/2/ratio", "rear left suspension/spring"} < {
        *car.setup
    }
    assert car.fuel_l < 10
    assert is_clean(drive(result.champion, laps=3))
    sections = {section.get("name") for section in ElementTree.parse(result.setup).getroot()}
    assert {"Car", "Rear Wing", "Brake System", "Front Left Suspension"} < sections


def test_given_fuel_and_setup_stay_with_the_champion(tmp_path):
    given = {"rear wing/angle": 0.3, "steer/steer lock": 0.3}
    plain = search("hotlap-oval", 2, setup=given, fuel=30, out=tmp_path / "plain")
    assert load_driver(plain.champion).setup == given | {"car/initial fuel": 30}
    tuned = search("hotlap-oval", 3, setup=given, fuel=30, tune_setup=True, out=tmp_path / "tuned")
    setup = load_driver(tuned.champion).setup
    assert (setup["car/initial fuel"], setup["steer/steer lock"]) == (30, 0.3)
    assert setup["rear wing/angle"] != 0.3


def test_a_search_goes_on_from_a_driver(tmp_path, line_run):
    result = search(None, 1, from_driver=line_run.folder, out=tmp_path)
    assert result.track == "hotlap-hills"
    assert result.lap_time_s < 1.005 * line_run.lap_time_s


@pytest.mark.slow
def test_a_stopped_search_is_resumed_and_a_finished_one_extended(tmp_path, saving_every_step):
    def stop(progress):
        if progress.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search("hotlap-hills", 4, out=tmp_path, progress=stop)
    seen = []
    with counted_clock():
        resumed = hotlap.resume(tmp_path, progress=seen.append)
        assert hotlap.resume(tmp_path).lap_time_s == resumed.lap_time_s
        longer = hotlap.resume(tmp_path, minutes=11.5 / 60)
    assert steps_of(longer)["searched_s"].tolist() == list(range(1, 17))
    assert seen[-1].best_lap_s == pytest.approx(resumed.lap_time_s, rel=0.005)
    assert longer.lap_time_s < resumed.lap_time_s


def test_the_shortest_track_has_a_line_too(tmp_path):
    track = write(tmp_path / "tiny.xml", oval((12, "m"), (14, "m")))
    assert is_clean(drive(search(track, 3, out=tmp_path / "run").champion))


def test_the_command_needs_no_torcs(tmp_path):
    arguments = "evolve --method Fastest --minutes 0.01 --tune-setup --standing-start --json"
    done = subprocess.run(
        [sys.executable, "-m", "hotlap", *arguments.split(), "--against", "sample"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"HOTLAP_TORCS_DIR": "none"},
    )
    result = json.loads(done.stdout)
    assert (result["method"], result["engine"]) == ("fastest", "sim")
    assert (tmp_path / result["setup"]).is_file()
    assert "on sim" in done.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"minutes": 0}, "minutes"),
        ({"minutes": float("nan")}, "minutes"),
        ({"minutes": 1e9}, "minutes"),
        ({"game_share": 2}, "game_share"),
        ({"laps": 3}, "laps: it is for method online"),
        ({"algorithm": "rtneat"}, "algorithm: it is for"),
        ({"method": "offline", "tune_setup": True}, "tune_setup: it is for method fastest"),
        ({"track": ["hotlap-oval", "hotlap-fast"]}, "one track"),
        ({"from_driver": "driver"}, "only from a driver that it made"),
        ({"against": "nobody"}, "unknown driver"),
        ({"engine": "scr"}, "name the SCR server's track"),
        ({"engine": "scr", "track": "hotlap-oval", "tune_setup": True}, "keeps its own setup"),
    ],
)
def test_what_cannot_work_is_refused_before_a_folder_is_made(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        hotlap.evolve(**{"method": "fastest", "out": tmp_path / "run"} | settings)
    assert not (tmp_path / "run").exists()


def test_only_a_search_takes_more_minutes(oval_run, line_run):
    before = (line_run.folder / "settings.json").read_bytes()
    with pytest.raises(InputError, match="for method fastest"):
        hotlap.resume(oval_run.folder, minutes=1)
    with pytest.raises(InputError, match="minutes"):
        hotlap.resume(line_run.folder, minutes=-1)
    assert (line_run.folder / "settings.json").read_bytes() == before


def test_an_experiment_refuses_it(tmp_path):
    (tmp_path / "g.toml").write_text('[grid]\nmethod = ["fastest"]\n')
    with pytest.raises(InputError, match="compares networks"):
        hotlap.experiment(tmp_path / "g.toml", out=tmp_path / "out")


def test_a_mended_line_that_does_not_finish_is_given_up(tmp_path, monkeypatch):
    prove = sim_search.SimSearch._prove

    def never_finishes(self, package, genes):
        proof = prove(self, package, genes)
        if genes is not self.genes:
            proof.lap_s, proof.finished, proof.clean = math.inf, False, False
            mends.append(proof)
        proof.faults = lambda: [sim_search.Fault(100.0, 30.0)]
        return proof

    mends = []
    monkeypatch.setattr(sim_search.SimSearch, "_prove", never_finishes)
    assert search("hotlap-hills", 8, out=tmp_path).lap_time_s
    assert mends
