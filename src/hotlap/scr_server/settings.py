"""The server's settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hotlap.engines.catalogue import TorcsEngineName
from hotlap.engines.scr.messages import FIRST_PORT, LOOPBACK
from hotlap.engines.torcs.game import MAX_CARS, MAX_OWN_CARS
from hotlap.optimise.online.learner import Seed
from hotlap.policies.catalogue import listed_drivers
from hotlap.rollout.drive import Laps, NoiseChoice


class ServeSettings(NoiseChoice):
    """Their names are those of the command line's flags."""

    engine: TorcsEngineName = "sim"
    host: Annotated[str, Field(min_length=1)] = LOOPBACK
    port: Annotated[int, Field(ge=0, le=65536 - MAX_OWN_CARS)] = FIRST_PORT  # 0 takes free ones.
    clients: Annotated[int, Field(ge=1, le=MAX_OWN_CARS)] = 1
    opponent: Annotated[tuple[Any, ...], BeforeValidator(listed_drivers)] = ()
    grid_place: Annotated[int, Field(ge=1)] = 1  # The first client's.
    laps: Laps | None = None
    # Seconds. 0 is lock-step, and None is lock-step until a client is seen to skip replies.
    timeout: Annotated[float, Field(ge=0, le=3600)] | None = None
    range: Literal[100, 200] = 200  # Metres.
    noisy: bool = False
    seed: Seed | None = None
    window: bool = False
    no_fuel: bool = False
    no_damage: bool = False
    no_lap_limit: bool = False

    @model_validator(mode="after")
    def _possible(self) -> Self:
        count = len(self.opponent)
        if self.clients + count > MAX_CARS:
            raise ValueError(f"opponent: a race has at most {MAX_CARS} cars")
        if self.grid_place > count + 1:
            raise ValueError(f"grid_place: there are only {count} opponents to stand ahead")
        return self
