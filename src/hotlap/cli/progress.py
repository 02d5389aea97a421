"""A run's progress: a live bar on a terminal, and a line for each tenth in a log."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from hotlap.cli.output import say
from hotlap.training.job import Progress


def _figures(now: Progress) -> str:
    times = (
        f"last {now.last_lap_s:6.2f} s  best {now.best_lap_s:6.2f} s  " if now.last_lap_s else ""
    )
    return f"lap {now.lap:{len(str(now.laps))}}/{now.laps}  {times}generation {now.generation}"


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None]]:
    console = Console(stderr=True)
    columns = (
        rich.progress.BarColumn(),
        rich.progress.TextColumn("{task.description}"),
        rich.progress.TimeRemainingColumn(),
    )
    bar = rich.progress.Progress(*columns, console=console, redirect_stdout=False)
    task = bar.add_task("")
    last: Progress | None = None

    def show(now: Progress) -> None:
        nonlocal last
        if console.is_interactive:
            bar.update(task, description=_figures(now), completed=now.lap, total=now.laps)
            bar.start()
        elif last is None or 10 * now.lap // now.laps > 10 * last.lap // last.laps:
            say(_figures(now))
        last = now

    try:
        try:
            yield show
        finally:
            if bar.live.is_started:
                bar.stop()
    except KeyboardInterrupt:
        say(
            f"Stopped. Carry on with: hotlap resume {shlex.quote(str(last.folder))}"
            if last
            else "Stopped."
        )
        raise
