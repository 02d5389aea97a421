"""The file of a driver that is a dense network."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.errors import InputError
from hotlap.policies.aids import RecoverySettings
from hotlap.policies.dense.control import DENSE
from hotlap.policies.dense.inputs import ANGLES_DEG, RANGE_M
from hotlap.policies.dense.network import DenseNetwork, packed
from hotlap.policies.dense.notes import OFFSETS, Notes, Trim
from hotlap.policies.dense.student import NoteStudent
from hotlap.policies.gearbox import Gearbox, plan_gearbox
from hotlap.policies.policy import NO_TABLE, Fit, Origin, Policy, Program, Student, unproved
from hotlap.storage import Document
from hotlap.world.cars.car import Setup
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import SAME_LENGTH_M, Track


class DenseDriver(Document, Policy):
    """A driver for any track, which sees other cars. With `notes` it is for one track.

    Its `parameters` are the three offsets of its `trim`, and then those of each knot of any notes.
    All variants of a driver share its network's weights.
    """

    NOUN = "driver"
    INDENT = None
    program: ClassVar[Program] = DENSE
    NATURE: ClassVar[str] = "it is a dense network"
    PREFERS_ITS_CAR: ClassVar[bool] = True
    METHOD: ClassVar[str] = "adapt"

    kind: Literal["dense"] = "dense"
    origin: Origin | None = None
    setup: Setup = Field(default_factory=dict)  # For the car of its origin.
    gearbox: Gearbox
    recovery: RecoverySettings = RecoverySettings()
    trim: Trim = Trim()
    notes: Notes | None = None
    network: DenseNetwork

    @property
    def observation(self) -> ObservationSpec:
        return ObservationSpec(ANGLES_DEG, RANGE_M, sees_cars=True)

    @property
    def evolved(self) -> Self:
        return self

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        network, notes, other = self.network, self.notes, like and like.policy
        params = {
            "cells_per_m": len(notes.pedal) / notes.length_m if notes else 0.0,
            "most_throttle": 1.0,
            "trim": list(dict(self.trim).values()),
            "layers": len(network.layers),
            "pairs": network.pairs,
        }
        is_twin = isinstance(other, DenseDriver) and other.network is network
        shared = like.shared if like and is_twin else packed(network.arrays())
        return Fit(self, car, params, notes.table if notes else NO_TABLE, shared)

    @property
    def parameters(self) -> Array:
        notes = self.notes
        knots: Any = np.transpose([notes.pedal, notes.steering, notes.speed]) if notes else []
        return np.append(list(dict(self.trim).values()), knots)

    def _with_parameters(self, parameters: Array) -> Self:
        names, rows = Trim.model_fields, parameters.reshape(-1, OFFSETS)
        lists = dict(zip(names, map(tuple, rows[1:].T.tolist()), strict=True))
        changes = {
            "trim": Trim(**dict(zip(names, rows[0].tolist(), strict=True))),
            "notes": self.notes and self.notes.model_copy(update=lists),
        }
        return self.model_copy(update=changes | {"origin": unproved(self.origin)})

    def _details(self) -> dict[str, Any]:
        network, notes = self.network, self.notes
        details: dict[str, Any] = {
            "hidden_layers": len(network.layers) - 1,
            "units_per_layer": 2 * network.pairs,
            "weights": sum(each.size for each in network.arrays()),
            "beam_angles_deg": list(ANGLES_DEG),
        }
        if notes:
            details |= {"length_m": round(notes.length_m, 1), "knots": len(notes.pedal)}
        return details | super()._details()

    def student(self) -> Student | None:
        """A driver with notes has none, since a warm-up only blunts those of a longer search."""
        return None if self.notes else NoteStudent()

    def taught(self, learnt: Mapping[str, Any], track: str | None, car: AnyCar) -> Self:
        notes = Notes.from_table(np.array(learnt["table"]), round(learnt["length_m"], 2))
        origin = unproved(self.origin)
        place = {"track": track, "other_tracks": (), "car": car.reference}
        changes = {"notes": notes, "setup": car.setup, "gearbox": plan_gearbox(car, self.gearbox)}
        return self.model_copy(
            update=changes | {"origin": origin and origin.model_copy(update=place)}
        )

    @property
    def own_length_m(self) -> float | None:
        return self.notes.length_m if self.notes else None

    def knows(self, track: Track) -> bool:
        """Whether it has notes on this track."""
        return bool(self.notes and abs(track.length_m - self.notes.length_m) <= SAME_LENGTH_M)

    def check_track(self, track: Track) -> None:
        if self.notes and not self.knows(track):
            own = (self.origin and self.origin.track) or "a track"
            raise InputError(
                f"this driver is adapted to {own:.80}, {self.notes.length_m:.0f} m long, and does "
                f"not fit {track.name}; adapt it there with `evolve --from`"
            )
