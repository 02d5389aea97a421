"""A Huey worker, which breeds generations and test-drives them. Doing one twice does no harm.

`hotlap web` runs this module, and gives it its settings on standard input.
"""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from threading import Thread
from typing import cast

import numpy as np
from sqlalchemy import Update, func, select, update
from sqlalchemy.orm import Session

from hotlap.web.studio.database import Database, StudioSettings
from hotlap.web.studio.orders import Orders
from hotlap.web.studio.shakedown import shake_down
from hotlap.web.studio.tables import (
    FAILED,
    PENDING,
    RANDOM,
    READY,
    BredGeneration,
    BredPopulation,
    BredTrack,
    Vote,
    from_design,
    to_design,
)
from hotlap.world.breeding import algorithm
from hotlap.world.breeding.algorithm import Individual, Selection, random_individual

_MAX_ATTEMPTS = 5  # So that a job which kills its workers does not go on for ever.
_log = logging.getLogger(__name__)

_POLL_S = 0.05
_NICENESS = 5  # Pages come before breeding.


def _parents(
    session: Session, order: BredGeneration
) -> tuple[list[Individual], list[float | None]]:
    """The generation before, and its mean scores. Near-duplicates share the one shown's."""
    rows = session.execute(
        select(BredTrack.design, BredTrack.shown_as, func.avg(Vote.score))
        .join(BredGeneration)
        .filter_by(population_id=order.population_id, number=order.number - 1)
        .outerjoin(Vote)
        .group_by(BredTrack.id)
        .order_by(BredTrack.position)
    ).all()
    scores = [rows[shown_as][2] for _, shown_as, _ in rows]
    return [from_design(row[0]) for row in rows], [score and float(score) for score in scores]


def _bred(database: Database, order: BredGeneration) -> list[Individual]:
    with database.reading() as session:
        population = session.get_one(BredPopulation, order.population_id)
    rng, size = np.random.default_rng(order.seed), population.size
    if order.kind == RANDOM:
        return algorithm.first_generation(size, rng)
    if order.model:
        return algorithm.more_like(from_design(order.model), size, rng)
    with database.reading() as session:
        parents, scores = _parents(session, order)
    selection, niching = cast(Selection, population.selection), bool(population.is_shared)
    return algorithm.next_generation(parents, scores, size, selection, rng, niching=niching)


def _tracks(database: Database, order: BredGeneration) -> list[BredTrack]:
    individuals = _bred(database, order)
    shown_as = algorithm.representatives([each.layout for each in individuals])
    return [
        BredTrack(
            generation_id=order.id,
            position=position,
            shown_as=shown_as[position],
            design=to_design(individual),
            **shake_down(individual.layout),
        )
        for position, individual in enumerate(individuals)
    ]


def _if_pending(generation_id: int) -> Update:
    pending = update(BredGeneration).filter_by(id=generation_id, state=PENDING)
    return pending.values(touched_s=time.time())


def fill_order(database: Database, generation_id: int) -> None:
    with database.writing() as session:
        begun = _if_pending(generation_id).values(attempts=BredGeneration.attempts + 1)
        order = session.scalar(begun.returning(BredGeneration))
    if order is None:
        return
    tracks = []
    try:
        tracks = _tracks(database, order) if order.attempts <= _MAX_ATTEMPTS else []
    except Exception:
        _log.exception("Generation %d could not be bred", generation_id)
    with database.writing() as session:
        # Of two workers with the same order, only the first finds it pending.
        ended = _if_pending(generation_id).values(state=READY if tracks else FAILED)
        if session.scalar(ended.returning(BredGeneration.id)):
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
