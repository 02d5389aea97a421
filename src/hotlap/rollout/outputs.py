"""What a drive or a race shows and leaves behind: a window, a replay and a video."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hotlap.engines.catalogue import GAME, SIMULATOR
from hotlap.engines.sensors.state import DRIVER_CRASHED, RETIREMENTS
from hotlap.engines.torcs.screen import require_display
from hotlap.errors import InputError, warn_input
from hotlap.policies.hosted.process import last_words
from hotlap.rollout.film import film_replay
from hotlap.rollout.replay import RaceTrace, Replay, check_replay_path, road_of
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario
from hotlap.storage import StrPath, check_apart, user_path
from hotlap.world.tracks.track import Track

_PROGRAM_FAILURES = {reason for code, reason in RETIREMENTS.items() if code >= DRIVER_CRASHED}


def engine_for(engine: str | None, *, window: bool) -> str:
    """The engine that was named, or else the usual one."""
    return (GAME if window else SIMULATOR) if engine is None else engine


def has_program_failed(stint: Stint) -> bool:
    return stint.retired in _PROGRAM_FAILURES


def program_failure(stint: Stint, log: Path | None) -> str | None:
    """Why a driver's program left its car, if it did, and where its output is."""
    if not (log and has_program_failed(stint)):
        return None
    words = last_words(log)
    return f"{stint.retired}{words and f', after `{words}`'}; see {log}"


def warn_if_failed(name: str, stint: Stint, log: Path | None) -> None:
    if failure := program_failure(stint, log):
        warn_input(f"{name}: {failure}")


class Outputs(ExitStack):
    """It refuses what cannot be written before any car moves. Drive inside a `with`, and `save`.

    `others` are the command's other files, by their settings.
    """

    def __init__(
        self,
        scenario: Scenario,
        replay: StrPath | None,
        video: StrPath | None,
        window: bool,
        **others: Path | None,
    ) -> None:
        super().__init__()
        self.replay, self.video = (None if x is None else user_path(x) for x in (replay, video))
        self._engine, self._window = scenario.engine, bool(window)
        check_apart(**others, replay=self.replay, video=self.video)
        if window and not scenario.traits.is_game:
            raise InputError(f"window: it shows engine torcs, not {scenario.engine}")
        if window:
            require_display(is_filmed=bool(self.video))
        if self.replay:
            check_replay_path(self.replay)
        if self.video:
            from hotlap.rollout.video import check_video_path

            check_video_path(self.video)
        if self.needs_traces and scenario.track is None:
            setting = "replay" if self.replay else "video"
            raise InputError(f"{setting}: name the SCR server's track, so that it can be drawn")
        self.engine_options: dict[str, Any] = {"window": self._window}

    def __enter__(self) -> "Outputs":
        if self.video and self._window:
            from hotlap.rollout.video import video_file

            self.engine_options["on_frame"] = self.enter_context(video_file(self.video))
        return self

    @property
    def needs_traces(self) -> bool:
        return bool(self.replay or (self.video and not self._window))

    def save(
        self, tracks: Iterable[Track], traces: Sequence[RaceTrace], follow: str | None = None
    ) -> None:
        """Write the replay, and a video from above that follows the driver of this name."""
        roads = {track.name: road_of(track) for track in tracks}
        replay = Replay(engine=self._engine, roads=roads, races=list(traces))
        if self.replay:
            replay.save(self.replay)
        if self.video and not self._window:
            film_replay(replay, self.video, follow=follow)
