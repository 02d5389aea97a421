"""A studio's settings, and its database on SQLite or PostgreSQL."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from platformdirs import user_data_path
from pydantic import Field
from sqlalchemy import (
    URL,
    Double,
    Engine,
    Executable,
    cast,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.orm import Session

from hotlap.errors import EngineError, InputError
from hotlap.storage import user_path
from hotlap.validation import Model
from hotlap.web.studio.postgres import SILENCE_S, ImpatientConnection
from hotlap.web.studio.tables import Base, BredPopulation

_DRIVERS = {"sqlite": "sqlite"} | dict.fromkeys(("postgresql", "postgres"), "postgresql+psycopg")
_SQLITE_WAIT_S, _JULIAN_1970, _DAY_S = 30, 2440587.5, 86400
_FILE = "studio.db"
_MIGRATION_LOCK = 0x686F746C6170
_FINGERPRINT = select(BredPopulation.created_s).filter_by(is_shared=True)


class StudioSettings(Model):
    data: str | None = None
    database: str | None = None
    queue: str | None = None
    shared_size: Annotated[int, Field(ge=4, le=500)] = 60
    shared_votes: Annotated[int, Field(ge=1, le=100_000)] = 60  # For each new generation.

    @property
    def folder(self) -> Path:
        return user_path(self.data) if self.data else user_data_path("hotlap", False)

    def file(self, name: str) -> Path:
        """In the data folder, which is made for its owner alone."""
        folder = self.folder
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"data: cannot keep it in {folder}: {error.strerror}") from None
        return folder.absolute() / name


def _url(settings: StudioSettings) -> URL:
    if not settings.database:
        return URL.create("sqlite", database=str(settings.file(_FILE)))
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


def _connect_impatiently(_dialect: Any, _record: Any, given: Any, named: dict[str, Any]) -> Any:
    named.setdefault("connect_timeout", SILENCE_S)
    return ImpatientConnection.connect(*given, **named)


def _engine(url: URL, **options: Any) -> Engine:
    if url.drivername == "sqlite":
        engine = create_engine(url, connect_args={"timeout": _SQLITE_WAIT_S}, **options)
        event.listen(engine, "connect", _prepare_sqlite)
    else:
        engine = create_engine(url, **options)
        event.listen(engine, "do_connect", _connect_impatiently)
    return engine


class Database:
    """The studio's database. Opening it brings it up to this release's tables."""

    def __init__(self, settings: StudioSettings) -> None:
        url = _url(settings)
        self._is_sqlite = url.drivername == "sqlite"
        self.name = f"{url.database} on {url.host}" if url.host else str(url.database)
        self._engine = _engine(url, pool_pre_ping=not self._is_sqlite)
        # A ping would double its work. After a restart of PostgreSQL, one request gets a 503.
        self._direct = _engine(url, isolation_level="AUTOCOMMIT")
        # SQLite's own waiting is by sleeps, which under load starve some writers.
        self._turn: AbstractContextManager[Any] = Lock() if self._is_sqlite else nullcontext()
        self._failure: OperationalError | None = None
        self._probe = Lock()
        # The database's own clock, since those of several machines may differ.
        self.now_s = (
            (func.julianday("now", type_=Double) - _JULIAN_1970) * _DAY_S
            if self._is_sqlite
            else cast(func.extract("epoch", func.clock_timestamp()), Double)
        )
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
            config.attributes["connection"] = connection = session.connection()
            if not self._is_sqlite:
                # A large table may take long to migrate, here or in another process.
                connection.connection.driver_connection.patience_s = math.inf  # type: ignore[union-attr]
                session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            command.upgrade(config, "head")
        self._engine.dispose()

    def _reconnect(self, failure: OperationalError) -> None:
        """While it is down, one caller at a time waits for it, and the others fail at once."""
        if not self._probe.acquire(blocking=False):
            raise OperationalError(None, None, failure.orig or failure)
        try:
            with self._engine.connect():
                self._failure = None
        finally:
            self._probe.release()

    @contextmanager
    def _reached(self) -> Iterator[None]:
        if failure := self._failure:
            self._reconnect(failure)
        try:
            yield
        except OperationalError as error:
            # With a state, the server itself has answered, as it does of a deadlock.
            if not self._is_sqlite and getattr(error.orig, "sqlstate", None) is None:
                self._failure = error
            raise

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._reached(), Session(self._engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction, which is on disk when the block has ended."""
        session = Session(self._engine, expire_on_commit=False)
        with self._reached(), self._turn, session, session.begin():
            if self._is_sqlite:
                session.connection().exec_driver_sql("begin immediate")
            yield session

    def row(self, query: Executable, **values: Any) -> Any:
        """A query's first row, or None. This and `write` spare each vote a session's cost."""
        with self._reached(), self._direct.connect() as connection:
            return connection.execute(query, values).first()

    def write(self, statement: Executable, **values: Any) -> None:
        with self._reached(), self._direct.connect() as connection, self._turn:
            connection.execute(statement, values)

    def fingerprint(self) -> str:
        """What tells this studio from any other: the instant at which it was first served."""
        return repr(tuple(self.row(_FINGERPRINT) or ()))

    def insert(self, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
        """An insert that can be told what to do on a conflict."""
        return sqlite.insert(table) if self._is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        self._engine.dispose()
        self._direct.dispose()


@contextmanager
def existing_database(settings: StudioSettings) -> Iterator[Database]:
    """For a command that must not begin a new studio where a path was mistyped."""
    url = _url(settings) if settings.database else None
    file = Path(url.database or "") if url else settings.folder / _FILE
    if (url is None or url.drivername == "sqlite") and not file.is_file():
        raise InputError(
            f"{file}: there is no studio; give the --data or --database of `hotlap web`"
        )
    try:
        with closing(Database(settings)) as database:
            yield database
    except OperationalError as error:
        raise EngineError(f"database: {str(error.orig).strip().splitlines()[0]}") from None
