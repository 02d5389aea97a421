"""The offline algorithm: every network plays every training scenario as thirty copies."""

from collections.abc import Callable

import numpy as np

from hotlap.compiled.random import RandomStream
from hotlap.compiled.records import Array
from hotlap.peons.game import PeonGame, seated, survival_rate
from hotlap.peons.offspring import bear_generation
from hotlap.peons.scenarios import TRAINING
from hotlap.peons.world import PEONS, STEPS_PER_S

MAX_GENERATIONS = 1000
_TRIAL_STEPS = 4 * STEPS_PER_S
_PATIENCE, _GAIN = 30, 0.002


def _score(network: Array, rng: np.random.Generator) -> float:
    """The mean survival rate, which is also what the studies measure."""
    games = [PeonGame(network, scenario, rng, evolving=False) for scenario in TRAINING]
    for game in games:
        game.step(_TRIAL_STEPS)
    return float(survival_rate(np.array([game.journeys for game in games])).mean())


def evolve_offline(
    networks: Array,
    rng: np.random.Generator,
    most: int = MAX_GENERATIONS,
    progress: Callable[[int], None] | None = None,
) -> tuple[Array, int]:
    """The population with the best mean score once it stops improving, and the generations run."""
    streams = RandomStream.zeros(1)
    streams["random_state"] = rng.integers(2**63)
    best, best_score, best_at = networks, -np.inf, 0
    for generation in range(1, most + 1):
        scores = np.array([_score(network, rng) for network in networks])
        if scores.mean() > best_score + _GAIN:
            best, best_score, best_at = networks, scores.mean(), generation
        if progress:
            progress(generation)
        if generation - best_at >= _PATIENCE:
            break
        children = seated(networks)
        bear_generation(streams, scores, seated(networks), children)
        networks = children.T[:PEONS]
    return best, generation
