"""What genes mean: from a search's numbers to a driver and its car."""

import math
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sim.spec import level_air_kg_m
from hotlap.policies.aids import RecoverySettings
from hotlap.policies.gearbox import Gearbox, plan_gearbox
from hotlap.policies.line import COLUMNS, HALF_WIDTH, SPEED, Handling, Line, LineDriver
from hotlap.storage import StrPath
from hotlap.training.fastest.genes import Genes, SearchSpace, setup_knobs
from hotlap.training.fastest.profile import CHANNELS, Grip, lay_line, resampled, survey
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import FUEL, stock_params
from hotlap.world.cars.torcs_xml import car_from_params
from hotlap.world.tracks.track import Track

KNOT_S = 0.6
_MIN_KNOTS = 16
# The first guess uses this much of the tyres, and feels this much of the hills.
_CORNERING_SHARE, _BRAKING_SHARE, _HILLS_SHARE = 0.8, 0.75, 0.7
_TOP_SPEED_ROOM = 1.2
_NO_TOP_M_S = 300.0
_LONGEST_BRAKING_M = 300.0


class Package(NamedTuple):
    """What the shared genes decide."""

    car: Car
    handling: dict[str, float]
    gearbox: Gearbox
    grip: Grip


def _point_mass(car: Car, factors: dict[str, float]) -> Grip:
    friction = min(wheel.tyre.friction for wheel in car.wheels)
    drag_kg_m, downforce_kg_m = level_air_kg_m(car)
    mass_kg = car.mass_kg + car.fuel_l
    return Grip(
        cornering=_CORNERING_SHARE * friction * factors["cornering"],
        braking=_BRAKING_SHARE * friction * factors["braking"],
        downforce_per_m=downforce_kg_m / mass_kg * factors["downforce_per_m"],
        drag_per_m=drag_kg_m / mass_kg,
        hills=_HILLS_SHARE * factors["hills"],
    )


def _reachable_m_s(limits_m_s: Array, cell_m: float, car: Car, grip: Grip) -> Array:
    """The speeds of a flying lap under these limits, at the engine's full power."""
    power_w = max(revs * torque for revs, torque in car.engine.torque_curve)
    speeds_m_s, speed_m_s = [], limits_m_s.min()
    for limit_m_s in np.tile(limits_m_s, 2).tolist():
        push_m_s2 = min(power_w / car.mass_kg / speed_m_s, 10 * grip.cornering)
        gain = 2 * cell_m * (push_m_s2 - grip.drag_per_m * speed_m_s**2)
        speed_m_s = min(math.sqrt(max(speed_m_s**2 + gain, 1.0)), limit_m_s)
        speeds_m_s.append(speed_m_s)
    return np.array(speeds_m_s[len(limits_m_s) :])


class LineEncoding:
    """Genes of zero give the computed line and speeds, or else those of `start`."""

    def __init__(
        self,
        track: Track,
        car: Car,
        start: LineDriver | None = None,
        *,
        tune_setup: bool = False,
        torcs_dir: StrPath | None = None,
    ) -> None:
        self.track, self.car = track, car
        self.recovery = start.recovery if start else RecoverySettings()
        self.cells = survey(track, car)
        self.cell_m = track.length_m / len(self.cells)
        self._params = stock_params(car, torcs_dir)
        setup = list(setup_knobs(self._params, car)) if tune_setup else []
        self._setup_knobs = {path: knob for knob in setup for path in knob.names}
        wheelbase_m = min(car.front.x_m - car.rear.x_m, 10)
        self._handling = handling = start.handling if start else Handling(wheelbase_m=wheelbase_m)
        gearbox = plan_gearbox(car, start.gearbox if start else None)
        self.knobs = SearchSpace(handling, gearbox, setup)
        self._guess(start)

    def _guess(self, start: LineDriver | None) -> None:
        """Knots are evenly spaced in time, so that bends have more of them than straights."""
        cells, self.knots = self.cells, _MIN_KNOTS
        cells["top_m_s"] = _NO_TOP_M_S
        if start:
            cells["offset_m"] = resampled(start.line.offsets_m, len(cells))
        genes = self.first_genes()
        package = self.package(genes.shared, genes.fuel_l)
        bold = package.grip._replace(cornering=package.grip.cornering / _CORNERING_SHARE)
        limits_m_s = self.table(genes.local, bold)[:, SPEED]
        self.speeds_m_s = _reachable_m_s(limits_m_s, self.cell_m, self.car, bold)
        cells["top_m_s"] = _TOP_SPEED_ROOM * self.speeds_m_s
        if start:
            wanted_m_s = resampled(start.line.speeds_m_s, len(cells))
            cells["pace"] = wanted_m_s / self.table(genes.local, package.grip)[:, SPEED]
        times_s = np.cumsum(self.cell_m / self.speeds_m_s)
        self.knots = max(round(times_s[-1] / KNOT_S), _MIN_KNOTS)
        cells["knot"] = np.append(0, times_s[:-1]) * (self.knots / times_s[-1])

    def first_genes(self) -> Genes:
        return Genes(np.zeros((self.knots, CHANNELS)), np.zeros(len(self.knobs)), self.car.fuel_l)

    def distance_m(self, knot: Any) -> Any:
        """From the start line to a place among the knots, in any lap."""
        laps, knot = np.divmod(knot, self.knots)
        places = np.append(self.cells["knot"], self.knots)
        cell = np.interp(knot, places, np.arange(len(places)))
        return laps * self.track.length_m + cell * self.cell_m

    def _tuned_car(self, values: dict[str, float], fuel_l: float) -> Car:
        car, tuned = self.car, {path: values[path] for path in self._setup_knobs}
        gears = [path for path in tuned if path.startswith("gearbox/")]
        for path, ratio in zip(gears, sorted(map(values.__getitem__, gears))[::-1], strict=True):
            tuned[path] = self._setup_knobs[path].held(ratio)
        setup = car.setup | tuned
        if FUEL in setup or fuel_l != self._params["Car"].number("initial fuel", None):
            setup[FUEL] = fuel_l
        if not tuned:
            return car.model_copy(update={"setup": setup, "fuel_l": fuel_l})
        return car_from_params(self._params.changed(setup), car.name, car.reference, setup)

    def package(self, shared: Array, fuel_l: float) -> Package:
        values = self.knobs.values(shared)
        car = self._tuned_car(values, fuel_l)
        tops_m_s = plan_gearbox(car).top_speeds_m_s
        up_m_s = [round(top * values[f"up {gear}"], 2) for gear, top in enumerate(tops_m_s[:-1])]
        down_m_s = [round(speed_m_s * values["down"], 2) for speed_m_s in up_m_s]
        handling = {name: values.get(name, float(fixed)) for name, fixed in self._handling}
        gearbox = Gearbox(top_speeds_m_s=tops_m_s, up_m_s=up_m_s, down_m_s=down_m_s)
        return Package(car, handling, gearbox, _point_mass(car, values))

    def lay(self, local: Array, grip: Grip, from_m: float, to_m: float, table: Array) -> Array:
        """Bring a stretch of a table up to date. Returns the rows that it wrote to."""
        first, size = int(from_m // self.cell_m), len(self.cells)
        count = min(int(to_m // self.cell_m) + 1 - first, size)
        lead_in = min(int(_LONGEST_BRAKING_M / self.cell_m), size)
        lay_line(self.cells, local, grip, first % size, count, lead_in, table)
        return np.arange(first, first + count + lead_in) % size

    def table(self, local: Array, grip: Grip) -> Array:
        table = np.zeros((len(self.cells), COLUMNS), np.float32)
        table[:, HALF_WIDTH] = self.cells["half_width_m"]
        self.lay(local, grip, 0, self.track.length_m, table)
        return table

    def driver(self, local: Array, package: Package) -> LineDriver:
        return LineDriver(
            setup=package.car.setup,
            handling=Handling(**package.handling),
            gearbox=package.gearbox,
            recovery=self.recovery,
            line=Line.from_table(self.table(local, package.grip), self.track.length_m),
        )
