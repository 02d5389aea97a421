"""A Huey worker, which breeds generations and test-drives them. Doing one twice does no harm.

`hotlap web` runs this module, and gives it its settings on standard input.
"""

import functools
import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from threading import Thread
from typing import Any, cast

import numpy as np
from sqlalchemy import Update, func, select, update
from sqlalchemy.orm import Session

from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits
from hotlap.web.studio import tables
from hotlap.web.studio.database import Database, Orders, StudioSettings
from hotlap.world.breeding import algorithm
from hotlap.world.breeding.algorithm import Individual, Selection, random_individual
from hotlap.world.breeding.layout import Layout
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import BUILTIN_CAR, load_torcs_car

_OUTLINE_STEP_M = 12.0

_MAX_ATTEMPTS = 5  # So that a job which kills its workers does not go on for ever.
_log = logging.getLogger(__name__)

_POLL_S = 0.05
_NICENESS = 5  # Pages come before breeding.


@functools.cache
def _car() -> Car:
    return load_torcs_car(BUILTIN_CAR, torcs_dir="none")


def shake_down(layout: Layout) -> dict[str, Any]:
    """Test-drive a track with `brisk`, for a flying lap. Returns what a card shows, by column."""
    track = layout.track("bred", "Bred")
    batch = Batch(Simulator(track, [_car()], wear=NO_WEAR), [scripted("brisk")], [_car()])
    results, readings = batch.record(Limits(laps=2))
    (stint,) = results.stints()
    finished, seen = len(stint.lap_times_s) == 2, readings["observation"]
    seen = seen[seen["laps"] == 1] if finished else seen
    count = round(layout.length_m / _OUTLINE_STEP_M)
    stations_m = np.linspace(0, layout.length_m, count, endpoint=False)
    speeds = np.interp(stations_m, seen["station_m"], seen["speed_x_m_s"], period=track.length_m)
    pose = layout.sampled(count)
    outline = {"x_m": pose.x_m, "y_m": pose.y_m, "speed_kmh": 3.6 * speeds}
    return {
        "length_m": layout.length_m,
        "turns": layout.turns,
        "lap_time_s": round(stint.lap_times_s[1], 3) if finished else None,
        "outline": {name: each.round().astype(int).tolist() for name, each in outline.items()},
    }


def _parents(
    session: Session, order: tables.BredGeneration
) -> tuple[list[Individual], list[float | None]]:
    """The generation before, and its mean scores. Near-duplicates share the one shown's."""
    rows = session.execute(
        select(tables.BredTrack.design, tables.BredTrack.shown_as, func.avg(tables.Vote.score))
        .join(tables.BredGeneration)
        .filter_by(population_id=order.population_id, number=order.number - 1)
        .outerjoin(tables.Vote)
        .group_by(tables.BredTrack.id)
        .order_by(tables.BredTrack.position)
    ).all()
    scores = [rows[shown_as][2] for _, shown_as, _ in rows]
    return [tables.from_design(row[0]) for row in rows], [
        score and float(score) for score in scores
    ]


def _bred(database: Database, order: tables.BredGeneration) -> list[Individual]:
    with database.reading() as session:
        population = session.get_one(tables.BredPopulation, order.population_id)
    rng, size = np.random.default_rng(order.seed), population.size
    if order.kind == tables.RANDOM:
        return algorithm.first_generation(size, rng)
    if order.model:
        return algorithm.more_like(tables.from_design(order.model), size, rng)
    with database.reading() as session:
        parents, scores = _parents(session, order)
    selection, niching = cast(Selection, population.selection), bool(population.is_shared)
    return algorithm.next_generation(parents, scores, size, selection, rng, niching=niching)


def _tracks(database: Database, order: tables.BredGeneration) -> list[tables.BredTrack]:
    individuals = _bred(database, order)
    shown_as = algorithm.representatives([each.layout for each in individuals])
    return [
        tables.BredTrack(
            generation_id=order.id,
            position=position,
            shown_as=shown_as[position],
            design=tables.to_design(individual),
            **shake_down(individual.layout),
        )
        for position, individual in enumerate(individuals)
    ]


def _if_pending(generation_id: int) -> Update:
    pending = update(tables.BredGeneration).filter_by(id=generation_id, state=tables.PENDING)
    return pending.values(touched_s=time.time())


def fill_order(database: Database, generation_id: int) -> None:
    with database.writing() as session:
        begun = _if_pending(generation_id).values(attempts=tables.BredGeneration.attempts + 1)
        order = session.scalar(begun.returning(tables.BredGeneration))
    if order is None:
        return
    tracks = []
    try:
        tracks = _tracks(database, order) if order.attempts <= _MAX_ATTEMPTS else []
    except Exception:
        _log.exception("Generation %d could not be bred", generation_id)
    with database.writing() as session:
        # Of two workers with the same order, only the first finds it pending.
        ended = _if_pending(generation_id).values(state=tables.READY if tracks else tables.FAILED)
        if session.scalar(ended.returning(tables.BredGeneration.id)):
            session.add_all(tracks)


def run_worker(settings: StudioSettings, on_ready: Callable[[], None] = lambda: None) -> None:
    """Take orders from the queue until Ctrl-C."""
    database = Database(settings)
    orders = Orders(settings, database, partial(fill_order, database))
    # This loads or compiles the simulator before any order is taken.
    shake_down(random_individual(np.random.default_rng(0)).layout)
    orders.ring_again(idle_s=0.0)
    on_ready()
    orders.queue.create_consumer(periodic=False, initial_delay=_POLL_S, max_delay=_POLL_S).run()


def _end_with_server() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    given = StudioSettings.model_validate_json(sys.stdin.readline())
    Thread(target=_end_with_server, daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    run_worker(given)
