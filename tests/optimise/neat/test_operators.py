import numpy as np
import pytest

from hotlap.compiled.kernel import kernel
from hotlap.optimise.neat.generational import Generational
from hotlap.optimise.neat.genome import Gene, minimal_genome, to_genes, to_genome
from hotlap.optimise.neat.operators import cross, distance, mutate
from hotlap.optimise.neat.settings import NeatSettings
from hotlap.types import Genome


@kernel
def _mutate(genes, size, breeders):
    return mutate(genes, size, breeders[0])


@kernel
def _cross(fitter, other, child, breeders):
    cross(fitter, other, child, breeders[0])
    return distance(fitter, other, breeders[0])


START = Genome(inputs=1, outputs=1, links=[(0, 0, 2, 0.7), (1, 1, 2, -0.2)])
NOTHING = {"add_node_chance": 0, "add_link_chance": 0, "weight_chance": 0}


def breeders(start=START, **settings):
    return Generational(start, 2, NeatSettings(**NOTHING | settings), seed=5).pool.breeders


def mutated(genome, shared_breeders):
    genes = np.zeros(100, Gene.dtype())
    genes[: len(genome.links)] = to_genes(genome)
    size = _mutate(genes, len(genome.links), shared_breeders)
    return to_genome(genes[:size], genome.inputs, genome.outputs)


def test_a_new_node_splits_a_link_and_the_same_split_gets_the_same_numbers():
    splitting = breeders(add_node_chance=1)
    first, second = mutated(START, splitting), mutated(START, splitting)
    assert first.links == second.links
    assert [link[:3] + link[4:5] for link in first.links] == [
        (0, 0, 2, False),
        (1, 1, 2, True),
        (2, 0, 3, True),
        (3, 3, 2, True),
    ]
    assert [link.weight for link in first.links[2:]] == pytest.approx([1, 0.7])


def test_links_close_loops_only_when_recurrent_ones_are_asked_for():
    assert len(mutated(START, breeders(add_link_chance=1)).links) == 2
    looping = breeders(add_link_chance=1, recurrent_chance=1)
    first, second = mutated(START, looping), mutated(START, looping)
    assert (first.links[2].source, first.links[2].target, first.links[2].recurrent) == (2, 2, True)
    assert first.links[2] == second.links[2]


def test_weights_move_by_at_most_the_power_and_stay_within_the_limit():
    start = minimal_genome(20, 2)
    shaking = breeders(start, weight_chance=1, weight_power=0.5, weight_limit=0.4)
    weights = np.array([[link.weight for link in mutated(start, shaking).links] for _ in range(50)])
    assert abs(weights).max() == pytest.approx(0.4)
    assert 0.03 < (weights == 0).mean() < 0.15


def test_toggling_spares_a_last_way_out_and_reenabling_takes_the_first():
    toggling = breeders(toggle_chance=1)
    assert all(link.enabled for _ in range(20) for link in mutated(START, toggling).links)
    forked = minimal_genome(1, 2)
    assert sum(link.enabled for link in mutated(forked, toggling).links) == 3
    off = Genome(inputs=1, outputs=1, links=[(0, 0, 2, 1, False), (1, 1, 2, 1, False)])
    assert [link.enabled for link in mutated(off, breeders(reenable_chance=1)).links] == [
        True,
        False,
    ]


FITTER = to_genes(Genome(inputs=1, outputs=1, links=[(0, 0, 2, 1), (1, 1, 2, 2), (3, 0, 4, 5)]))
OTHER = to_genes(
    Genome(
        inputs=1,
        outputs=1,
        links=[(0, 0, 2, 3), (1, 1, 2, 6, False), (2, 0, 3, 9), (7, 3, 2, 9), (8, 4, 2, 9)],
    )
)


def children(count, **settings):
    crossing, young = breeders(**settings), np.zeros((count, 3), Gene.dtype())
    for child in young:
        _cross(FITTER, OTHER, child, crossing)
    return young


def test_distance_counts_disjoint_excess_and_mean_weight_gap():
    weighing = breeders(disjoint_coefficient=1, excess_coefficient=10, weight_coefficient=100)
    assert _cross(FITTER, OTHER, np.zeros(3, Gene.dtype()), weighing) == 2 + 10 * 2 + 100 * 3


def test_multipoint_picks_matching_genes_and_keeps_the_fitter_parents_others():
    young = children(2000, average_chance=0)
    assert (young["innovation"] == [0, 1, 3]).all()
    assert [set(column) for column in young["weight"].T] == [{1, 3}, {2, 6}, {5}]
    assert (~young["enabled"][:, 1]).mean() == pytest.approx(0.875, abs=0.03)


def test_averaging_crossover_takes_the_mean():
    young = children(2000, average_chance=1)
    assert (young["weight"] == [2, 4, 5]).all()
    assert (~young["enabled"][:, 1]).mean() == pytest.approx(0.75, abs=0.03)
