"""Multi-user mode: one large population, which everybody's votes drive on."""

import functools
import time

import numpy as np
from sqlalchemy import bindparam, func, select, update

from hotlap.web.studio.cards import Card, Sheet, cards_of, newest, sheet_of
from hotlap.web.studio.database import Database, StudioSettings
from hotlap.web.studio.orders import Orders
from hotlap.web.studio.tables import (
    EVOLVED,
    FAILED,
    PENDING,
    RANDOM,
    READY,
    BredGeneration,
    BredPopulation,
    BredTrack,
    Vote,
    from_design,
)
from hotlap.world.breeding.algorithm import MIDDLE, representatives

SAMPLE = 20
_HALL, _CANDIDATES = 12, 60
_PRIOR_VOTES = 2  # Of a middling score, so that one like does not outrank nine of ten.
_RETRY_S = 60.0
_VOTES_IN = (
    select(func.count())
    .select_from(Vote)
    .join(BredTrack)
    .where(BredTrack.generation_id == bindparam("id"))
)


class SharedPopulation:
    def __init__(self, settings: StudioSettings, database: Database, orders: Orders) -> None:
        self._database, self._orders, self.votes_needed = database, orders, settings.shared_votes
        self._cards = functools.lru_cache(8)(self._read_cards)
        self._ordered = 0  # The highest number that this process knows to be on order.
        made = database.insert(BredPopulation).values(
            is_shared=True,
            name="The shared population",
            size=settings.shared_size,
            selection="truncation",
            scoring="like",
            created_s=time.time(),
        )
        made = made.on_conflict_do_update(
            index_elements=[BredPopulation.is_shared], set_={"size": settings.shared_size}
        )
        with database.writing() as session:
            self.id: int = session.execute(made.returning(BredPopulation.id)).scalar_one()
            order = orders.place(session, self.id, 1, RANDOM)
        orders.ring(order)

    def _read_cards(self, generation_id: int) -> list[Card]:
        with self._database.reading() as session:
            return cards_of(session, generation_id)

    def sample(self, generation_id: int, seed: int, visitor_id: int) -> list[Card]:
        """The tracks of a finished generation that a visitor may vote on. It never changes."""
        cards, rng = self._cards(generation_id), np.random.default_rng([seed, visitor_id])
        return [cards[k] for k in rng.permutation(len(cards))[:SAMPLE]]

    def sheet(self, visitor_id: int) -> Sheet:
        def choose(shown: BredGeneration) -> list[Card]:
            return self.sample(shown.id, shown.seed, visitor_id)

        with self._database.reading() as session:
            return sheet_of(session, session.get_one(BredPopulation, self.id), visitor_id, choose)

    def latest(self) -> BredGeneration:
        with self._database.reading() as session:
            return newest(session, self.id)

    def votes_in(self, generation_id: int) -> int:
        return self._database.row(_VOTES_IN, id=generation_id)[0]

    def move_on_from(self, generation_id: int, number: int) -> None:
        """Order the next generation if it has the votes. Call it after a vote's commit."""
        if number >= self._ordered and self.votes_in(generation_id) >= self.votes_needed:
            with self._database.writing() as session:
                order = self._orders.place(session, self.id, number + 1, EVOLVED)
            self._ordered = number + 1
            self._orders.ring(order)

    def catch_up(self) -> None:
        """Make up for a server that died between a vote and its order, or a failed worker."""
        latest = self.latest()
        if latest.state == READY:
            self.move_on_from(latest.id, latest.number)
        elif latest.state == FAILED and latest.touched_s < time.time() - _RETRY_S:
            failed = update(BredGeneration).filter_by(id=latest.id, state=FAILED)
            with self._database.writing() as session:
                session.execute(failed.values(state=PENDING, attempts=0))

    def hall_of_fame(self) -> list[Card]:
        """The best-liked tracks of all generations, with near-duplicates shown as one."""
        votes, total = func.count(Vote.score), func.sum(Vote.score)
        merit = (total + _PRIOR_VOTES * MIDDLE) / (votes + _PRIOR_VOTES)
        best = select(BredTrack, votes, total).join(Vote).join(BredGeneration)
        best = best.where(BredGeneration.population_id == self.id).group_by(BredTrack.id)
        best = best.having(merit > MIDDLE).order_by(merit.desc(), BredTrack.id.desc())
        with self._database.reading() as session:
            rows = session.execute(best.limit(_CANDIDATES)).all()
        shown = representatives([from_design(track.design).layout for track, _, _ in rows])
        return [
            Card(track, mean_score=summed / count, votes=count)
            for k, (track, count, summed) in enumerate(rows)
            if shown[k] == k
        ][:_HALL]
