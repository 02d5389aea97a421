"""Three searches for a fast lap on the simulator, each given the same seconds."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

import hotlap
from benchmarks.game import NOT_CLEAN, judged, marked
from benchmarks.markdown import paragraphs, table
from hotlap.engines.sim.block import TICK_S
from hotlap.optimise.cmaes import CmaEs
from hotlap.rollout.batch import available_cores
from hotlap.rollout.results import Results
from hotlap.rollout.tally import Limits
from hotlap.training.fastest import sectors, sim_search
from hotlap.training.fastest.encoding import LineEncoding
from hotlap.training.fastest.rig import Rig
from hotlap.training.scoring import Variation

TRACKS, SECONDS, POPULATION = ("g-track-1", "wheel-1"), 20, 32


def by_sectors(track, seconds, folder):
    settings = {"method": "fastest", "engine": "sim", "minutes": seconds / 60, "seed": 0}
    return hotlap.evolve(track, out=folder / "sectors", **settings).champion


def by_neat(track, seconds, folder):
    """A short run finds how many generations fit."""
    settings, started_s = {"method": "offline", "seed": 0}, time.monotonic()
    hotlap.evolve(track, generations=20, polish=0, out=folder / "pilot", **settings)
    generations = round(20 * seconds / (time.monotonic() - started_s))
    return hotlap.evolve(
        track, generations=generations, polish=0, out=folder / "neat", **settings
    ).champion


def by_whole_laps(track, seconds, folder):
    """One CMA-ES over the same genes, with the same steps and prices."""
    encoding = LineEncoding(hotlap.load_track(track), hotlap.load_car("car1-trb1"))
    genes, rig = encoding.first_genes(), Rig(encoding, POPULATION, Variation(0.01, 0.3))
    knobs, size = len(genes.shared), len(genes.shared) + genes.local.size
    spread = np.eye(size) * sim_search._SHARED_WIDTH
    spread[knobs:, knobs:] = sectors._first_spread(encoding.knots)
    steps, random = np.linalg.norm(spread, axis=1), np.random.default_rng(0)
    strategy = CmaEs(np.zeros(size), spread, steps, POPULATION, random)
    ticks = int(3 * (encoding.cell_m / encoding.speeds_m_s).sum() / TICK_S)

    def split(values):
        return values[knobs:].reshape(genes.local.shape), encoding.package(
            values[:knobs], genes.fuel_l
        )

    started_s, generation = time.monotonic(), 0
    while (share := (time.monotonic() - started_s) / seconds) < 1:
        if generation % 10 == 0:
            strategy.confine(sim_search.LAST_WIDTH**share)
        locals_, packages = zip(*map(split, strategy.ask()), strict=True)
        rig.line_up(packages, genes.local, np.full(POPULATION, generation % 8))
        for car, (local, package) in enumerate(zip(locals_, packages, strict=True)):
            rig.table_of(car)[:] = encoding.table(local, package.grip)
        results, mistakes_s = rig.drive(Limits(ticks, 2), available_cores())
        second_s = Results.join([results], laps=2).lap_times_s[:, 1]
        laps_s = np.where(results.completed, second_s, 1e6 - results.distance_m)
        strictness = sim_search._FIRST_STRICTNESS ** max(1 - share / sim_search._STRICT_FROM, 0)
        strategy.tell(laps_s + strictness * mistakes_s / 2)
        generation += 1
    return encoding.driver(*split(strategy.mean))


SEARCHES = {
    "CMA-ES by sectors": by_sectors,
    "One CMA-ES over whole laps, on the same genes": by_whole_laps,
    "NEAT with no line: `--method offline`": by_neat,
}


def measure(place, tracks=TRACKS):
    def drive(search, k, track):
        driver = search(track, SECONDS, place.scratch / f"searches-{k}")
        return judged(driver, "sim", track=track)

    with threadpool_limits(1):
        return {
            title: {track: drive(search, k, track) for k, track in enumerate(tracks)}
            for title, search in SEARCHES.items()
        }


def present(data):
    rows = [[title, *map(marked, drives.values())] for title, drives in data.items()]
    tracks = (f"`{track}`" for track in next(iter(data.values())))
    method = (
        f"Three searches each get {SECONDS} s, with the stock setup. These are their second laps "
        f"on the simulator, in seconds. {NOT_CLEAN}"
    )
    return {"table": paragraphs(method, table(["Search", *tracks], rows))}
