"""Writing any network, such as a `Learner`'s champion, for another program or for the eye."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hotlap.errors import InputError
from hotlap.exports.c_file import network_file
from hotlap.exports.formats import chosen_format, write_sealed
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import Network
from hotlap.optimise.neat.text_format import write_genome
from hotlap.storage import StrPath, user_path
from hotlap.validation import listed


def _labels(given: Any, count: int, noun: str) -> list[str]:
    names = [str(name)[:40] for name in listed(given)] or [f"{noun} {k}" for k in range(count)]
    if len(names) != count:
        raise InputError(f"{noun}_names: the network has {count}, not {len(names)}")
    return names


def export_network(
    network: Genome | Network | StrPath,
    out: StrPath,
    *,
    format: str | None = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
) -> Path:
    """Write a network of any size as C, as NEAT's text or as a picture, and return the path.

    Args:
        network: A genome, such as `Learner.champion`; its `Network`; or the file of `Genome.save`.
        out: The file. An earlier export is replaced only if it has not been edited.
        format: `c`, `neat` or `picture`. By default the file's suffix says which.
        input_names, output_names: The labels in a picture.

    Raises:
        InputError: An argument is not valid.
    """
    network = network.genome if isinstance(network, Network) else network
    genome, path = network if isinstance(network, Genome) else Genome.load(network), user_path(out)
    inputs = _labels(input_names, genome.inputs, "input")
    outputs = _labels(output_names, genome.outputs, "output")
    if (kind := chosen_format(path, format, without=("python", "vdrift"))) == "picture":
        # Matplotlib takes half a second to import.
        from hotlap.exports.diagram import Diagram, draw_networks

        draw_networks({"network": Diagram(genome, inputs, outputs)}, path)
    else:
        text = network_file(genome, path.stem) if kind == "c" else write_genome(genome, 1)
        write_sealed(path, text, kind)
    return path
