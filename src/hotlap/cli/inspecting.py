"""`hotlap bench` and `hotlap doctor`."""

from hotlap.cli import options
from hotlap.cli.output import aligned, compile_notice, report, say


def bench(
    track: options.Track = None, torcs_dir: options.TorcsDir = None, as_json: options.Json = False
) -> None:
    """Measure the simulator's speed against real TORCS's."""
    from hotlap.experiments.bench import bench

    with compile_notice():
        result = bench(track, torcs_dir=torcs_dir, progress=say)

    def rate(per_cpu_s: float, ratio: float | None) -> str:
        return f"{per_cpu_s:9,.0f}" + (f"  {ratio:.1f} times TORCS" if ratio else "")

    no_torcs = "not measured: it needs TORCS"
    rows = {
        "TORCS with its robot bt": rate(result.torcs_rate, None) if result.torcs_rate else no_torcs,
        "One online run": rate(result.single_rate, result.single_vs_torcs),
        "A batch": rate(result.batch_rate, result.batch_vs_torcs),
    }
    lines = [
        f"Simulated seconds per CPU-second on {result.track}, in {result.car}:",
        *aligned(rows),
        f"On {result.cores} cores the batch is {result.cores_speedup:.2f} times as fast as on 1.",
    ]
    report(result, lines, as_json=as_json)


def doctor(torcs_dir: options.TorcsDir = None, as_json: options.Json = False) -> None:
    """Say what is installed, what is missing, and how to mend it."""
    from hotlap.experiments.doctor import doctor

    checks = doctor(torcs_dir=torcs_dir)
    rows = {
        f"{'ok     ' if check.ok else 'missing'} {check.name}": check.detail
        + (f". To mend: {check.fix}" if check.fix else "")
        for check in checks
    }
    report({"checks": checks}, aligned(rows), as_json=as_json)
