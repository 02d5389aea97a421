"""The scripted drivers, by name."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hotlap.policies import seat
from hotlap.policies.driver import Sight
from hotlap.policies.programs import brisk, longest_beam, rules, sample, turn_speeds

SHIPPED = Path(__file__).with_name("shipped")
TUNES = SHIPPED / "tunes.json"  # Written by scripts/evolve_field.py.


@dataclass(frozen=True)
class ScriptedDriver:
    name: str
    description: str
    kind: int
    sight: Sight
    parts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # Of its `Seat`.


def sample_at(name: str, description: str, **changes: float) -> ScriptedDriver:
    sight = Sight(sample.BEAM_ANGLES_DEG, sample.BEAM_RANGE_M)
    pace = sample.USUAL_PACE | changes
    return ScriptedDriver(name, description, seat.SAMPLE, sight, {"sample_pace": pace})


def _program(name: str, description: str, kind: int, module: Any) -> ScriptedDriver:
    sight = Sight(module.BEAM_ANGLES_DEG, module.BEAM_RANGE_M)
    return ScriptedDriver(name, description, kind, sight, _TUNES.get(name, {}))


_TUNES = json.loads(TUNES.read_bytes()) | {"brisk": {"pace": brisk.BRISK_PACE}}
_FIELD = (
    sample_at("sample", "the SCR competition's example: the middle of the road, at up to 150 km/h"),
    sample_at("sample-slow", "the same at up to 100 km/h", top_kmh=100, clear_m=55),
    sample_at(
        "sample-fast",
        "the same at up to 250 km/h, braking earlier and steering harder",
        top_kmh=250,
        clear_m=110,
        calm_base=1,
        calm_per_kmh=0.04,
    ),
    _program("brisk", "near the limit, with ABS and traction control", seat.BRISK, brisk),
    _program("longest-beam", "steers for the longest beam", seat.LONGEST_BEAM, longest_beam),
    _program(
        "free-distance",
        "heads for the most room, at a speed that an evolution strategy tuned",
        seat.FREE_DISTANCE,
        longest_beam,
    ),
    _program(
        "turn-speeds",
        "keeps to the middle, at speeds that a cultural algorithm tuned",
        seat.TURN_SPEEDS,
        turn_speeds,
    ),
    _program("rules", "follows an evolved set of rules", seat.RULE_SET, rules),
)
SCRIPTED = {driver.name: driver for driver in _FIELD}
