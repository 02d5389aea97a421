"""The studio's tables, and the JSON in which they keep a track. A change needs a migration."""

from dataclasses import fields
from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from hotlap.world.breeding.algorithm import Individual
from hotlap.world.breeding.genotype import Genotype, TurnGenes
from hotlap.world.breeding.layout import Layout

PENDING, READY, FAILED = "pending", "ready", "failed"
RANDOM, EVOLVED, SIMILAR = "random", "evolved", "similar"
# Without it, SQLite gives a deleted row's number, and so its address, to the next one.
_FRESH_IDS = {"sqlite_autoincrement": True}
_OF_LAYOUT = [each.name for each in fields(Layout)]


def _part_of(column: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), **options)


_NAMING = {kind: f"{kind}_%(table_name)s_%(column_0_name)s" for kind in ("fk", "uq", "ix")}
_NAMING["pk"] = "pk_%(table_name)s"


class Base(DeclarativeBase):
    # SQLite's migrations can change only constraints that have names.
    metadata = MetaData(naming_convention=_NAMING)
    type_annotation_map = {float: Double, dict[str, Any]: JSON}  # noqa: RUF012


class Visitor(Base):
    """A visitor, anonymous until it has a name. Times are in seconds since 1970."""

    __tablename__, __table_args__ = "visitors", _FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    folded_name: Mapped[str | None] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    created_s: Mapped[float]


class Login(Base):
    __tablename__ = "logins"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    visitor_id: Mapped[int] = _part_of("visitors.id", index=True)
    expires_s: Mapped[float]


class BredPopulation(Base):
    __tablename__, __table_args__ = "populations", _FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int | None] = _part_of("visitors.id", index=True)
    # True or null, so that there can be only one.
    is_shared: Mapped[bool | None] = mapped_column(unique=True)
    name: Mapped[str]
    size: Mapped[int]
    selection: Mapped[str]
    scoring: Mapped[str]
    created_s: Mapped[float]


class BredGeneration(Base):
    """A generation. Its row is made first, as the order for a worker."""

    __tablename__ = "generations"
    __table_args__ = UniqueConstraint("population_id", "number"), _FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    population_id: Mapped[int] = _part_of("populations.id")
    number: Mapped[int]
    kind: Mapped[str]
    model: Mapped[dict[str, Any] | None]  # The design that a similar one is to be like.
    seed: Mapped[int] = mapped_column(BigInteger)
    state: Mapped[str] = mapped_column(index=True)
    attempts: Mapped[int]
    touched_s: Mapped[float]  # When it was last ordered, begun or ended.
    receipt: Mapped[str | None] = mapped_column(index=True)  # Of the form that ordered it.


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    seen_s: Mapped[float]  # By the database's clock.
    generation_id: Mapped[int | None] = mapped_column(
        ForeignKey("generations.id", ondelete="SET NULL"), unique=True
    )


class BredTrack(Base):
    __tablename__ = "tracks"
    __table_args__ = UniqueConstraint("generation_id", "position"), _FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    generation_id: Mapped[int] = _part_of("generations.id")
    position: Mapped[int]
    shown_as: Mapped[int]  # The position of its representative among near-duplicates.
    # Genes and layout both, so that a track outlasts a change of the mapping.
    design: Mapped[dict[str, Any]]
    length_m: Mapped[float]
    turns: Mapped[int]
    lap_time_s: Mapped[float | None]
    # Lists of x_m, y_m, speed_kmh and height_m along the lap. A track of 0.1.0 has no heights.
    outline: Mapped[dict[str, Any]]


class Vote(Base):
    __tablename__ = "votes"

    track_id: Mapped[int] = _part_of("tracks.id", primary_key=True)
    visitor_id: Mapped[int] = _part_of("visitors.id", primary_key=True, index=True)
    score: Mapped[int]
    cast_s: Mapped[float]


class Sample(Base):
    """The shared tracks that a visitor may score, where a login has changed which they are."""

    __tablename__ = "samples"

    visitor_id: Mapped[int] = _part_of("visitors.id", primary_key=True)
    generation_id: Mapped[int] = _part_of("generations.id", primary_key=True)
    track_ids: Mapped[list[int]] = mapped_column(JSON)


class UploadedCircuit(Base):
    """A track that a visitor has uploaded."""

    __tablename__, __table_args__ = "circuits", _FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = _part_of("visitors.id", index=True)
    name: Mapped[str]
    note: Mapped[str]  # What was assumed or changed in reading it.
    digest: Mapped[str]  # Of its road.
    road: Mapped[str] = mapped_column(deferred=True)  # The text of a kept track's file.
    length_m: Mapped[float]
    lap_time_s: Mapped[float | None]
    outline: Mapped[dict[str, Any]]


def to_design(individual: Individual) -> dict[str, Any]:
    genotype, layout = individual
    return genotype._asdict() | {name: getattr(layout, name) for name in _OF_LAYOUT}


def from_design(design: dict[str, Any]) -> Individual:
    """A design of 0.1.0 has no spirals, hills or banking, so those genes are 0."""
    points = tuple((*point[:2], *TurnGenes(*point[2:])) for point in design["points"])
    layout = Layout(**{name: design[name] for name in _OF_LAYOUT if name in design})
    return Individual(Genotype(points, design["clockwise"]), layout)
