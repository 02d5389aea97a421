"""Filling an order: breeding a generation, test-driving it and storing it."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import numpy as np
from sqlalchemy import func, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from hotlap.web.studio import tables
from hotlap.web.studio.database import Database
from hotlap.web.studio.shakedown import outline_stations_m, shake_down
from hotlap.world.breeding import algorithm
from hotlap.world.breeding.algorithm import Individual, Selection
from hotlap.world.breeding.layout import Layout

_MAX_ATTEMPTS = 5  # So that a job which kills its workers does not go on for ever.
_THREADS = 2  # One car drives while Python builds the next one's track.
_log = logging.getLogger(__name__)


def figures_of(layout: Layout) -> dict[str, Any]:
    """What a bred track's card shows, by column."""
    on_map = layout.sampled(len(outline_stations_m(layout.length_m)))
    return shake_down(layout.track("bred", "Bred"), on_map) | {"turns": layout.turns}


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
    parents = [tables.from_design(row[0]) for row in rows]
    return parents, [score and float(score) for score in scores]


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
    with ThreadPoolExecutor(_THREADS) as pool:
        figures = list(pool.map(figures_of, [each.layout for each in individuals]))
    return [
        tables.BredTrack(
            generation_id=order.id,
            position=position,
            shown_as=shown_as[position],
            design=tables.to_design(individual),
            **figures[position],
        )
        for position, individual in enumerate(individuals)
    ]


def fill_order(database: Database, order: tables.BredGeneration) -> None:
    """Store the generation, or that it has failed. Doing so twice does no harm."""
    tracks = []
    try:
        tracks = _tracks(database, order) if order.attempts <= _MAX_ATTEMPTS else []
    except OperationalError:  # That is no fault of the order's.
        raise
    except Exception:
        _log.exception("Generation %d could not be bred", order.id)
    with database.writing() as session:
        # A worker that was given up for dead may still come back with its tracks.
        pending = update(tables.BredGeneration).filter_by(id=order.id, state=tables.PENDING)
        ended = pending.values(
            state=tables.READY if tracks else tables.FAILED, touched_s=time.time()
        )
        if session.scalar(ended.returning(tables.BredGeneration.id)):
            session.add_all(tracks)
