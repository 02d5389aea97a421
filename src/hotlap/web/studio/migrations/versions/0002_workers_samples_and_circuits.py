"""Workers, receipts for orders, merged samples, and visitors' own circuits."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0002", "0001"


def _key(name: str, table: str, ondelete: str = "CASCADE", **options: Any) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete=ondelete), **options)


def upgrade() -> None:
    # Not in a batch: SQLite would make the table anew, and that deletes the tracks in it.
    op.add_column("generations", sa.Column("receipt", sa.String))
    op.create_index("ix_generations_receipt", "generations", ["receipt"])
    op.create_table(
        "workers",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("seen_s", sa.Double, nullable=False),
        _key("generation_id", "generations", "SET NULL", unique=True),
    )
    op.create_table(
        "samples",
        _key("visitor_id", "visitors", primary_key=True),
        _key("generation_id", "generations", primary_key=True),
        sa.Column("track_ids", sa.JSON, nullable=False),
    )
    op.create_table(
        "circuits",
        sa.Column("id", sa.Integer, primary_key=True),
        _key("owner_id", "visitors", nullable=False, index=True),
        *(
            sa.Column(name, sa.String, nullable=False)
            for name in ("name", "note", "digest", "road")
        ),
        sa.Column("length_m", sa.Double, nullable=False),
        sa.Column("lap_time_s", sa.Double),
        sa.Column("outline", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
