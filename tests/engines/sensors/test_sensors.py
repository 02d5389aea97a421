import numpy as np
import pytest
from traces import SINGLE_CAR, beams_of, load_trace

from hotlap import Motion, load_car, load_track
from hotlap.engines.own import OwnGame
from hotlap.engines.sensors.course import JOINED, Piece
from hotlap.engines.sim.simulator import Simulator


@pytest.mark.parametrize("name", [*SINGLE_CAR, "g-track-2-opponents"])
def test_beams_match_those_recorded_in_torcs(torcs, shared, name):
    errors_m = abs(load_trace(name).beam_errors_m())
    assert np.median(errors_m) < 0.05
    assert np.percentile(errors_m, 99) < 1


def scattered(name, count=200):
    track, rng = load_track(name), np.random.default_rng(0)
    sim = Simulator(track, [load_car("hotlap-gt")] * count)
    poses = rng.uniform(
        [0, -0.49 * track.width_m, -3.1], [track.length_m, 0.49 * track.width_m, 3.1], (count, 3)
    )
    sim.place(*poses.T)
    return sim, poses


@pytest.mark.parametrize("name", ["hotlap-hills", "hotlap-oval", "wheel-2"])
def test_a_pose_is_located_where_it_was_put(request, name):
    if name == "wheel-2":
        request.getfixturevalue("torcs")
    sim, poses = scattered(name)
    found = np.column_stack([sim["station_m"], sim["offset_m"], sim["angle_rad"]])
    np.testing.assert_allclose(found, poses, atol=0.01)


def test_beams_in_all_directions_end_where_a_march_leaves_the_road():
    sim, _ = scattered("hotlap-hills", 24)
    angles_deg = np.linspace(-180, 170, 19)
    centre = np.column_stack(sim.track.pose_at(np.arange(0, sim.track.length_m, 0.2))[:2])
    for x_m, y_m, yaw_rad, beams_m in zip(
        sim["x_m"], sim["y_m"], sim["yaw_rad"], beams_of(sim, angles_deg, 100), strict=True
    ):
        near = centre[np.hypot(*(centre - [x_m, y_m]).T) < 110]
        for heading_rad, beam_m in zip(yaw_rad - np.radians(angles_deg), beams_m, strict=True):
            march = [x_m, y_m] + np.linspace(0, beam_m, 25)[:, None] * [
                np.cos(heading_rad),
                np.sin(heading_rad),
            ]
            offsets_m = np.linalg.norm(march[:, None] - near, axis=2).min(axis=1)
            assert offsets_m.max() < 5.02
            assert beam_m == 100 or offsets_m[-1] == pytest.approx(5, abs=0.02)


def test_beams_are_negative_left_and_blind_off_the_road():
    sim = Simulator(load_track("hotlap-oval"), [load_car("hotlap-gt")] * 2)
    sim.place(10, [4, 11.1])
    np.testing.assert_allclose(
        beams_of(sim, [-90, 0, 90], 100), [[7, 100, 15], [-1, -1, -1]], atol=1e-3
    )


def test_a_lap_is_timed_between_ticks_and_not_won_by_reversing_over_the_line():
    track = load_track("hotlap-oval")
    lap_m, stations_m = track.length_m, iter([-5, 5, -5, 5, 400, 800, 1200, -3, 1])

    class Jumper:
        tick_ms = 1000

        def place(self, *_):
            pass

        def step(self, _):
            return Motion(*map(float, track.pose_at(next(stations_m) % lap_m)), 0.0)

    engine = OwnGame(Jumper(), track, [0.3] * 4)
    engine.place(-10.0)
    seen = engine.observed[0]
    for _ in range(9):
        assert seen["laps"] == 0
        engine.step()
        engine.sense()
    found = seen["laps"], seen["last_lap_s"], seen["distance_m"]
    assert found == pytest.approx((1, 8.75, lap_m + 11), abs=1e-3)


@pytest.mark.parametrize("name", ["wheel-1", "ruudskogen"])
def test_beams_on_spirals_end_within_two_millimetres_of_the_edge(torcs, name):
    sim, poses = scattered(name, 1000)
    assert Piece(*sim.pieces[JOINED, 0]).length_m < 0.4 * sim.pieces.shape[1]
    angles_deg = np.linspace(-180, 170, 19)
    beams_m = beams_of(sim, angles_deg, 100)
    headings_rad = sim["yaw_rad"][:, None] - np.radians(angles_deg)
    ends_m = (sim["x_m"] + 1j * sim["y_m"])[:, None] + beams_m * np.exp(1j * headings_rad)
    along_m = np.zeros(beams_m.shape) + poses[:, :1]
    for share in np.linspace(0, 1, 50).tolist() + [1] * 5:  # Slide along the track beside each ray.
        pose = sim.track.pose_at(along_m)
        points_m = ends_m - (1 - share) * beams_m * np.exp(1j * headings_rad)
        seen_m = (points_m - pose.x_m - 1j * pose.y_m) * np.exp(-1j * pose.heading_rad)
        along_m += 0.8 * seen_m.real
    # Tracks do not quite close.
    counted = (beams_m < 100) & (abs(poses[:, :1] - sim.length_m / 2) < sim.length_m / 2 - 150)
    assert abs(abs(seen_m.imag) - sim.track.width_m / 2)[counted].max() < 0.002
