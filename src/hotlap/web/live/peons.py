"""The peon game, with a person as the enemy."""

from collections import deque
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hotlap.peons import world
from hotlap.peons.game import PeonGame, PeonPopulation, load_networks, random_networks
from hotlap.peons.world import MAX_MINES, PEONS, PERSON, SCENARIOS, STEPS_PER_S, ScenarioNumber
from hotlap.validation import Model, validated
from hotlap.web.live.game import LiveGame, Message, Ticker, download

_CHART_S = 120
Place = Annotated[float, Field(ge=0, le=1)]


class _LiveRules(Model):
    scenario: ScenarioNumber = 1
    enemy: Literal["person", "scripted"] = "person"
    evolving: bool = True
    speed: Annotated[float, Field(ge=0, le=16)] = 1


class PeonStart(_LiveRules):
    population: Literal["random", "trained"] = "trained"


class PeonOrder(_LiveRules):
    """A player's order, which changes only what it names."""

    pointer: tuple[Place, Place] | None = None
    mine: tuple[Annotated[int, Field(ge=0, lt=MAX_MINES)], Place, Place] | None = None
    save: bool = False
    load: str | None = None  # A population file's text.


def _read_population(text: str) -> PeonPopulation:
    values = PeonPopulation.parse_values(text, "That file")
    return validated(PeonPopulation, values, "That file is not a peon population")


class LivePeons(LiveGame):
    ORDER = PeonOrder

    def __init__(self, start: PeonStart) -> None:
        self._rng, self._ticker = np.random.default_rng(), Ticker(STEPS_PER_S)
        self._rules = _LiveRules(**start.model_dump(exclude={"population"}))
        is_random = start.population == "random"
        self._begin(random_networks(self._rng) if is_random else load_networks(start.population))

    def _begin(self, networks: np.ndarray) -> None:
        self._game = PeonGame(networks, self._rules.scenario, self._rng, evolving=True)
        field = self._game.field
        field["pointer_x"], field["pointer_y"] = field["enemy_x"], field["enemy_y"]
        self._chart: deque[tuple[int, float]] = deque(maxlen=_CHART_S)
        self._journeys, self._is_charted = (0, 0), False
        self._apply_rules()
        self._game.step(1)

    def _apply_rules(self) -> None:
        rules, field = self._rules, self._game.field
        field["enemy"] = PERSON if rules.enemy == "person" else SCENARIOS[rules.scenario].enemy_kind
        field["evolving"] = rules.evolving

    def scene(self) -> Message:
        self._is_charted = False
        names = "BASE", "BASE_RADIUS", "MINE_RADIUS", "CATCH_RADIUS"
        return {name.lower(): getattr(world, name) for name in names}

    def obey(self, order: PeonOrder) -> Message | None:
        field = self._game.field
        changes = order.model_dump(include=set(_LiveRules.model_fields), exclude_unset=True)
        before, self._rules = self._rules, self._rules.model_copy(update=changes)
        if self._rules.scenario != before.scenario:
            self._game.switch(order.scenario)
        self._apply_rules()
        if order.pointer:
            field["pointer_x"], field["pointer_y"] = order.pointer
        if order.mine:
            mine, *place = order.mine
            field["mine_x"][mine], field["mine_y"][mine] = place
        if order.load is not None:
            self._begin(load_networks(_read_population(order.load)))
            return {"notice": "The population is loaded."}
        if order.save:
            text = PeonPopulation(networks=self._game.networks.tolist()).model_dump_json()
            return download("peons.json", text, "Saved as peons.json.")
        return None

    def advance(self, time_s: float, budget_s: float) -> None:
        game, steps = self._game, self._ticker.due(time_s * self._rules.speed)
        while steps > 0:
            some = min(steps, STEPS_PER_S - int(game.field["steps"]) % STEPS_PER_S)
            game.step(some)
            steps -= some
            if game.field["steps"] % STEPS_PER_S == 0:
                self._end_second()

    def _end_second(self) -> None:
        game = self._game
        found, deaths = np.subtract(game.journeys, self._journeys).tolist()
        self._journeys = game.journeys
        if found + deaths:
            second = int(game.field["steps"]) // STEPS_PER_S
            self._chart.append((second, round(found / (found + deaths), 3)))
            self._is_charted = False

    def view(self) -> Message:
        field, peons = self._game.field, self._game.peons
        rows = np.column_stack([peons.x, peons.y, peons.mines_found])[:PEONS]
        view = {
            "peons": rows.astype(float).round(3).tolist(),
            "mines": np.column_stack([field["mine_x"], field["mine_y"]])[: field["mines"]].tolist(),
            "enemy": [float(field["enemy_x"]), float(field["enemy_y"])],
            **{name: int(field[name]) for name in ("steps", "mines_found", "caught", "starved")},
        }
        if not self._is_charted:
            view["survival"], self._is_charted = list(self._chart), True
        return view
