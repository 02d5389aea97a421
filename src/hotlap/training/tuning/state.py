"""What `tune` searches, and the file that lets it go on. That file names no code."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from hotlap.errors import InputError
from hotlap.optimise.online.learner import Seed
from hotlap.policies.policy import MAX_PARAMETER, Policy
from hotlap.storage import Document
from hotlap.validation import Count, Model, listed, validated

TUNING_FILE = "tuning.json"
MAX_VARIED = 64
_USUAL_REACH = 3.0  # With no range, a constant may grow or shrink by this factor.
_RANGE = re.compile(r"\s*(\w+)\s*=([^:]+):([^:]+)")

Number = Annotated[float, Field(ge=-MAX_PARAMETER, le=MAX_PARAMETER)]
Constants = dict[str, float]


class Ranges(Model):
    vary: Annotated[dict[str, tuple[Number, Number]], Field(max_length=MAX_VARIED)]


def _parsed(texts: list[Any]) -> dict[str, Any]:
    ranges: dict[str, Any] = {}
    for text in texts:
        if not (isinstance(text, str) and (parts := _RANGE.fullmatch(text))):
            raise InputError(f"vary: write NAME=LOW:HIGH, as in speed=20:60, not {text!r:.60}")
        if parts[1] in ranges:
            raise InputError(f"vary: {parts[1]} is given twice")
        ranges[parts[1]] = parts[2].strip(), parts[3].strip()
    return ranges


def _tidy(value: float) -> float:
    return min(max(float(f"{value:.3g}"), -MAX_PARAMETER), MAX_PARAMETER)


def ranges_of(driver: Policy, vary: Any) -> dict[str, tuple[float, float]]:
    """Each varied constant's least and greatest value. With none named, all that are not 0 vary."""
    given = dict(vary) if isinstance(vary, Mapping) else _parsed(listed(vary))
    given = given or {
        name: sorted(_tidy(value * factor) for factor in (1 / _USUAL_REACH, _USUAL_REACH))
        for name, value in driver.named_constants.items()
        if value
    }
    if not given:
        raise InputError(
            "vary: there is nothing to tune; give a function keyword arguments, or put {name} in "
            "a command, and add --vary name=LOW:HIGH"
        )
    ranges = validated(Ranges, {"vary": given}).vary
    for name, (low, high) in ranges.items():
        if not low < high:
            raise InputError(f"vary: {name} must run from low to high, not {low:g}:{high:g}")
    return ranges


class Tuning(Model):
    """What a search is for. It goes on only for the same."""

    driver: str
    vary: dict[str, tuple[Number, Number]]
    track: tuple[str, float]  # Its name and length.
    car: str
    standing_start: bool
    noisy: bool


class Finalist(Model):
    """The best candidate of a generation."""

    constants: dict[str, Number]
    clean: bool
    cost_s: float
    lap_s: float | None


class TuningState(Document):
    NOUN = "tuning"

    kind: Literal["tuning"] = "tuning"
    task: Tuning
    seed: Seed
    searched_s: Annotated[float, Field(ge=0)] = 0.0
    generations: Count = 0
    candidates: Count = 0
    # CMA-ES's own, with each constant's range from 0 to 1.
    mean: list[Number]
    spread: list[list[Number]]
    most_ticks: Count | None = None  # For a candidate's drive.
    finalists: tuple[Finalist, ...] = ()  # The best first.

    @model_validator(mode="after")
    def _fits(self) -> Self:
        sizes = {len(self.task.vary), len(self.mean), len(self.spread), *map(len, self.spread)}
        if len(sizes) > 1 or any(
            f.constants.keys() != self.task.vary.keys() for f in self.finalists
        ):
            raise ValueError("its search does not match its constants")
        return self
