import json

import numpy as np
import pytest

from hotlap import InputError, Learner, Network


def score(network):
    return -abs(network.evaluate([[0.1, 0.9], [0.8, 0.3]])[:, 0] - [0.2, 0.6]).sum()


def train(learner, evaluations):
    for _ in range(evaluations):
        ticket = learner.ask()
        learner.tell(ticket, score(ticket.network))
    return learner


@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
def test_it_learns_from_negative_scores_told_in_batches_in_any_order(algorithm):
    learner = Learner(2, 1, algorithm=algorithm, population=40, seed=0, neat={"weight_power": 0.2})
    for _ in range(100):
        for ticket in reversed([learner.ask() for _ in range(20)]):
            learner.tell(ticket, score(ticket.network))
    assert learner.generation >= 45
    assert score(Network(learner.champion)) == pytest.approx(learner.champion_score)
    assert learner.champion_score > -0.02


@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
@pytest.mark.parametrize("strategy", ["once", "epsilon-greedy", "interval"])
def test_a_saved_learner_carries_on_exactly(tmp_path, algorithm, strategy):
    neat = {"add_node_chance": 0.2, "add_link_chance": 0.3, "target_species": 4}
    learner = train(
        Learner(2, 1, algorithm=algorithm, strategy=strategy, population=20, seed=3, neat=neat), 333
    )
    learner.save(tmp_path / "learner.json")
    twin = Learner.load(tmp_path / "learner.json")
    assert train(twin, 400).genomes == train(learner, 400).genomes
    assert twin.champion.links == learner.champion.links


def test_a_seeded_population_keeps_one_exact_copy():
    start = train(Learner(2, 1, seed=0, neat={"add_node_chance": 0.5}), 900).champion
    genomes = Learner(2, 1, population=30, seed=1, start=start).genomes
    assert sum(genome.links == start.links for genome in genomes) == 1
    assert {len(genome.links) for genome in genomes} == {len(start.links)}


def test_a_ticket_outlives_its_genome():
    learner = Learner(2, 1, population=5, seed=0)
    old = learner.ask()
    before = score(old.network)
    best = train(learner, 50).champion_score
    assert score(old.network) == before
    learner.tell(old, 1e9)
    assert learner.champion_score == best


class RoundRobin:
    def select(self, scores, rng):
        return np.argmin(scores.evaluations)

    def finished(self, scores):
        return scores.slots == 2 * len(scores.mean)


def test_a_users_strategy_decides_and_must_be_given_again(tmp_path):
    learner = train(Learner(2, 1, strategy=RoundRobin(), population=5), 31)
    assert learner.generation == 3
    learner.save(tmp_path / "own.json")
    with pytest.raises(InputError, match="pass it again"):
        Learner.load(tmp_path / "own.json")
    assert Learner.load(tmp_path / "own.json", strategy=RoundRobin()).evaluations == 31


def test_misuse_is_named_and_changes_nothing():
    learner = Learner(2, 1)
    ticket = learner.ask()
    for bad in (float("nan"), float("inf"), None, "3"):
        with pytest.raises(InputError, match="finite number"):
            learner.tell(ticket, bad)
    with pytest.raises(InputError, match="no champion"):
        _ = learner.champion
    learner.tell(ticket, 1)
    with pytest.raises(InputError, match="told already"):
        learner.tell(ticket, 1)
    assert learner.evaluations == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": 1}, "population"),
        ({"algorithm": "cma"}, "algorithm"),
        ({"strategy": "sofmax"}, "did you mean softmax"),
        ({"strategy": "no_such_module:thing"}, "cannot load"),
        ({"strategy": object()}, "select"),
        ({"neat": {"add_node_chance": 2}}, "neat.add_node_chance"),
        ({"neat": {"max_links": 2}}, "max_links"),
    ],
)
def test_impossible_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Learner(2, 1, **options)


def test_a_file_whose_parts_disagree_is_refused(tmp_path):
    path = tmp_path / "learner.json"
    Learner(2, 1, population=5).save(path)
    saved = json.loads(path.read_text())
    saved["population"]["species_of"][0] = 99
    path.write_text(json.dumps(saved))
    with pytest.raises(InputError, match="do not match"):
        Learner.load(path)
