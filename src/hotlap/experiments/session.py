"""What a study asks for: runs over a grid of settings, and tests of their champions."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hotlap.engines.catalogue import BULLET
from hotlap.errors import InputError
from hotlap.experiments import runs
from hotlap.experiments.experiment import MAX_RUNS
from hotlap.experiments.store import Store, Values, WorkItem
from hotlap.fingerprint import digest, fingerprint, reload_edited_modules, watch_for_edits
from hotlap.optimise.online.strategies import SelectionSettings, find_strategy
from hotlap.plugins import UNNAMED
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Policy
from hotlap.rollout.scenario import Scenario, choose_scenario, track_digest
from hotlap.storage import StrPath
from hotlap.training.config import RunConfig, make_config, with_noise
from hotlap.training.fitness import find_fitness
from hotlap.training.settings import NetworkSettings, choose_settings
from hotlap.training.trainer import cpu_clock_s
from hotlap.validation import validated
from hotlap.workers import send_by_value
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.catalogue import load_track
from hotlap.world.tracks.track import Track

_TESTS_PER_BATCH = 256

Settings = Mapping[str, Any]
# A row of labels for the tables, and the settings that it stands for.
Cell = tuple[dict[str, Any], dict[str, Any]]


def combinations(**factors: Sequence[Any]) -> list[dict[str, Any]]:
    return [dict(zip(factors, row, strict=True)) for row in itertools.product(*factors.values())]


def scenario_digest(scenario: Scenario) -> str:
    """A digest of its engine, track, car and noise."""
    track = scenario.track and track_digest(scenario.track)
    return digest(scenario.engine, track, scenario.car.model_dump(), scenario.noise_seed)


def timed(works: Sequence[Callable[[], Values]]) -> list[Values]:
    (work,), start_s = works, cpu_clock_s()
    return [work() | {"cpu_s": round(cpu_clock_s() - start_s, 4)}]


def timed_piece(work: Callable[..., Values], scenario: Scenario, *arguments: Any) -> WorkItem:
    key = digest(work.__name__, scenario_digest(scenario), arguments)
    return WorkItem(key, timed, functools.partial(work, scenario, *arguments))


class Session:
    def __init__(
        self,
        store: Store,
        runs: int,
        *,
        laps: int | None,
        generations: int | None = None,
        population: int | None = None,
        seed: int,
        test_engine: str,
        torcs_dir: StrPath | None,
        vdrift_dir: StrPath | None = None,
    ) -> None:
        self.store, self.runs, self.laps, self.seed = store, runs, laps, seed
        self.test_engine, self.torcs_dir = test_engine, torcs_dir
        self.vdrift_dir = vdrift_dir
        self.sizes = {"laps": laps, "generations": generations, "population": population}
        self._tracks: dict[str, Track] = {}
        reload_edited_modules()

    def track(self, name: str) -> Track:
        if name not in self._tracks:
            self._tracks[name] = load_track(name, torcs_dir=self.torcs_dir)
        return self._tracks[name]

    def test_scenario(self, track: str, car: AnyCar | None = None) -> Scenario:
        engine = BULLET if isinstance(car, VDriftCar) else self.test_engine
        loaded = self.track(track)
        return choose_scenario(engine=engine, track=loaded, car=car, torcs_dir=self.torcs_dir)

    def _config(self, settings: Settings) -> tuple[RunConfig, list[Scenario]]:
        parent = settings.get("from_driver")
        values = {"torcs_dir": self.torcs_dir, "seed": self.seed, **settings}
        if isinstance(parent, Policy):
            values["from_driver"] = UNNAMED
        chosen = choose_settings(values)
        if not isinstance(chosen, NetworkSettings):
            raise InputError(
                f"method: an experiment compares networks of NEAT's; `{chosen.method}` has none"
            )
        if not chosen.traits.holds_races:
            raise InputError("engine: an experiment runs on sim, torcs or bullet")
        changes = {name: size for name, size in self.sizes.items() if size and chosen.uses(name)}
        # The papers judge a run by its own champion, so only a grid that asks is polished.
        changes |= {"polish": chosen.get("polish") or 0} if chosen.uses("polish") else {}
        if chosen.traits.parallel == "processes":
            changes["workers"] = 1  # The runs themselves are spread over the processes.
        chosen = chosen.model_copy(update=changes)
        return make_config(chosen, parent, [self.track(name) for name in chosen.track])

    def _pieces(self, settings: Settings, numbers: Sequence[int]) -> list[WorkItem]:
        config, scenarios = self._config(settings)
        chosen, online = config.settings, config.settings.method == "online"
        fitness = find_fitness(chosen.fitness, chosen.method, chosen.engine)
        strategy = find_strategy(chosen.strategy, chosen.get("selection") or SelectionSettings())
        config.learner(None, strategy)  # This refuses impossible settings before any work starts.
        watch_for_edits(code := fingerprint((fitness, strategy)))
        send_by_value(code.modules)
        apart = {"track", "car", "from_driver", "senses", "torcs_dir", "seed", "workers"}
        described = chosen.model_dump(exclude=apart), config.driver.model_dump(), bool(config.seeds)
        common = digest(*described, list(map(scenario_digest, scenarios)), code.digest)
        compute = runs.run_online if online else runs.run_generations
        batch = runs.RUNS_PER_BATCH if online and chosen.traits.parallel == "lanes" else 1
        pieces = []
        assert chosen.seed is not None
        for seed in (chosen.seed + number for number in numbers):
            own = config.model_copy(update={"settings": chosen.model_copy(update={"seed": seed})})
            task = runs.RunTask(own, with_noise(scenarios, own.settings), fitness, strategy)
            pieces.append(
                WorkItem(digest(common, seed), compute, task, scenario_digest(scenarios[0]), batch)
            )
        return pieces

    def evolve(self, cells: Sequence[Cell], *, test: bool = True) -> pd.DataFrame:
        """A row per run, with its labels, its curve and its champion's test on its own track.

        A cell is run `runs` times, unless its labels give one `run`. Run n's seed is n above the
        first in every cell.
        """
        if len(cells) * (1 if "run" in cells[0][0] else self.runs) > MAX_RUNS:
            raise InputError(f"an experiment may have {MAX_RUNS:,} runs")
        rows, pieces = [], []
        for labels, settings in cells:
            numbers = [labels["run"]] if "run" in labels else range(self.runs)
            rows += [labels | {"run": number} for number in numbers]
            pieces += self._pieces(settings, numbers)
        outcomes = self.store.fetch("evolving", pieces)
        for row, piece, outcome in zip(rows, pieces, outcomes, strict=True):
            online = piece.task.config.settings.method == "online"
            curve = np.array(outcome["curve"])
            row |= {"curve": curve, "online": online, "simulated_s": outcome["simulated_s"]}
            row |= {"champion": validated(Driver, outcome["champion"])}
            scenario = piece.task.scenarios[0]
            # Champions are tested side by side, and all meet the same noise.
            noise_seed = None if scenario.noise_seed is None else self.seed
            # No other engine takes Bullet's cars.
            engine = scenario.engine if scenario.traits.is_like_vdrift else self.test_engine
            row["scenario"] = replace(scenario, engine=engine, noise_seed=noise_seed)
            if online and len(curve):
                parts = {"first_100_s": curve[:100], "first_500_s": curve[:500]}
                parts["last_100_s"] = curve[-100:]
                row |= {name: round(float(laps_s.mean()), 3) for name, laps_s in parts.items()}
        table = pd.DataFrame(rows)
        if not test:
            return table
        return table.assign(champion_s=self.test(list(table["champion"]), list(table["scenario"])))

    def test(self, champions: Sequence[Driver], scenarios: Sequence[Scenario]) -> list[float]:
        """Each champion's second lap, or NaN if it does not finish."""
        places = {id(scenario): scenario_digest(scenario) for scenario in scenarios}
        drivers = {id(champion): digest(champion.model_dump()) for champion in champions}
        pieces = []
        for champion, scenario in zip(champions, scenarios, strict=True):
            place, task = places[id(scenario)], runs.TestTask(champion, scenario)
            key = digest("test", drivers[id(champion)], place)
            batch = _TESTS_PER_BATCH if scenario.traits.parallel == "lanes" else 1
            pieces.append(WorkItem(key, runs.test_champions, task, place, batch))
        return [each["lap_s"] or np.nan for each in self.store.fetch("testing", pieces)]
