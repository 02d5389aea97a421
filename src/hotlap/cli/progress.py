"""A run's progress: a live bar on a terminal, and a line for each tenth in a log."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from hotlap.cli.output import say
from hotlap.training.run import Progress


def _figures(now: Progress) -> str:
    times = (
        f"last {now.last_lap_s:6.2f} s  best {now.best_lap_s:6.2f} s  " if now.last_lap_s else ""
    )
    more = f"generation {now.generation}"
    if now.best_fitness is not None:
        more = f"fitness {now.best_fitness:.0f}"
    return f"{now.unit} {now.done:{len(str(now.total))}}/{now.total}  {times}{more}"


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
            bar.update(task, description=_figures(now), completed=now.done, total=now.total)
            bar.start()
        elif last is None or 10 * now.done // now.total > 10 * last.done // last.total:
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
