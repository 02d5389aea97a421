"""A run of the method `fastest`: its time budget, its two stages and its champion."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from hotlap.engines.catalogue import SIMULATOR
from hotlap.errors import EngineError, InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.policies.catalogue import load_kind, load_stored_driver
from hotlap.policies.line import LineDriver
from hotlap.policies.policy import Policy
from hotlap.rollout.scenario import Scenario
from hotlap.training.config import LineRunConfig
from hotlap.training.fastest.encoding import LineEncoding
from hotlap.training.fastest.game_search import GameEntry, GameSearch, RaceTrajectory, race_afresh
from hotlap.training.fastest.genes import Genes, SearchState
from hotlap.training.fastest.sim_search import SimSearch
from hotlap.training.method import (
    Method,
    PolishLaps,
    Progress,
    SearchCounters,
    Table,
    Totals,
    Trials,
)
from hotlap.training.rival import drive_rival
from hotlap.training.scoring import Variation
from hotlap.training.trial import Trajectory
from hotlap.validation import Model
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import load_torcs_car
from hotlap.world.cars.setups import CarriedSetup

USUAL_RIVAL = "brisk"
clock_s = time.monotonic


class Step(NamedTuple):
    """A row of a run's CSV."""

    searched_s: float
    in_game: int
    generation: int
    lap_time_s: float  # Of the present genes; NaN if they did not finish.
    clean: int
    simulated_s: float


class FastestState(Model):
    counters: SearchCounters
    sim: SearchState
    game: SearchState | None = None
    # Whether the game's genes come from the simulator's latest, or a longer search overtook them.
    handed_over: bool = False


class FastestMethod(Method):
    TABLE, COLUMNS, STATE = "search.csv", Step._fields, "fastest"

    def __init__(
        self, config: LineRunConfig, scenario: Scenario, saved: FastestState | None
    ) -> None:
        super().__init__()
        assert scenario.track
        self.config, self.scenario, settings = config, scenario, config.settings
        self._laps, self._budget_s = settings.trial_laps, 60 * settings.minutes
        game_share = 0 if scenario.traits.is_compiled else settings.game_share
        self._sim_budget_s = self._budget_s * (1 - game_share)
        track, car, tunes = scenario.track, scenario.torcs_car, settings.tune_setup
        self.encoding = LineEncoding(
            track, car, config.start, tune_setup=tunes, torcs_dir=settings.torcs_dir
        )
        against = None if config.rival_lap else settings.against
        self._rival = Path(against or ("the start" if config.start else USUAL_RIVAL)).name
        self._rival_driver = load_stored_driver(
            config.rival or against or config.start or USUAL_RIVAL
        )
        self._rival_driver.check_track(scenario.track)
        first = self.encoding.first_genes()
        saved = saved or FastestState(counters=SearchCounters(), sim=SearchState(genes=first))
        if saved.sim.genes.shapes != first.shapes:
            raise InputError("the track or the car has changed since this run began")
        self.counters, self._sim, self._game = saved.counters, saved.sim, saved.game
        self._handed_over = saved.handed_over
        self._stage: SimSearch | GameSearch | None = None
        self._last_lap_s: float | None = None

    @property
    def finished(self) -> bool:
        """Time may be up before the first lap; each stage gets one all the same."""
        has_raced = self.scenario.traits.is_compiled or self._handed_over
        return self.counters.searched_s >= self._budget_s and has_raced

    def advance(self) -> list[Step]:
        try:
            in_game = self.counters.searched_s >= self._sim_budget_s
            return self._advance(self._game_search() if in_game else self._sim_search())
        except EngineError as error:
            self.interruption = f"{error}. Mend that"
            return []

    def _advance(self, stage: SimSearch | GameSearch) -> list[Step]:
        """The clock runs only here, so that starting and compiling are not charged."""
        counters = self.counters
        started_s, before = clock_s(), (stage.generations, stage.simulated_s)
        # Idle threads of NumPy's linear algebra would spin on the cores that the cars need.
        with threadpool_limits(1):
            if isinstance(stage, SimSearch):
                stage.advance(counters.searched_s / self._sim_budget_s)
                laps = [(stage.reference.lap_s, stage.reference.clean)]
            else:
                laps = self._race(stage)
        counters.searched_s += clock_s() - started_s
        counters.generations += stage.generations - before[0]
        counters.simulated_s += stage.simulated_s - before[1]
        return [self._step(stage, *lap) for lap in laps]

    def _race(self, finish: GameSearch) -> list[tuple[float, bool]]:
        known = finish.latest
        finish.advance()
        self._handed_over = True
        if finish.latest is None or finish.latest is known:
            return []
        return [(finish.latest.lap_s or math.inf, finish.latest.clean_lap_s is not None)]

    def _step(self, stage: SimSearch | GameSearch, lap_s: float, clean: bool) -> Step:
        counters, self._last_lap_s = self.counters, lap_s if lap_s < math.inf else None
        searched_s, in_game = round(counters.searched_s, 2), int(isinstance(stage, GameSearch))
        shown_s = round(self._last_lap_s or math.nan, 3)
        simulated_s = round(counters.simulated_s, 1)
        return Step(searched_s, in_game, counters.generations, shown_s, int(clean), simulated_s)

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.config.settings.seed or 0, self.counters.generations])

    def _sim_search(self) -> SimSearch:
        if not isinstance(self._stage, SimSearch):
            settings, self._handed_over = self.config.settings, False
            variation = Variation(settings.vary_grip, settings.vary_delay)
            tune_fuel = settings.tune_setup and settings.fuel is None
            self._stage = SimSearch(
                self.encoding, self._sim, self._laps, variation, self._random(), tune_fuel=tune_fuel
            )
        return self._stage

    def _game_search(self) -> GameSearch:
        if not isinstance(self._stage, GameSearch):
            self._collect()
            start, sim = self._game, self._sim
            if start is None or not self._handed_over:
                genes, best = self._genes_for_the_game(), start and start.best
                start = SearchState(genes=genes, spreads=sim.spreads[1:], best=best)
            random = self._random()
            self._stage = GameSearch(self.encoding, start, self._laps, self.scenario, random)
            self.enter_context(self._stage.game)
        return self._stage

    def _race_afresh(self, genes: Genes) -> tuple[LineDriver, RaceTrajectory]:
        package = self.encoding.package(genes.shared, genes.fuel_l)
        driver = self.encoding.driver(genes.local, package)
        return driver, self._race_in(package.car, driver)

    def _race_in(self, car: Car, driver: LineDriver) -> RaceTrajectory:
        # An SCR server talks only to the client that it began with.
        if self.scenario.traits.is_remote:
            return self._game_search().game.race([GameEntry(driver)])[0]
        return race_afresh(driver, replace(self.scenario, car=car), self._laps)

    def _genes_for_the_game(self) -> Genes:
        """Where the simulator is harsher than TORCS, its search may end behind its first guess."""
        searched, first = self._sim.best, self.encoding.first_genes()
        first_s = self._race_afresh(first)[1].clean_lap_s if self.scenario.traits.is_game else None
        if first_s and not (searched and searched.time_s <= first_s):
            return first
        return searched.genes if searched else self._sim.genes

    def _collect(self) -> None:
        if isinstance(self._stage, SimSearch):
            self._sim = self._stage.standing()
        elif self._stage:
            self._game = self._stage.standing()

    def progress(self, folder: Path) -> Progress:
        stage = self._stage or self._game or self._sim
        in_game = isinstance(stage, GameSearch) or stage is self._game
        return replace(
            self.counters.progress(folder, self._budget_s, self.finished),
            last_lap_s=self._last_lap_s,
            best_lap_s=stage.best.time_s if stage.best and stage.best.clean else None,
            engine=self.scenario.engine if in_game else SIMULATOR,
            stage="game" if in_game else "rehearsal",
        )

    def totals(self) -> Totals:
        stage = self._stage
        return Totals(missed_ticks=stage.game.missed_ticks if isinstance(stage, GameSearch) else 0)

    def state(self) -> FastestState:
        self._collect()
        return FastestState(
            counters=self.counters, sim=self._sim, game=self._game, handed_over=self._handed_over
        )

    def champion(self, _polished: Sequence[Genome] = ()) -> list[Trajectory]:
        """The best clean lap, or with none the latest try. Its time is that of a new race."""
        self._collect()
        standing = self._game or self._sim
        genes = standing.best.genes if standing.best else standing.genes
        return [self._trial(*self._race_afresh(genes))]

    def test(self, driver: Policy) -> list[Trajectory]:
        driver = load_kind(driver, LineDriver, "the run's champion is not one of method fastest")
        setup, scenario = CarriedSetup(driver.setup), self.scenario
        car = load_torcs_car(scenario.car, setup=setup or None, torcs_dir=scenario.torcs_dir)
        return [self._trial(driver, self._race_in(car, driver))]

    def _trial(self, driver: LineDriver, race: RaceTrajectory) -> Trajectory:
        finished = race.lap_s is not None
        return Trajectory(driver, race.stint, race.readings, race.clean_lap_s, finished)

    def draw(self, path: Path, table: Table, trials: Trials, polish_s: PolishLaps) -> None:
        from hotlap.training.fastest.picture import draw_result

        rival = self.config.rival_lap or drive_rival(
            self._rival_driver, self._rival, self.scenario, self._laps
        )
        draw_result(path, table, trials[0], rival, self.scenario, self._laps)
