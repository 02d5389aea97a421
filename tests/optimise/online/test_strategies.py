import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap import Learner
from hotlap.optimise.online.strategies import STRATEGIES, SelectionSettings, add_score, no_scores


def scored(*histories, real_time=False):
    scores = no_scores(len(histories), real_time=real_time)
    for row, history in enumerate(histories):
        for score in history:
            add_score(scores, row, score)
    return scores


def shares(name, scores):
    strategy, rng = STRATEGIES[name](SelectionSettings()), np.random.default_rng(0)
    picks = [strategy.select(scores, rng) for _ in range(4000)]
    return pytest.approx(np.bincount(picks, minlength=len(scores.mean)) / 4000, abs=0.025)


def finished(name, scores):
    return STRATEGIES[name](SelectionSettings()).finished(scores)


def test_scores_keep_a_running_mean_and_pool_the_deviation():
    scores = scored([1, 3, 8], [10])
    assert scores.mean.tolist() == [4, 10]
    assert scores.deviation == pytest.approx([np.std([1, 3, 8], ddof=1)] * 2)


def test_epsilon_greedy_explores_everyone_a_quarter_of_the_time():
    assert shares("epsilon-greedy", scored([5], [9], [], [1])) == [1 / 16, 13 / 16, 1 / 16, 1 / 16]


def test_improved_epsilon_greedy_follows_algorithm_2():
    name = "epsilon-greedy-improved"
    assert shares(name, scored([2100], [], [], [5])) == [0, 0.5, 0.5, 0]
    assert shares(name, scored([2101], [], [], [5])) == [0.75, 0.125, 0.125, 0]
    assert shares(name, scored([5], [2101])) == [0, 1]
    assert not finished(name, scored([2101] * 4, [5]))
    assert not finished(name, scored([2101] * 5, []))
    assert finished(name, scored([2101] * 5, [5]))
    assert finished(name, scored([2100], [5]))


def test_softmax_tries_each_once_then_follows_boltzmann_without_overflow():
    assert shares("softmax", scored([1e6], [])) == [0, 1]
    assert shares("softmax", scored([1e6], [1e6 - 50], [0])) == [0.731, 0.269, 0]


def test_interval_takes_the_highest_upper_bound():
    # z is 1.2816, so the bounds are 100 + 1.28 and either 88 + 12.8 or 89 + 12.8.
    assert shares("interval", scored([99, 101], [78, 98])) == [1, 0]
    assert shares("interval", scored([99, 101], [79, 99])) == [0, 1]


@pytest.mark.parametrize("name", ["epsilon-greedy", "softmax", "interval"])
@pytest.mark.parametrize(("real_time", "k"), [(False, 300), (True, 5)])
def test_rounds_have_the_papers_length(name, real_time, k):
    assert not finished(name, scored([1] * (k - 1), *[[]] * 99, real_time=real_time))
    assert finished(name, scored([1] * k, *[[]] * 99, real_time=real_time))


@given(
    st.sampled_from(list(STRATEGIES)),
    st.sampled_from(["neat", "rtneat"]),
    st.integers(2, 8),
    st.integers(1, 12),
    st.integers(0, 999),
)
def test_selection_always_has_an_answer_and_breeding_goes_on(name, algorithm, size, agents, seed):
    learner = Learner(1, 1, algorithm=algorithm, strategy=name, population=size, seed=seed)
    rng, out = np.random.default_rng(seed), [learner.ask() for _ in range(agents)]
    for _ in range(400):
        learner.tell(out.pop(rng.integers(agents)), rng.choice([-50, 0, 2100, 2101, 5000]))
        out.append(learner.ask())
    assert learner.generation >= 2
    assert len(learner.genomes) == size
