"""What Python functions and SCR programs have in common: a name, and constants."""

import copy
from collections.abc import Container, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.policies.policy import NO_TABLE, Fit, Policy, Terms, check_constants
from hotlap.storage import StrPath
from hotlap.world.cars.catalogue import AnyCar


class HostedPolicy(Policy):
    """Its `parameters` are those of its `named_constants` that have values, in their order."""

    IS_HOSTED: ClassVar[bool] = True
    KIND: ClassVar[str]

    takes_any_constant = False
    terms = Terms()

    def __init__(self, name: str, constants: dict[str, Any], whole: Container[str]) -> None:
        self.name, self._constants, self._whole = name, constants, whole

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name} {self._constants}>"

    def on_terms(self, terms: Terms) -> Self:
        changed = copy.copy(self)
        changed.terms = terms
        return changed

    @property
    def named_constants(self) -> dict[str, Any]:
        return dict(self._constants)

    @property
    def _valued(self) -> dict[str, float]:
        return {name: value for name, value in self._constants.items() if value is not None}

    def with_constants(self, values: Mapping[str, float]) -> Self:
        check_constants(values, values if self.takes_any_constant else self._constants)
        changed = copy.copy(self)
        # One that keeps its value keeps its type, so an index stays an `int`.
        changed._constants = self._constants | {
            name: round(value) if name in self._whole else float(value)
            for name, value in values.items()
            if value != self._constants.get(name)
        }
        return changed

    @property
    def parameters(self) -> Array:
        return np.array(list(self._valued.values()), float)

    def _with_parameters(self, parameters: Array) -> Self:
        return self.with_constants(dict(zip(self._valued, parameters.tolist(), strict=True)))

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        for name in (name for name, value in self._constants.items() if value is None):
            raise InputError(f"{self.name}: `{name}` has no value; give it one, or `tune` it")
        return Fit(self, car, self._constants, NO_TABLE)

    def info(self) -> dict[str, Any]:
        return {"kind": self.KIND, "name": self.name, "constants": self.named_constants}

    def save(self, path: StrPath) -> None:
        """Raise `InputError`, because a driver's file never names code."""
        raise InputError(f"{self.name} is code, which no driver file holds; keep its constants")
