"""Progress: a live bar on a terminal, and a line for each tenth in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from hotlap.cli.output import say
from hotlap.text import shell_line
from hotlap.training.method import Progress


def _figures(now: Progress) -> str:
    """A line of progress. It names each kind of lap, since most are not the champion's."""
    count = f"{now.done:{len(str(now.total))}}/{now.total}"
    if now.stage == "game":
        best = f"best {now.best_lap_s:.2f} s" if now.best_lap_s else "no clean lap yet"
        return f"{count} s  {best} on {now.engine}"
    if now.stage == "rehearsal":
        lap = f"rehearsed lap {now.best_lap_s:.2f} s" if now.best_lap_s else "no clean lap yet"
        return f"{count} s  {lap} on sim, with grip varied"
    if now.stage == "general" and now.speed_kmh is None:
        return f"{count} s"
    if now.stage == "general":
        return f"{count} s  {now.speed_kmh:3.0f} km/h, {now.faults_per_100_km:.1f} faults in 100 km"
    if now.stage == "adapting":
        return f"{count} s  trial lap {now.last_lap_s:.2f} s on {now.engine}"
    if now.stage == "tuning":
        lap = f"best trial lap {now.best_lap_s:.2f} s" if now.best_lap_s else "no clean lap yet"
        return f"{count} s  {lap}"
    if now.stage == "polish":
        lap = f"clean trial lap {now.last_lap_s:6.2f} s" if now.last_lap_s else "no clean lap"
        return f"polish {count}  {lap} on {now.engine}"
    lap = f"practice lap {now.last_lap_s:6.2f} s  " if now.last_lap_s else ""
    if now.best_fitness is None:
        return f"{now.unit} {count}  {lap}generation {now.generation}"
    return f"{now.unit} {count}  {lap}fitness {now.best_fitness:.0f}"


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int, bool], None]]:
    """Yield a function of a text, how much is done, of how much, and whether to start afresh."""
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
    bar = Bar(*columns, console=console, redirect_stdout=False, speed_estimate_period=3600)
    task, tenths = bar.add_task(""), -1

    def show(text: str, done: int, total: int, afresh: bool) -> None:
        nonlocal tenths
        if afresh:
            bar.reset(task, completed=done, total=total)
        bar.update(task, description=text, completed=done, total=total)
        if console.is_interactive:
            bar.start()
        elif afresh or 10 * done // total > tenths:
            left_s = bar.tasks[0].time_remaining
            say(f"{text}  {left_s:.0f} s left" if left_s else text)
        tenths = 10 * done // total

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


@contextmanager
def stage_progress() -> Iterator[Callable[[str, int, int], None]]:
    last = None

    def show(stage: str, done: int, total: int) -> None:
        nonlocal last
        draw(f"{stage} {done}/{total}", done, total, last != (stage, total))
        last = stage, total

    try:
        with _bar() as draw:
            yield show
    except (KeyboardInterrupt, OSError):
        say("Stopped. Run the same command to carry on.")
        raise


@contextmanager
def live_progress(resumption: str = "hotlap resume") -> Iterator[Callable[[Progress], None]]:
    last: Progress | None = None

    def show(now: Progress) -> None:
        nonlocal last
        draw(_figures(now), now.done, now.total, last is None or last.stage != now.stage)
        last = now

    try:
        with _bar() as draw:
            yield show
    except (KeyboardInterrupt, OSError) as error:
        if last and "hotlap resume" not in str(error):
            say(f"Stopped. Carry on with: {resumption} {shell_line([last.folder.as_posix()])}")
        elif isinstance(error, KeyboardInterrupt):
            say("Stopped.")
        raise
