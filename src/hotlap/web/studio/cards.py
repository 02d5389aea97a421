"""What pages show of tracks and generations."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from hotlap.web.studio.tables import READY, BredGeneration, BredPopulation, BredTrack, Vote

_PLACES = (
    *("Alder", "Amber", "Aspen", "Basalt", "Birch", "Cedar", "Cinder", "Cobalt", "Copper", "Dune"),
    *("Ember", "Falcon", "Fern", "Flint", "Granite", "Heron", "Juniper", "Larch", "Maple"),
    *("Otter", "Quartz", "Raven", "Willow"),
)
_GROUNDS = "Park", "Ring", "Hill", "Bay", "Vale", "Ridge", "Point", "Moor", "Creek", "Heath", "Run"


def track_name(track_id: int) -> str:
    """A two-word name. The lists' lengths are coprime, so neighbours differ in both words."""
    return f"{_PLACES[track_id % len(_PLACES)]} {_GROUNDS[track_id % len(_GROUNDS)]} {track_id}"


@dataclass(frozen=True)
class Card:
    track: BredTrack
    score: int | None = None  # The visitor's own.
    scoring: str | None = None  # None if the visitor may not score it.
    twins: int = 0  # How many near-duplicates it stands for.

    @property
    def name(self) -> str:
        return track_name(self.track.id)


@dataclass(frozen=True)
class Sheet:
    """A generation, as one visitor sees it."""

    population: BredPopulation
    latest: BredGeneration  # It may still be on order.
    shown: BredGeneration | None
    cards: list[Card]


def newest(session: Session, population_id: int) -> BredGeneration:
    """A population's last generation. It always has one, which may still be on order."""
    own = select(BredGeneration).filter_by(population_id=population_id)
    return session.scalars(own.order_by(BredGeneration.number.desc()).limit(1)).one()


def cards_of(session: Session, generation_id: int) -> list[Card]:
    """A generation's cards without their scores. They never change."""
    chosen = select(BredTrack).where(BredTrack.generation_id == generation_id)
    tracks = session.scalars(chosen.order_by(BredTrack.position)).all()
    counts = Counter(track.shown_as for track in tracks)
    shown = (track for track in tracks if track.position in counts)
    return [Card(track, twins=counts[track.position] - 1) for track in shown]


def sheet_of(
    session: Session,
    population: BredPopulation,
    visitor_id: int,
    choose: Callable[[BredGeneration, Collection[int]], list[Card]],
    number: int | None = None,
) -> Sheet:
    """The sheet of the numbered generation, or else of the newest that is ready. `choose` gives
    the cards of a generation, and is told which of its tracks the visitor has scored."""
    latest = newest(session, population.id)
    shown: BredGeneration | None = latest
    if number or latest.state != READY:
        ready = select(BredGeneration).filter_by(population_id=population.id, state=READY)
        ready = ready.filter_by(number=number) if number else ready
        shown = session.scalar(ready.order_by(BredGeneration.number.desc()).limit(1))
    if shown is None:
        return Sheet(population, latest, None, [])
    own = select(Vote.track_id, Vote.score).join(BredTrack)
    own = own.where(Vote.visitor_id == visitor_id, BredTrack.generation_id == shown.id)
    scores = dict(session.execute(own).all())
    chosen, scoring = choose(shown, scores), population.scoring
    cards = [Card(card.track, scores.get(card.track.id), scoring, card.twins) for card in chosen]
    return Sheet(population, latest, shown, cards)
