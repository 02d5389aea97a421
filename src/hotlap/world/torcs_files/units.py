"""Units as TORCS converts them.

These are TORCS's factors, not the standard's: its foot is slightly long, `lbs` is a mass even in
a spring rate, and a litre is 1.
"""

import math
import re

_UNITS = {
    ("m", "kg", "s", "rad", "pa", "n", "nm", "l", "w", ""): 1.0,
    ("ft", "feet"): 0.304801,
    ("in", "inch", "inches"): 0.0254,
    ("km",): 1000.0,
    ("cm",): 0.01,
    ("mm",): 0.001,
    ("deg",): math.pi / 180,
    ("h", "hour", "hours"): 3600.0,
    ("lb", "lbs"): 0.45359237,
    ("lbf",): 0.45359237 * 9.80665,
    ("slug", "slugs"): 14.59484546,
    ("kpa",): 1e3,
    ("mpa",): 1e6,
    ("psi",): 6894.76,
    ("rpm",): math.pi / 30,
    ("%", "percent"): 0.01,
    ("mph",): 0.44704,
}
_FACTORS = {name: factor for names, factor in _UNITS.items() for name in names}


def si_factor(unit: str) -> float | None:
    """The factor to SI for a unit such as `kg.m2` or `lbs/in/s`, or None if it is unknown."""
    above, _, below = unit.strip().lower().partition("/")
    factor = 1.0
    for terms, sign in ((above, 1), (below, -1)):
        for term in re.split(r"[./]", terms):
            name = term.removesuffix("2")
            if name not in _FACTORS:
                return None
            factor *= _FACTORS[name] ** (sign * (1 if name == term else 2))
    return factor
