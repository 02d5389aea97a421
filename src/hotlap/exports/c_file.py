"""A driver or a network as one C file, for use in a game."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from string import Template
from types import ModuleType
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sensors.observation import sector_of
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import STEEPNESS, wire_genome
from hotlap.policies import aids, line
from hotlap.policies.aids import aid_values
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Fit
from hotlap.policies.senses import Input, Senses

_FIELDS = {"speed": "speed_x_m_s", "angle": "angle_rad", "revs": "revs_rad_s"}
_WRAPPER = textwrap.TextWrapper(100, " " * 4, " " * 8, break_on_hyphens=False)
_FIRING = (
    "static float {prefix}_fire(double sum) "
    "{{ return (float)(0.5 + 0.5 * tanh(0.5 * {steepness} * sum)); }}\n"
)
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


def _weighted(row: Array) -> str:
    return " + ".join(f"{_number(row[k])} * v[{k}]" for k in np.flatnonzero(row)) or "0"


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
    lines += [f"float sum_{neuron} = {_weighted(row)};" for neuron, row in enumerate(matrix)]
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


def _filled(template: str, *values: dict[str, Any], **more: Any) -> str:
    text = Template(Path(__file__).with_name(template).read_text())
    return text.substitute({name: value for each in values for name, value in each.items()} | more)


def _constants(module: ModuleType) -> dict[str, Any]:
    return {name.lstrip("_"): value for name, value in vars(module).items()}


def _prefix(name: str, noun: str) -> str:
    """Identifiers start with the file's name, so that a game can hold several such files."""
    return re.sub(r"^(?![a-z])", f"{noun}_", re.sub(r"\W", "_", name.lower(), flags=re.ASCII))


def _network_parts(fit: Fit, prefix: str) -> dict[str, str]:
    angles_deg, parts = fit.policy.observation.beam_angles_deg, list(fit.policy.networks.values())
    count, mixing = max(wire_genome(part.network).weights.shape[1] for part in parts), ""
    if len(parts) > 1:
        mixing = _MIXING.format(prefix=prefix, within_m=_number(fit.params["within_m"]))
    thinking = (_thinking(part, k, angles_deg, prefix) for k, part in enumerate(parts))
    return {
        "more_senses": "",
        "more_controls": "",
        "memory": f"    float values[{len(parts)}][{count}]; /* Inputs, bias and neurons. */",
        "thinking": "\n".join([_FIRING.format(prefix=prefix, steepness=STEEPNESS), *thinking]),
        "deciding": f"    {prefix}_Controls controls = {prefix}_think_0(d->values[0], s, gear);\n"
        f"{mixing}    return controls;",
    }


def _line_parts(fit: Fit, prefix: str) -> dict[str, str]:
    handling = {**fit.params, "steer_lock_rad": fit.car.steer_lock_rad}
    numbers = {name: _number(value) for name, value in handling.items()}
    table = {"table": ",\n".join(f"    {{{_numbers(row)}}}" for row in fit.table)}
    sizes = {"prefix": prefix, "cells": len(fit.table), "columns": line.COLUMNS}
    return {
        "more_senses": "\n    float station_m; /* Along the centre line, from the start line. */",
        "more_controls": "\n    float clutch; /* 1 is the pedal down. */",
        "memory": "    double time_s, nose_error_rad, yaw_error_rad_s, pedal, spinning, locking;",
        "thinking": _filled("line.c.in", _constants(line), numbers, table, sizes),
        "deciding": f"    return {prefix}_follow_line(d, s, gear);",
    }


def c_file(fit: Fit, name: str) -> str:
    """The file of a network, a mix or a racing line."""
    prefix, policy, values, car = _prefix(name, "driver"), fit.policy, aid_values(fit), fit.car
    return _filled(
        "driver.c.in",
        _constants(aids),
        {name: _number(value) for name, value in policy.evolved.recovery},
        (_network_parts if policy.networks else _line_parts)(fit, prefix),
        prefix=prefix,
        beams=len(policy.observation.beam_angles_deg),
        beam_angles_deg=_numbers(policy.observation.beam_angles_deg),
        gears=len(car.gears),
        up_m_s=_numbers(values["chassis.up_m_s"]),
        down_m_s=_numbers(values["chassis.down_m_s"]),
        radii_m=_numbers(car.wheel_radii_m),
        steer_lock_rad=_number(car.steer_lock_rad),
        off_road=_number(policy.program.off_road),
        TURN_RAD=math.tau,
    )


def network_file(genome: Genome, name: str) -> str:
    matrix = wire_genome(genome).weights
    sums = (_WRAPPER.fill(f"sums[{k}] = {_weighted(row)};") for k, row in enumerate(matrix))
    sizes = {"inputs": genome.inputs, "outputs": genome.outputs, "neurons": len(matrix)}
    prefix = _prefix(name, "network")
    return _filled("network.c.in", sizes, prefix=prefix, sums="\n".join(sums), STEEPNESS=STEEPNESS)
