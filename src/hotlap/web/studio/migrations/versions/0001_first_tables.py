"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0001", None


def _needed(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _part_of(name: str, table: str, nullable: bool = False, **options: Any) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, key, nullable=nullable, **options)


def _numbered(name: str, *parts: Any) -> None:
    number = sa.Column("id", sa.Integer, primary_key=True)
    op.create_table(name, number, *parts, sqlite_autoincrement=True)


def upgrade() -> None:
    _numbered(
        "visitors",
        sa.Column("name", sa.String),
        sa.Column("folded_name", sa.String, unique=True),
        sa.Column("password_hash", sa.String),
        *_needed(created_s=sa.Double),
    )
    op.create_table(
        "logins",
        sa.Column("token_hash", sa.String, primary_key=True),
        _part_of("visitor_id", "visitors", index=True),
        *_needed(expires_s=sa.Double),
    )
    _numbered(
        "populations",
        _part_of("owner_id", "visitors", nullable=True, index=True),
        sa.Column("is_shared", sa.Boolean, unique=True),
        *_needed(name=sa.String, size=sa.Integer, selection=sa.String, scoring=sa.String),
        *_needed(created_s=sa.Double),
    )
    _numbered(
        "generations",
        _part_of("population_id", "populations"),
        sa.Column("model", sa.JSON),
        sa.Column("state", sa.String, nullable=False, index=True),
        *_needed(number=sa.Integer, kind=sa.String, seed=sa.BigInteger),
        *_needed(attempts=sa.Integer, touched_s=sa.Double),
        sa.UniqueConstraint("population_id", "number"),
    )
    _numbered(
        "tracks",
        _part_of("generation_id", "generations"),
        sa.Column("lap_time_s", sa.Double),
        *_needed(position=sa.Integer, shown_as=sa.Integer, design=sa.JSON, outline=sa.JSON),
        *_needed(length_m=sa.Double, turns=sa.Integer),
        sa.UniqueConstraint("generation_id", "position"),
    )
    op.create_table(
        "votes",
        _part_of("track_id", "tracks", primary_key=True),
        _part_of("visitor_id", "visitors", primary_key=True, index=True),
        *_needed(score=sa.Integer, cast_s=sa.Double),
    )
