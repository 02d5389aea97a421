"""The search's numbers, as a checkpoint keeps them, and the knobs that act all round the lap.

A knob's gene of 0 is its starting value, and 1 a usual step.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator

from hotlap.compiled.records import Array
from hotlap.policies.gearbox import Gearbox
from hotlap.policies.line import Handling
from hotlap.validation import Model
from hotlap.world.cars.car import MAX_GEARS, Car
from hotlap.world.torcs_files.params import Number, Section

_HANDLING_STEP = 0.15
# Inside a car's limits by more than TORCS's single precision, or it would complain.
_INSET = 1e-5
_ENDS, _SIDES = ("front", "rear"), ("left", "right")
# What a team can change between two runs, with a step. It is a factor's logarithm for the first
# table, and a share of the allowed range for the second.
_SCALED = {
    "{end} differential/ratio": 0.03,
    "central differential/ratio": 0.03,
    **{f"gearbox/gears/{gear + 1}/ratio": 0.03 for gear in range(MAX_GEARS)},
    "brake system/max pressure": 0.1,
    "{end} {side} suspension/spring": 0.15,
    "{end} {side} suspension/slow bump": 0.15,
    "{end} {side} suspension/slow rebound": 0.15,
    "{end} {side} suspension/fast bump": 0.15,
    "{end} {side} suspension/fast rebound": 0.15,
}
_SHIFTED = {
    "{end} wing/angle": 0.1,
    "brake system/front-rear brake repartition": 0.04,
    "{end} {side} wheel/ride height": 0.1,
    "{end} {side} wheel/camber": 0.15,
    "{end} anti-roll bar/spring": 0.04,
}


def _finite(values: Any) -> Array:
    try:
        return np.asarray_chkfinite(values, float)
    except TypeError:
        raise ValueError("it must be lists of numbers") from None


Numbers = Annotated[Array, PlainValidator(_finite), PlainSerializer(np.ndarray.tolist)]


@dataclass
class Genes:
    local: Numbers  # A row for each knot, and a column for each channel.
    shared: Numbers  # One for each knob.
    fuel_l: float

    @property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        return self.local.shape, self.shared.shape

    def copy(self) -> "Genes":
        return Genes(self.local.copy(), self.shared.copy(), self.fuel_l)


class BestLap(Model):
    genes: Genes
    time_s: float
    risk_s: float = 0.0  # The price of its near misses.
    clean: bool = True

    def beats(self, other: "BestLap | None") -> bool:
        if other is None or self.clean != other.clean:
            return other is None or self.clean
        return self.time_s + self.risk_s < other.time_s + other.risk_s


class SearchState(Model):
    """Of the search on one engine."""

    genes: Genes
    spreads: list[Numbers] = Field(default_factory=list)
    best: BestLap | None = None


class Knob(NamedTuple):
    names: tuple[str, ...]  # A car's two sides are set alike.
    start: float
    step: float
    low: float
    high: float
    scales: bool = True  # Its step is a factor's logarithm.

    def value(self, gene: float) -> float:
        moved = gene * self.step
        wanted = self.start * math.exp(min(moved, 50)) if self.scales else self.start + moved
        return self.held(wanted)

    def held(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def gene(self, value: float) -> float:
        return (math.log(value / self.start) if self.scales else value - self.start) / self.step


class SearchSpace:
    def __init__(self, handling: Handling, gearbox: Gearbox, setup: Sequence[Knob]) -> None:
        knobs = [*_handling_knobs(handling), *_grip_knobs(), *_shift_knobs(gearbox), *setup]
        self._knobs = knobs
        self._bounds = np.array([(k.gene(k.low), k.gene(k.high)) for k in knobs]).T

    def __len__(self) -> int:
        return len(self._knobs)

    def values(self, genes: Array) -> dict[str, float]:
        pairs = zip(self._knobs, genes.tolist(), strict=True)
        return {name: knob.value(gene) for knob, gene in pairs for name in knob.names}

    def excess(self, genes: Array) -> Array:
        """How far each row is out of bounds, where it would otherwise drift unnoticed."""
        return np.square(genes - genes.clip(*self._bounds)).sum(axis=-1)


def _handling_knobs(start: Handling) -> Iterator[Knob]:
    """A longer wheelbase would act as a bolder line, and cut corners once the car is slowed."""
    for name, value in start:
        low, high = Handling.model_fields[name].metadata
        if name != "wheelbase_m":
            yield Knob((name,), value, _HANDLING_STEP, low.ge, high.le)


def _grip_knobs() -> Iterator[Knob]:
    """Factors on the point mass's figures, named as in `Grip`."""
    yield Knob(("cornering",), 1.0, 0.02, 0.2, 3.0)
    yield Knob(("braking",), 1.0, 0.04, 0.2, 3.0)
    yield Knob(("downforce_per_m",), 1.0, 0.04, 0.2, 3.0)
    yield Knob(("hills",), 1.0, 0.1, 0.05, 3.0)


def _shift_knobs(start: Gearbox) -> Iterator[Knob]:
    """Shares of each gear's top speed, so that they follow the ratios."""
    for gear, up_m_s in enumerate(start.up_m_s):
        yield Knob((f"up {gear}",), max(up_m_s / start.top_speeds_m_s[gear], 0.3), 0.015, 0.3, 0.99)
    shares = [down / up for down, up in zip(start.down_m_s, start.up_m_s, strict=True) if up]
    yield Knob(("down",), max([*shares, 0.3]), 0.03, 0.3, 0.98)


def setup_knobs(stock: Section, car: Car) -> Iterator[Knob]:
    """Those that the car's files leave room for, starting from its present setup."""
    for pattern, step in (_SCALED | _SHIFTED).items():
        axles = ([pattern.format(end=end, side=side) for side in _SIDES] for end in _ENDS)
        for paths in dict.fromkeys(tuple(dict.fromkeys(axle)) for axle in axles):
            found = [number for path in paths if isinstance(number := stock.find(path), Number)]
            if len(found) < len(paths):
                continue
            low, high = max(each.low for each in found), min(each.high for each in found)
            start, inset = float(car.setup.get(paths[0], found[0].value)), _INSET * (high - low)
            if high > low and pattern in _SHIFTED:
                yield Knob(paths, start, step * (high - low), low + inset, high - inset, False)
            elif high > low and start > 0:
                yield Knob(paths, start, step, max(low, 0) + inset, high - inset)
