"""A picture of some networks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from hotlap.compiled.records import Array
from hotlap.exports.formats import picture_format
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import wire_genome
from hotlap.policies.neat import Driver
from hotlap.policies.senses import Input
from hotlap.storage import replacing

OUTPUT_LABELS = ("steering", "pedals", "gear")
_EXCITES, _INHIBITS = "#1f4e79", "#c0392b"


def input_label(given: Input) -> str:
    angles = ", ".join(f"{angle:g}°" for angle in given.angles_deg)
    wheel = str(given.wheel) if given.sensor == "spin" else ""
    return f"{given.sensor.replace('_', ' ')} {angles}{wheel}".strip()


def node_places(matrix: Array, sensors: int, outputs: int) -> Array:
    """Hidden neurons stand in columns, by the fewest links from them to an output."""
    steps = np.where(np.arange(len(matrix)) < outputs, 0, len(matrix))
    for neuron, row in enumerate(matrix):
        # Neurons are listed outwards from the outputs, so one pass is enough.
        sources = np.flatnonzero(row[sensors:])
        steps[sources] = np.minimum(steps[sources], steps[neuron] + 1)
    columns = np.concatenate([np.full(sensors, steps.max() + 1), steps])
    places = np.column_stack([1 - columns / columns[0], np.zeros(len(columns))])
    for column in set(columns):
        count = np.count_nonzero(columns == column)
        places[columns == column, 1] = 1 - (np.arange(count) + 0.5) / count
    return places


class Diagram(NamedTuple):
    network: Genome
    inputs: Sequence[str]  # Their labels.
    outputs: Sequence[str]


def diagram_of(driver: Driver) -> Diagram:
    inputs = list(map(input_label, driver.senses.inputs))
    return Diagram(driver.network, inputs, OUTPUT_LABELS[: driver.network.outputs])


def _draw(axes: Axes, diagram: Diagram) -> None:
    matrix, network = wire_genome(diagram.network).weights, diagram.network
    sensors = network.inputs + 1
    places, strongest = node_places(matrix, sensors, network.outputs), max(abs(matrix).max(), 1e-9)
    for neuron, source in np.argwhere(matrix):
        weight, start, end = matrix[neuron, source], places[source], places[sensors + neuron]
        style: dict[str, Any] = {"color": _EXCITES if weight > 0 else _INHIBITS, "alpha": 0.65}
        style["linewidth"] = 0.3 + 3 * abs(weight) / strongest
        if source == sensors + neuron:
            axes.plot(end[0], end[1] + 0.025, "o", ms=16, mfc="none", mec=style["color"])
        else:
            bend = f"arc3,rad={0.0 if start[0] < end[0] else 0.3}"
            arrow = {"arrowstyle": "-|>", "mutation_scale": 9, "shrinkB": 7, **style}
            axes.add_patch(FancyArrowPatch(start, end, connectionstyle=bend, **arrow))
    axes.plot(*places.T, "o", ms=11, mfc="white", mec="black", zorder=3)
    for place, text in zip(places, [*diagram.inputs, "bias"], strict=False):
        axes.text(-0.03, place[1], text, ha="right", va="center", parse_math=False)
    for place, text in zip(places[sensors:], diagram.outputs, strict=False):
        axes.text(1.03, place[1], text, va="center", parse_math=False)
    axes.set(xlim=(-0.03, 1.03), ylim=(0, 1))
    axes.set_axis_off()


def draw_networks(parts: Mapping[str, Diagram], path: Path) -> None:
    rows = max(max(len(part.inputs), len(part.outputs)) for part in parts.values())
    figure = Figure(figsize=(8 * len(parts), 2 + 0.3 * rows), layout="constrained")
    panels = figure.subplots(1, len(parts), squeeze=False)[0]
    for axes, (title, part) in zip(panels, parts.items(), strict=True):
        _draw(axes, part)
        axes.set_title(f"The {title}: blue links excite, red ones inhibit")
    with replacing(path) as draft:
        figure.savefig(draft, format=picture_format(path), dpi=100)
