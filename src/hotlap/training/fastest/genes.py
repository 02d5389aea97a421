"""The search's numbers, and how it stands, as a checkpoint keeps them."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator

from hotlap.compiled.records import Array
from hotlap.validation import Model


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
