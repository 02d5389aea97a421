import numpy as np
import pytest
from PIL import Image
from run_folders import StopError, stop_after
from searches import counted_clock, learn

import hotlap
from hotlap import InputError
from hotlap.optimise.gradients import ppo
from hotlap.training.general import heats
from hotlap.training.general.circuits import VARIANTS, Syllabus, variant_of
from hotlap.training.general.rewards import CRITIC_INPUTS
from hotlap.training.scoring import Variation


@pytest.mark.slow
def test_it_learns_from_nothing_to_beat_brisk_on_tracks_that_it_never_saw(tmp_path):
    held_out = ["hotlap-fast", "hotlap-hills", "hotlap-oval"]
    result = learn(200, generated=100, hold_out=held_out, out=tmp_path)
    assert result.clean
    for test in result.tracks:
        assert test.lap_time_s < hotlap.drive("brisk", track=test.track).lap_times_s[1]
    rows = np.genfromtxt(tmp_path / "learning.csv", delimiter=",", names=True)
    for column in ("faults_per_100_km", "contact_damage_per_km"):
        assert rows[column][-5:].mean() < rows[column][:2].mean() / 3


def test_a_seed_gives_one_driver_on_any_number_of_cores(tmp_path):
    runs = (learn(1, workers=count, out=tmp_path / str(count)) for count in (1, 3))
    assert len({each.champion.read_bytes() for each in runs}) == 1


def test_a_run_goes_on_with_its_copies_and_reports_on_its_held_out_tracks(
    tmp_path, saving_every_step
):
    own, held_out, seen = hotlap.generate_track(1), hotlap.generate_track(2, oval=True), []
    settings = {"hold_out": [held_out, "hotlap-oval"], "generated": 0, "from_driver": "ace"}
    with pytest.raises(StopError):
        learn(2, own, **settings, car="hotlap-gt", out=tmp_path, progress=stop_after(2))
    with counted_clock():
        result = hotlap.resume(tmp_path, progress=seen.append)
    assert [(each.track, each.clean) for each in result.tracks] == [
        ("oval-2", True),
        ("hotlap-oval", True),
    ]
    assert (seen[-1].stage, seen[-1].done, seen[-1].total) == ("general", 2, 2)
    assert 50 < seen[-1].speed_kmh < 250
    assert Image.open(result.picture).width == 1500
    origin = hotlap.driver_info(result.champion)["origin"]
    assert (origin["track"], origin["other_tracks"]) == (None, ("run:circuit-1",))
    assert hotlap.resume(tmp_path).tracks == result.tracks


def test_with_no_track_named_it_makes_its_own(scratch):
    result = learn(1, hold_out=None, from_driver="ace")
    assert [each.track for each in result.tracks] == [f"held-out-{k}" for k in range(1, 9)]
    assert result.folder.name == "general-1"
    assert hotlap.driver_info(result.champion)["origin"].get("other_tracks") is None


def test_a_track_that_is_turned_round_or_scaled_is_the_same_road():
    track = hotlap.load_track("hotlap-hills")
    stations_m = np.linspace(1, track.length_m - 1, 50)
    for number in range(VARIANTS):
        (other := variant_of(track, number)).check()
        scale, is_turned = other.length_m / track.length_m, number % 2
        own_m = scale * (track.length_m - stations_m if is_turned else stations_m)
        pose, own = track.pose_at(stations_m, 3), other.pose_at(own_m, scale * (3 - 6 * is_turned))
        np.testing.assert_allclose(np.multiply(scale, pose[:2]), own[:2], atol=0.01)
        np.testing.assert_allclose(track.height_at(stations_m), other.height_at(own_m), atol=0.01)


def test_a_track_with_more_faults_is_drawn_more_often():
    syllabus, rng = Syllabus([], 10, 0), np.random.default_rng(0)
    for number in range(10):
        syllabus.note(syllabus.circuit(number), 50 * (number == 4), 1e5)
    counts = np.bincount([syllabus.draw(rng) for _ in range(2000)])
    assert 3 * np.median(counts) < counts[4] < 6 * np.median(counts)


def test_contact_costs_both_cars(monkeypatch):
    """With no eyes for each other and the same nudges, the cars drive the same at any price."""
    monkeypatch.setattr(heats, "KINDS", {"grid": 1.0})
    ace, rewards = hotlap.load_driver("ace"), []
    circuit = Syllabus([hotlap.load_track("hotlap-hills")], 0, 0).circuit(0)
    for prices in (heats.PRICES, heats.PRICES._replace(contact=0.0, contact_damage=0.0)):
        monkeypatch.setattr(heats, "PRICES", prices)
        fit, rng = ace.fit(hotlap.load_car("hotlap-gt")), np.random.default_rng(0)
        heat = heats.Heat(circuit, fit, Variation(0, 0), rng)
        heat._engine.fans["sees_cars"] = 0
        shape = 300, heats.CARS
        inputs, notes = (
            np.zeros((*shape, 2, CRITIC_INPUTS), "f"),
            np.zeros((*shape, ppo.NOTES), "f"),
        )
        assert heat.drive(ppo.Decisions(inputs, notes), np.float32([0.3, 0.2])).contact_damage > 0
        rewards.append(notes[..., ppo.REWARD])
    is_charged = (rewards[0] < rewards[1]).reshape(300, -1, 4, heat._engine.lanes)
    assert np.mean(is_charged.sum(axis=2)[is_charged.any(axis=2)] >= 2) > 0.7


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"generated": 0}, "needs a track"),
        ({"generated": 10**6}, "generated"),
        ({"track": "hotlap-oval", "hold_out": "HOTLAP-OVAL"}, "also a track to learn on"),
        ({"hold_out": "nowhere"}, "unknown track"),
        ({"engine": "bullet"}, "learns on the simulator"),
        ({"car": "hotlap-coupe"}, "VDrift"),
        ({"from_driver": "driver"}, "starts from a dense driver"),
        ({"target_lap": 40}, "target_lap: it is for method online or adapt"),
    ],
)
def test_bad_settings_are_refused_before_a_folder_is_made(settings, cause, scratch):
    with pytest.raises(InputError, match=cause):
        hotlap.evolve(method="general", **settings)
    assert not list(scratch.iterdir())
