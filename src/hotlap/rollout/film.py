"""A replay as a video."""

from pathlib import Path
from typing import Any

import numpy as np

from hotlap.engines.torcs.screen import FRAMES_PER_S
from hotlap.errors import InputError, did_you_mean
from hotlap.rollout.replay import RaceTrace, Replay
from hotlap.storage import StrPath, user_path
from hotlap.validation import Model, validated

MAX_HOURS = 6
_FARTHEST = 1e7  # Of any figure that is drawn.


class _FilmChoice(Model):
    race: int | None
    follow: str | None


def _followed(race: RaceTrace, name: str | None) -> int:
    names = [car.driver for car in race.cars]
    if name is not None and name not in names:
        near = did_you_mean(name, names) or f"; they are {', '.join(names):.200}"
        raise InputError(f"follow: no car is called {name!r:.60}{near}")
    return 0 if name is None else names.index(name)


def _check(replay: Replay, races: list[RaceTrace]) -> None:
    for race in races:
        road = replay.roads[race.track]
        if not len(road.left_m) == len(road.right_m) > 2 or (np.diff(race.time_s) < 0).any():
            raise InputError("replay: its road's edges do not match, or its clock runs backwards")
        series = (values for car in race.cars for _, values in car if isinstance(values, list))
        figures: list[Any] = [race.time_s, road.left_m, road.right_m, *series]
        if any(np.abs(each).max(initial=0) > _FARTHEST for each in figures):
            raise InputError(f"replay: it has a figure beyond {_FARTHEST:,.0f}")
    if sum(race.time_s[-1] - race.time_s[0] for race in races) > 3600 * MAX_HOURS:
        raise InputError(f"video: it may last {MAX_HOURS} hours; film one race, or fewer laps")


def film_replay(
    replay: StrPath | Replay, video: StrPath, *, race: int | None = None, follow: str | None = None
) -> Path:
    """Film a replay from above, and return the video's path.

    Args:
        replay: A file that `drive`, `race` or `serve_scr` recorded, or a loaded one.
        video: A new `.mp4` or `.gif` file.
        race: Which race, counting from 1. By default each in turn.
        follow: The name of the driver that the camera follows. By default the one on pole.

    Raises:
        InputError: An argument or the file is not valid, or the extra `video` is missing.
    """
    from hotlap.rollout.overhead import Overhead
    from hotlap.rollout.video import check_video_path, frame_stride, video_file

    chosen, path = validated(_FilmChoice, {"race": race, "follow": follow}), user_path(video)
    check_video_path(path)
    replay = replay if isinstance(replay, Replay) else Replay.load(replay)
    if chosen.race is not None and not 1 <= chosen.race <= len(replay.races):
        raise InputError(f"race: this replay's count from 1 to {len(replay.races)}")
    races = replay.races if chosen.race is None else [replay.races[chosen.race - 1]]
    followed, stride = [_followed(each, chosen.follow) for each in races], frame_stride(path)
    _check(replay, races)
    with video_file(path) as add:
        for each, car in zip(races, followed, strict=True):
            view = Overhead(each, replay.roads[each.track], replay.engine, car)
            for time_s in np.arange(each.time_s[0], each.time_s[-1] + 1e-6, stride / FRAMES_PER_S):
                frame = view.frame(time_s)
                for _ in range(stride):
                    add(frame)
    return path
