"""Many environments on the simulator, in a batch for each track and thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from hotlap.compiled.records import Array
from hotlap.gym.episodes import Episodes
from hotlap.gym.senses import Transition
from hotlap.gym.settings import Arena
from hotlap.gym.starts import Starts


class Shard:
    """Some of the environments on one track. Copying a race that already stands at its start is
    far quicker than placing it, so a second batch holds each one's next start."""

    def __init__(self, arena: Arena, track: int, envs: Array, counted_m: Array) -> None:
        is_wide = len(counted_m) > 1  # So that a race can move to any other shard.
        self.live, self._next = (
            Episodes(arena, track, envs, counted_m, is_wide=is_wide) for _ in "ab"
        )
        self.envs, self.is_ready = envs, np.zeros(len(envs), bool)
        self._is_repeated = arena.rules.start == "grid" and not arena.rules.noisy

    def restart(self, races: Array, starts: Starts) -> None:
        if not self.is_ready[races].all():
            self._next.stand(starts)
            self.is_ready[:] = True
        live, cars = self.live, self.live.cars[races].ravel()
        live.batch.restore(cars, self._next.batch.snapshot(cars))
        live.set_noise(starts, races)
        if live.batch.pilots:
            live.batch.renew_pilots(cars.tolist())
        self.is_ready[races] = self._is_repeated
        starts.episodes[self.envs[races]] += 1

    def take_over(self, other: "Shard", envs: Array) -> None:
        """Carry on with those of these environments that both shards have."""
        both = np.intersect1d(np.intersect1d(self.envs, other.envs), envs)
        ours, theirs = (s.live.cars[np.searchsorted(s.envs, both)].ravel() for s in (self, other))
        self.live.batch.restore(ours, other.live.batch.snapshot(theirs))
        self.live.engine.fans["noise_key", ours] = other.live.engine.fans["noise_key", theirs]

    def close(self) -> None:
        self.live.engine.close()
        self._next.engine.close()


class Fleet:
    def __init__(self, arena: Arena, envs: int, workers: int) -> None:
        self._arena, self._workers, self._counted_m = arena, workers, np.zeros(envs)
        self.starts, self.tracks = Starts(arena, envs), np.arange(envs) % arena.listed_tracks
        self.shards: list[Shard] = []
        self._shard_of = np.zeros(envs, int)
        self._threads = ThreadPoolExecutor(max(workers - 1, 1))

    def _reshard(self, tracks: Array, going: Array) -> None:
        old, self.shards, self.tracks = self.shards, [], tracks
        for track in np.unique(tracks).tolist():
            envs = np.flatnonzero(tracks == track)
            count = min(-(-self._workers * len(envs) // len(tracks)), len(envs))
            for some in np.array_split(envs, count):
                self._shard_of[some] = len(self.shards)
                self.shards.append(shard := Shard(self._arena, track, some, self._counted_m))
                for other in old if len(going) else []:
                    shard.take_over(other, going)
        for shard in old:
            shard.close()

    def _on_each(self, work: Callable[[Shard], None]) -> None:
        def run(first: int) -> None:
            for shard in self.shards[first :: self._workers]:
                work(shard)

        tasks = [self._threads.submit(run, first) for first in range(1, self._workers)]
        try:
            run(0)
        finally:
            if tasks:
                wait(tasks)
        for task in tasks:
            task.result()

    def reset(self, chosen: Array, tracks: Array) -> Transition:
        """Start the `chosen` ones afresh, on these tracks."""
        if not self.shards or (tracks != self.tracks).any():
            self._reshard(tracks, np.flatnonzero(~chosen))
        step = Transition.empty(len(chosen), self._arena.columns)
        for shard in self.shards:
            shard.is_ready[chosen[shard.envs]] = False  # Its seed or its place may be new.
            shard.restart(np.flatnonzero(chosen[shard.envs]), self.starts)
            shard.live.look(step)
        return step

    def step(self, actions: Array) -> Transition:
        step = Transition.empty(len(actions), self._arena.columns)

        def work(shard: Shard) -> None:
            shard.live.move(actions)
            shard.live.look(step)

        self._on_each(work)
        return step

    def restart(self, envs: Array, step: Transition) -> None:
        """Start these environments' next episodes, and put what they first see in `step`."""
        for number, shard in enumerate(self.shards):
            own = envs if len(self.shards) == 1 else envs[self._shard_of[envs] == number]
            if len(own):
                shard.restart(races := shard.envs.searchsorted(own), self.starts)
                shard.live.look(step, races)

    def close(self) -> None:
        self._threads.shutdown()
        for shard in self.shards:
            shard.close()
