"""Orders for generations, and the workers that take them.

An order is a generation's row. A worker holds it for as long as it shows signs of life, so no two
breed it at once, and a dead one's order passes to the next.
"""

import secrets
import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import Update, bindparam, delete, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from hotlap.web.studio.database import Database
from hotlap.web.studio.tables import PENDING, BredGeneration, Worker

HEARTBEAT_S, _DEAD_AFTER_S = 2.0, 10.0


def _fresh() -> dict[str, Any]:
    return {"seed": secrets.randbits(62), "state": PENDING, "attempts": 0, "touched_s": time.time()}


def reordered() -> Update:
    """An update that makes generations pending again. The seed that failed is not tried again."""
    return update(BredGeneration).values(_fresh())


class Orders:
    def __init__(self, database: Database, ring: Callable[[], None] = lambda: None) -> None:
        """`ring` wakes the workers. Call it after an order's commit."""
        self._database, self.ring = database, ring
        self._is_alive = Worker.seen_s > database.now_s - _DEAD_AFTER_S
        held = select(Worker.generation_id).where(self._is_alive, Worker.generation_id.is_not(None))
        free = select(BredGeneration.id).filter_by(state=PENDING)
        self._next = free.where(BredGeneration.id.not_in(held)).order_by(BredGeneration.id).limit(1)
        holders = func.count().filter(Worker.generation_id == bindparam("id"))
        self._staff = select(func.count(), holders).select_from(Worker).where(self._is_alive)

    def place(
        self, session: Session, population_id: int, number: int, kind: str, **more: Any
    ) -> None:
        """Order a generation, unless that number is on order already."""
        place = {"population_id": population_id, "number": number, "kind": kind}
        order = self._database.insert(BredGeneration).values(place | more | _fresh())
        session.execute(order.on_conflict_do_nothing())

    def status(self, generation: BredGeneration) -> dict[str, Any]:
        workers, holders = self._database.row(self._staff, id=generation.id)
        return {
            "generation": generation.number,
            "state": generation.state,
            "begun": bool(holders) or generation.state != PENDING,
            "workers": workers,
        }

    def sign_in(self, worker: str) -> None:
        """Note that a worker is alive."""
        new = self._database.insert(Worker).values(name=worker, seen_s=self._database.now_s)
        again = {"seen_s": new.excluded.seen_s}
        self._database.write(new.on_conflict_do_update(index_elements=[Worker.name], set_=again))

    def sign_out(self, worker: str) -> None:
        self._database.write(delete(Worker).filter_by(name=worker))

    def is_unattended(self) -> bool:
        """Whether an order waits, and no worker is alive."""
        return bool(self._database.row(self._next)) and not self._database.row(self._staff, id=0)[0]

    def take(self, worker: str) -> BredGeneration | None:
        """Give the oldest free order to a worker, and count the attempt."""
        if not self._database.row(self._next):
            return None
        self.sign_in(worker)
        try:
            with self._database.writing() as session:
                session.execute(delete(Worker).where(~self._is_alive))
                if (order := session.scalar(self._next.with_for_update(skip_locked=True))) is None:
                    return None
                session.execute(update(Worker).filter_by(name=worker).values(generation_id=order))
                counted = {"attempts": BredGeneration.attempts + 1, "touched_s": time.time()}
                begun = update(BredGeneration).filter_by(id=order).values(counted)
                return session.scalar(begun.returning(BredGeneration))
        except IntegrityError:  # Another worker took it in the same instant.
            return None

    def release(self, worker: str) -> None:
        self._database.write(update(Worker).filter_by(name=worker).values(generation_id=None))
