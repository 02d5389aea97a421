"""Alembic runs this, in the transaction that `Database` has begun."""

from alembic import context

from hotlap.web.studio.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
context.run_migrations()
