"""What pages show of tracks and generations."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from hotlap.studio.tables import READY, BredTrack, Generation, Population, Vote

_PLACES = (
    *("Alder", "Amber", "Aspen", "Basalt", "Birch", "Cedar", "Cinder", "Cobalt", "Copper", "Dune"),
    *("Ember", "Falcon", "Fern", "Flint", "Granite", "Heron", "Juniper", "Larch", "Maple"),
    *("Otter", "Quartz", "Raven", "Willow"),
)
_GROUNDS = "Park", "Ring", "Hill", "Bay", "Vale", "Ridge", "Point", "Moor", "Creek", "Heath", "Run"


def track_name(track_id: int) -> str:
    """The lists' lengths have no common factor, so neighbours differ in both words."""
    return f"{_PLACES[track_id % len(_PLACES)]} {_GROUNDS[track_id % len(_GROUNDS)]} {track_id}"


@dataclass(frozen=True)
class Card:
    track: BredTrack
    score: int | None = None  # The visitor's own.
    twins: int = 0  # How many near-duplicates it stands for.
    mean_score: float | None = None
    votes: int = 0

    @property
    def name(self) -> str:
        return track_name(self.track.id)


@dataclass(frozen=True)
class Sheet:
    """A generation, as one visitor sees it."""

    population: Population
    latest: Generation  # It may still be on order.
    shown: Generation | None
    cards: list[Card]


def newest(session: Session, population_id: int, *conditions: Any) -> Generation | None:
    chosen = select(Generation).where(Generation.population_id == population_id, *conditions)
    return session.scalar(chosen.order_by(Generation.number.desc()).limit(1))


def _cards(session: Session, generation: Generation, visitor_id: int) -> list[Card]:
    own_vote = (Vote.track_id == BredTrack.id) & (Vote.visitor_id == visitor_id)
    rows = session.execute(
        select(BredTrack, Vote.score)
        .outerjoin(Vote, own_vote)
        .where(BredTrack.generation_id == generation.id)
        .order_by(BredTrack.position)
    ).all()
    counts = Counter(track.shown_as for track, _ in rows)
    return [
        Card(track, score, counts[track.position] - 1)
        for track, score in rows
        if track.position in counts
    ]


def sheet_of(
    session: Session, population: Population, visitor_id: int, number: int | None = None
) -> Sheet:
    """Of the numbered generation, or else the newest that is ready."""
    latest = newest(session, population.id)
    assert latest
    wanted = Generation.number == number if number else Generation.number <= latest.number
    shown = newest(session, population.id, Generation.state == READY, wanted)
    if shown and shown.id == latest.id:
        session.refresh(latest)  # A worker may have finished it between the two queries.
    return Sheet(population, latest, shown, _cards(session, shown, visitor_id) if shown else [])
