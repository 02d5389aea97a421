import json

import pytest
from PIL import Image
from run_folders import StopError, stop_after
from scr_clients import serving
from searches import adapt, counted_clock, is_clean

import hotlap
from hotlap import InputError, drive
from hotlap.cli import run


def ace_s(track="hotlap-hills", car="hotlap-gt", **where):
    return drive("ace", track=track, car=car, **where).lap_times_s[1]


def test_adapting_gains_time_and_stays_clean(adapted_run):
    proof = drive(adapted_run.champion, laps=10)
    assert is_clean(proof)
    assert (adapted_run.method, adapted_run.lap_time_s) == ("adapt", proof.lap_times_s[1])
    assert adapted_run.lap_time_s < 0.97 * ace_s()
    assert Image.open(adapted_run.picture).width == 1000


def test_it_still_sees_other_cars(adapted_run):
    result = hotlap.overtake(adapted_run.champion, trials=200)
    assert result.success_rate > 0.95
    assert result.ticks_in_contact.mean < 2


def test_the_trim_does_not_drift_so_faded_notes_leave_a_fast_driver(adapted_run, tmp_path):
    first = hotlap.load_driver(adapt("hotlap-hills", 1, out=tmp_path).champion)
    last = hotlap.load_driver(adapted_run.champion)
    assert (last.trim.pedal, last.trim.speed) in {(0, 0), (0, first.trim.speed)}
    without_notes = drive(last.model_copy(update={"notes": None}))
    assert without_notes.lap_times_s[1] < 1.02 * ace_s()


def test_its_notes_are_for_one_track_but_it_can_be_adapted_to_another(adapted_run, tmp_path):
    with pytest.raises(InputError, match=r"adapted to hotlap-hills.*evolve --from"):
        drive(adapted_run.champion, track="hotlap-oval")
    assert adapt("hotlap-oval", 2, from_driver=adapted_run.folder, out=tmp_path / "oval").clean
    again = adapt(None, 1, from_driver=adapted_run.folder, out=tmp_path / "again")
    assert again.track == "hotlap-hills"
    assert again.lap_time_s < 1.005 * adapted_run.lap_time_s


def test_a_seed_gives_one_driver_on_any_number_of_cores(tmp_path):
    runs = (adapt("hotlap-oval", 3, workers=n, out=tmp_path / str(n)) for n in (1, 3))
    assert len({each.champion.read_bytes() for each in runs}) == 1


@pytest.mark.parametrize("target_s", [45, 80])
def test_a_target_lap_is_held_by_a_driver_that_stays_clean(target_s, tmp_path):
    result = adapt("hotlap-hills", 3, target_lap=target_s, out=tmp_path)
    assert result.clean
    assert result.on_target
    assert drive(result.champion, laps=4).lap_times_s[1:] == pytest.approx([target_s] * 3, rel=0.01)


def test_a_target_that_is_too_fast_is_reported_as_missed(tmp_path):
    result = adapt("hotlap-oval", 2, target_lap=5, out=tmp_path)
    assert (result.clean, result.on_target) == (True, False)


def test_a_stopped_run_goes_on_and_a_finished_one_takes_more_time(tmp_path, saving_every_step):
    with pytest.raises(StopError):
        adapt("hotlap-hills", 6, out=tmp_path, progress=stop_after(3))
    with counted_clock():
        first = hotlap.resume(tmp_path)
        second = hotlap.resume(tmp_path, minutes=10 / 60)
    assert (first.generations, second.generations) == (7, 17)
    assert second.lap_time_s < first.lap_time_s
    assert len((tmp_path / "adapting.csv").read_text().splitlines()) == 1 + 17


def test_the_command_adapts_when_it_is_given_a_dense_driver(scratch, capsys):
    words = "evolve --from ace --track hotlap-oval --minutes 0.001 --noisy --json"
    assert run(words.split()) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["method"], result["clean"]) == ("adapt", True)


@pytest.mark.slow
def test_it_is_proved_in_torcs_and_in_another_car(game, tmp_path):
    where = {"car": "car1-ow1", "engine": "torcs"}
    result = adapt("ruudskogen", 60, **where, out=tmp_path)
    proof = drive(result.champion, engine="torcs", laps=3)
    assert (proof.car, is_clean(proof)) == ("car1-ow1", True)
    assert result.lap_time_s == proof.lap_times_s[1] < 0.95 * ace_s("ruudskogen", **where)


@pytest.mark.slow
def test_it_adapts_to_bullet(bullet, tmp_path):
    result = adapt("hotlap-hills", 4, engine="bullet", car=None, out=tmp_path)
    assert (result.car, result.clean) == ("hotlap-coupe", True)
    assert result.lap_time_s < drive("brisk", track="hotlap-hills", engine="bullet").lap_times_s[1]


@pytest.mark.slow
def test_it_is_proved_on_an_scr_server(tmp_path):
    with serving("--track", "hotlap-oval", "--car", "hotlap-gt") as server:
        result = adapt("hotlap-oval", 2, engine="scr", port=server.ports[0], out=tmp_path)
    assert (result.engine, result.clean) == ("scr", True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "adapt", "from_driver": None}, "starts from a dense driver"),
        ({"method": "adapt", "from_driver": "driver"}, "starts from a dense driver"),
        ({"method": "offline"}, "from: it is a dense network"),
        ({"track": ["hotlap-oval", "hotlap-fast"]}, "adapted to one"),
        ({"laps": 5}, "laps: it is for method online"),
        ({"engine": "scr"}, "name the track and car"),
    ],
)
def test_what_cannot_be_adapted_is_refused(settings, cause, scratch):
    with pytest.raises(InputError, match=cause):
        hotlap.evolve(**{"from_driver": "ace"} | settings)
    assert not list(scratch.iterdir())
