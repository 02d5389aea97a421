"""CMA-ES on a vector of numbers, with a state that JSON can hold."""

import math
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import InputError

_NARROWEST_SHARE = 0.25


class CmaEs:
    """A search that samples `mean + spread @ z`. Restarting from those loses only momentum."""

    def __init__(
        self, mean: Array, spread: Array, steps: Array, size: int, random: np.random.Generator
    ) -> None:
        # It can take a second to import, which other commands should not wait for.
        import cma

        if spread.shape != (len(mean), len(mean)):
            raise InputError("the checkpoint's search does not fit this track and car")
        self._origin, self._axes, self._steps = mean.copy(), spread, steps
        self._asked: Any = None
        options = {
            "popsize": size,
            "verbose": -9,
            "seed": math.nan,
            "randn": lambda *shape: random.standard_normal(shape),
        }
        self._search = cma.CMAEvolutionStrategy(np.zeros(len(mean)), 1.0, options)

    @property
    def mean(self) -> Array:
        return self._origin + self._axes @ self._search.mean

    @mean.setter
    def mean(self, genes: Array) -> None:
        self._origin += genes - self.mean

    @property
    def spread(self) -> Array:
        search = self._search
        values, vectors = np.linalg.eigh(search.sm.covariance_matrix)
        root = (vectors * np.sqrt(values.clip(min=0))) @ vectors.T
        return (self._axes * (search.sigma * search.sigma_vec.scaling)) @ root

    def confine(self, width: float) -> None:
        """Keep the genes' deviations, in their usual steps, to `width` or somewhat less.

        Under changing conditions and neighbours, CMA-ES would never settle by itself.
        """
        now = math.sqrt(np.square(self.spread / self._steps[:, None]).sum(axis=1).mean())
        self._search.sigma *= min(max(now, _NARROWEST_SHARE * width), width) / now

    def ask(self) -> Array:
        self._asked = self._search.ask()
        return self._origin + np.array(self._asked) @ self._axes.T

    def tell(self, costs: Array) -> None:
        self._search.tell(self._asked, costs.tolist())
