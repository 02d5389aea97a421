"""Where episodes start. Each environment has a random stream of its own, so its episodes depend on
neither the other environments nor the threads."""

import math
import secrets
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hotlap.compiled.random import nth_bits
from hotlap.compiled.records import Array
from hotlap.engines.sensors.noise import noise_keys
from hotlap.errors import InputError
from hotlap.gym.settings import Arena
from hotlap.validation import Model, validated

# An episode's draws from its environment's stream.
_STATION, _OFFSET, _ANGLE, _TRACK, _NOISE, _DRAWS = range(6)
_MOST_TURNED_RAD = 0.1


class StartOptions(Model):
    station_m: Annotated[float, Field(ge=-1e6, le=1e6)] | None = None
    offset_m: Annotated[float, Field(ge=-200, le=200)] | None = None
    angle_rad: Annotated[float, Field(ge=-math.tau, le=math.tau)] | None = None


def fixed_place(options: Mapping[str, Any]) -> Array:
    """The station, offset and angle that `reset` was given, with NaN for those that it was not."""
    return np.array([value for _, value in validated(StartOptions, options, "options")], float)


class Starts:
    def __init__(self, arena: Arena, envs: int) -> None:
        self._arena = arena
        self._keys = np.frombuffer(secrets.token_bytes(8 * envs), np.uint64).copy()
        self.episodes = np.zeros(envs, np.uint64)  # That have started since the seed.
        self.fixed = np.full((envs, 3), np.nan)

    def seed(self, envs: Array, seeds: list[Any]) -> None:
        """None leaves a stream as it is."""
        for env, seed in zip(envs.tolist(), seeds, strict=True):
            if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
                raise InputError(f"seed: it must be a whole number from 0, not {seed!r:.40}")
            if seed is not None:
                self._keys[env], self.episodes[env] = int(seed) % 2**64, 0

    def _bits(self, envs: Array, draw: int) -> Array:
        streams = nth_bits(self._keys[envs], np.zeros(1, np.uint64))
        return nth_bits(streams, self.episodes[envs] * np.uint64(_DRAWS) + np.uint64(draw))

    def _uniform(self, envs: Array, draw: int) -> Array:
        return (self._bits(envs, draw) >> np.uint64(11)) * 2.0**-53

    def tracks(self, envs: Array) -> Array:
        """One of the listed tracks for each one's next episode."""
        return (self._uniform(envs, _TRACK) * self._arena.listed_tracks).astype(int)

    def noise_keys(self, envs: Array) -> Array:
        return noise_keys(self._bits(envs, _NOISE))

    def places(self, envs: Array, track_number: int) -> Array:
        """Stations, offsets and angles for each one's next episode, with a column for each car."""
        arena, track = self._arena, self._arena.tracks[track_number]
        grid = np.transpose([(*track.grid_slot(k), 0.0) for k in range(len(arena.racers))])
        places, first = np.repeat(grid[:, None], len(envs), axis=1), arena.agents.start
        own, fixed = places[..., first].copy(), self.fixed[envs].T
        if arena.rules.start == "random":
            own[0] = -track.length_m * self._uniform(envs, _STATION)
            if len(arena.racers) == 1:  # A field keeps the grid's formation.
                own[1] = track.width_m / 4 * (2 * self._uniform(envs, _OFFSET) - 1)
                own[2] = _MOST_TURNED_RAD * (2 * self._uniform(envs, _ANGLE) - 1)
        own = np.where(np.isnan(fixed), own, fixed)
        # Every start is before the line, so that the first lap is a whole one.
        places[0] += -(-own[0, :, None] % track.length_m) - grid[0, first]
        places[1:, :, first] = own[1:]
        return places
