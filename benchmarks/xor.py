"""XOR with the original package's settings, and breeding time as a ratio to neat-python's.

Run: python benchmarks/xor.py
"""

import random
import statistics
import time
from pathlib import Path

import neat
import numpy as np

from hotlap.optimise.online.learner import Learner

CASES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
ANSWERS = np.array([0, 1, 1, 0])
GENERATIONS = 100


def evaluations_to_solve(seed):
    learner = Learner(2, 1, seed=seed)
    while learner.generation < GENERATIONS:
        ticket = learner.ask()
        errors = abs(ticket.network.evaluate(CASES)[:, 0] - ANSWERS)
        learner.tell(ticket, (4 - errors.sum()) ** 2)
        if errors.max() < 0.5:
            return learner.evaluations
    return None


def hotlap_breeding_s(inputs, outputs):
    """The time of the `tell` that ends each generation, which is the one that breeds."""
    learner, times_s = Learner(inputs, outputs, population=100, seed=0), []
    while learner.generation < GENERATIONS:
        ticket, generation = learner.ask(), learner.generation
        score, start_s = random.random(), time.perf_counter()
        learner.tell(ticket, score)
        if learner.generation > generation:
            times_s.append(time.perf_counter() - start_s)
    return statistics.mean(times_s[1:])


def neat_python_breeding_s(inputs, outputs):
    kinds = (
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
    )
    config = neat.Config(*kinds, str(Path(__file__).with_name("neat-python.ini")))
    genome = config.genome_config
    genome.num_inputs, genome.input_keys = inputs, [-k - 1 for k in range(inputs)]
    genome.num_outputs, genome.output_keys = outputs, list(range(outputs))

    def score(genomes, _):
        for _, genome in genomes:
            genome.fitness = random.random()

    population, start_s = neat.Population(config), time.perf_counter()
    population.run(score, GENERATIONS)
    return (time.perf_counter() - start_s) / GENERATIONS


if __name__ == "__main__":
    solved = [count for count in map(evaluations_to_solve, range(100)) if count]
    print(
        f"XOR: {len(solved)} of 100 seeds, in {statistics.mean(solved):.0f} evaluations on average"
    )
    random.seed(0)
    for shape in ((2, 1), (8, 2)):
        ours_s, theirs_s = hotlap_breeding_s(*shape), neat_python_breeding_s(*shape)
        print(
            f"100 children of {shape[0]} inputs and {shape[1]} outputs: {ours_s * 1000:.2f} ms, "
            f"{ours_s / theirs_s:.3f} of neat-python's {theirs_s * 1000:.1f} ms"
        )
