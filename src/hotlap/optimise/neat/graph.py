"""Questions about a genome's graph. Sets of nodes are the first `count` entries of an array."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array


@inline
def position(nodes: Array, count: int, node: int) -> int:
    """Where `node` is among the first `count` nodes, or -1."""
    for index in range(count):
        if nodes[index] == node:
            return index
    return -1


@inline
def include(nodes: Array, count: int, node: int) -> int:
    """Add `node` to the set if it is new and there is room. Returns the new count."""
    if count == len(nodes) or position(nodes, count, node) >= 0:
        return count
    nodes[count] = node
    return count + 1


@inline
def list_hidden(genes: Array, first_hidden: int, nodes: Array) -> int:
    count = 0
    for gene in genes:
        if gene.source >= first_hidden:
            count = include(nodes, count, gene.source)
        if gene.target >= first_hidden:
            count = include(nodes, count, gene.target)
    return count


@inline
def has_link(genes: Array, source: int, target: int) -> bool:
    for gene in genes:  # noqa: SIM110 - Numba compiles no generator here
        if gene.source == source and gene.target == target:
            return True
    return False


@inline
def closes_loop(genes: Array, source: int, target: int, nodes: Array) -> bool:
    """Whether forward links, disabled ones too, lead from `target` back to `source`."""
    nodes[0] = target
    done, count = 0, 1
    while done < count:
        if nodes[done] == source:
            return True
        for gene in genes:
            if gene.source == nodes[done] and not gene.recurrent:
                count = include(nodes, count, gene.target)
        done += 1
    return False
