"""A studio's settings, its database on SQLite or PostgreSQL, and that one's transactions."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from platformdirs import user_data_path
from pydantic import Field
from sqlalchemy import URL, Executable, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from hotlap.errors import InputError
from hotlap.storage import user_path
from hotlap.validation import Model
from hotlap.web.studio.tables import Base

_DRIVERS = {
    "sqlite": "sqlite",
    "postgresql": "postgresql+psycopg",
    "postgres": "postgresql+psycopg",
}
_WAIT_S = 30
_MIGRATION_LOCK = 0x686F746C6170


class StudioSettings(Model):
    data: str | None = None
    database: str | None = None
    queue: str | None = None
    shared_size: Annotated[int, Field(ge=4, le=500)] = 60
    shared_votes: Annotated[int, Field(ge=1, le=100_000)] = 60  # For each new generation.

    def file(self, name: str) -> Path:
        """In the data folder, which is made for its owner alone."""
        folder = user_path(self.data) if self.data else user_data_path("hotlap", False)
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"data: cannot keep it in {folder}: {error.strerror}") from None
        return folder.absolute() / name


def _url(settings: StudioSettings) -> URL:
    if not settings.database:
        return URL.create("sqlite", database=str(settings.file("studio.db")))
    try:
        url = make_url(settings.database)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        # The text may hold a password, so it is not repeated.
        raise InputError("database: give postgresql://USER@HOST/NAME or sqlite:///FILE") from None
    if url.drivername == "sqlite" and url.database in (None, "", ":memory:"):
        raise InputError("database: workers cannot share one in memory; name a file")
    return url


def _prepare_sqlite(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode = wal", "synchronous = full", "foreign_keys = on"):
        connection.execute(f"pragma {pragma}")


class Database:
    """The studio's database. Opening it brings it up to this release's tables."""

    def __init__(self, settings: StudioSettings) -> None:
        url = _url(settings)
        self._is_sqlite = url.drivername == "sqlite"
        waiting = {"timeout" if self._is_sqlite else "connect_timeout": _WAIT_S}
        self._engine = create_engine(url, connect_args=waiting, pool_pre_ping=not self._is_sqlite)
        # A ping would double its work. After a restart of PostgreSQL, one request gets a 503.
        self._direct = create_engine(url, connect_args=waiting, isolation_level="AUTOCOMMIT")
        # SQLite's own waiting is by sleeps, which under load starve some writers.
        self._turn: AbstractContextManager[Any] = Lock() if self._is_sqlite else nullcontext()
        if self._is_sqlite:
            for engine in (self._engine, self._direct):
                event.listen(engine, "connect", _prepare_sqlite)
        try:
            self._migrate()
        except DBAPIError as error:
            reason = str(error.orig).strip().splitlines()[0]
            raise InputError(f"database: cannot open {url.database}: {reason}") from None
        except CommandError:
            raise InputError("database: a later Hotlap made it; upgrade Hotlap") from None

    def _migrate(self) -> None:
        config, folder = Config(), Path(__file__).with_name("migrations")
        config.set_main_option("script_location", str(folder).replace("%", "%%"))
        with self.writing() as session:
            if not self._is_sqlite:
                session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")

    def reading(self) -> Session:
        return Session(self._engine)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction, which is on disk when the block has ended."""
        with self._turn, Session(self._engine, expire_on_commit=False) as session, session.begin():
            if self._is_sqlite:
                session.connection().exec_driver_sql("begin immediate")
            yield session

    def row(self, query: Executable, **values: Any) -> Any:
        """A query's first row, or None. This and `write` spare each vote a session's cost."""
        with self._direct.connect() as connection:
            return connection.execute(query, values).first()

    def write(self, statement: Executable, **values: Any) -> None:
        with self._direct.connect() as connection, self._turn:
            connection.execute(statement, values)

    def insert(self, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
        """An insert that can be told what to do on a conflict."""
        return sqlite.insert(table) if self._is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        self._engine.dispose()
        self._direct.dispose()
