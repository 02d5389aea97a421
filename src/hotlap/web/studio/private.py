"""Single-user mode: populations that only their owner can see or change."""

import time
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hotlap.errors import LimitError, NotFoundError
from hotlap.validation import Model, Name, validated
from hotlap.web.studio.cards import Card, Sheet, cards_of, newest, sheet_of
from hotlap.web.studio.database import Database
from hotlap.web.studio.orders import Orders
from hotlap.web.studio.tables import (
    EVOLVED,
    FAILED,
    PENDING,
    RANDOM,
    SIMILAR,
    BredGeneration,
    BredPopulation,
    BredTrack,
    Visitor,
    Vote,
)
from hotlap.world.breeding.algorithm import LIKED, Scoring, Selection

MIN_SIZE, MAX_SIZE = 4, 100
MAX_POPULATIONS, MAX_GENERATIONS = 100, 1000
MAX_OWN_ORDERS, MAX_ORDERS = 3, 200
FAVOURITES_PER_PAGE = 48


class Choices(Model, defer_build=False):
    name: Name = "My circuits"
    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)] = 20
    selection: Selection = "truncation"
    scoring: Scoring = "like"


class Summary(NamedTuple):
    generation: BredGeneration
    votes: int
    mean_score: float | None


def _owned(session: Session, visitor_id: int, population_id: int) -> BredPopulation:
    population = session.get(BredPopulation, population_id)
    if population is None or population.owner_id != visitor_id:
        raise NotFoundError("population")
    return population


def _count(session: Session, table: Any, *conditions: Any) -> int:
    return session.scalar(select(func.count()).select_from(table).where(*conditions)) or 0


def _take_turn(session: Session, visitor_id: int) -> None:
    """Lock a visitor's row, or a burst of their orders would pass the limits together."""
    session.execute(select(Visitor.id).where(Visitor.id == visitor_id).with_for_update())


def _check_room(session: Session, visitor_id: int) -> None:
    pending, own = (
        BredGeneration.state == PENDING,
        select(BredPopulation.id).filter_by(owner_id=visitor_id),
    )
    if (
        _count(session, BredGeneration, pending, BredGeneration.population_id.in_(own))
        >= MAX_OWN_ORDERS
    ):
        raise LimitError(f"You have {MAX_OWN_ORDERS} generations under way. Wait for one of them.")
    if _count(session, BredGeneration, pending) >= MAX_ORDERS:
        raise LimitError("The studio is busy. Try again in a minute.")


class PrivatePopulations:
    def __init__(self, database: Database, orders: Orders) -> None:
        self._database, self._orders = database, orders

    def create(self, visitor_id: int, choices: Choices, like: BredTrack | None = None) -> int:
        with self._database.writing() as session:
            _take_turn(session, visitor_id)
            _check_room(session, visitor_id)
            if (
                _count(session, BredPopulation, BredPopulation.owner_id == visitor_id)
                >= MAX_POPULATIONS
            ):
                raise LimitError(f"You may have {MAX_POPULATIONS} populations. Delete one first.")
            population = BredPopulation(owner_id=visitor_id, created_s=time.time(), **dict(choices))
            session.add(population)
            session.flush()
            kind, model = (SIMILAR, like.design) if like else (RANDOM, None)
            order = self._orders.place(session, population.id, 1, kind, model)
        self._orders.ring(order)
        return population.id

    def order_next(
        self, visitor_id: int, population_id: int, after: int | None, kind: str, model: Any = None
    ) -> None:
        """Order a generation that is `EVOLVED`, `RANDOM`, or `SIMILAR` to the design `model`.

        `after` is the generation that the visitor saw, so that a double click counts once.
        """
        with self._database.writing() as session:
            _take_turn(session, visitor_id)
            latest = newest(session, _owned(session, visitor_id, population_id).id)
            number = latest.number + (latest.state != FAILED)
            if latest.state == PENDING or after not in (None, number - 1):
                return
            if number > MAX_GENERATIONS:
                raise LimitError(f"A population may have {MAX_GENERATIONS:,} generations.")
            _check_room(session, visitor_id)
            if latest.state == FAILED:
                session.delete(latest)
                session.flush()
            kind = RANDOM if number == 1 and kind == EVOLVED else kind
            order = self._orders.place(session, population_id, number, kind, model)
        self._orders.ring(order)

    def rename(self, visitor_id: int, population_id: int, name: str) -> None:
        with self._database.writing() as session:
            population = _owned(session, visitor_id, population_id)
            population.name = validated(Choices, {"name": name}).name

    def delete(self, visitor_id: int, population_id: int) -> None:
        with self._database.writing() as session:
            _owned(session, visitor_id, population_id)
            session.execute(delete(BredPopulation).where(BredPopulation.id == population_id))

    def listed(self, visitor_id: int) -> list[tuple[BredPopulation, int]]:
        """With how many generations each has, the last used first."""
        with self._database.reading() as session:
            rows = session.execute(
                select(BredPopulation, func.max(BredGeneration.number))
                .join(BredGeneration)
                .where(BredPopulation.owner_id == visitor_id)
                .group_by(BredPopulation.id)
                .order_by(func.max(BredGeneration.id).desc())
            )
            return [(population, count) for population, count in rows]

    def latest(self, visitor_id: int, population_id: int) -> BredGeneration:
        with self._database.reading() as session:
            return newest(session, _owned(session, visitor_id, population_id).id)

    def sheet(self, visitor_id: int, population_id: int, number: int | None = None) -> Sheet:
        with self._database.reading() as session:
            population = _owned(session, visitor_id, population_id)
            sheet = sheet_of(
                session, population, visitor_id, lambda shown: cards_of(session, shown.id), number
            )
        if number and sheet.shown is None:
            raise NotFoundError("generation")
        return sheet

    def history(self, visitor_id: int, population_id: int) -> tuple[BredPopulation, list[Summary]]:
        with self._database.reading() as session:
            population = _owned(session, visitor_id, population_id)
            rows = session.execute(
                select(BredGeneration, func.count(Vote.score), func.avg(Vote.score))
                .select_from(BredGeneration)
                .outerjoin(BredTrack)
                .outerjoin(Vote)
                .where(BredGeneration.population_id == population_id)
                .group_by(BredGeneration.id)
                .order_by(BredGeneration.number)
            )
            return population, [Summary(row, n, mean and float(mean)) for row, n, mean in rows]

    def favourites(self, visitor_id: int, page: int) -> list[Card]:
        """The tracks that the visitor liked, or gave a 4 or 5, the latest first."""
        liked = select(BredTrack, Vote.score).join(Vote)
        liked = liked.where(Vote.visitor_id == visitor_id, Vote.score >= LIKED)
        liked = liked.order_by(Vote.cast_s.desc(), BredTrack.id).limit(FAVOURITES_PER_PAGE)
        with self._database.reading() as session:
            rows = session.execute(liked.offset((page - 1) * FAVOURITES_PER_PAGE))
            return [Card(track, score) for track, score in rows]
