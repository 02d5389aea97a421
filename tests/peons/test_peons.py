import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hotlap
from hotlap.cli import run
from hotlap.peons.brain import EYES, HIDDEN
from hotlap.peons.game import PeonGame, load_networks, random_networks
from hotlap.peons.step import productivity
from hotlap.peons.world import NOVEL, PEON_SPEED, PEONS, PERSON, SCENARIOS, STARVING_STEPS, TRAINING


def random_game(scenario, seed, evolving=False):
    rng = np.random.default_rng(seed)
    return PeonGame(random_networks(rng), scenario, rng, evolving=evolving)


def plain_step(weights, place, mines, enemy):
    """The paper's eyes and network, for one peon."""
    eyes = np.zeros(EYES)
    for first, things in ((0, np.array(mines) - place), (4, np.array([enemy]) - place)):
        quadrants = (things[:, 0] < 0) + 2 * (things[:, 1] < 0)
        for quadrant in set(quadrants):
            away = np.hypot(*things[quadrants == quadrant].T).mean()
            eyes[first + quadrant] = 0.25 / (0.25 + away)
    for layer in np.split(weights, [HIDDEN * (EYES + 1)]):
        sums = layer.reshape(-1, len(eyes) + 1) @ [1, *eyes]
        eyes = sums / (1 + abs(sums))
    return PEON_SPEED * 2 * eyes / max(np.hypot(*2 * eyes), 1)


@given(st.sampled_from(list(SCENARIOS)), st.integers(0, 1000))
def test_peons_walk_as_a_plain_network_says(scenario, seed):
    game = random_game(scenario, seed)
    game.step(30)
    peons, field = game.peons, game.field
    before = np.column_stack([peons.x, peons.y])
    game.step(1)
    enemy = field["enemy_x"], field["enemy_y"]
    for peon in np.flatnonzero(peons.journey_steps[:PEONS] > 0):
        wanted = plain_step(game.networks[peon], before[peon], SCENARIOS[scenario].mines, enemy)
        assert [peons.x[peon], peons.y[peon]] == pytest.approx(before[peon] + wanted, abs=1e-6)


def test_the_ranking_is_the_papers():
    assert productivity(12, 400) == (12 * 100 - 1000) / 400


def test_the_novel_scenario_shares_nothing_with_the_sixteen():
    known = [SCENARIOS[number] for number in TRAINING]
    assert len({(each.mines, each.enemy_kind) for each in known}) == 16
    novel = SCENARIOS[NOVEL]
    assert not any(novel.mines == k.mines or novel.enemy_kind == k.enemy_kind for k in known)


def test_a_child_is_a_mutant_or_a_single_crossover_of_the_best():
    kinds = set()
    for seed in range(30):
        game = random_game(1, seed, evolving=True)
        game.step(1)
        game.peons.mines_found[10:16] = 50
        game.peons.journey_steps[0], parents = STARVING_STEPS, game.networks
        game.step(1)
        child = game.networks[0]
        assert (game.networks[1:] == parents[1:]).all()
        givers = [np.flatnonzero(parents[:, k] == weight) for k, weight in enumerate(child)]
        if all(map(len, givers)):
            kinds.add("crossover")
            assert np.count_nonzero(np.diff(np.concatenate(givers))) <= 1
            assert set(np.concatenate(givers)) <= set(range(10, 16))
        else:
            kinds.add("mutant")
            assert 10 <= abs(parents - child).sum(axis=1).argmin() < 16
    assert kinds == {"crossover", "mutant"}


def test_nobody_is_caught_in_the_base_and_idlers_starve():
    game = PeonGame(np.zeros(1), 1, np.random.default_rng(1), evolving=False)
    game.field["enemy"] = PERSON
    game.field["pointer_x"] = game.field["pointer_y"] = 0.5
    game.step(STARVING_STEPS)
    assert (game.field["caught"], game.field["starved"]) == (0, PEONS)


def test_online_evolution_learns_and_a_frozen_population_stays(tmp_path):
    learnt = hotlap.play_peons(2, seconds=200, seed=1)
    frozen = hotlap.play_peons(2, method="NONE", seconds=200, seed=1, out=tmp_path / "p.json")
    assert learnt.survival_rate > frozen.survival_rate + 0.3
    assert learnt == hotlap.play_peons(2, seconds=200, seed=1)
    assert (load_networks(frozen.path) == random_networks(np.random.default_rng(1))).all()


def test_offline_evolution_improves_on_random_networks():
    def rate(**how):
        return hotlap.play_peons(range(1, 17), seconds=3, seed=2, **how).survival_rate

    trained = rate(method="offline", generations=5)
    assert rate(method="none") + 0.1 < trained < rate(method="none", from_population="trained")


def test_the_command_switches_scenario_and_counts_journeys(capsys):
    assert run(["peons", "--scenario", "5", "--scenario", "17", "--seconds", "9", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    ended = found["mines_found"] + found["caught"] + found["starved"]
    assert found["survival_rate"] == pytest.approx(found["mines_found"] / ended, abs=1e-4)
    assert len(found["survival_by_second"]) == 18


@pytest.mark.parametrize(
    "flags",
    [
        "--scenario 18",
        "--seconds 0",
        "--seconds 99999",
        "--method x",
        "--generations 3",
        "--from a",
    ],
)
def test_bad_flags_get_one_line(flags, capsys):
    assert run(["peons", *flags.split()]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_another_file_is_neither_read_nor_overwritten(oval_run):
    with pytest.raises(hotlap.InputError, match="peon population"):
        hotlap.play_peons(from_population=oval_run.champion)
    with pytest.raises(hotlap.InputError, match="exists"):
        hotlap.play_peons(out=oval_run.champion)
