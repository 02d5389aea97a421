"""What adapting adds to a dense driver: a trim for everywhere, and notes on one track."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.records import Array
from hotlap.policies.policy import MAX_PARAMETER
from hotlap.validation import Model
from hotlap.world.tracks.track import MAX_LENGTH_M, MIN_LENGTH_M

# The columns of the notes' table. The first three are offsets, as in `Trim`.
PEDAL, STEERING, SPEED, TOP_SPEED = range(4)
OFFSETS = 3
NO_LIMIT_M_S = 1000.0
KNOT_M, MOST_KNOTS = 30.0, 800

Offset = Annotated[float, Field(ge=-MAX_PARAMETER, le=MAX_PARAMETER)]
TopSpeed = Annotated[float, Field(ge=2, le=NO_LIMIT_M_S)]


class Trim(Model):
    """Offsets to the network's two outputs, and to the speed that it senses."""

    pedal: Offset = 0.0
    steering: Offset = 0.0
    speed: Offset = 0.0  # The share by which it takes itself to be faster than it is.


class Notes(Model):
    """Entry n of each list is for the point n / count of the way along the centre line."""

    length_m: Annotated[float, Field(ge=MIN_LENGTH_M, le=MAX_LENGTH_M)]
    pedal: tuple[Offset, ...]
    steering: tuple[Offset, ...]
    speed: tuple[Offset, ...]
    top_speeds_m_s: tuple[TopSpeed, ...] | None = None

    @model_validator(mode="after")
    def _even(self) -> Self:
        lists = self.steering, self.speed, self.top_speeds_m_s or self.pedal
        if {*map(len, lists), len(self.pedal)} != {max(len(self.pedal), 2)}:
            raise ValueError("its lists must be of one length, and have two entries or more")
        return self

    @property
    def table(self) -> Array:
        tops_m_s = self.top_speeds_m_s or [NO_LIMIT_M_S] * len(self.pedal)
        return np.column_stack([self.pedal, self.steering, self.speed, tops_m_s]).astype(np.float32)

    @classmethod
    def from_table(cls, table: Array, length_m: float) -> Self:
        pedal, steering, speed, tops_m_s = table.T.astype(float).round(4).tolist()
        tops_m_s = tops_m_s if min(tops_m_s) < NO_LIMIT_M_S else None
        return cls(
            length_m=length_m, pedal=pedal, steering=steering, speed=speed, top_speeds_m_s=tops_m_s
        )
