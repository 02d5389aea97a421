import json
import os

import av
import numpy as np
import pytest
from places import STORED
from processes import children_of, is_running, status

import hotlap
from hotlap import InputError
from hotlap.cli import run
from hotlap.engines.torcs.game import Torcs
from hotlap.engines.torcs.program import StockRobot, require_program

pytestmark = pytest.mark.usefixtures("scratch")
RED, BLUE = (232, 57, 46), (61, 155, 245)


def watch(path):
    """Its length in seconds, and its frames."""
    with av.open(str(path)) as file:
        frames = [(each.time, each.to_ndarray(format="rgb24")) for each in file.decode(video=0)]
    return frames[-1][0], [pixels.astype(int) for _, pixels in frames]


def middle_of(frame):
    return frame[len(frame) // 2, frame.shape[1] // 2 - 2]


def short_race(**outputs):
    """Two cars whose programs leave them within seconds."""
    snake = "scr:python3 snake.py --port {port} --fail quit"
    with pytest.warns(hotlap.InputWarning):
        return hotlap.race([snake, snake], track="hotlap-oval", **outputs)


@pytest.mark.parametrize(("name", "width_px"), [("lap.mp4", 960), ("a:b.GIF", 480)])
def test_a_drive_is_filmed_in_real_time_with_its_pedals(name, width_px):
    def stop_and_go(senses):
        return hotlap.Controls(throttle=senses.time_s < 2, brake=senses.time_s >= 2)

    hotlap.drive(stop_and_go, ticks=200, video=name)
    length_s, frames = watch(os.path.abspath(name))  # noqa: PTH100
    assert (length_s, frames[0].shape[1]) == (pytest.approx(3.9, abs=0.1), width_px)
    scale = width_px / 960
    for frame, pressed in ((frames[5], 0), (frames[-1], 1)):
        bars = [frame[int(y_px * scale), int(240 * scale)].max() > 150 for y_px in (468, 488)]
        assert bars == [pedal == pressed for pedal in range(2)]
        assert middle_of(frame) == pytest.approx(RED, abs=40)
    assert (frames[0] != frames[-1]).mean() > 0.02


def test_a_replay_is_filmed_later_from_any_car(own_drivers, capsys):
    short_race(races=2, replay="r.json", video="both.mp4")
    flags = ["--video", "one.mp4", "--race", "2", "--follow", "snake.py (2)", "--json"]
    assert run(["replay", "r.json", *flags]) == 0
    length_s, frames = watch(json.loads(capsys.readouterr().out)["path"])
    assert watch("both.mp4")[0] == pytest.approx(2 * length_s, abs=0.1)
    assert middle_of(frames[0]) == pytest.approx(BLUE, abs=40)


@pytest.mark.slow
def test_a_released_replay_can_be_filmed():
    replay = hotlap.Replay.load(STORED / "0.1.0/replay.json")
    with av.open(str(hotlap.film_replay(replay, "old.gif", race=1))) as file:
        assert file.duration / 1e6 == pytest.approx(replay.races[0].time_s[-1], abs=0.2)


@pytest.mark.slow
def test_the_game_is_filmed_with_no_screen(game, own_drivers, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    before = set(children_of(os.getpid()))
    assert short_race(window=True, video="game.mp4").engine == "torcs"
    length_s, frames = watch("game.mp4")
    assert length_s == pytest.approx(1 + 200 * 0.021, abs=0.3)  # With the countdown.
    for frame in (frames[0], frames[-1]):
        assert len(np.unique(frame[::4, ::4].reshape(-1, 3), axis=0)) > 3000
    assert abs(frames[0] - frames[-1]).mean() > 5
    left = filter(is_running, set(children_of(os.getpid())) - before)
    assert [status(pid, "Name") for pid in left] == []


@pytest.mark.slow
def test_the_games_camera_follows_your_car_and_not_the_robot_on_pole(game):
    frames, entrants = [], [StockRobot("berniw", 3), hotlap.load_car("car1-trb1")]
    how = {"window": True, "on_frame": lambda frame: frames.append(np.array(frame))}
    with Torcs(require_program(None), hotlap.load_track("g-track-1"), entrants, **how) as engine:
        for _ in range(20):
            engine.step()
    # The robot's car is lime green, and the stock one is violet.
    red, green, blue = frames[-1][330:400, 430:590].reshape(-1, 3).mean(axis=0)
    assert blue > 1.15 * max(red, green)


def test_what_cannot_be_filmed_is_refused_before_any_work(scratch):
    (scratch / "kept.mp4").write_text("mine")
    for video, cause in (("kept.mp4", "exists"), ("a.avi", "mp4 or .gif"), ("no/a.gif", "folder")):
        with pytest.raises(InputError, match=cause):
            hotlap.drive(lambda _: 1 / 0, video=video)
    hotlap.drive("sample", ticks=20, replay="r.json")
    with pytest.raises(InputError, match="did you mean sample"):
        hotlap.film_replay("r.json", "a.gif", follow="simple")
    replay = json.loads((scratch / "r.json").read_text())
    replay["races"][0]["time_s"][-1] = 1e6
    (scratch / "r.json").write_text(json.dumps(replay))
    with pytest.raises(InputError, match="6 hours"):
        hotlap.film_replay("r.json", "a.gif")
    assert sorted(path.name for path in scratch.iterdir()) == ["kept.mp4", "r.json"]
