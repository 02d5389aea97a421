"""A studio's settings, its database on SQLite or PostgreSQL, and its orders to the workers.

The database holds the truth, and the queue only rings a bell. A generation is ordered once because
its number is unique, and a job that is lost is queued again.
"""

import json
import logging
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from huey import Huey, RedisHuey, SqliteHuey
from huey.registry import Message
from huey.serializer import Serializer
from platformdirs import user_data_path
from pydantic import Field
from redis import ConnectionPool, RedisError
from sqlalchemy import URL, Executable, create_engine, event, func, make_url, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from hotlap.errors import InputError
from hotlap.storage import user_path
from hotlap.validation import Model
from hotlap.web.studio.tables import PENDING, Base, BredGeneration

_DRIVERS = {"sqlite": "sqlite"} | dict.fromkeys(("postgresql", "postgres"), "postgresql+psycopg")
_WAIT_S = 30
_MIGRATION_LOCK = 0x686F746C6170

_LOST_AFTER_S, _PATIENCE = 15.0, 20
_REDIS_WAIT_S = 5
_QUEUE_ERRORS = (RedisError, sqlite3.Error)
_log = logging.getLogger(__name__)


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


class _Json(Serializer):  # type: ignore[misc]
    """Jobs as JSON. With pickles, whoever can write to the queue could run code in workers."""

    def _serialize(self, message: Message) -> bytes:
        return json.dumps(message._asdict()).encode()

    def _deserialize(self, data: bytes) -> Message:
        fields = json.loads(data)
        return Message(**fields | {"args": tuple(fields["args"])})


def _open_queue(settings: StudioSettings) -> Huey:
    options = {"name": "hotlap", "results": False, "serializer": _Json()}
    try:
        if not settings.queue:
            return SqliteHuey(filename=str(settings.file("queue.db")), **options)
        waits = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _REDIS_WAIT_S)
        pool = ConnectionPool.from_url(settings.queue, **waits)
        queue = RedisHuey(connection_pool=pool, **options)
        queue.pending_count()
    except ValueError:
        raise InputError("queue: give redis://HOST:PORT/NUMBER") from None
    except _QUEUE_ERRORS as error:
        raise InputError(f"queue: cannot open it: {error}") from None
    return queue


def _not_a_worker(generation_id: int) -> None:
    raise AssertionError("only a worker breeds")


class Orders:
    def __init__(
        self,
        settings: StudioSettings,
        database: Database,
        work: Callable[[int], None] = _not_a_worker,
    ) -> None:
        self._database, self.queue = database, _open_queue(settings)

        def breed(generation_id: int) -> None:
            work(generation_id)

        self._breed = self.queue.task()(breed)

    def place(
        self, session: Session, population_id: int, number: int, kind: str, model: Any = None
    ) -> int | None:
        """The new generation's id, or None if it is on order already. `ring` after the commit."""
        order = self._database.insert(BredGeneration).values(
            population_id=population_id,
            number=number,
            kind=kind,
            model=model,
            seed=secrets.randbits(62),
            state=PENDING,
            attempts=0,
            touched_s=time.time(),
        )
        return session.scalar(order.on_conflict_do_nothing().returning(BredGeneration.id))

    def ring(self, generation_id: int | None) -> None:
        try:
            if generation_id is not None:
                self._breed(generation_id)
        except _QUEUE_ERRORS as error:
            _log.warning("The queue is down, so a generation must wait: %s", error)

    def ring_again(self, idle_s: float = _LOST_AFTER_S) -> None:
        """Queue orders again that nobody has touched of late. Behind a queue they get longer."""
        idle_s *= _PATIENCE if self.queue.pending_count() else 1
        now_s = time.time()
        is_idle = BredGeneration.touched_s <= now_s - idle_s
        lost = update(BredGeneration).where(BredGeneration.state == PENDING, is_idle)
        with self._database.writing() as session:
            ids = session.scalars(lost.values(touched_s=now_s).returning(BredGeneration.id)).all()
        for generation_id in ids:
            self.ring(generation_id)
