"""An online run on the simulator that goes by the clock."""

import time
from typing import Any

from hotlap.engines.sim.block import TICK_MS
from hotlap.training.config import lasting_reference, make_config
from hotlap.training.fitness import paper_fitness
from hotlap.training.learning import Lap
from hotlap.training.online import OnlineMethod
from hotlap.training.settings import OnlineSettings
from hotlap.validation import validated
from hotlap.web.live.game import Ticker
from hotlap.world.tracks.track import Track

TICKS_PER_S = 1000 / TICK_MS
_TICKS_PER_LOOK = 1000  # At the clock.


class LiveLearner:
    def __init__(self, track: Track, **settings: Any) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        reference = lasting_reference(track, given.get("torcs_dir"))
        chosen = validated(OnlineSettings, given | {"track": reference})
        config, (scenario,) = make_config(chosen, None, [track])
        self.run, self._ticker = (
            OnlineMethod(config, scenario, paper_fitness, None, None),
            Ticker(TICKS_PER_S),
        )
        self.run.advance_by(0)

    def advance(self, simulated_s: float, budget_s: float) -> list[Lap]:
        """What does not fit in the budget is dropped, not owed."""
        ticks, laps = self._ticker.due(simulated_s), list[Lap]()
        deadline_s = time.monotonic() + budget_s
        while ticks > 0 and not self.run.finished:
            driven, ended = self.run.advance_by(min(ticks, _TICKS_PER_LOOK))
            ticks, laps = ticks - driven, laps + ended
            if time.monotonic() > deadline_s:
                break
        return laps
