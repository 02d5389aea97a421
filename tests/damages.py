"""Ways in which a good file gets damaged, and a cap on what reading it may cost."""

import json
import re
import signal
from contextlib import contextmanager

import psutil
import pytest

NUMBERS = [
    *("0", "-1", "0.5", "2", "1e-30", "1e-9", "1e9", "-1e9", "1e39", "1e999", "nan", "inf"),
    *("99999", "4294967297", "9" * 30, "1,5", "x", ""),
]
JUNK = ['"', "<", "]", "{", "&x;", "\0", "\u00e9", "\u2028", "=", ";", "#", "/*", "\n", "[" * 5000]
VALUES = [None, True, "", "x", "x" * 5000, [], {}, [[]], [0], -1, 0, 1, 0.5, 10**5, 10**30, 1e300]
MEMORY_BYTES, CPU_S = 1 << 30, 20


def a_number(text, random):
    start, end = random.choice([found.span() for found in re.finditer(r"-?\d[\d.]*", text)])
    return text[:start] + random.choice(NUMBERS) + text[end:]


def a_line(text, random):
    """It is lost, doubled or moved."""
    lines = text.splitlines(keepends=True)
    line = lines.pop(random.randrange(len(lines)))
    lines.insert(random.randrange(len(lines) + 1), line * random.choice([0, 1, 2, 50]))
    return "".join(lines)


def a_stretch(text, random):
    start = random.randrange(len(text))
    return text[:start] + random.choice(["", *JUNK]) + text[start + random.choice([0, 1, 40]) :]


def the_end(text, random):
    return text[: random.randrange(len(text))]


def a_value(text, random):
    """Of JSON, which stays valid."""
    parent = whole = json.loads(text)
    while True:
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (parent[key] and isinstance(parent[key], dict | list)) or random.random() < 0.15:
            break
        parent = parent[key]
    if random.random() < 0.2:
        del parent[key]
    else:
        doubled = [parent[key] * 2] * 4 if isinstance(parent[key], list) else []
        parent[key] = random.choice(VALUES + doubled)
    return json.dumps(whole)


def damage(path, random):
    ways = [a_number, a_number, a_number, a_line, a_stretch, the_end]
    way = random.choice(ways + [a_value] * 8 * (path.suffix.endswith("json")))
    path.write_text(way(path.read_text("utf-8"), random), "utf-8")


@contextmanager
def capped(memory_bytes=MEMORY_BYTES):
    """A runaway fails here, and does not hang the machine. CPU time is fair on a busy one."""
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_AS)
    before = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail(f"over {CPU_S} s of CPU"))
    most_bytes = psutil.Process().memory_info().vms + memory_bytes
    resource.setrlimit(resource.RLIMIT_AS, (most_bytes, usual[1]))
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        resource.setrlimit(resource.RLIMIT_AS, usual)
