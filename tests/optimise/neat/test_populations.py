import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap import Learner
from hotlap.optimise.neat.algorithms import Generational, RealTime
from hotlap.optimise.neat.genome import minimal_genome
from hotlap.optimise.neat.settings import NeatSettings
from hotlap.types import Genome

CASES, ANSWERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def fresh(kind, size, seed=0, **settings):
    population = kind(minimal_genome(3, 2), size, NeatSettings(**settings), seed)
    population.randomise(np.random.default_rng(seed))
    return population


def solves_xor(**options):
    learner = Learner(2, 1, **options)
    while learner.evaluations < 15_000:
        ticket = learner.ask()
        errors = abs(ticket.network.evaluate(CASES)[:, 0] - ANSWERS)
        if errors.max() < 0.5:
            return True
        learner.tell(ticket, (4 - errors.sum()) ** 2)
    return False


def test_neat_solves_xor():
    assert sum(solves_xor(seed=seed) for seed in range(10)) >= 8


def test_rtneat_solves_xor():
    options = {"algorithm": "rtneat", "neat": {"target_species": 10}}
    assert sum(solves_xor(seed=seed, **options) for seed in range(5)) >= 4


@given(
    st.sampled_from([Generational, RealTime]),
    st.integers(2, 40),
    st.integers(0, 999),
    st.sampled_from([None, 3]),
)
def test_wild_evolution_keeps_size_caps_and_well_formed_genomes(kind, size, seed, target):
    wild = {
        "add_node_chance": 0.4,
        "add_link_chance": 0.6,
        "recurrent_chance": 0.3,
        "stagnation_age": 2,
    }
    wild |= {"toggle_chance": 0.5, "reenable_chance": 0.5, "interspecies_chance": 0.3}
    population = fresh(
        kind, size, seed, **wild, max_hidden_nodes=4, max_links=24, target_species=target
    )
    rng, meanings = np.random.default_rng(seed), {}
    for _ in range(60):
        evaluated = rng.random(size) < 0.8
        evaluated[0] = True
        population.evolve(rng.normal(size=size).round(1), evaluated)
    assert len(set(population.serials)) == size
    assert set(population.species_of) == set(range(len(population.species)))
    for row in range(size):
        genome = Genome.model_validate(population.genome(row).model_dump())
        assert genome.hidden_nodes <= 4
        assert len({(link.source, link.target) for link in genome.links}) == len(genome.links) <= 24
        for link in genome.links:
            assert meanings.setdefault(link.innovation, link[1:3]) == link[1:3]


@pytest.mark.parametrize(("kind", "rounds"), [(Generational, 60), (RealTime, 1500)])
def test_the_threshold_steers_towards_a_target_species_count(kind, rounds):
    population, counts = fresh(kind, 100, target_species=8, threshold=1.0), []
    rng = np.random.default_rng(0)
    for _ in range(rounds):
        population.evolve(rng.random(100) + 1, np.ones(100, bool))
        counts.append(len(population.species))
    assert 5 <= np.mean(counts[rounds // 2 :]) <= 12


def two_species(kind, sizes):
    """Species that differ in the sign of their weights, and whose children stay in them."""
    still = {
        "weight_chance": 0,
        "add_node_chance": 0,
        "add_link_chance": 0,
        "interspecies_chance": 0,
    }
    population = fresh(kind, sum(sizes), **still, threshold=1.0)
    population.pool.genes["weight"][: sum(sizes)] = np.repeat([5, -5], sizes)[:, None]
    population.species = population.species[:0]
    population._regroup()
    return population


def positives(population):
    return int((population.pool.genes["weight"][: population.size, 0] > 0).sum())


def test_species_share_fitness_so_offspring_follow_means_and_not_sizes():
    population = two_species(Generational, [90, 10])
    population.evolve(np.repeat([1.0, 3.0], [90, 10]), np.ones(100, bool))
    assert positives(population) == pytest.approx(25, abs=1)


def test_a_stagnant_species_dies_out():
    population = two_species(Generational, [50, 50])
    for generation in range(19):
        assert generation > 14 or positives(population) > 40
        improving = population.pool.genes["weight"][:100, 0] < 0
        population.evolve(1 + improving * generation * 1e-3, np.ones(100, bool))
    assert positives(population) == 0


def test_a_large_species_keeps_its_champion_unchanged():
    population = fresh(Generational, 50)
    champion = population.genome(17)
    population.evolve(np.where(np.arange(50) == 17, 2.0, 1.0), np.ones(50, bool))
    assert champion.links in [population.genome(row).links for row in range(50)]


def test_rtneat_removes_the_worst_by_shared_fitness_among_the_evaluated():
    population = two_species(RealTime, [8, 2])
    fitness = np.array([0.1, 9, 8, 5, 8, 8, 8, 8, 2, 3.0])
    assert population.evolve(fitness, np.arange(10) > 0).tolist() == [3]
