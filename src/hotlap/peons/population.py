"""Thirty peons' networks, as a file."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.peons.brain import WEIGHTS
from hotlap.peons.world import PEONS
from hotlap.storage import MB, Document, StrPath, user_path

SHIPPED_NAME = "trained"

Weights = Annotated[
    tuple[Annotated[float, Field(ge=-1e6, le=1e6)], ...],
    Field(min_length=WEIGHTS, max_length=WEIGHTS),
]


class PeonPopulation(Document):
    NOUN = "peon population"
    LIMIT_BYTES = 1 * MB
    INDENT = None

    kind: Literal["peons"] = "peons"
    networks: Annotated[tuple[Weights, ...], Field(min_length=PEONS, max_length=PEONS)]


def population_of(networks: Array) -> PeonPopulation:
    return PeonPopulation(networks=networks.tolist())


def random_networks(rng: np.random.Generator) -> Array:
    """A row per peon."""
    return rng.standard_normal((PEONS, WEIGHTS), np.float32)


def load_networks(source: StrPath | PeonPopulation) -> Array:
    if not isinstance(source, PeonPopulation):
        is_shipped = isinstance(source, str) and source.strip().lower() == SHIPPED_NAME
        shipped = Path(__file__).with_name(f"{SHIPPED_NAME}.json")
        source = PeonPopulation.load(shipped if is_shipped else user_path(source))
    return np.array(source.networks, np.float32)
