"""The time and memory of `hotlap evolve` at ten times the laps, as ratios."""

from benchmarks.markdown import number, paragraphs, table
from benchmarks.speed._command import timed_evolve

LAPS, KEYS = (1, 2000, 20_000), ("cpu_s", "peak_mb")


def measure(place):
    def run(algorithm, laps):
        out = place.scratch / f"scaling-{algorithm}-{laps}"
        result = timed_evolve("--algorithm", algorithm, "--laps", laps, "--out", out)
        return [result[key] for key in KEYS]

    # The first run only compiles.
    return {name: [run(name, laps) for laps in LAPS][1:] for name in ("neat", "rtneat")}


def present(data):
    rows = [
        [f"`{name}`", number(cpu_s, 1), number(mb, 0), number(long_s / cpu_s, 1), number(most / mb)]
        for name, ((cpu_s, mb), (long_s, most)) in data.items()
    ]
    method = (
        f"A default run has {LAPS[1]:,} laps and a polish. The last two columns are for one of "
        f"{LAPS[2]:,} laps, as multiples of the first two."
    )
    head = "Algorithm", "CPU (s)", "Memory (MB)", "CPU, longer run", "Memory, longer run"
    return {"table": paragraphs(method, table(head, rows))}
