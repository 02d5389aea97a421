"""The studio as a whole, and seeing a track and voting on it."""

import time
from threading import Event
from typing import Any

from sqlalchemy import Integer, bindparam, select

from hotlap.errors import InputError, NotFoundError
from hotlap.web.studio.accounts import Accounts
from hotlap.web.studio.bell import Bell
from hotlap.web.studio.cards import Card, track_name
from hotlap.web.studio.circuits import Circuits
from hotlap.web.studio.database import Database, StudioSettings
from hotlap.web.studio.orders import Orders
from hotlap.web.studio.populations import Choices, PrivatePopulations
from hotlap.web.studio.shared import SharedPopulation
from hotlap.web.studio.tables import (
    SIMILAR,
    BredGeneration,
    BredPopulation,
    BredTrack,
    Sample,
    Vote,
)
from hotlap.world.breeding.algorithm import SCORES

_VOTER = bindparam("visitor_id", type_=Integer)
_BALLOT = (
    select(BredGeneration.id, BredGeneration.number, BredGeneration.seed)
    .add_columns(BredPopulation.owner_id, BredPopulation.scoring, Sample.track_ids, Vote.score)
    .select_from(BredTrack)
    .join(BredGeneration)
    .join(BredPopulation)
    .outerjoin(Sample, (Sample.generation_id == BredGeneration.id) & (Sample.visitor_id == _VOTER))
    .outerjoin(Vote, (Vote.track_id == BredTrack.id) & (Vote.visitor_id == _VOTER))
    .where(BredTrack.id == bindparam("track_id"), BredTrack.shown_as == BredTrack.position)
)


class Studio:
    def __init__(self, settings: StudioSettings) -> None:
        self.database, self.has_news = Database(settings), Event()
        self.bell = Bell(settings.queue) if settings.queue else None
        self.orders = Orders(self.database, self.has_news.set)
        self.private = PrivatePopulations(self.database, self.orders)
        self.shared = SharedPopulation(settings, self.database, self.orders)
        self.accounts = Accounts(self.database, self.shared.merge_samples)
        self.circuits = Circuits(self.database)
        cast = self.database.insert(Vote)
        self._cast = cast.on_conflict_do_update(
            index_elements=[Vote.track_id, Vote.visitor_id],
            set_={"score": cast.excluded.score, "cast_s": cast.excluded.cast_s},
            where=Vote.cast_s <= cast.excluded.cast_s,
        )

    def track(self, visitor_id: int, track_id: int) -> tuple[BredTrack, BredPopulation]:
        found = select(BredTrack, BredPopulation).select_from(BredTrack)
        found = found.join(BredGeneration).join(BredPopulation)
        with self.database.reading() as session:
            row = session.execute(found.where(BredTrack.id == track_id)).first()
        if row is None or not (row[1].is_shared or row[1].owner_id == visitor_id):
            raise NotFoundError("track")
        return row[0], row[1]

    def _ballot(self, visitor_id: int, track_id: int) -> tuple[Any, bool]:
        """A track's row of `_BALLOT`, or None, and whether the visitor may score it."""
        ballot = self.database.row(_BALLOT, track_id=track_id, visitor_id=visitor_id)
        if ballot is None or not visitor_id or ballot.owner_id not in (None, visitor_id):
            return None, False
        if ballot.owner_id or ballot.score:
            return ballot, True
        sample = self.shared.sample(ballot.id, ballot.seed, visitor_id, ballot.track_ids)
        return ballot, any(card.track.id == track_id for card in sample)

    def card(self, visitor_id: int, track: BredTrack) -> Card:
        ballot, may_score = self._ballot(visitor_id, track.id)
        return Card(track, ballot.score, ballot.scoring) if may_score else Card(track)

    def vote(self, visitor_id: int, track_id: int, score: int, at_s: float | None = None) -> None:
        """Cast a vote, or replace an earlier one. One that comes after the breeding is kept too.

        `at_s` is when it was given. A vote that was held up on its way replaces no later one.
        """
        ballot, may_score = self._ballot(visitor_id, track_id)
        if ballot is None:
            raise NotFoundError("track")
        if not may_score:
            raise InputError("That track is not in your sample. Load the page again.")
        if score not in SCORES[ballot.scoring]:
            allowed = ", ".join(map(str, SCORES[ballot.scoring]))
            raise InputError(f"A score here is one of {allowed}.")
        vote, now_s = {"track_id": track_id, "visitor_id": visitor_id, "score": score}, time.time()
        self.database.write(self._cast, **vote, cast_s=min(at_s or now_s, now_s))
        if ballot.owner_id is None:
            self.shared.move_on_from(ballot.id, ballot.number)

    def more_like(self, visitor_id: int, track_id: int, receipt: str | None) -> int:
        """Search around a track in its own population, or in a new one if it is shared."""
        track, population = self.track(visitor_id, track_id)
        if population.is_shared:
            choices = Choices(name=f"Like {track_name(track_id)}")
            return self.private.create(visitor_id, choices, receipt, track)
        self.private.order_next(visitor_id, population.id, SIMILAR, receipt, model=track.design)
        return population.id
