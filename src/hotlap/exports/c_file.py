"""A driver or a network as one C file, for use in a game."""

import math
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from pathlib import Path
from string import Template
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.matrices import ROWS_AT_ONCE
from hotlap.compiled.records import Array
from hotlap.engines.sensors.observation import sector_of
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import STEEPNESS, wire_genome
from hotlap.policies import aids, line, line_mix
from hotlap.policies.aids import aid_values
from hotlap.policies.dense import control, inputs, notes
from hotlap.policies.mix import drive_mix
from hotlap.policies.neat import Driver, drive_network
from hotlap.policies.policy import Fit
from hotlap.policies.senses import Input, Senses

_HEADING = """\
/* A racing driver, exported by Hotlap. C99; it needs only <math.h>.
 *
 *     #include "{prefix}.c"
 *     {prefix}_Driver driver = {{0}};  // One for each car. Zero it again for a new race.
 *     {prefix}_Controls controls = {prefix}_drive(&driver, &senses);  // Every 20 ms or so.
 */
#include <math.h>

"""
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
_WATCHING = """\
    for (int sector = {prefix}_SECTORS / 4; sector < 3 * {prefix}_SECTORS / 4; sector++)
        if (s->opponents_m[sector] <= {within_m}) d->passing_until_s = s->time_s + {clear_s};
"""
_FORESEEING = """\
    if ({prefix}_nearest_gap_m(d, {warning_s}) < {gap_m})
        d->passing_until_s = s->time_s + {clear_s};
"""
_PASSING = """\
    {prefix}_Controls passing = controls;
    controls = {prefix}_follow_line(d, s, passing.gear);
    if (s->time_s < d->passing_until_s) {{
        controls.throttle = fminf(controls.throttle, passing.throttle);
        controls.brake = fmaxf(controls.brake, passing.brake);
        controls.steer = passing.steer;
    }}
"""
_STATION = "\n    float station_m; /* Along the centre line, from the start line. */"
_SPEED_Z = "\n    float speed_z_m_s; /* Upwards. */"
_CLUTCH = "\n    float clutch; /* 1 is the pedal down. */"
_DENSE_MEMORY = """\
    struct {{
        float beams_m[{beams}], left_m, right_m, jitter, noise, slips_m_s[2], twists_m_s[2];
        float speed_z_m_s, lift_m_s, roughness_m_s, gaps_m[{zones}], closing_m_s[{zones}];
        float speed_x_m_s, speed_y_m_s, angle_rad, track_position, wanted_pedal, steering;
        float grip, least_grip, doubt, top_m_s, pedal, spinning, locking;
        int has_begun;
        double decided_s;
    }} dense;"""


def _number(value: float) -> str:
    return f"{np.float32(value)!s}f".replace("inff", "INFINITY")


def c_numbers(values: Iterable[float]) -> str:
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


def filled(template: str, *values: dict[str, Any], **more: Any) -> str:
    text = Template(Path(__file__).with_name(template).read_text())
    return text.substitute({name: value for each in values for name, value in each.items()} | more)


def constants(module: ModuleType) -> dict[str, Any]:
    return {name.lstrip("_"): value for name, value in vars(module).items()}


def identifier(name: str, noun: str) -> str:
    """Identifiers start with the file's name, so that a game can hold several such files."""
    return re.sub(r"^(?![a-z])", f"{noun}_", re.sub(r"\W", "_", name.lower(), flags=re.ASCII))


class Parts(NamedTuple):
    """What a kind of driver adds to `driver.c.in`."""

    memory: str
    thinking: str
    deciding: str
    watching: str = ""  # What it does in every tick, even while recovery has the car.
    more_senses: str = ""
    more_controls: str = ""


def _table(rows: Iterable[Iterable[float]]) -> str:
    return ",\n".join(f"    {{{c_numbers(row)}}}" for row in rows)


def _network_parts(fit: Fit, prefix: str) -> Parts:
    angles_deg, parts = fit.policy.observation.beam_angles_deg, list(fit.policy.networks.values())
    count, mixing = max(wire_genome(part.network).weights.shape[1] for part in parts), ""
    if len(parts) > 1:
        mixing = _MIXING.format(prefix=prefix, within_m=_number(fit.params["within_m"]))
    thinking = (_thinking(part, k, angles_deg, prefix) for k, part in enumerate(parts))
    return Parts(
        f"    float values[{len(parts)}][{count}]; /* Inputs, bias and neurons. */",
        "\n".join([_FIRING.format(prefix=prefix, steepness=STEEPNESS), *thinking]),
        f"    {prefix}_Controls controls = {prefix}_think_0(d->values[0], s, gear);\n{mixing}",
    )


def _line_parts(fit: Fit, prefix: str) -> Parts:
    handling = {**fit.params, "steer_lock_rad": fit.car.steer_lock_rad}
    numbers = {name: _number(value) for name, value in handling.items()}
    sizes = {"prefix": prefix, "cells": len(fit.table), "columns": line.COLUMNS}
    return Parts(
        "    double time_s, nose_error_rad, yaw_error_rad_s, pedal, spinning, locking;",
        filled("line.c.in", constants(line), numbers, sizes, table=_table(fit.table)),
        f"    {prefix}_Controls controls = {prefix}_follow_line(d, s, gear);\n",
        more_senses=_STATION,
        more_controls=_CLUTCH,
    )


def _dense_parts(fit: Fit, prefix: str) -> Parts:
    table = fit.table if len(fit.table) else np.array([[0, 0, 0, notes.NO_LIMIT_M_S]])
    thinking = filled(
        "dense.c.in",
        *map(constants, (inputs, notes, control)),
        dict(fit.params),
        prefix=prefix,
        ROWS_AT_ONCE=ROWS_AT_ONCE,
        columns=fit.shared.shape[1],
        weights=_table(fit.shared),
        knots=len(table),
        notes=_table(table),
        cells_per_m=_number(fit.params["cells_per_m"]),
        trim=c_numbers(fit.params["trim"]),
        zone_bounds=", ".join(map(str, inputs.ZONE_BOUNDS)),
        radii_m=c_numbers(fit.car.wheel_radii_m),
        steer_lock_rad=_number(fit.car.steer_lock_rad),
    )
    watching = f"    {prefix}_Controls controls = {prefix}_drive_dense(d, s, gear);\n"
    memory = _DENSE_MEMORY.format(beams=inputs.BEAMS, zones=inputs.ZONES)
    return Parts(memory, thinking, "", watching, _STATION + _SPEED_Z, _CLUTCH)


def _line_mix_parts(fit: Fit, prefix: str) -> Parts:
    policy: Any = fit.policy
    first, second = (_parts(part.fit(fit.car), prefix) for part in policy.parts.values())
    numbers = {"prefix": prefix, "within_m": _number(policy.within_m), "clear_s": line_mix.CLEAR_S}
    numbers |= {"warning_s": line_mix.WARNING_S, "gap_m": min(policy.within_m, inputs.SEEN_M)}
    watching = _WATCHING + _FORESEEING * (policy.overtaker.kind == "dense")
    return Parts(
        f"{first.memory}\n{second.memory}\n    double passing_until_s;",
        f"{first.thinking}\n{second.thinking}",
        second.deciding + _PASSING.format(**numbers),
        second.watching + watching.format(**numbers),
        second.more_senses or first.more_senses,
        _CLUTCH,
    )


_PARTS: dict[Callable[..., None], Callable[[Fit, str], Parts]] = {
    drive_network: _network_parts,
    drive_mix: _network_parts,
    line.follow_line: _line_parts,
    control.drive_dense: _dense_parts,
    line_mix.drive_line_and_dense: _line_mix_parts,
    line_mix.drive_line_and_network: _line_mix_parts,
}


def _parts(fit: Fit, prefix: str) -> Parts:
    if fit.policy.program.act not in _PARTS:
        raise InputError("this driver has no network or line to write as code; export it as python")
    return _PARTS[fit.policy.program.act](fit, prefix)


def driver_code(fit: Fit, prefix: str, *, has_all_senses: bool = False) -> str:
    """The types and functions of any driver that was evolved or learnt. They are C++ too."""
    parts, policy, values, car = _parts(fit, prefix), fit.policy, aid_values(fit), fit.car
    parts = parts._replace(more_senses=_STATION + _SPEED_Z) if has_all_senses else parts
    return filled(
        "driver.c.in",
        constants(aids),
        parts._asdict(),
        {name: _number(value) for name, value in policy.evolved.recovery},
        prefix=prefix,
        beams=len(policy.observation.beam_angles_deg),
        beam_angles_deg=c_numbers(policy.observation.beam_angles_deg),
        gears=len(car.gears),
        up_m_s=c_numbers(values["chassis.up_m_s"]),
        down_m_s=c_numbers(values["chassis.down_m_s"]),
        radii_m=c_numbers(car.wheel_radii_m),
        steer_lock_rad=_number(car.steer_lock_rad),
        off_road=_number(policy.program.off_road),
        no_clutch=", 0" * bool(parts.more_controls),
        TURN_RAD=math.tau,
    )


def c_file(fit: Fit, name: str) -> str:
    prefix = identifier(name, "driver")
    return _HEADING.format(prefix=prefix) + driver_code(fit, prefix)


def network_file(genome: Genome, name: str) -> str:
    matrix = wire_genome(genome).weights
    sums = (_WRAPPER.fill(f"sums[{k}] = {_weighted(row)};") for k, row in enumerate(matrix))
    sizes = {"inputs": genome.inputs, "outputs": genome.outputs, "neurons": len(matrix)}
    prefix = identifier(name, "network")
    return filled("network.c.in", sizes, prefix=prefix, sums="\n".join(sums), STEEPNESS=STEEPNESS)
