"""How closely champions of `--target-lap` hold their pace in real TORCS."""

import hotlap
from benchmarks.game import in_parallel, is_clean, lap_and_faults
from benchmarks.markdown import paragraphs, table
from hotlap.training.trial import TARGET_TOLERANCE

TRACK, TARGETS_S, SEEDS, LAPS = "hotlap-fast", (45, 55, 70), 8, 10


def evolved(job):
    target_s, seed, folder = job
    run = hotlap.evolve(TRACK, target_lap=target_s, seed=seed, workers=1, out=folder)
    drive = hotlap.drive(run.champion, engine="torcs", laps=LAPS)
    misses = [abs(lap_s / target_s - 1) for lap_s in drive.lap_times_s[1:]]
    clean = is_clean(lap_and_faults(drive))
    return {"target_s": target_s, "miss": max(misses) if drive.completed else 1, "clean": clean}


def measure(place):
    cells = [(target_s, seed) for target_s in TARGETS_S for seed in range(SEEDS)]
    return in_parallel(evolved, [(s, n, place.scratch / f"target-{s}-{n}") for s, n in cells])


def present(data):
    rows = []
    for target_s in TARGETS_S:
        own = [each for each in data if each["target_s"] == target_s]
        misses = [each["miss"] for each in own]
        held = sum(miss <= TARGET_TOLERANCE for miss in misses)
        rows.append([target_s, sum(each["clean"] for each in own), held, f"{max(misses):.1%}"])
    method = (
        f"For each target, {SEEDS} champions evolve on the simulator's `{TRACK}`, with seeds from "
        f"0. Each then drives {LAPS} laps of real TORCS, and all but the first lap count."
    )
    head = "Target (s)", "Clean champions", "Champions with every lap within 3%", "The worst miss"
    return {"table": paragraphs(method, table(head, rows))}
