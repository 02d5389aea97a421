"""A road test of a car on the Bullet engine: level asphalt, with the driver aids on."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from hotlap.engines.bullet.ground import flat_ground
from hotlap.engines.bullet.parts import GRAVITY_M_S2, TICK_S
from hotlap.engines.catalogue import bullet_engine
from hotlap.errors import InputError
from hotlap.policies.gearbox import plan_gearbox
from hotlap.storage import StrPath
from hotlap.world.cars.catalogue import BULLET_CAR, load_car
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.catalogue import DEFAULT_TRACK, load_track

_100_KMH, _60_MPH = 100 / 3.6, 26.8224
_LONGEST_S, _REACH_M = 120.0, 20_000.0
_STOPPED_M_S, _ROLLING_M_S = 0.1, 1.0
_WINDING_S = 45.0  # From straight ahead to full lock.
_AVERAGED_TICKS = 50


@dataclass(frozen=True)
class CarFigures:
    """A car's road test. A figure is None if the car never reaches the speed for it."""

    car: str
    mass_kg: float
    front_share: float  # Of the weight.
    zero_to_100_kmh_s: float | None  # From the tickover, timed from the pedal.
    zero_to_60_mph_s: float | None  # From high revs, timed from 1 m/s.
    top_speed_kmh: float
    stop_from_100_kmh_m: float | None
    stop_from_60_mph_m: float | None
    cornering_at_20_m_s_g: float | None
    cornering_at_35_m_s_g: float | None


class _Tester:
    def __init__(self, car: VDriftCar) -> None:
        # The track gives only the place to start from.
        self._engine = bullet_engine()(load_track(DEFAULT_TRACK), [car], flat_ground(_REACH_M))
        self._car, self._up_m_s = self._engine.blocks[0], plan_gearbox(car).up_m_s

    def _read(self, name: str) -> float:
        return float(self._car[name][0])

    @property
    def _speed_m_s(self) -> float:
        return math.hypot(self._read("speed_x_m_s"), self._read("speed_y_m_s"))

    def _tick(self, pedal: float, steer: float = 0.0, in_gear: bool = True) -> None:
        car, gear = self._car, 1 + sum(self._speed_m_s > up for up in self._up_m_s)
        car["throttle"], car["brake"], car["steer"] = max(pedal, 0), max(-pedal, 0), steer
        car["wanted_gear"] = max(gear, self._read("gear")) * in_gear
        self._engine.step()

    def _hold(self, pedal: float, until: Callable[[], bool]) -> float | None:
        """The seconds that it takes."""
        for tick in range(int(_LONGEST_S / TICK_S)):
            if until():
                return tick * TICK_S
            self._tick(pedal)
        return None

    def _reach(self, speed_m_s: float) -> float | None:
        return self._hold(1.0, lambda: self._speed_m_s >= speed_m_s)

    def _stand(self, throttle: float = 0.0) -> None:
        self._engine.line_up()
        for _ in range(int(2 / TICK_S)):
            self._tick(throttle, in_gear=False)

    def sprint_s(self, speed_m_s: float, *, revving: bool) -> float | None:
        self._stand(throttle=revving)
        if revving:
            self._reach(_ROLLING_M_S)
        return self._reach(speed_m_s)

    def top_speed_m_s(self) -> float:
        self._stand()
        top_m_s = 0.0
        for _ in range(int(_LONGEST_S / TICK_S)):
            self._tick(1.0)
            top_m_s = max(top_m_s, self._speed_m_s)
        return top_m_s

    def stop_m(self, speed_m_s: float) -> float | None:
        if self.sprint_s(speed_m_s, revving=False) is None:
            return None
        start_m = self._read("x_m"), self._read("y_m")
        self._hold(-1.0, lambda: self._speed_m_s < _STOPPED_M_S)
        return math.dist(start_m, (self._read("x_m"), self._read("y_m")))

    def cornering_g(self, speed_m_s: float) -> float | None:
        """The most that it holds for half a second, as the steering slowly winds on."""
        if self.sprint_s(speed_m_s, revving=False) is None:
            return None
        pulls_m_s2, way_rad = [], self._way_rad()
        for tick in range(int(_WINDING_S / TICK_S)):
            pedal = min(max(speed_m_s - self._speed_m_s, 0.0), 1.0)
            self._tick(pedal, tick * TICK_S / _WINDING_S)
            last_rad, way_rad = way_rad, self._way_rad()
            turning_rad_s = math.remainder(way_rad - last_rad, math.tau) / TICK_S
            pulls_m_s2.append(turning_rad_s * self._speed_m_s)
        sums = (sum(pulls_m_s2[k : k + _AVERAGED_TICKS]) for k in range(len(pulls_m_s2)))
        return max(sums) / _AVERAGED_TICKS / GRAVITY_M_S2

    def _way_rad(self) -> float:
        east, north = self._engine.world_speed_m_s(0)
        return math.atan2(north, east)


def _rounded(figure: float | None, digits: int = 2) -> float | None:
    return None if figure is None else round(figure, digits)


def measure_car(car: StrPath | VDriftCar = BULLET_CAR) -> CarFigures:
    """Road-test a car of VDrift's format on the Bullet engine, and return its figures.

    Raises:
        InputError: The car cannot be loaded as by `load_car`, or is in TORCS's format.
    """
    found = load_car(car)
    if not isinstance(found, VDriftCar):
        advice = f"give {BULLET_CAR} or a .car file"
        raise InputError(f"car: {found.name} is in TORCS's format; {advice}")
    tester = _Tester(found)
    return CarFigures(
        car=found.name,
        mass_kg=round(found.mass_kg, 1),
        front_share=round(float(found.load_shares[:2].sum()), 3),
        zero_to_100_kmh_s=_rounded(tester.sprint_s(_100_KMH, revving=False)),
        zero_to_60_mph_s=_rounded(tester.sprint_s(_60_MPH, revving=True)),
        top_speed_kmh=round(3.6 * tester.top_speed_m_s(), 1),
        stop_from_100_kmh_m=_rounded(tester.stop_m(_100_KMH), 1),
        stop_from_60_mph_m=_rounded(tester.stop_m(_60_MPH), 1),
        cornering_at_20_m_s_g=_rounded(tester.cornering_g(20.0)),
        cornering_at_35_m_s_g=_rounded(tester.cornering_g(35.0)),
    )
