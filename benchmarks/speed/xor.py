"""XOR with the original package's settings, and breeding time as a ratio to neat-python's."""

import random
import statistics
import time
from pathlib import Path

import numpy as np

from hotlap.optimise.online.learner import Learner

CASES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
ANSWERS = np.array([0, 1, 1, 0])
GENERATIONS, SEEDS = 100, 100
SHAPES = (2, 1), (8, 2)  # Inputs and outputs.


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
    import neat  # Only measuring needs the extra `dev`.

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


def measure(place):
    solved = [count for count in map(evaluations_to_solve, range(SEEDS)) if count]
    random.seed(0)
    shares = [hotlap_breeding_s(*shape) / neat_python_breeding_s(*shape) for shape in SHAPES]
    return {"solved": len(solved), "evaluations": statistics.mean(solved), "share": max(shares)}


def present(data):
    return {
        "result": f"With the original package's `pole2_markov` settings, {data['solved']} of "
        f"{SEEDS} seeds solve XOR within {GENERATIONS} generations, in "
        f"{data['evaluations']:,.0f} evaluations on average.\nBreeding 100 children takes at most "
        f"{data['share']:.3f} of neat-python's time, for networks with XOR's inputs and outputs "
        "and with a driver's."
    }
