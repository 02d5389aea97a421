"""The one large shared population, which everybody's votes drive on."""

import functools
import time
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from hotlap.web.studio import tables
from hotlap.web.studio.cards import Card, Sheet, cards_of, newest, sheet_of
from hotlap.web.studio.database import Database, StudioSettings
from hotlap.web.studio.orders import Orders, reordered
from hotlap.web.studio.tables import BredGeneration, BredPopulation, BredTrack, Sample, Vote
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


class Laureate(NamedTuple):
    """A track in the hall of fame."""

    card: Card
    merit: float  # By which it is ranked.
    mean_score: float
    votes: int
    alike: list[Card]  # Its near-duplicates, which rank lower.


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
            orders.place(session, self.id, 1, tables.RANDOM)

    def _read_cards(self, generation_id: int) -> list[Card]:
        with self._database.reading() as session:
            return cards_of(session, generation_id)

    def sample(
        self, generation_id: int, seed: int, visitor_id: int, merged: Collection[int] | None
    ) -> list[Card]:
        """The tracks of a finished generation that a visitor may vote on. They are drawn from the
        visitor's number, unless a login has `merged` two visitors' samples."""
        cards, rng = self._cards(generation_id), np.random.default_rng([seed, visitor_id])
        if merged is None:
            return [cards[k] for k in rng.permutation(len(cards))[:SAMPLE]]
        by_id = {card.track.id: card for card in cards}
        return [by_id[each] for each in merged]

    def _cards_for(
        self, session: Session, visitor_id: int, shown: BredGeneration, scored: Collection[int]
    ) -> list[Card]:
        merged = session.get(Sample, (visitor_id, shown.id))
        cards = self.sample(shown.id, shown.seed, visitor_id, merged.track_ids if merged else None)
        # In a database of 0.1.0, a login may have left votes outside the sample.
        strays = set(scored) - {card.track.id for card in cards}
        return cards + [card for card in self._cards(shown.id) if card.track.id in strays]

    def sheet(self, visitor_id: int) -> Sheet:
        with self._database.reading() as session:
            choose = functools.partial(self._cards_for, session, visitor_id)
            return sheet_of(session, session.get_one(BredPopulation, self.id), visitor_id, choose)

    def merge_samples(self, session: Session, guest_id: int, visitor_id: int) -> None:
        """Give an account a guest's samples, before it gets the guest's votes. What either has
        scored stays in, and the rest fills up no more than one sample."""
        ready = select(BredGeneration).filter_by(population_id=self.id, state=tables.READY)
        voted_in = ready.join(BredTrack).join(Vote).filter_by(visitor_id=guest_id)
        last = ready.order_by(BredGeneration.id.desc()).limit(1)
        for shown in {*session.scalars(voted_in), *session.scalars(last)}:
            votes = select(Vote.track_id).join(BredTrack).filter_by(generation_id=shown.id)
            scored, listed = set[int](), list[int]()
            for each in (visitor_id, guest_id):
                own = session.scalars(votes.where(Vote.visitor_id == each)).all()
                if own or each == guest_id:
                    scored.update(own)
                    listed += [card.track.id for card in self._cards_for(session, each, shown, own)]
            listed = list(dict.fromkeys(listed))
            room = max(SAMPLE - len(scored), 0)
            unscored = [each for each in listed if each not in scored][:room]
            kept = [each for each in listed if each in scored or each in unscored]
            session.merge(Sample(visitor_id=visitor_id, generation_id=shown.id, track_ids=kept))

    def latest(self) -> BredGeneration:
        with self._database.reading() as session:
            return newest(session, self.id)

    def votes_in(self, generation_id: int) -> int:
        return self._database.row(_VOTES_IN, id=generation_id)[0]

    def move_on_from(self, generation_id: int, number: int) -> None:
        """Order the next generation if it has the votes. Call it after a vote's commit."""
        if number >= self._ordered and self.votes_in(generation_id) >= self.votes_needed:
            with self._database.writing() as session:
                self._orders.place(session, self.id, number + 1, tables.EVOLVED)
            self._ordered = number + 1
            self._orders.ring()

    def catch_up(self) -> None:
        """Make up for a server that died between a vote and its order, or a failed worker."""
        latest = self.latest()
        if latest.state == tables.READY:
            self.move_on_from(latest.id, latest.number)
        elif latest.state == tables.FAILED and latest.touched_s < time.time() - _RETRY_S:
            self._database.write(reordered().filter_by(id=latest.id, state=tables.FAILED))

    def hall_of_fame(self) -> list[Laureate]:
        """The best-liked tracks of all generations, with near-duplicates shown as one."""
        votes, total = func.count(Vote.score), func.sum(Vote.score)
        merit = (total + _PRIOR_VOTES * MIDDLE) / (votes + _PRIOR_VOTES)
        best = select(BredTrack, merit, total, votes).join(Vote).join(BredGeneration)
        best = best.where(BredGeneration.population_id == self.id).group_by(BredTrack.id)
        best = best.having(merit > MIDDLE).order_by(merit.desc(), BredTrack.id.desc())
        with self._database.reading() as session:
            rows = session.execute(best.limit(_CANDIDATES)).all()
        shown = representatives([tables.from_design(row[0].design).layout for row in rows])
        hall: dict[int, Laureate] = {}
        for first, (track, ranking, summed, count) in zip(shown, rows, strict=True):
            if first in hall:
                hall[first].alike.append(Card(track))
            else:
                hall[first] = Laureate(Card(track), float(ranking), summed / count, count, [])
        return list(hall.values())[:_HALL]
