"""Private populations, which only their owner can see or change."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hotlap.errors import LimitError, NotFoundError
from hotlap.validation import Model, Name, validated
from hotlap.web.studio import tables
from hotlap.web.studio.accounts import take_turn
from hotlap.web.studio.cards import Card, Sheet, cards_of, newest, sheet_of
from hotlap.web.studio.database import Database
from hotlap.web.studio.orders import Orders, reordered
from hotlap.web.studio.tables import BredGeneration, BredPopulation, BredTrack, Vote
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


def _check_room(session: Session, visitor_id: int) -> None:
    pending = BredGeneration.state == tables.PENDING
    own = BredGeneration.population_id.in_(select(BredPopulation.id).filter_by(owner_id=visitor_id))
    if _count(session, BredGeneration, pending, own) >= MAX_OWN_ORDERS:
        raise LimitError(f"You have {MAX_OWN_ORDERS} generations under way. Wait for one of them.")
    if _count(session, BredGeneration, pending) >= MAX_ORDERS:
        raise LimitError("The studio is busy. Try again in a minute.")


def _ordered_by(session: Session, visitor_id: int, receipt: str | None) -> int | None:
    """The population that a form has already made or carried on."""
    own = select(BredPopulation.id).filter_by(owner_id=visitor_id).join(BredGeneration)
    return session.scalar(own.filter_by(receipt=receipt)) if receipt else None


class PrivatePopulations:
    """An order may have a `receipt`, which is the same if its form is sent twice."""

    def __init__(self, database: Database, orders: Orders) -> None:
        self._database, self._orders = database, orders

    @contextmanager
    def _ordering(self, visitor_id: int) -> Iterator[Session]:
        with self._database.writing() as session:
            take_turn(session, visitor_id)
            yield session
        self._orders.ring()

    def create(
        self, visitor_id: int, choices: Choices, receipt: str | None, like: BredTrack | None = None
    ) -> int:
        with self._ordering(visitor_id) as session:
            if made := _ordered_by(session, visitor_id, receipt):
                return made
            _check_room(session, visitor_id)
            owned = _count(session, BredPopulation, BredPopulation.owner_id == visitor_id)
            if owned >= MAX_POPULATIONS:
                raise LimitError(f"You may have {MAX_POPULATIONS} populations. Delete one first.")
            population = BredPopulation(owner_id=visitor_id, created_s=time.time(), **dict(choices))
            session.add(population)
            session.flush()
            kind, model = (tables.SIMILAR, like.design) if like else (tables.RANDOM, None)
            self._orders.place(session, population.id, 1, kind, model=model, receipt=receipt)
        return population.id

    def order_next(
        self,
        visitor_id: int,
        population_id: int,
        kind: str,
        receipt: str | None,
        after: int | None = None,
        model: Any = None,
    ) -> bool:
        """Order a generation that is `EVOLVED`, `RANDOM`, or `SIMILAR` to the design `model`.

        `after` is the generation that the visitor saw. Only the newest can be evolved, and for any
        other this returns False. The other kinds need no parents, so they always go on the end.
        """
        with self._ordering(visitor_id) as session:
            _owned(session, visitor_id, population_id)
            if _ordered_by(session, visitor_id, receipt):
                return True
            own = select(BredGeneration).filter_by(population_id=population_id)
            sound = own.where(BredGeneration.state != tables.FAILED)
            last = session.scalar(sound.order_by(BredGeneration.number.desc()).limit(1))
            number = last.number if last else 0
            is_unseen = bool(last and (last.state == tables.PENDING or after not in (None, number)))
            if is_unseen and kind == tables.EVOLVED:
                return False
            if last and is_unseen and not receipt and (last.kind, last.model) == (kind, model):
                return True
            if number >= MAX_GENERATIONS:
                raise LimitError(f"A population may have {MAX_GENERATIONS:,} generations.")
            _check_room(session, visitor_id)
            if last is None and kind == tables.EVOLVED:  # It has no parents, so it starts again.
                first = newest(session, population_id)
                kind, model = first.kind, first.model
            failed = delete(BredGeneration).filter_by(population_id=population_id)
            session.execute(failed.where(BredGeneration.number > number))
            details = {"model": model, "receipt": receipt}
            self._orders.place(session, population_id, number + 1, kind, **details)
        return True

    def try_again(self, visitor_id: int, population_id: int) -> None:
        """Order each generation that failed once more, as what it was to be."""
        with self._ordering(visitor_id) as session:
            _owned(session, visitor_id, population_id)
            _check_room(session, visitor_id)
            session.execute(reordered().filter_by(population_id=population_id, state=tables.FAILED))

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
                session,
                population,
                visitor_id,
                lambda shown, _: cards_of(session, shown.id),
                number,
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

    def favourites(self, visitor_id: int, page: int) -> tuple[list[Card], int]:
        """A page of the tracks that the visitor liked or gave a 4 or 5, the latest first, and the
        number of the last page."""
        is_liked = Vote.visitor_id == visitor_id, Vote.score >= LIKED
        liked = select(BredTrack, Vote.score, BredPopulation.scoring).select_from(Vote)
        liked = liked.join(BredTrack).join(BredGeneration).join(BredPopulation).where(*is_liked)
        liked = liked.order_by(Vote.cast_s.desc(), BredTrack.id).limit(FAVOURITES_PER_PAGE)
        with self._database.reading() as session:
            rows = session.execute(liked.offset((page - 1) * FAVOURITES_PER_PAGE))
            cards = [Card(track, score, scoring) for track, score, scoring in rows]
            return cards, max(-(-_count(session, Vote, *is_liked) // FAVOURITES_PER_PAGE), 1)
