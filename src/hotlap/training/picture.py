"""A run's picture: the learning curve, and the champion's line coloured by speed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullFormatter

from hotlap.compiled.records import Array
from hotlap.rollout.scenario import Scenario
from hotlap.text import counted, readable
from hotlap.training.method import Table
from hotlap.training.trial import TARGET_TOLERANCE, Trajectory, is_fault
from hotlap.world.tracks.drawing import DARK, RED, draw_road, save_figure

_MAX_POINTS = 5000
_COLUMNS, _PANEL_IN = 3, (5.0, 4.6)
_LIGHT, _TARGET = "#9db4cc", "#2e8b57"


def _draw_target(axes: Axes, target_s: float | None) -> None:
    if target_s:
        low_s, high_s = (target_s * (1 + side * TARGET_TOLERANCE) for side in (-1, 1))
        axes.axhspan(low_s, high_s, color=_TARGET, alpha=0.2, linewidth=0)
        axes.axhline(target_s, color=_TARGET, label=f"target, {target_s:g} s")


def _draw_laps(
    axes: Axes, lap_times_s: Array, champion_s: float | None, target_s: float | None
) -> None:
    laps = np.arange(1, len(lap_times_s) + 1)
    stride, window = len(laps) // _MAX_POINTS + 1, max(len(laps) // 40, 1)
    shown = laps[::stride], lap_times_s[::stride]
    axes.plot(*shown, ".", color=_LIGHT, markersize=3, label="each lap")
    if window > 1:
        sums_s = np.cumsum(np.concatenate([[0], lap_times_s]))
        means_s = (sums_s[window:] - sums_s[:-window]) / window
        middles = laps[: len(means_s)] + (window - 1) / 2
        axes.plot(middles[::stride], means_s[::stride], color=DARK, label=f"mean of {window} laps")
    _draw_target(axes, target_s)
    if champion_s is not None:
        axes.axhline(champion_s, color=RED, linestyle="--", label=f"champion, {champion_s:.2f} s")
    title = "Learning, in one car that never stops"
    axes.set(xlabel="lap", ylabel="lap time (s)", yscale="log", title=title)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")


def _draw_generations(axes: Axes, table: Table) -> None:
    for column, colour in (("best", DARK), ("mean", _LIGHT)):
        fitness = table.column(f"{column}_fitness")
        axes.plot(np.arange(len(fitness)) + 1, fitness, ".-", color=colour, ms=3, label=column)
    axes.set(xlabel="generation", ylabel="fitness", title="Learning, a generation at a time")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")


def _draw_learning(axes: Axes, table: Table) -> None:
    minutes, faults = table.column("searched_s") / 60, axes.twinx()
    axes.plot(minutes, table.column("speed_kmh"), color=DARK)
    faults.plot(minutes, table.column("faults_per_100_km"), color=RED, linewidth=0.7)
    axes.set(xlabel="minutes", title="Learning, on tracks other than these")
    axes.set_ylabel("mean speed (km/h)", color=DARK)
    faults.set_ylabel("faults in 100 km", color=RED)
    faults.set_yscale("symlog")


def _draw_adapting(axes: Axes, table: Table, target_s: float | None) -> None:
    axes.plot(table.column("searched_s"), table.column("trial_lap_s"), color=DARK)
    _draw_target(axes, target_s)
    axes.set(xlabel="seconds", ylabel="the candidates' usual lap (s)", title="Adapting")
    axes.spines[["top", "right"]].set_visible(False)


def _draw_polish(axes: Axes, laps_s: Sequence[float | None], target_s: float | None) -> None:
    axes.plot(np.arange(len(laps_s)) + 1, np.array(laps_s, float), ".", color=DARK)
    _draw_target(axes, target_s)
    axes.set(xlabel="generation", ylabel="best clean lap, with grip varied (s)", title="The polish")
    axes.set_xlim(0, len(laps_s) + 1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    if not any(laps_s):
        axes.text(0.5, 0.5, "no clean lap", ha="center", transform=axes.transAxes)


def draw_line(
    figure: Figure, axes: Axes, points_m: Array, speeds_kmh: Array, width: float = 2
) -> None:
    pairs = list(np.stack([points_m[:-1], points_m[1:]], axis=1))
    line = LineCollection(pairs, array=speeds_kmh[:-1], cmap="plasma", lw=width, capstyle="round")
    axes.add_collection(line)
    axes.autoscale_view()
    axes.set(aspect="equal", title="The champion's line")
    axes.set_axis_off()
    figure.colorbar(line, ax=axes, label="speed (km/h)", shrink=0.75)


def _draw_speeds(axes: Axes, seen: Array) -> None:
    axes.plot(seen["station_m"], 3.6 * seen["speed_x_m_s"], ".", color=DARK, markersize=2)
    axes.set(xlabel="from the start line (m)", ylabel="km/h", title="The champion's speed")


def _verdict(trial: Trajectory) -> str:
    stint, laps = trial.stint, counted(len(trial.stint.lap_times_s), "lap")
    lap = f"{trial.lap_time_s:.2f} s" if trial.lap_time_s else "no timed lap"
    faults = f"not clean, damage {stint.damage:.0f}"
    return f"{lap}, clean for {laps}" if trial.clean else f"{lap}, {faults}"


def _draw_champion(figure: Figure, axes: Axes, trial: Trajectory, scenario: Scenario) -> None:
    """The timed lap, and a mark wherever any lap left the track or took damage."""
    readings, seen = trial.readings, trial.readings["observation"]
    lap = readings[seen["laps"] == trial.shown_lap]
    lap = lap[:: len(lap) // _MAX_POINTS + 1]
    # Not every SCR server says where the car is.
    if len(lap) > 1 and np.isfinite(lap["x_m"]).all():
        if scenario.track:
            draw_road(axes, scenario.track)
        points_m = np.column_stack([lap["x_m"], lap["y_m"]])
        draw_line(figure, axes, points_m, 3.6 * lap["observation"]["speed_x_m_s"])
        faults = readings[is_fault(seen)]
        if len(faults) and not trial.clean:
            faults = faults[:: len(faults) // _MAX_POINTS + 1]
            axes.plot(faults["x_m"], faults["y_m"], "k.", ms=2, label="off the track, or damaged")
            axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0), markerscale=4)
    else:
        _draw_speeds(axes, lap["observation"])
    axes.set_title(readable(f"{scenario.track_name:.40}\n{_verdict(trial)}"), parse_math=False)


def draw_run(
    path: Path,
    table: Table,
    polish_s: Sequence[float | None],
    trials: Sequence[Trajectory],
    scenarios: Sequence[Scenario],
    target_s: float | None,
) -> None:
    """The learning curve, the polish if there was one, and the champion on each track."""
    count = 1 + bool(polish_s) + len(trials)
    columns = min(count, 2 if count == 4 else max(_COLUMNS, round(count**0.5)))
    rows = -(-count // columns)
    figure = Figure(figsize=(_PANEL_IN[0] * columns, _PANEL_IN[1] * rows), layout="constrained")
    curve, *panels = (figure.add_subplot(rows, columns, number + 1) for number in range(count))
    if "lap_time_s" in table.columns:
        _draw_laps(curve, table.column("lap_time_s"), trials[0].lap_time_s, target_s)
    elif "speed_kmh" in table.columns:
        _draw_learning(curve, table)
    elif "trial_lap_s" in table.columns:
        _draw_adapting(curve, table, target_s)
    else:
        _draw_generations(curve, table)
    if polish_s:
        _draw_polish(panels.pop(0), polish_s, target_s)
    for axes, trial, scenario in zip(panels, trials, scenarios, strict=True):
        _draw_champion(figure, axes, trial, scenario)
    first = scenarios[0]
    save_figure(figure, path, f"The champion in {first.car.name}, engine {first.engine}")
