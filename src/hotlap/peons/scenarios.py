"""Four layouts of mines with four enemies each, and a seventeenth that shares neither."""

from typing import Annotated, NamedTuple

from pydantic import Field

from hotlap.peons import enemies


class PeonScenario(NamedTuple):
    layout: str
    mines: tuple[tuple[float, float], ...]
    enemy: str
    enemy_kind: int


# A guard takes the first mine, so none is nearer to the base than that one.
_LAYOUTS = {
    "four corners": ((0.2, 0.8), (0.8, 0.8), (0.8, 0.2), (0.2, 0.2)),
    "east and west": ((0.14, 0.56), (0.9, 0.4)),
    "near and far": ((0.68, 0.66), (0.18, 0.86), (0.14, 0.2)),
    "the north": ((0.5, 0.88), (0.82, 0.84), (0.18, 0.84)),
}
_ENEMIES = {
    "chaser": enemies.CHASER,
    "guard": enemies.GUARD,
    "patrol": enemies.PATROL,
    "ambusher": enemies.AMBUSHER,
}
_KNOWN = [
    PeonScenario(*layout, *enemy) for layout in _LAYOUTS.items() for enemy in _ENEMIES.items()
]
_NOVEL = PeonScenario("the far south-east", ((0.74, 0.12), (0.9, 0.24)), "blocker", enemies.BLOCKER)

SCENARIOS = dict(enumerate([*_KNOWN, _NOVEL], 1))
TRAINING, NOVEL = range(1, len(_KNOWN) + 1), len(SCENARIOS)
ScenarioNumber = Annotated[int, Field(ge=1, le=NOVEL)]
