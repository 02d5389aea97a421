"""Ordering generations from the workers.

The database holds the truth, and the queue only rings a bell. A generation is ordered once because
its number is unique, and a job that is lost is queued again.
"""

import json
import logging
import secrets
import sqlite3
import time
from collections.abc import Callable
from typing import Any

from huey import Huey, RedisHuey, SqliteHuey
from huey.registry import Message
from huey.serializer import Serializer
from redis import ConnectionPool, RedisError
from sqlalchemy import update
from sqlalchemy.orm import Session

from hotlap.errors import InputError
from hotlap.web.studio.database import Database, StudioSettings
from hotlap.web.studio.tables import PENDING, BredGeneration

_LOST_AFTER_S, _PATIENCE = 15.0, 20
_REDIS_WAIT_S = 5
_QUEUE_ERRORS = (RedisError, sqlite3.Error)
_log = logging.getLogger(__name__)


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
        queue = RedisHuey(
            connection_pool=ConnectionPool.from_url(settings.queue, **waits), **options
        )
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
        lost = update(BredGeneration).where(
            BredGeneration.state == PENDING, BredGeneration.touched_s <= now_s - idle_s
        )
        with self._database.writing() as session:
            ids = session.scalars(lost.values(touched_s=now_s).returning(BredGeneration.id)).all()
        for generation_id in ids:
            self.ring(generation_id)
