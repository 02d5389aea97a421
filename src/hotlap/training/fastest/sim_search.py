"""The search on the simulator: a CMA-ES for each sector, and one for the shared genes."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from queue import SimpleQueue

import numpy as np

from hotlap.compiled.records import Array
from hotlap.optimise.cmaes import CmaEs
from hotlap.rollout.batch import available_cores
from hotlap.training.fastest.encoding import LineEncoding, Package
from hotlap.training.fastest.genes import BestLap, Genes, SearchState
from hotlap.training.fastest.rig import CONDITIONS, Reference, Rig, try_packages, try_window
from hotlap.training.fastest.sectors import Fault, Mender, Sector, cut_sectors, repair
from hotlap.training.scoring import Variation

POPULATION = 16
_TWINS = 2  # Each candidate drives with less grip, and with more.
GENERATIONS_PER_STEP = 4
# As time runs out the steps shrink, and mistakes, cheap at first, come to their full price.
_FIRST_WIDTH, LAST_WIDTH, _SHARED_WIDTH = 1.0, 0.2, 0.6
_FIRST_STRICTNESS, _STRICT_FROM = 0.2, 0.6
# A sector in which the reference has a fault makes its own mistakes dearer.
_DEARER, _CHEAPER, _STUBBORN, _DEAREST = 1.25, 0.95, 8.0, 30.0
# Repairs are bolder once this much of the time has gone with no clean lap, as over jumps.
_REPAIR_SHARE, _BOLD_SHARE, _BOLD_FROM = 0.015, 0.05, 0.2
_ASTRAY_SHARE, _ASTRAY_STEPS = 0.01, 5
_IDLE_GENE_S = 0.002  # Holds the genes that have no effect from drifting away.
# A lap can be clean under a few conditions by luck, so a new best is tried under more, and wider
# ones. If it fails there, it counts as that much slower.
_PROOF_CARS, _PROOF_GRIP, _UNPROVED_SHARE = 32, 1.5, 0.015
# From this share of the time on, each step also mends a copy of a line that fails the proof.
_MEND_FROM, _MOST_MENDS = 0.85, 5
_SPARE_LAPS, _SPARE_FUEL = 1, 1.15


def _lap_of(drive: Reference, genes: Genes) -> BestLap:
    return BestLap(
        genes=genes.copy(), time_s=drive.lap_s, risk_s=drive.mistakes_s, clean=drive.clean
    )


class SimSearch:
    def __init__(
        self,
        encoding: LineEncoding,
        start: SearchState,
        laps: int,
        variation: Variation,
        random: np.random.Generator,
        *,
        tune_fuel: bool,
    ) -> None:
        self.encoding, self._laps, self._tune_fuel = encoding, laps, tune_fuel
        self.genes, self.best = start.genes.copy(), start.best
        self.generations, self.simulated_s = 0, 0.0
        count = len(encoding.knobs)
        spread, *spreads = start.spreads or [np.eye(count)]
        self._sectors = cut_sectors(encoding, self.genes.local, spreads, laps, POPULATION, random)
        self._shared = CmaEs(self.genes.shared, spread, np.ones(count), POPULATION, random)
        self._prices, self._astray_steps = np.ones(len(self._sectors)), 0
        self._lead_rig, self._rigs = Rig(encoding, CONDITIONS, variation), SimpleQueue[Rig]()
        self._proof_rig = Rig(encoding, _PROOF_CARS, variation)
        wider = replace(variation, grip=_PROOF_GRIP * variation.grip)
        self._proof = wider.conditions(np.arange(_PROOF_CARS))
        self._proof["grip"][0], self._proof["delay"][0] = 1.0, 0.0
        self._workers = min(available_cores(), len(self._sectors) + 1)
        for _ in range(self._workers):
            self._rigs.put(Rig(encoding, _TWINS * POPULATION, variation))
        self._drive_reference()

    def standing(self) -> SearchState:
        strategies = [self._shared, *(sector.strategy for sector in self._sectors)]
        spreads = [strategy.spread for strategy in strategies]
        return SearchState(genes=self.genes.copy(), spreads=spreads, best=self.best)

    def advance(self, spent_share: float) -> None:
        """A few generations, and a new reference."""
        width = _FIRST_WIDTH * (LAST_WIDTH / _FIRST_WIDTH) ** spent_share
        strictness = _FIRST_STRICTNESS ** max(1 - spent_share / _STRICT_FROM, 0)
        self._review(spent_share)
        self._shared.mean = self.genes.shared
        self._shared.confine(_SHARED_WIDTH * width)
        for sector in self._sectors:
            sector.read(self.genes.local)
            sector.strategy.confine(width)
        for _ in range(GENERATIONS_PER_STEP):
            self._breed(strictness * self._prices)
        self.genes.shared = self._shared.mean
        self._drive_reference()
        if spent_share >= _MEND_FROM:
            self._keep_mended()

    def _drive_reference(self) -> None:
        rig, genes = self._lead_rig, self.genes
        package = self.encoding.package(genes.shared, genes.fuel_l)
        rig.line_up([package], genes.local, np.arange(CONDITIONS))
        self.reference = now = Reference(rig, package, self._laps)
        self.simulated_s += now.simulated_s
        self._doubts: list[Fault] = []
        if now.finished:
            lap = _lap_of(now, genes)
            if lap.clean and lap.beats(self.best):
                proof = self._prove(package, genes)
                self._doubts = proof.faults()
                if not proof.clean:
                    risk_s = lap.risk_s + _UNPROVED_SHARE * lap.time_s
                    lap = lap.model_copy(update={"risk_s": risk_s})
            self._keep(lap)

    def _keep(self, lap: BestLap) -> None:
        self.best = lap if lap.beats(self.best) else self.best

    def _keep_mended(self) -> None:
        """Mend a copy of the genes until it passes the proof, or is too slow to be the best.

        The sectors never meet the proof's conditions, so their own line may fail it for ever.
        """
        genes, package, drive = self.genes.copy(), self.reference.package, self.reference
        mender, faults = Mender(self.encoding, package.grip), drive.faults() or self._doubts
        for _ in range(_MOST_MENDS):
            if not (faults and drive.finished):
                return
            if not BestLap(genes=genes, time_s=drive.lap_s).beats(self.best):
                return
            mender.mend(genes.local, [fault._replace(too_fast=True) for fault in faults])
            drive = self._prove(package, genes)
            faults = drive.faults()
            if drive.clean:
                self._keep(_lap_of(drive, genes))

    def _prove(self, package: Package, genes: Genes) -> Reference:
        """Drive them under many conditions."""
        self._proof_rig.line_up([package], genes.local, np.zeros(_PROOF_CARS, int))
        self._proof_rig.vary(**self._proof)
        proof = Reference(self._proof_rig, package, self._laps)
        self.simulated_s += proof.simulated_s
        return proof

    def _review(self, spent_share: float) -> None:
        """Act on how the reference went."""
        reference = self.reference
        everyones = reference.faults() + self._doubts
        found = [self._faults_in(sector, everyones) for sector in self._sectors]
        faulted = np.array(list(map(bool, found)))
        self._prices = (self._prices * np.where(faulted, _DEARER, _CHEAPER)).clip(1, _DEAREST)
        if self._is_lost():
            assert self.best
            self.genes, self._astray_steps = self.best.genes.copy(), 0
            self._drive_reference()
            return
        # The luckiest car's faults are likely to be everyone's.
        stubborn = [f for k in np.flatnonzero(self._prices > _STUBBORN) for f in found[k]]
        mended = min(reference.faults_by_car, key=len) + stubborn + self._doubts
        is_late = spent_share > _BOLD_FROM and not (self.best and self.best.clean)
        shares = [_BOLD_SHARE if is_late else _REPAIR_SHARE] * len(mended)
        repair(self.encoding, self.genes.local, reference.package.grip, mended, shares)
        if self._tune_fuel:
            self._refuel()

    def _is_lost(self) -> bool:
        best, now_s = self.best, self.reference.lap_s + self.reference.mistakes_s
        astray = best and best.clean and now_s > (1 + _ASTRAY_SHARE) * best.time_s + best.risk_s
        self._astray_steps = self._astray_steps + 1 if astray else 0
        return self._astray_steps >= _ASTRAY_STEPS

    def _faults_in(self, sector: Sector, faults: Sequence[Fault]) -> list[Fault]:
        from_m, to_m, _ = max(sector.windows, key=lambda window: window.to_m - window.from_m)
        length_m = self.encoding.track.length_m
        return [fault for fault in faults if (fault.place_m - from_m) % length_m < to_m - from_m]

    def _refuel(self) -> None:
        """Less is always faster, so fuel is worked out and not searched."""
        reference, genes = self.reference, self.genes
        needed_l = _SPARE_FUEL * reference.burnt_l * (1 + _SPARE_LAPS / self._laps)
        if needed_l > genes.fuel_l or (reference.finished and needed_l < genes.fuel_l - 1.5):
            genes.fuel_l = min(float(math.ceil(needed_l)), reference.package.car.tank_l)

    @contextmanager
    def _rig(self) -> Iterator[Rig]:
        rig = self._rigs.get()
        try:
            yield rig
        finally:
            self._rigs.put(rig)

    def _breed(self, strictness: Array) -> None:
        """One generation of every search, each against the others' last means."""
        half = CONDITIONS // _TWINS
        cars = self.generations % half + half * np.arange(_TWINS)
        with ThreadPoolExecutor(self._workers) as pool:
            tasks = [pool.submit(self._breed_shared, cars, strictness.mean())]
            for sector, own in zip(self._sectors, strictness, strict=True):
                tasks.append(pool.submit(self._breed_sector, sector, cars, own))
        self.simulated_s += sum(task.result() for task in tasks)
        for sector in self._sectors:
            sector.write(self.genes.local)
        self.generations += 1

    def _breed_shared(self, cars: Array, strictness: float) -> float:
        local, fuel_l = self.genes.local, self.genes.fuel_l
        candidates, workers = self._shared.ask(), max(self._workers // 2, 1)
        packages = [self.encoding.package(shared, fuel_l) for shared in candidates]
        with self._rig() as rig:
            scores = try_packages(rig, self.reference, cars, packages, local, self._laps, workers)
        idle_s = _IDLE_GENE_S * self.encoding.knobs.excess(candidates)
        self._shared.tell(scores.time_s + strictness * scores.mistakes_s + idle_s)
        return scores.simulated_s

    def _breed_sector(self, sector: Sector, cars: Array, strictness: float) -> float:
        locals_ = np.repeat(self.genes.local[None], POPULATION, axis=0)
        locals_[:, sector.knots] = candidates = sector.ask()
        with self._rig() as rig:
            passes = [
                try_window(rig, self.reference, cars, self.encoding, locals_, window)
                for window in sector.windows
            ]
        idle_s = _IDLE_GENE_S * np.square(candidates[..., 1:]).sum(axis=(1, 2))
        sector.strategy.tell(sum((p.time_s + strictness * p.mistakes_s for p in passes), idle_s))
        return sum(each.simulated_s for each in passes)
