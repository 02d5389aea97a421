"""Alembic runs this, in the transaction that `Database` has begun."""

from alembic import context

from hotlap.web.studio.tables import Table

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Table.metadata,
    render_as_batch=True,
)
context.run_migrations()
