"""Small changes of grip and delay, so that evolution cannot lean on the simulator's errors."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hotlap.errors import InputWarning
from hotlap.rollout.batch import Batch
from hotlap.training.settings import EvolveSettings

# Roberts's sequence: any run of its points covers a square evenly, and it needs no random state.
_STRIDES = 0.7548776662466927, 0.5698402909980532


@dataclass(frozen=True)
class Variation:
    grip: float  # Grip is scaled by 1 - grip to 1 + grip.
    delay: float  # Controls come late by 0 to this share of a tick.

    def __bool__(self) -> bool:
        return bool(self.grip or self.delay)

    def conditions(self, number: Any) -> tuple[Any, Any]:
        """The grip and delay of a numbered trial, or of an array of them."""
        first, second = ((0.5 + number * stride) % 1.0 for stride in _STRIDES)
        return 1.0 + self.grip * (2 * first - 1), self.delay * second

    def apply(self, batch: Batch, number: int, cars: int | slice = slice(None)) -> None:
        """Put some of a crew on the simulator, or all, under one trial's conditions."""
        grip, batch.seats["delay"][cars] = self.conditions(number)
        batch.engine.blocks["grip"].flat[cars] = grip


def variation_of(settings: EvolveSettings, engine: str) -> Variation:
    """The variation of a run's work on one engine. Only the simulator has any."""
    on_simulator = engine == "sim"
    return Variation(settings.vary_grip * on_simulator, settings.vary_delay * on_simulator)


def warn_unless_varied(settings: EvolveSettings, given: Mapping[str, Any]) -> None:
    """Only the simulator can be varied. `fastest` rehearses on it, whatever the engine."""
    asked = [name for name in ("vary_grip", "vary_delay") if given.get(name)]
    if asked and settings.engine != "sim" and settings.method != "fastest":
        message = f"{' and '.join(asked)}: no effect on engine {settings.engine}, only on sim"
        warnings.warn(message, InputWarning, stacklevel=1)
