"""Genomes in the text format of the original NEAT package."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.settings import MAX_LINKS
from hotlap.storage import MB, StrPath, read_text, user_path
from hotlap.validation import validated

_LIMIT_BYTES = 32 * MB
_HIDDEN, _INPUT, _OUTPUT, _BIAS = range(4)
_FIELDS = {"genomestart": 0, "genomeend": 0, "trait": 0, "node": 4, "gene": 8}
_TRUTHS = {"true": "1", "false": "0"}
_COMMENT = re.compile(r"/\*.*?(\*/|\Z)", re.DOTALL)

Numbers = list[float]


def write_genome(genome: Genome, number: int) -> str:
    """A genome's text. Nodes and innovations count from 1, and the one trait has no effect."""
    roles = dict(enumerate([_INPUT] * genome.inputs + [_BIAS] + [_OUTPUT] * genome.outputs))
    nodes = sorted({*roles, *(n for link in genome.links for n in (link.source, link.target))})
    lines = [f"genomestart {number}", "trait 1 0.1 0 0 0 0 0 0 0"]
    lines += [f"node {n + 1} 1 {int(n <= genome.inputs)} {roles.get(n, _HIDDEN)}" for n in nodes]
    lines += [
        f"gene 1 {link.source + 1} {link.target + 1} {link.weight!r} {link.recurrent:d} "
        f"{link.innovation + 1} {link.weight!r} {link.enabled:d}"
        for link in genome.links
    ]
    return "\n".join([*lines, f"genomeend {number}", ""])


def _lines(text: str, path: Path) -> Iterator[tuple[str, Numbers, str]]:
    """Each line's keyword, its numbers, and its place for a message."""
    bare = _COMMENT.sub(lambda found: " " + "\n" * found[0].count("\n"), text)
    for number, line in enumerate(bare.lower().splitlines(), 1):
        if not line.strip():
            continue
        (keyword, *words), place = line.split(), f"{path}, line {number}"
        if keyword not in _FIELDS:
            raise InputError(f"{place}: {keyword!r:.40} starts no line of a NEAT genome")
        try:
            values = [float(_TRUTHS.get(word, word)) for word in words[: _FIELDS[keyword]]]
        except ValueError:
            values = []
        if len(values) < _FIELDS[keyword] or not all(map(math.isfinite, values)):
            raise InputError(f"{place}: `{keyword}` needs {_FIELDS[keyword]} numbers such as 0.5")
        yield keyword, values, place


def _genome(roles: dict[float, float], genes: list[Numbers], place: str) -> Genome:
    inputs, outputs, hidden = (
        [node for node, role in roles.items() if role == wanted]
        for wanted in (_INPUT, _OUTPUT, _HIDDEN)
    )
    numbers = {node: index for index, node in enumerate([*inputs, None, *outputs, *hidden])}
    numbers |= {node: len(inputs) for node, role in roles.items() if role == _BIAS}
    links, last = [], -1
    for _, source, target, weight, recurrent, innovation, _, enabled in sorted(
        genes, key=lambda gene: gene[5]
    ):
        if source not in numbers or target not in numbers:
            raise InputError(f"{place}: a gene joins {source:g} and {target:g}, and one is no node")
        last = max(last + 1, int(innovation) - 1)
        links.append((last, numbers[source], numbers[target], weight, enabled > 0, recurrent > 0))
    values = {"inputs": len(inputs), "outputs": len(outputs), "links": links}
    return validated(Genome, values, place)


def read_genomes(path: StrPath) -> list[Genome]:
    """Read the genomes of a file in the original NEAT's text format, in the file's order.

    Args:
        path: A file of one genome, or of a population.

    Raises:
        InputError: It is missing, malformed or too large, or holds no genome.
    """
    path, inside = user_path(path), False
    genomes: list[Genome] = []
    roles: dict[float, float] = {}
    genes: list[Numbers] = []
    for keyword, values, place in _lines(read_text(path, _LIMIT_BYTES), path):
        if (keyword == "genomestart") == inside:
            raise InputError(f"{place}: each genome lies between `genomestart` and `genomeend`")
        if len(genes) > MAX_LINKS or len(roles) > MAX_LINKS:
            raise InputError(f"{place}: a genome may have {MAX_LINKS:,} genes or nodes")
        if not inside:
            inside, roles, genes = True, {}, []
        elif keyword == "node":
            if values[0] in roles or values[3] not in range(4):
                raise InputError(f"{place}: a node needs an id of its own, and a role from 0 to 3")
            roles[values[0]] = values[3]
        elif keyword == "gene":
            genes.append(values)
        elif keyword == "genomeend":
            genomes.append(_genome(roles, genes, f"{path}: genome {len(genomes) + 1}"))
            inside = False
    if inside or not genomes:
        raise InputError(f"{path}: it is cut short, or holds no genome: `genomeend` is missing")
    return genomes
