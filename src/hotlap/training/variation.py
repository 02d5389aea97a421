"""What keeps evolution from leaning on the simulator's errors: small changes of grip and delay,
and a price for near misses, which in TORCS may be crashes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hotlap.compiled.records import Array
from hotlap.engines.catalogue import Traits
from hotlap.errors import warn_input
from hotlap.rollout.results import Results
from hotlap.training.settings import RunSettings

# A car's line in TORCS is a little different, so cars train wider than they are.
WALL_MARGIN_M = 0.25
# In seconds.
PER_OVERRUN_M2_S, _PER_METRE_SCRAPED, _PER_SKIMMED_M2_S = 2.0, 3.0, 4000.0
# Roberts's sequence: any run of its points covers a square evenly, and it needs no random state.
_STRIDES = 0.7548776662466927, 0.5698402909980532


@dataclass(frozen=True)
class Variation:
    grip: float  # Grip is scaled by 1 - grip to 1 + grip.
    delay: float  # Controls come late by 0 to this share of a tick.

    def __bool__(self) -> bool:
        return bool(self.grip or self.delay)

    def conditions(self, number: Any) -> dict[str, Any]:
        """The `grip` and `delay` of a numbered trial, or of an array of them."""
        first, second = ((0.5 + number * stride) % 1.0 for stride in _STRIDES)
        return {"grip": 1.0 + self.grip * (2 * first - 1), "delay": self.delay * second}


def variation_of(settings: RunSettings, traits: Traits) -> Variation:
    """The variation of a run's work on one engine. Only the simulator has any."""
    return Variation(
        settings.vary_grip * traits.is_compiled, settings.vary_delay * traits.is_compiled
    )


def warn_unless_varied(settings: RunSettings, given: Mapping[str, Any]) -> None:
    """Only the simulator can be varied. `fastest` rehearses on it, whatever the engine."""
    asked = [name for name in ("vary_grip", "vary_delay") if given.get(name)]
    if asked and not settings.traits.is_compiled and settings.method != "fastest":
        warn_input(f"{' and '.join(asked)}: no effect on engine {settings.engine}, only on sim")


def near_misses_s(results: Results, half_width_m: float, tick_s: float) -> Array:
    """What coming near an edge, a wall or the ground costs each stint."""
    cost_s = PER_OVERRUN_M2_S * tick_s * half_width_m**2 * results.overrun
    cost_s += _PER_METRE_SCRAPED * results.scraped_m
    return cost_s + _PER_SKIMMED_M2_S * tick_s * results.skimmed_m2
