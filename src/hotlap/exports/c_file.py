"""A driver as one C file, for use in a game."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from string import Template

import numpy as np

from hotlap.engines.sensors.observation import sector_of
from hotlap.optimise.neat.network import STEEPNESS, wire_genome
from hotlap.policies import aids
from hotlap.policies.aids import aid_values
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Fit
from hotlap.policies.senses import Input, Senses

_FIELDS = {"speed": "speed_x_m_s", "angle": "angle_rad", "revs": "revs_rad_s"}
_WRAPPER = textwrap.TextWrapper(100, " " * 4, " " * 8, break_on_hyphens=False)
_MIXING = """\
    {prefix}_Controls passing = {prefix}_think_1(d->values[1], s, gear);
    for (int sector = {prefix}_SECTORS / 4; sector < 3 * {prefix}_SECTORS / 4; sector++)
        if (s->opponents_m[sector] <= {within_m}) return passing;
"""


def _number(value: float) -> str:
    return f"{np.float32(value)!s}f".replace("inff", "INFINITY")


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(map(_number, values))


def _fold(function: str, terms: Sequence[str]) -> str:
    return reduce(lambda a, b: f"{function}({a}, {b})", terms)


def _reading(given: Input, senses: Senses, angles_deg: Sequence[float]) -> str:
    if given.sensor == "beams":
        beams = [f"s->beams_m[{angles_deg.index(angle)}]" for angle in given.angles_deg]
        return f"fminf({_fold('fmaxf', beams)}, {_number(senses.beam_range_m)})"
    if given.sensor == "opponents":
        sectors = [f"s->opponents_m[{sector_of(angle)}]" for angle in given.angles_deg]
        return f"fdimf({_number(senses.opponent_range_m)}, {_fold('fminf', sectors)})"
    if given.sensor == "spin":
        return f"s->spin_rad_s[{given.wheel}]"
    return f"s->{_FIELDS.get(given.sensor, given.sensor)}"


def _thinking(driver: Driver, number: int, angles_deg: Sequence[float], prefix: str) -> str:
    senses, matrix = driver.senses, wire_genome(driver.network).weights
    readings = [_reading(given, senses, angles_deg) for given in senses.inputs]
    first = len(readings) + 1
    lines = [
        f"v[{index}] = {reading} * {_number(given.scale)};"
        for index, (reading, given) in enumerate(zip(readings, senses.inputs, strict=True))
    ]
    lines.append(f"v[{first - 1}] = 1;")
    for neuron, row in enumerate(matrix):
        terms = [f"{_number(row[source])} * v[{source}]" for source in np.flatnonzero(row)]
        lines.append(f"float sum_{neuron} = {' + '.join(terms) or 0};")
    lines += [f"v[{first + k}] = {prefix}_fire(sum_{k});" for k in range(len(matrix))]
    lines.append(f"double pedal = 2.0 * v[{first + 1}] - 1;")
    if senses.clear_road_input is not None:
        clear = readings[senses.clear_road_input]
        lines.append(f"if ({clear} >= {_number(senses.beam_range_m)}) pedal = 1;")
    if driver.network.outputs > 2:
        lines.append(f"gear = (int)fmin(1 + v[{first + 2}] * {prefix}_GEARS, {prefix}_GEARS);")
    lines.append(f"return {prefix}_controls(pedal, 2.0 * v[{first}] - 1, gear);")
    body = map(_WRAPPER.fill, lines)
    head = f"{prefix}_think_{number}(float *v, const {prefix}_Senses *s, int gear)"
    return "\n".join([f"static {prefix}_Controls {head} {{", *body, "}\n"])


def c_file(fit: Fit, name: str) -> str:
    """Its identifiers start with `name`, so that a game can hold several drivers."""
    prefix = re.sub(r"^(?![a-z])", "driver_", re.sub(r"\W", "_", name.lower(), flags=re.ASCII))
    angles_deg, parts = fit.policy.observation.beam_angles_deg, list(fit.policy.networks.values())
    values, car, mixing = aid_values(fit), fit.car, ""
    if len(parts) > 1:
        mixing = _MIXING.format(prefix=prefix, within_m=_number(fit.params["within_m"]))
    constants = {name.lstrip("_"): value for name, value in vars(aids).items()}
    return Template(Path(__file__).with_name("driver.c.in").read_text()).substitute(
        constants | {name: _number(value) for name, value in parts[0].recovery},
        prefix=prefix,
        beams=len(angles_deg),
        beam_angles_deg=_numbers(angles_deg),
        gears=len(car.gears),
        up_m_s=_numbers(values["chassis.up_m_s"]),
        down_m_s=_numbers(values["chassis.down_m_s"]),
        radii_m=_numbers(car.wheel_radii_m),
        steer_lock_rad=_number(car.steer_lock_rad),
        networks=len(parts),
        value_count=max(wire_genome(part.network).weights.shape[1] for part in parts),
        thinking="\n".join(_thinking(part, k, angles_deg, prefix) for k, part in enumerate(parts)),
        mixing=mixing,
        STEEPNESS=STEEPNESS,
        TURN_RAD=math.tau,
    )
