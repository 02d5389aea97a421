"""The studio as a whole, and seeing a track and voting on it."""

import time

from sqlalchemy import bindparam, select

from hotlap.errors import InputError, NotFoundError
from hotlap.web.studio.accounts import Accounts
from hotlap.web.studio.cards import track_name
from hotlap.web.studio.database import Database, Orders, StudioSettings
from hotlap.web.studio.populations import Choices, PrivatePopulations, SharedPopulation
from hotlap.web.studio.tables import (
    SIMILAR,
    BredGeneration,
    BredPopulation,
    BredTrack,
    Vote,
)
from hotlap.world.breeding.algorithm import SCORES

_BALLOT = (
    select(BredGeneration.id, BredGeneration.number, BredGeneration.seed)
    .add_columns(BredPopulation.owner_id, BredPopulation.scoring)
    .select_from(BredTrack)
    .join(BredGeneration)
    .join(BredPopulation)
    .where(BredTrack.id == bindparam("track_id"), BredTrack.shown_as == BredTrack.position)
)


class Studio:
    def __init__(self, settings: StudioSettings) -> None:
        self.database = Database(settings)
        self.orders = Orders(settings, self.database)
        self.accounts = Accounts(self.database)
        self.private = PrivatePopulations(self.database, self.orders)
        self.shared = SharedPopulation(settings, self.database, self.orders)
        cast = self.database.insert(Vote)
        self._cast = cast.on_conflict_do_update(
            index_elements=[Vote.track_id, Vote.visitor_id],
            set_={"score": cast.excluded.score, "cast_s": cast.excluded.cast_s},
        )

    def track(self, visitor_id: int, track_id: int) -> tuple[BredTrack, BredPopulation]:
        found = select(BredTrack, BredPopulation).select_from(BredTrack)
        found = found.join(BredGeneration).join(BredPopulation)
        with self.database.reading() as session:
            row = session.execute(found.where(BredTrack.id == track_id)).first()
        if row is None or not (row[1].is_shared or row[1].owner_id == visitor_id):
            raise NotFoundError("track")
        return row[0], row[1]

    def vote(self, visitor_id: int, track_id: int, score: int) -> None:
        """Cast a vote, or replace an earlier one. One that comes after the breeding is kept too."""
        ballot = self.database.row(_BALLOT, track_id=track_id)
        if ballot is None or not visitor_id or ballot.owner_id not in (None, visitor_id):
            raise NotFoundError("track")
        is_shared = ballot.owner_id is None
        sample = self.shared.sample(ballot.id, ballot.seed, visitor_id) if is_shared else []
        if is_shared and all(card.track.id != track_id for card in sample):
            raise InputError("That track is not in your sample. Load the page again.")
        if score not in SCORES[ballot.scoring]:
            allowed = ", ".join(map(str, SCORES[ballot.scoring]))
            raise InputError(f"A score here is one of {allowed}.")
        vote = {"track_id": track_id, "visitor_id": visitor_id, "score": score}
        self.database.write(self._cast, **vote, cast_s=time.time())
        if is_shared:
            self.shared.move_on_from(ballot.id, ballot.number)

    def more_like(self, visitor_id: int, track_id: int) -> int:
        """Search around a track in its own population, or in a new one if it is shared."""
        track, population = self.track(visitor_id, track_id)
        if population.is_shared:
            choices = Choices(name=f"Like {track_name(track_id)}")
            return self.private.create(visitor_id, choices, track)
        self.private.order_next(visitor_id, population.id, None, SIMILAR, track.design)
        return population.id
