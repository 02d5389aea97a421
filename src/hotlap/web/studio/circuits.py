"""The circuits that visitors have uploaded, each for its owner alone."""

from typing import Any

from sqlalchemy import delete, func, select

from hotlap.errors import LimitError, NotFoundError
from hotlap.web.studio.accounts import take_turn
from hotlap.web.studio.database import Database
from hotlap.web.studio.tables import UploadedCircuit
from hotlap.world.tracks.kept import KeptTrack, track_of
from hotlap.world.tracks.track import Track

MAX_OWN_CIRCUITS, MAX_CIRCUITS = 20, 2000


class Circuits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, visitor_id: int, columns: dict[str, Any]) -> int:
        """Keep a circuit, and return its id. One that the visitor has already is not doubled."""
        own = select(UploadedCircuit.digest, UploadedCircuit.id).filter_by(owner_id=visitor_id)
        with self._database.writing() as session:
            take_turn(session, visitor_id)
            known = dict(session.execute(own).all())
            if columns["digest"] in known:
                return known[columns["digest"]]
            if len(known) >= MAX_OWN_CIRCUITS:
                raise LimitError(f"You may have {MAX_OWN_CIRCUITS} circuits. Delete one first.")
            if session.scalars(select(func.count(UploadedCircuit.id))).one() >= MAX_CIRCUITS:
                raise LimitError(f"This studio holds {MAX_CIRCUITS:,} circuits, its limit.")
            session.add(circuit := UploadedCircuit(owner_id=visitor_id, **columns))
        return circuit.id

    def listed(self, visitor_id: int) -> list[UploadedCircuit]:
        own = (
            select(UploadedCircuit)
            .filter_by(owner_id=visitor_id)
            .order_by(UploadedCircuit.id.desc())
        )
        with self._database.reading() as session:
            return list(session.scalars(own))

    def track(self, visitor_id: int, circuit_id: int) -> Track:
        own = select(UploadedCircuit.road).filter_by(id=circuit_id, owner_id=visitor_id)
        if (row := self._database.row(own)) is None:
            raise NotFoundError("track")
        kept = KeptTrack.model_validate_json(row.road)
        return track_of(kept, kept.name)

    def delete(self, visitor_id: int, circuit_id: int) -> None:
        self._database.write(delete(UploadedCircuit).filter_by(id=circuit_id, owner_id=visitor_id))
